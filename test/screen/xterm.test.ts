// What berth assumes of xterm.js's private parts, and that its own shortcuts agree with the stock code.

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { runsToText } from '../../src/screen/text.ts';
import { Model } from '../support/model.ts';
import { gridState, Reference } from '../support/reference.ts';
import { pieces as anyPieces, fuzzing, grids, toStream } from '../support/streams.ts';

const stateOf = (model) => model.gridState();

test('every private part that berth names is where it was', () => {
  const core = new Reference({ cols: 4, rows: 2 }).write('\x1b[4me\u0301\x1b7').terminal._core;
  const buffer = core.buffers.normal;
  for (const [owner, names] of [
    [core.buffers, 'normal alt active'],
    [
      buffer,
      'x y ybase ydisp scrollTop scrollBottom tabs savedX savedY savedCurAttrData savedCharsets savedGlevel savedOriginMode savedWraparoundMode getNullCell getBlankLine clear',
    ],
    [buffer.lines, 'length maxLength isFull recycle get push trimStart'],
    [buffer.lines.get(0), '_data _combined _extendedAttrs _isWrapped _cacheValid length getTrimmedLength resize'],
    [core._inputHandler, 'parse print insertChars lineFeed restoreCursor selectCharset _oscLinkService'],
    [
      core._inputHandler,
      'charAttributes cursorPosition cursorUp cursorDown cursorForward cursorBackward cursorCharAbsolute',
    ],
    [core._inputHandler._parser, 'precedingJoinState'],
    [core._inputHandler._curAttrData, 'fg bg updateExtended'],
    [core._inputHandler._curAttrData.extended, '_ext urlId underlineStyle underlineColor clone'],
    [core._bufferService, 'cols rows scroll'],
    [core._charsetService, 'charsets glevel'],
    [core.coreService.decPrivateModes, 'origin wraparound'],
    [core.coreService.modes, 'insertMode'],
  ]) {
    expect(names.split(' ').filter((name) => !(name in owner))).toEqual([]);
  }
  expect([...buffer.lines.get(0)._data.slice(0, 6)]).toEqual([0x600000, 0x10000000, 0x10000000, 0x400000, 0, 0]);
});

test("the fast paths give xterm.js's own result", () => {
  const piece = fc.constantFrom(
    'abc',
    'x',
    '日',
    '本語',
    'e\u0301',
    '\r\n',
    '\n',
    '\r',
    '\b',
    '\x1b[A',
    '\x1b[2C',
    '\x1b[31;42m',
    '\x1b[4m',
    '\x1b[m',
    '\x1b[2;3r',
    '\x1b[r',
    // In berth the two screens share their margins.
    '\x1b[r\x1b[?1049h',
    '\t',
    '\x1b(0',
    '\x1b(B',
    '\x1b]8;;x:y\x07',
    '\x1b]8;;\x07',
    // berth erases otherwise under a pending wrap, which the move cancels.
    ...['K', '1K', '2K', '3K', '2;0K'].map((rest) => `\x1b[D\x1b[${rest}`),
    ...['B', '3D', '2G', 'H', ';3H', '2;4;1H', 'X'].map((rest) => `\x1b[${rest}`),
    ...[
      '38;5;9;1',
      '48;2;1;2;3',
      '38;5;300',
      '48;5;7',
      '38;2;256;;9',
      '38;5',
      '38;2;7',
      '4:3',
      ';',
      `${'1;'.repeat(31)}32`,
      `${'1;'.repeat(32)}33`,
    ].map((list) => `\x1b[${list}m`),
  );
  const property = fc.property(grids, fc.array(piece, { maxLength: 80, size: 'max' }), (grid, pieces) => {
    const [model, stock] = [new Model(grid, { scrollback: 2 }), new Reference(grid, 2)];
    // A character at a time, since the stock code's result depends on where its input is cut.
    for (const one of pieces) for (const part of one.startsWith('\x1b') ? [one] : one) stock.write(part);
    expect(stateOf(model.write(pieces.join('')))).toEqual(gridState(stock.terminal));
  });
  fc.assert(property, fuzzing(1000));
});

test("a row's plain text is that of its runs", () => {
  const property = fc.property(grids, anyPieces, (grid, list) => {
    const { emulator } = new Model(grid, { scrollback: 5 }).write(toStream(list)).screen;
    for (let y = -emulator.historyLength; y < grid.rows; y++)
      expect(emulator.text('primary', y)).toBe(runsToText(emulator.row('primary', y).runs, false));
  });
  fc.assert(property, fuzzing(300));
});
