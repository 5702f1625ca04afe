// An outer terminal that answers late, in pieces, or only after a detach.

import { afterEach, describe, expect, test as unit, vi } from 'vitest';
import { Focus } from '../../src/cli/attach/focus.ts';
import { Keyboard } from '../../src/cli/attach/keyboard.ts';
import { OuterQueries } from '../../src/cli/attach/outer-queries.ts';
import { ThemeProbe } from '../../src/cli/attach/theme.ts';
import { BERTH, eventually } from '../support/home.ts';
import { test } from '../support/shared-daemon.ts';
import { PREFIX } from '../support/window.ts';

/** A terminal that claims so little is asked nothing about images. */
const DONE = '\x1b[?1;2c';
const colors = (foreground, background) => `\x1b]10;rgb:${foreground}\x1b\\\x1b]11;rgb:${background}\x07${DONE}`;
const DARK = colors('ee/ee/ee', '00/00/00');
const LIGHT = colors('11/11/11', 'ff/ff/ff');
const OTHERS = '\x1b[6;20;10t\x1bP>|foot(1.2)\x1b\\\x1b_Gi=1;OK\x1b\\\x1b[?2027;2$y\x1b[?0u\x1b[?1;0;256S';

function listen() {
  vi.useFakeTimers();
  const seen = { input: '', asked: '', themes: [] };
  const queries = new OuterQueries((text) => (seen.asked += text));
  const probe = new ThemeProbe(queries, (theme) => seen.themes.push(theme));
  const keyboard = new Keyboard('C-\\', queries, new Focus(), {
    input: (bytes) => (seen.input += Buffer.from(bytes).toString()),
    prefixed: () => {},
    command: (key) => (seen.input += `<${key}>`),
    isMenuOpen: () => false,
  });
  probe.start();
  async function feed(text, thenMs = 0) {
    keyboard.feed(Buffer.from(text));
    await vi.advanceTimersByTimeAsync(thenMs);
  }
  return { seen, feed, probe };
}

describe('replies', () => {
  afterEach(() => vi.useRealTimers());

  unit('are no keys, wherever they are cut and however slowly they come', async () => {
    const replies = OTHERS + LIGHT;
    for (let cut = 1; cut < replies.length; cut++) {
      const { seen, feed } = listen();
      await feed(`a${replies.slice(0, cut)}`, 2500);
      await feed(`${replies.slice(cut)}b`);
      expect([seen.input, seen.themes], `cut at ${cut}`).toEqual([
        'ab',
        [{ cell: { width: 10, height: 20 }, foreground: '#111111', background: '#ffffff' }],
      ]);
    }
  });

  unit('still count after they were given up', async () => {
    const { seen, feed } = listen();
    await feed('a', 60_000);
    for (const part of `${OTHERS}${LIGHT}b`.match(/.{1,9}/gs)) await feed(part, 100);
    expect([seen.input, seen.themes.at(-1).background]).toEqual(['ab', '#ffffff']);
  });

  unit.each(['\x1b', '\x1b]', '\x1b_', '\x1bP', '\x1b['])('do not swallow the key %j before them', async (key) => {
    const { seen, feed } = listen();
    await feed(key, 500);
    await feed(LIGHT);
    expect(seen.input).toBe(key);
  });

  unit('keep Escape waiting only while they are on their way', async () => {
    const { seen, feed } = listen();
    await feed('\x1b', 3000);
    await feed('\x1b');
    expect(seen.input).toBe('\x1b\x1b');
  });

  unit('that break off do not disable the prefix', async () => {
    const { seen, feed } = listen();
    await feed('\x1b]11;rgb:');
    await feed(`${PREFIX}d`);
    expect(seen.input).toMatch(/<d>$/);
  });

  unit("for a colour that the program has set are asked for only once it is the terminal's own again", async () => {
    const { seen, feed, probe } = listen();
    await feed(DARK);
    probe.modesChanged('\x1b]111\x1b\\');
    seen.asked = '';
    await feed('\x1b[?997;2n');
    expect([seen.asked.includes(']10;?'), seen.asked.includes(']11;?')]).toEqual([true, false]);
    probe.modesChanged('');
    expect(seen.asked).toContain(']11;?');
  });
});

const timesAsked = ({ raw }) => raw.split('\x1b[c').length - 1;

test('replies and reports that are on their way at a detach do not reach the shell', async ({ home }) => {
  const puppet = await home.puppet();
  const line = `${process.execPath} ${BERTH} attach ${puppet.id}; echo BACK; read x; echo "read [$x]"; read x`;
  const window = home.run(['sh', '-c', line], { answers: null });
  await window.attached();
  await window.type(`${DARK.slice(0, -DONE.length)}${PREFIX}d`);
  await window.until(() => timesAsked(window) === 2);
  expect(window.screen.modes().colorSchemeUpdates).toBe(false);
  await window.type(`${DONE}\x1b[?997;2n\x1b[100;1:3u${DONE}`);
  await window.shows('BACK');
  await window.type('mine\r');
  await window.shows('read [mine]');
  expect([timesAsked(window), puppet.input()]).toEqual([2, '']);
});

test('new colours are followed, also for a program that has not asked to be told', async ({ home }) => {
  const puppet = await home.puppet();
  const window = await home.attach(puppet, { answers: null });
  await puppet.print('\x1b[?2031h\x1b[?2031lready');
  await window.shows('ready');
  expect(window.screen.modes().colorSchemeUpdates).toBe(true);
  await window.type(`${DARK}\x1b[?997;2n`);
  await window.until(() => timesAsked(window) === 2);
  await window.type(LIGHT);
  await eventually(async () => {
    await puppet.print('\x1b]11;?\x07');
    expect(puppet.input()).toMatch(/rgb:ffff\/ffff\/ffff\x07$/);
  });
  expect(puppet.input()).not.toContain('997');
});
