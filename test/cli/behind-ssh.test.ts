// `berth attach` where the outer terminal is at the far end of a link that takes whatever it is given.

import { expect } from 'vitest';
import { eventually } from '../support/home.ts';
import { Reference } from '../support/reference.ts';
import { test } from '../support/shared-daemon.ts';

const OVER_SSH = { env: { SSH_CONNECTION: '127.0.0.1 50000 127.0.0.1 22' }, answers: null };
const QUERY = '\x1b[c';
const REPLY = '\x1b[?62;22c';

/** Answers each query when a link of this speed would have brought it. */
function answer(window, bytesAMs) {
  const link = { mostQueued: 0, unanswered: 0 };
  let [seen, queries, freeAt] = [0, 0, 0];
  function carry() {
    const now = performance.now();
    freeAt = Math.max(freeAt, now) + (window.raw.length - seen) / bytesAMs;
    seen = window.raw.length;
    link.mostQueued = Math.max(link.mostQueued, (freeAt - now) * bytesAMs);
    const count = window.raw.split(QUERY).length - 1 - queries;
    queries += count;
    link.unanswered += count;
    setTimeout(() => {
      if (window.exit) return;
      link.unanswered -= count;
      void window.type(REPLY.repeat(count));
    }, freeAt - now);
  }
  window.on('change', carry);
  return link;
}

test('a flood does not queue in a slow link, and no reply is left for the prompt', async ({ home }) => {
  // Each burst alone is more than may queue, and they come about ten times as fast as the link carries them.
  const flood = 'n=0; while :; do seq -f %078.0f $((n + 1)) $((n + 2500)); n=$((n + 2500)); sleep 0.1; done';
  const terminal = await home.open(`stty -echo; echo ready; read go; ${flood}`);
  const window = home.window(['attach', terminal.id], OVER_SSH);
  const link = answer(window, 125);
  await window.shows('ready');
  await window.type('\r');
  await window.until(() => window.raw.length > 300_000);
  expect(await window.detach()).toMatchObject({ code: 0 });
  expect(link.mostQueued).toBeLessThan(150_000);
  expect(link.unanswered).toBe(0);
});

test('queries change nothing on the screen, and replies do not reach the program, even from inside a paste', async ({
  home,
}) => {
  const puppet = await home.puppet();
  const window = home.window(['attach', puppet.id], OVER_SSH);
  answer(window, 1e6);
  await window.attached();
  const pieces = Array.from({ length: 30 }, () => [
    `${'x'.repeat(70)}e`,
    '\u0301',
    '-',
    '\x1b[3b',
    '\r\ne',
    '\u0300',
  ]).flat();
  for (const piece of pieces) await puppet.print(piece);
  const expected = new Reference({ cols: 80, rows: 24 }).write(pieces.join(''));
  await window.until(() => expect(window.screen.lines()).toEqual(expected.lines()));
  expect(window.raw.split(QUERY).length).toBeGreaterThan(5);
  await window.type(`a\x1b[200~b${REPLY}c\x1b[201~`);
  await eventually(() => expect(puppet.input()).toBe('a\x1b[200~bc\x1b[201~'));
});

test('a terminal that answers no query is shown everything all the same', async ({ home }) => {
  const terminal = await home.open('stty -echo; echo ready; read go; seq 100000; echo done; exec cat');
  const window = await home.attach(terminal, OVER_SSH);
  await window.type('\r');
  await window.shows('100000\ndone');
  expect(await window.detach()).toMatchObject({ code: 0 });
});
