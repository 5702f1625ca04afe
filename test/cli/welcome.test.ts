// What `npm start` shows a newcomer, in a real PTY.

import { join } from 'node:path';
import { expect } from 'vitest';
import { DIST } from '../support/home.ts';
import { test } from '../support/shared-daemon.ts';

const START = [process.execPath, join(DIST, '../scripts/start.mjs')];
const ORIENTATION = 'berth holds this shell, work. Ctrl-\\ then d detaches';

const screenOf = ({ screen }) => screen.rows().join('\n').trimEnd();
const count = (text, part) => text.split(part).length - 1;

/** History and screen, with wrapped rows joined. */
function everything({ screen }) {
  const buffer = screen.terminal.buffer.normal;
  const lines = Array.from({ length: buffer.length }, (_, index) => buffer.getLine(index));
  return lines.map((line) => (line.isWrapped ? '' : '\n') + line.translateToString(true)).join('');
}

test('the link stays on the screen until the shell needs its rows, and never enters the terminal', async ({ home }) => {
  const window = home.run(START, { cols: 72 });
  await window.attached();
  await window.until(() => /^\$/.test(screenOf(window)));
  await window.type("printf '\\e[J\\e[31mred\\e[m\\n'\r");
  await window.until(() =>
    expect(screenOf(window)).toMatch(/\nred\n\$ *\n+ berth holds.*\nThis link.*\nhttp.*#sign-in=/),
  );
  expect(screenOf(window)).toContain(ORIENTATION);

  const [shell] = await home.client.list();
  const [, link, code] = /(http\S+#sign-in=(\S+))\s*$/.exec(everything(window));
  expect(await home.text(shell, { scrollback: true })).not.toContain(code);
  const signIn = { method: 'POST', body: JSON.stringify({ code }), headers: { 'content-type': 'application/json' } };
  expect((await fetch(new URL('api/v1/session', link), signIn)).status).toBe(200);

  await window.type('seq 60\r');
  await window.shows('60\n$');
  expect(everything(window)).toContain(Array.from({ length: 60 }, (_, index) => index + 1).join('\n'));
  expect([count(everything(window), code), count(everything(window), ORIENTATION)]).toEqual([1, 0]);
  await window.detach();

  // The screen is full now, so the banner covers its top until the first key.
  const again = home.run(START, { cols: 72 });
  await again.until(() => expect(screenOf(again)).toMatch(/^ berth holds.*\nThis link.*#sign-in=.*60\n\$$/s));
  await again.type('x');
  await home.shows(shell, '^\\$ x$');
  const text = await home.text(shell);
  await again.until(() => expect(screenOf(again)).toBe(text));
});

test('output that scrolls under a covering banner reaches the history whole', async ({ home }) => {
  const shell = await home.shell();
  await home.client.write(shell.id, { text: 'seq 100 140\r' });
  await home.shows(shell, '^140$');
  const window = home.run(START);
  await window.shows(ORIENTATION);
  await home.client.write(shell.id, { text: 'seq 200 240\r' });
  await window.shows('240\n$');
  expect(everything(window)).toContain(Array.from({ length: 41 }, (_, index) => index + 100).join('\n'));
  expect(everything(window)).not.toContain(ORIENTATION);
});

test.for([
  ['clearing the screen', "printf '\\e[H\\e[2Jdone'"],
  ['a full-screen program', "printf '\\e[?1049h\\e[Hdone'; read; printf '\\e[?1049l'"],
])('%s ends the banner', async ([, line], { home }) => {
  const window = home.run(START);
  await window.until(() => /^\$.*#sign-in=/s.test(screenOf(window)));
  await window.type(`${line}\r`);
  await window.until(() => /^done\$?$/.test(screenOf(window)));
  await window.type('\r');
  await window.until(() => /\n\$$/.test(screenOf(window)));
});
