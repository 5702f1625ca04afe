// The switcher, the marks of a switch and the history's pager, in a real PTY.

import { describe, expect } from 'vitest';
import { BERTH, eventually, isAlive } from '../support/home.ts';
import { need } from '../support/programs.ts';
import { test } from '../support/shared-daemon.ts';
import { PREFIX } from '../support/window.ts';

const numbered = (word, from, to) => Array.from({ length: to - from + 1 }, (_, i) => `${word} ${from + i}`);
const printed = (lines) => lines.map((line) => `${line}\r\n`).join('');
const FULL_SCREEN = '\x1b[?1049h\x1b[>11u\x1b[?1;1003;1006;1004h\x1b[>4;2m\x1b[3;9r\x1b[?25l\x1b[32mfull screen';
const linesOf = (window) => window.screen.lines().flatMap((line) => line.replace(/ ─+$/, '') || []);

describe('the switcher', () => {
  test('leaves a full-screen program as it was, and gives it none of its keys', async ({ home }) => {
    const [here, other] = [await home.puppet(), await home.puppet({ name: 'other', grid: { cols: 100, rows: 30 } })];
    await here.print(printed(numbered('old', 1, 40)) + FULL_SCREEN);
    await other.print('over there');
    const window = await home.attach(here);
    const before = window.screen.state();
    await window.type('\x1b[92;5u\x1b[115u\x1b[115;1:3u\x1b[111u\x1b[<35;1;1Mthe\x1bx\x7f\x1b[200~e\r\x1b[201~');
    await window.shows('over there');
    expect(await home.client.get('other')).toMatchObject({ cols: 100, viewers: 0, controller: null });
    await window.type('\x1b');
    await window.until(() => expect(window.screen.state()).toEqual(before));
    await window.type('\x1b[27;1:3u.');
    await eventually(() => expect([here.input(), other.input()]).toEqual(['.', '']));
  });

  test('stays open when the program ends, and then shows its last lines', async ({ home }) => {
    const terminal = await home.open('echo ready; read go; seq -f "line %g" 40; exit 3');
    const window = await home.attach(terminal);
    await window.type(`${PREFIX}s`);
    await window.shows('1/1');
    await home.client.write(terminal.id, { text: '\r' });
    await window.shows('exited 3');
    await window.type('\x03');
    expect((await window.exited).code).toBe(3);
    expect(linesOf(window)).toEqual(['ready', ...numbered('line', 1, 40), '[sh exited with code 3]']);
  });
});

test('a switch is marked, and no line is lost to quick keys or to a window that grows', async ({ home }) => {
  const [a, b] = [await home.puppet({ name: 'aa' }), await home.puppet({ name: 'bb' })];
  await a.print(printed(numbered('A', 1, 30)));
  await b.print(printed(numbered('B', 1, 30)));
  const window = await home.attach(a);
  await window.type(`${PREFIX}sbb\x1b[13u\x1b[13;1:3u\x1b[104ui${PREFIX}s`);
  await window.shows('2/2');
  await window.type('\x03');
  await window.shows('B 30');
  await eventually(() => expect([a.input(), b.input()]).toEqual(['', 'hi']));
  await a.print(printed(numbered('A', 31, 32)));
  await window.type(`${PREFIX}l`);
  await window.shows('A 32');
  const above = [
    ...numbered('A', 1, 30),
    '── berth: ↓ bb ── ↑ aa',
    ...numbered('B', 1, 30),
    '── berth: ↓ aa, continued ── ↑ bb',
  ];
  expect(linesOf(window)).toEqual([...above, ...numbered('A', 8, 32)]);
  window.resize(80, 30);
  await window.until(() => expect(linesOf(window)).toEqual([...above, ...numbered('A', 4, 32)]));
});

describe('the history', () => {
  test('opens in less at its end, in colour, and the screen is right after Ctrl-C and a resize', async ({
    home,
    skip,
  }) => {
    need('less', skip);
    const puppet = await home.puppet();
    await puppet.print(`${printed(numbered('line', 1, 50))}\x1b[31mred\x1b[0m\r\n\x1b[?1;2004h`);
    const line = `stty -g >before; ${process.execPath} ${BERTH} attach ${puppet.id}; stty -g >after; echo BACK; read x`;
    const window = home.run(['sh', '-c', line], { env: { LESS: '-FX' } });
    await window.attached();
    const modes = window.screen.modes();
    await window.type(`${PREFIX}h`);
    await window.shows('red\n(END)');
    expect(window.screen.terminal.buffer.active.getLine(22).getCell(0).getFgColor()).toBe(1);
    await puppet.print(printed(numbered('more', 1, 30)));
    await window.type(`${PREFIX}\x1a\x03`);
    window.resize(70, 20);
    await window.until(() => window.type('g') && window.screen.rows()[0] === 'line 1');
    await window.type('q');
    await window.shows('more 30');
    await window.until(() => expect(window.screen.modes()).toEqual(modes));
    expect(linesOf(window)).toEqual([...numbered('line', 1, 50), 'red', ...numbered('more', 1, 30)]);
    expect(await home.client.get(puppet.id)).toMatchObject({ cols: 70, rows: 20 });
    await window.type(`.${PREFIX}d`);
    await window.shows('BACK');
    expect([puppet.input(), home.file('after')]).toEqual(['.', home.file('before')]);
  });

  test('says so if the pager is missing', async ({ home }) => {
    const window = await home.attach(await home.puppet(), { env: { PAGER: 'no-such-pager' } });
    await window.type(`${PREFIX}h`);
    await window.shows('berth: Cannot run the pager no-such-pager.');
  });

  test('has its pager ended with attach', async ({ home }) => {
    const PAGER = `sh -c 'echo $$ >pager; echo paging; exec sleep 600'`;
    const window = await home.attach(await home.puppet(), { env: { PAGER } });
    await window.type(`${PREFIX}h`);
    await window.shows('paging');
    process.kill(window.pty.pid, 'SIGTERM');
    expect([(await window.exited).code, window.screen.terminal.buffer.active.type]).toEqual([143, 'normal']);
    await eventually(() => expect(isAlive(Number(home.file('pager')))).toBe(false));
  });
});
