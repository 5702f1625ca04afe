// What resizing leaves in the outer scrollback, with tmux as the outer terminal: it rewraps and scrolls unlike xterm.js.

import { execFileSync } from 'node:child_process';
import { expect, test as unit } from 'vitest';
import { findSequel } from '../../src/screen/reprints.ts';
import { BERTH, eventually } from '../support/home.ts';
import { Model } from '../support/model.ts';
import { need } from '../support/programs.ts';
import { test } from '../support/shared-daemon.ts';

const numbered = (word, count) => Array.from({ length: count }, (_, i) => `${word}${i + 1}.`);
const printed = (lines) => lines.map((line) => `${line}\r\n`).join('');
const paragraphs = (count) => numbered('L', count).map((start, i) => start + ' word'.repeat(((i + 1) * 7) % 30));
const wrapped = (lines, cols) => lines.flatMap((line) => line.match(new RegExp(`\\S.{0,${cols - 2}}(?= |$)`, 'g')));
const MINE = numbered('M', 30);

async function attachInTmux(home, puppet) {
  const tmux = (...args) =>
    execFileSync('tmux', ['-S', home.path('tmux'), '-f', '/dev/null', ...args], { env: home.env }).toString();
  const line = `seq -f M%g. 30; exec ${process.execPath} ${BERTH} attach ${puppet.id}`;
  // The server ends with attach, which ends with the terminal.
  tmux('new-session', '-d', '-x', '80', '-y', '24', line);
  let marks = 0;
  const outer = {
    /** Resolves once tmux shows all that was printed before. The mark is a title, which takes no row. */
    async drawn() {
      await puppet.print(`\x1b]2;${++marks}\x07`);
      await eventually(() => expect(tmux('display-message', '-p', '#{pane_title}')).toBe(`${marks}\n`));
    },
    async resize(cols, rows) {
      tmux('resize-window', '-x', `${cols}`, '-y', `${rows}`);
      await eventually(async () => expect(await home.client.get(puppet.id)).toMatchObject({ cols, rows }));
      await outer.drawn();
    },
    lines: () => tmux('capture-pane', '-p', '-J', '-S', '-').match(/\b[A-Z]\d+\./g),
  };
  await outer.drawn();
  return outer;
}

test('an ordinary resize repeats no line and loses none', async ({ home, skip }) => {
  need('tmux', skip);
  const puppet = await home.puppet({ grid: { cols: 80, rows: 24 } });
  await puppet.print(printed(paragraphs(5)));
  const outer = await attachInTmux(home, puppet);
  for (const [cols, rows] of [
    [60, 24],
    [100, 24],
    [100, 40],
    [50, 10],
    [120, 35],
  ]) {
    await outer.resize(cols, rows);
    expect(outer.lines(), `at ${cols}x${rows}`).toEqual([...MINE, ...numbered('L', 5)]);
  }
  await puppet.print('\x1b[?1049h');
  await outer.resize(40, 35);
  await puppet.print('\x1b[?1049l');
  await outer.drawn();
  expect(outer.lines()).toEqual([...MINE, ...numbered('L', 5)]);
});

test('a window that grows while the daemon is gone loses no line', async ({ home, skip }) => {
  need('tmux', skip);
  const puppet = await home.puppet({ grid: { cols: 80, rows: 24 } });
  await puppet.print(printed(numbered('L', 5)));
  const outer = await attachInTmux(home, puppet);
  process.kill((await home.client.status()).daemon.pid, 'SIGKILL');
  await outer.resize(80, 40);
  expect(outer.lines()).toEqual([...MINE, ...numbered('L', 5)]);
});

test.for([
  ['its history', '\x1b[2J\x1b[H\x1b[3J'],
  ['only the screen', '\x1b[1;1H\x1b[J'],
])('a program that clears %s and prints it anew is there once', async ([, clear], { home, skip }) => {
  need('tmux', skip);
  const puppet = await home.puppet({ grid: { cols: 80, rows: 24 } });
  const short = (count) => printed(numbered('L', count).map((start) => `${start} some text`));
  await puppet.print(short(60));
  const outer = await attachInTmux(home, puppet);
  let count = 60;
  for (const [cols, rows] of [
    [60, 20],
    [100, 30],
    [70, 12],
  ]) {
    await outer.resize(cols, rows);
    // The print comes in two parts, and has new lines at its end.
    count += 40;
    const all = short(count);
    await puppet.print(clear + all.slice(0, 500));
    await outer.drawn();
    await puppet.print(all.slice(500));
    await eventually(() => expect(outer.lines()).toEqual([...MINE, ...numbered('L', count)]));
  }
});

test('what follows a clearing after a resize is kept whole, if it is no new print', async ({ home }) => {
  const puppet = await home.puppet();
  await puppet.print(printed(numbered('L', 40)));
  const window = await home.attach(puppet);
  window.resize(70, 24);
  await eventually(async () => expect((await home.client.get(puppet.id)).cols).toBe(70));
  await puppet.print(`\x1b[H\x1b[2J\x1b[3J${printed(numbered('N', 50))}`);
  await window.shows('N50.');
  await home.client.kill(puppet.id);
  await window.exited;
  expect(window.screen.text().match(/\b[A-Z]\d+\./g)).toEqual([...numbered('L', 17), ...numbered('N', 50)]);
});

unit.each([
  ['narrower', 50, (lines) => lines, 'L46.'],
  ['wider', 100, (lines) => lines, 'L46.'],
  ['with other rules', 80, (lines) => lines.map((line) => `│ ${line}`), 'L46.'],
  ['with its last line changed', 80, (lines) => lines.with(44, 'L45. changed'), 'L45.'],
])('the end of the old history is found in a print that is %s', (_, cols, change, start) => {
  const model = new Model({ cols: 80, rows: 2 }).write(printed([...wrapped(paragraphs(45), 80), 'L46.']));
  model.resize({ cols: 80, rows: 2 }).write('\x1b[2J\x1b[H\x1b[3J').resize({ cols, rows: 2 });
  const { clearings, emulator } = model.screen;
  const from = emulator.top;
  model.write(printed(wrapped(change(paragraphs(60)), cols)));
  const row = findSequel(clearings.latest[0], emulator, from, true);
  expect(emulator.text('primary', row - emulator.top)).toContain(start);
});
