// The packed history gives back what stock xterm.js would hold, at any width and across checkpoints.

import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { zlib } from '../../src/daemon/launch/compression.ts';
import { restoreScreen, saveScreen } from '../../src/screen/saved.ts';
import { readAllLines } from '../../src/screen/text.ts';
import { finish, Model } from '../support/model.ts';
import { gridState, Reference } from '../support/reference.ts';
import { fuzzing, grids } from '../support/streams.ts';

const GRID = { cols: 40, rows: 5 };
const numbered = (count, from = 0) => Array.from({ length: count }, (_, i) => `line ${from + i}\r\n`).join('');
const linesOf = (model) => finish(readAllLines(model.screen.emulator, false));

/** The empty cell before a wide character that did not fit may keep its style in berth, where xterm.js resets it. */
function shown({ primary: { history, screen }, cursor }) {
  const withoutGapStyle = (row) => row.replace(/‹[^›]*›·$/, '·');
  return { history: history.map(withoutGapStyle), screen: screen.map(withoutGapStyle), cursor };
}

test.each([
  [120, 47],
  [47, 120],
  [80, 9],
])('reflow from %i to %i columns gives the result of xterm.js', (from, to) => {
  const lengths = fc.sample(fc.nat(60), { seed: from, numRuns: 1500 });
  const text = lengths.map((length, i) => `${i} \x1b[3${i % 8}m${'ab日 '.repeat(length)}\r\n`).join('');
  const model = new Model({ cols: from, rows: 20 }, { scrollback: 50_000 }).write(text);
  const stock = new Reference({ cols: from, rows: 20 }, 50_000).write(text);
  model.resize({ cols: to, rows: 30 });
  stock.terminal.resize(to, 30);
  expect(shown(model.gridState())).toEqual(shown(gridState(stock.terminal)));
});

test('one line that fills the history stays whole through resizes and checkpoints', () => {
  const model = new Model({ cols: 100, rows: 10 }, { scrollback: 20_000 }).write('0123456789'.repeat(50_000));
  for (const cols of [70, 33, 101, 70]) model.resize({ cols, rows: 10 }).saveAndRestore();
  const { history, screen } = model.gridState().primary;
  expect([...history, ...screen].join('').replace(/↪|·+$/g, '') === '0123456789'.repeat(50_000)).toBe(true);
});

test('a history that narrowing overflows keeps its newest lines', () => {
  const model = new Model({ cols: 8, rows: 2 }, { scrollback: 2 }).write('aaaabbbb\r\nccccdddd\r\neeeeffff\r\n');
  const { history, screen } = model.resize({ cols: 4, rows: 2 }).gridState().primary;
  expect([history, screen]).toEqual([
    ['↪dddd', 'eeee'],
    ['↪ffff', '····'],
  ]);
});

test('any text, through any resizes and checkpoints, ends up as in xterm.js', () => {
  const word = fc.constantFrom(
    'a',
    'bcd',
    'efghijk',
    '日',
    '本語',
    'e\u0301',
    '\x1b[31mr\x1b[m',
    '\x1b[4:3mu\x1b[m',
    '\r\n',
    '\r\n',
  );
  // Repeats fill several blocks, and a text without a line break spans them.
  const text = fc.tuple(fc.array(word, { maxLength: 9, size: 'max' }), fc.constantFrom(1, 1, 2, 30, 400));
  const steps = fc.array(fc.tuple(text, grids, fc.boolean(), fc.constantFrom(0, 0, 1, 3)), {
    minLength: 1,
    maxLength: 4,
  });
  const property = fc.property(grids, steps, (grid, list) => {
    const [model, stock] = [new Model(grid, { scrollback: 60_000 }), new Reference(grid, 60_000)];
    for (const [[words, count], next, isSaved, up] of list) {
      // xterm.js cannot wrap a wide character to two columns.
      const size = { cols: next.cols + 1, rows: next.rows };
      const output = `${words.join('').repeat(count)}\r\n${'\x1b[A'.repeat(up)}\x1b[J`;
      stock.write(output).terminal.resize(size.cols, size.rows);
      (isSaved ? model.write(output).saveAndRestore() : model.write(output)).resize(size);
      expect(shown(model.gridState())).toEqual(shown(gridState(stock.terminal)));
    }
  });
  fc.assert(property, fuzzing(150));
});

test.each([0, 1, 2, 511, 512, 513, 1500])('a scrollback of %i holds just that many rows', (scrollback) => {
  const output = `\x1b7${numbered(2000)}`;
  const model = new Model(GRID, { scrollback }).write(output).saveAndRestore();
  expect(model.gridState()).toEqual(gridState(new Reference(GRID, scrollback).write(output).terminal));
});

test('the saved cursor follows the text as in xterm.js, while the history grows and once it is full', () => {
  for (const before of [0, 7, 9, 12, 30]) {
    const output = `${numbered(before)}\x1b7\n\n\x1b8x`;
    const stock = new Reference(GRID, 6).write(output);
    expect(new Model(GRID, { scrollback: 6 }).write(output).gridState()).toEqual(gridState(stock.terminal));
  }
});

test('rows that have been dropped do not come back when the screen widens', () => {
  const model = new Model({ cols: 4, rows: 2 }, { scrollback: 4 }).write(numbered(100));
  expect(linesOf(model.resize(GRID))).toEqual([' 97', 'line 98', 'line 99', '']);
});

test.each([
  [5000, 10],
  [5000, 1],
  [5000, 0],
  [1, 5000],
])('a screen saved with a scrollback of %i wakes with one of %i', (saved, now) => {
  const model = new Model(GRID, { scrollback: saved }).write(numbered(1000));
  const before = linesOf(model);
  model.options = { scrollback: now };
  expect(linesOf(model.saveAndRestore())).toEqual(before.slice(-now - GRID.rows));
});

test('a resize unpacks only the blocks at the two ends', () => {
  const model = new Model(GRID, { scrollback: 50_000 }).write(numbered(60_000));
  const counting = { ...zlib, inflate: vi.fn(zlib.inflate) };
  finish(saveScreen(model.screen, counting));
  model.resize({ cols: 7, rows: 9 });
  expect(counting.inflate.mock.calls.length).toBeLessThan(6);
  expect(linesOf(model).slice(-3)).toEqual(['line 59998', 'line 59999', '']);
});

test('a second save gives the same parts, but for the newest', () => {
  const model = new Model(GRID).write(numbered(3000));
  const save = () => finish(saveScreen(model.screen, zlib)).history.parts;
  const first = save();
  model.write(numbered(10));
  expect(save().map((part) => first.includes(part))).toEqual([...Array(first.length - 2).fill(true), false, false]);
});

test('a landmark stays on its line, wherever that is stored and however it wraps', () => {
  const model = new Model(GRID);
  const { length } = linesOf(model.write(numbered(1500)));
  for (const line of [3, 1200, length - 2]) model.screen.emulator.addLandmark(line);
  model.saveAndRestore().resize({ cols: 6, rows: 3 }).write(numbered(600)).saveAndRestore().resize(GRID);
  const { emulator } = model.screen;
  const oldest = emulator.top - emulator.historyLength;
  expect(emulator.landmarks().map((line) => linesOf(model)[line - oldest])).toEqual([
    'line 3',
    'line 1200',
    'line 1499',
  ]);
});

test('a landmark goes when its row is erased, and is not passed on to a later row', () => {
  const model = new Model(GRID).write('one\r\ntwo');
  for (const line of [0, 1]) model.screen.emulator.addLandmark(line);
  model.write(`\r\x1b[K\n${'one\r\n'.repeat(20)}`);
  expect(model.screen.emulator.landmarks()).toEqual([0]);
});

test('a link that is repeated on every row is stored once in each block', () => {
  const model = new Model(GRID).write(`\x1b]8;;https://example.com/${'x'.repeat(4000)}\x07${'a\r\n'.repeat(2000)}`);
  const { sizes } = finish(saveScreen(model.screen, zlib)).history;
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(60_000);
});

// Running terminals hold this format, so a change to it needs a migration.
test('a block as it is stored reads as the cells that it was made from', () => {
  const output = 'a\x1b[1;31m日\x1b[4:3;44m\x1b]8;;x:y\x07e\u0301\x1b]8;;\x07\x1b[mbcdefgh\r\n\n\n';
  const model = new Model({ cols: 8, rows: 1 }).write(output);
  const plain = { deflate: (bytes) => bytes, inflate: (bytes) => bytes };
  const saved = finish(saveScreen(model.screen, plain));
  const parts = [
    '08103000020304030000000000',
    '61030100000902e565800103010000190404000011050000000c000002000060010003000000000400000000626364656667685b223b783a79222c2265cc81225d',
  ];
  expect(saved.history.parts.map((part) => Buffer.from(part).toString('hex'))).toEqual(parts);
  const expected = model.gridState();
  model.use(finish(restoreScreen(saved, model.options, plain)));
  expect(model.gridState()).toEqual(expected);
});
