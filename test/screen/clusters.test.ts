// Text is measured by grapheme cluster, and viewers that measure otherwise keep the same columns.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { beforeEach, describe, expect, test } from 'vitest';
import { crop } from '../../src/cli/styled-text.ts';
import { wrap } from '../../src/cli/table.ts';
import { zlib } from '../../src/daemon/launch/compression.ts';
import { alignLine } from '../../src/screen/alignment.ts';
import { cellsOf } from '../../src/screen/clusters.ts';
import { codeOf, widthOf } from '../../src/screen/code-points.ts';
import { clearLeftovers } from '../../src/screen/controls.ts';
import { packedTextOf } from '../../src/screen/packed-text.ts';
import { restoreScreen } from '../../src/screen/saved.ts';
import { wrapsOverEmptyCell } from '../../src/screen/snapshot.ts';
import { readAllLines } from '../../src/screen/text.ts';
import { Viewport } from '../../src/screen/viewport.ts';
import { cut, textWidth } from '../../src/screen/widths.ts';
import { textOfBlock } from '../../src/screen/xterm/history/block-text.ts';
import { finish, Model } from '../support/model.ts';
import { need, pathOf } from '../support/programs.ts';
import { gridState, Reference } from '../support/reference.ts';
import { clusters, fuzzing, grids } from '../support/streams.ts';

const [WARNING, CODER, THUMB] = ['⚠\ufe0f', '👩\u200d💻', '👍🏽'];
const GRID = { cols: 6, rows: 3 };
const rowsOf = ({ screen: { emulator } }) =>
  Array.from({ length: emulator.rows }, (_, y) => emulator.text(emulator.active, y));

function byCodePoint(grid) {
  const terminal = new Reference(grid);
  terminal.measure.byCluster = false;
  return terminal;
}

test.each([
  ...[WARNING, CODER, THUMB, '☝🏽', '1\ufe0f\u20e3', '🇸🇪', '❤\u200d🔥', '⌚\ufe0e', '日', '🫩', 'क्षि'].map((text) => [
    text,
    2,
  ]),
  ...['⚠', '⚠\ufe0e', 'a\ufe0f', 'e\u0301', '🇸'].map((text) => [text, 1]),
  ['🇸🇪🇸', 3],
  ['a\u200d💻', 3],
])('%s takes %i cells, wherever it is cut', (text, width) => {
  const bytes = Buffer.from(text);
  expect(textWidth(text)).toBe(width);
  for (let at = 0; at < bytes.length; at++) {
    const model = new Model(GRID).write(bytes.subarray(0, at)).saveAndRestore().write(bytes.subarray(at));
    expect([model.screen.emulator.x, rowsOf(model)[0]]).toEqual([width, text]);
  }
});

test("each of kitty's image placeholders is one cell with its diacritics", () => {
  expect(new Model(GRID).write(`${'\u{10eeee}\u0305\u030d\u{1d244}'.repeat(3)}x`).screen.emulator.x).toBe(4);
});

describe("Unicode's own files", () => {
  beforeEach(({ skip }) => need('unicode-data', skip));
  const linesOf = (name) => readFileSync(join(pathOf('unicode-data'), '../..', name), 'utf8').match(/^[^#\n].*/gm);
  const decode = (codes) => String.fromCodePoint(...codes.match(/\w+/g).map((code) => Number.parseInt(code, 16)));

  test('cells are the clusters of GraphemeBreakTest.txt', () => {
    const cases = linesOf('auxiliary/GraphemeBreakTest.txt')
      // Files from before Unicode 17 count U+2701 as a pictograph.
      .filter((line) => !line.includes(' 2701 '))
      .filter((line) => !/\((CR|LF|Control|Prepend)\)/.test(line))
      .map((line) => line.split('#')[0].split('÷').slice(1, -1).map(decode))
      .filter((expected) => expected.every((cluster) => widthOf(codeOf(cluster)) > 0));
    expect(cases.length).toBeGreaterThan(150);
    expect(cases.map((expected) => cellsOf(expected.join('')).map(({ text }) => text))).toEqual(cases);
  });

  test('each emoji of emoji-test.txt is one cell, and a wide one unless it lacks its selector', () => {
    const lines = linesOf('emoji/emoji-test.txt');
    const wrong = lines.filter((line) => {
      const cells = cellsOf(decode(line.split(';')[0]));
      return cells.length !== 1 || (cells[0].width !== 2 && !line.includes('; unqualified'));
    });
    const qualified = lines.filter((line) => line.includes('; fully')).map((line) => decode(line.split(';')[0]));
    const { emulator } = new Model({ cols: 2, rows: 1 }).write(qualified.join('')).screen;
    expect([lines.length > 4000, wrong]).toEqual([true, []]);
    expect(finish(readAllLines(emulator, false))).toEqual([qualified.join('')]);
    expect(emulator.historyLength + 1).toBe(qualified.length);
  });
});

test.each([
  ['wraps whole when it grows in the last column', `abcde${WARNING}x`, ['abcde', `${WARNING}x`, '']],
  ['stays in the last two columns', `abcd${CODER}x`, [`abcd${CODER}`, 'x', '']],
  ['stays narrow in the last column without autowrap', `\x1b[?7labcde${WARNING}`, ['abcde⚠', '', '']],
  ['is dropped whole if it does not fit without autowrap', `\x1b[?7labc日${THUMB}`, ['abc日', '', '']],
  ['is inserted at its full width', `abcdef\r\x1b[4h${WARNING}${THUMB}`, [`${WARNING}${THUMB}ab`, '', '']],
  ['is repeated whole', `${WARNING}\x1b[2b`, [WARNING.repeat(3), '', '']],
  ['is overwritten whole', `${CODER}\rx`, ['x', '', '']],
])('a cluster %s', (_, output, rows) => {
  expect(rowsOf(new Model(GRID).write(output))).toEqual(rows);
});

test('clusters stay whole in the history, through a reflow, and in the text that is searched', () => {
  const line = `a${WARNING}${CODER}${THUMB}🇸🇪z`;
  const model = new Model({ cols: 20, rows: 2 }).write(`${line}\r\n`.repeat(5)).resize({ cols: 4, rows: 2 });
  const { screen } = model.saveAndRestore();
  const oldest = [0, 1, 2].map((y) => screen.emulator.text('primary', y - screen.emulator.historyLength));
  expect(oldest).toEqual([`a${WARNING}`, CODER + THUMB, '🇸🇪z']);
  const { blocks, primary } = packedTextOf(screen);
  expect((blocks.map(textOfBlock).join('') + primary).trim().split('\n')).toEqual(Array(5).fill(line));
});

describe('mode 2027', () => {
  const report = (model) => Object.assign(model, { replies: '' }).write('\x1b[?2027$p').replies;

  test('is set at first, and when it is reset code points are measured', () => {
    const model = new Model();
    expect(report(model)).toBe('\x1b[?2027;1$y');
    model.write(`${WARNING}\x1b[?2027l${WARNING}${CODER}`).saveAndRestore();
    expect([report(model), model.screen.emulator.x]).toEqual(['\x1b[?2027;2$y', 2 + 1 + 4]);
  });

  test.each([
    ['a full reset', (model) => model.write('\x1bc')],
    ['a soft reset', (model) => model.write('\x1b[!p')],
    ['the end of a command', (model) => clearLeftovers(model.screen)],
  ])('is set again by %s', (_, act) => {
    const model = new Model().write('\x1b[?2027l');
    act(model);
    expect(report(model)).toBe('\x1b[?2027;1$y');
  });

  test('a checkpoint from before it has the cells that it had', () => {
    const saved = {
      facts: { grid: GRID, top: 0, wrapsOverEmptyCell: false },
      bytes: Buffer.from(`${CODER}a${WARNING}b`),
    };
    const model = new Model(GRID);
    model.use(finish(restoreScreen(saved, model.options, zlib)));
    model.saveAndRestore().write(WARNING);
    expect([rowsOf(model), model.screen.emulator.x]).toEqual([[`${CODER}a${WARNING}`, `b${WARNING}`, ''], 3]);
  });
});

describe('generated text', () => {
  const others = [
    'a\0',
    'bcd\0',
    'e',
    '日',
    '\u0301',
    '\r',
    '\r\n',
    '\b',
    '\x1b[A',
    '\x1b[3G',
    '\x1b[44m',
    '\x1b[m',
    '\x1b[2b',
  ];
  const modes = ['4', '?7', '?2027'].flatMap((mode) => [`\x1b[${mode}h`, `\x1b[${mode}l`]);
  const text = fc.array(fc.oneof(clusters, fc.constantFrom(...others, ...modes)), { maxLength: 25, size: 'max' });

  test('is the same in the daemon and the painter, from any byte on', () => {
    const property = fc.property(grids, text, fc.nat(), (grid, list, cutAt) => {
      const bytes = Buffer.from(list.join(''));
      const at = cutAt % (bytes.length + 1);
      const model = new Model(grid).write(bytes.subarray(0, at));
      fc.pre(!wrapsOverEmptyCell(model.screen.emulator));
      expect(gridState(new Reference(grid).write(model.snapshot()).terminal)).toEqual(model.gridState());
      expect(model.saveAndRestore().write(bytes.subarray(at)).state()).toEqual(new Model(grid).write(bytes).state());
    });
    fc.assert(property, fuzzing(400));
  });

  /** The cursor, and where each of the letters is. */
  function columnsOf({ terminal }) {
    const { cursor, primary } = gridState(terminal);
    const buffer = terminal.buffer.active;
    const letters = Array.from({ length: buffer.length }, (_, y) =>
      Array.from(
        { length: terminal.cols },
        (_, x) => /^[a-d]/.exec(buffer.getLine(y).getCell(x).getChars()) ?? '.',
      ).join(''),
    );
    return { cursor, history: primary.history.length, letters };
  }

  test('has the same columns in any measure, live and in a snapshot', () => {
    const property = fc.property(grids, text, (grid, list) => {
      const model = new Model(grid);
      const live = [new Reference(grid), byCodePoint(grid)];
      model.viewers.push(new Reference(grid));
      model.alignedViewers = live;
      for (const piece of list) model.write(piece);
      fc.pre(!wrapsOverEmptyCell(model.screen.emulator));
      const late = [new Reference(grid), byCodePoint(grid)].map((viewer) => viewer.write(model.snapshot(true)));
      for (const viewer of [...model.viewers, ...live, ...late])
        expect(columnsOf(viewer)).toEqual(columnsOf(new Reference(grid).write(model.snapshot())));
    });
    fc.assert(property, fuzzing(400));
  });

  test('is the same on the fast path as a byte at a time, also over other text', () => {
    const pieces = fc.oneof(
      clusters,
      fc.constantFrom('a', 'b c', '日', '\u0301', 'मनुष्यों', '\r', '\x1b[44m', '\x1b[4:3m'),
    );
    const property = fc.property(fc.array(pieces, { maxLength: 40, size: 'max' }), (list) => {
      const grid = { cols: 30, rows: 3 };
      const bytes = Buffer.from(list.join(''));
      const [whole, single] = [new Model(grid), new Model(grid)];
      whole.viewers.push(new Reference(grid));
      whole.alignedViewers.push(new Reference(grid), byCodePoint(grid));
      whole.write(bytes);
      for (const byte of bytes) single.write([byte]);
      expect(whole.state()).toEqual(single.state());
      fc.pre(!wrapsOverEmptyCell(whole.screen.emulator));
      expect(gridState(whole.viewers[0].terminal)).toEqual(whole.gridState());
      for (const viewer of whole.alignedViewers) expect(columnsOf(viewer)).toEqual(columnsOf(whole.viewers[0]));
    });
    fc.assert(property, fuzzing(300));
  });

  test('has the same columns in a cropped view, its history, and a line of the command line', () => {
    const window = { cols: 9, rows: 2 };
    const line = `a${WARNING}b${CODER}c${THUMB}d${WARNING}a`;
    const { screen } = new Model({ cols: 20, rows: 2 }).write(`${line}\r\n${line}\r\n`);
    const painted = finish(new Viewport(window).paint(screen, { top: undefined, ownsScreen: true }));
    const lettersOf = (output) => columnsOf(byCodePoint(window).write(output)).letters;
    expect(lettersOf(painted)).toEqual(['a..b..c..', 'd..a.....', 'a..b..c..', '.........']);
    expect(lettersOf(alignLine(`\x1b[1m${line}`, window.cols))).toEqual(['a..b..c..', 'd..a.....']);
  });
});

test('the command line cuts and wraps between clusters', () => {
  const text = WARNING + CODER + THUMB;
  expect([cut(text, 5), cut(text, 5, true), crop(text, 5), wrap(text, 4)]).toEqual([
    `${WARNING}${CODER}…`,
    `…${CODER}${THUMB}`,
    `${WARNING}${CODER}\x1b[0m`,
    [WARNING + CODER, THUMB],
  ]);
});
