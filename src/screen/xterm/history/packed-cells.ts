// A row's cells as bytes. Printable ASCII stands for itself, and every other byte is one of the codes below.
// Checkpoints hold this format, so a code never changes its meaning.

import { DEL, SPACE } from '../../ascii.ts';
import { encodeAt } from '../../utf8.ts';
import { HAS_EXTENDED } from '../attributes.ts';
import { type Cells, CODE_POINT, EMPTY, type Extended, IS_COMBINED, WIDTH_SHIFT } from '../internals.ts';

const EMPTY_CELL = 0;
/** The second half of a wide character. */
const SPACER_CELL = 1;
/** Three bytes follow: the content word. If that is marked as combined, two more give the number of its string. */
const OTHER_CELL = 2;
// These set the style of the cells after them, and each is followed by a word. A row starts in the plain style.
const FOREGROUND = 3;
const BACKGROUND = 4;
/** Two more bytes give the number of the link's string. */
const EXTENDED = 5;

export const MAX_PACKED_CELL_BYTES = 5 + 5 + 7 + 8;
/** Bytes of text for each packed byte. Six bytes can stand for a cell's longest string. */
export const MAX_TEXT_GROWTH = 20;

/** What a block keeps beside the cells. */
export interface SideTables {
  /** Gives a string's number in the block's table. */
  numberOf(text: string): number;
  addWide(x: number): void;
}

export function readNumber(bytes: Uint8Array, at: number, length: number): number {
  let value = 0;
  for (let i = 0; i < length; i++) value |= (bytes[at + i] as number) << (8 * i);
  return value;
}

/** Little-endian. Returns the offset after it. For speed it always writes four bytes, so there must be room for those. */
export function writeNumber(bytes: Uint8Array, at: number, length: number, value: number): number {
  bytes[at] = value;
  bytes[at + 1] = value >> 8;
  bytes[at + 2] = value >> 16;
  bytes[at + 3] = value >> 24;
  return at + length;
}

function isAscii(content: number): boolean {
  return (content - EMPTY - SPACE) >>> 0 < DEL - SPACE;
}

function writeCode(bytes: Uint8Array, at: number, code: number, length: number, value: number): number {
  bytes[at] = code;
  return writeNumber(bytes, at + 1, length, value);
}

/** Writes the first `count` cells at `start`, and returns the offset after them. Each row of a flood passes through here. */
export function packCells(row: Cells, count: number, out: Uint8Array, start: number, tables: SideTables): number {
  const cells = row._data;
  const end = 3 * count;
  let at = start;
  let fg = 0;
  let bg = 0;
  let extended: Extended | undefined;
  for (let i = 0; i < end; ) {
    if (((cells[i + 1] as number) | 0) !== fg) {
      fg = (cells[i + 1] as number) | 0;
      at = writeCode(out, at, FOREGROUND, 4, fg);
    }
    if (((cells[i + 2] as number) | 0) !== bg) {
      bg = (cells[i + 2] as number) | 0;
      at = writeCode(out, at, BACKGROUND, 4, bg);
    }
    const hasExtended = (bg & HAS_EXTENDED) !== 0;
    if (hasExtended && row._extendedAttrs[i / 3] !== extended) {
      extended = row._extendedAttrs[i / 3];
      at = writeCode(out, at, EXTENDED, 4, extended?._ext ?? 0);
      at = writeNumber(out, at, 2, tables.numberOf(extended?.urlId || ''));
    }
    const content = (cells[i] as number) | 0;
    if (isAscii(content) || content === EMPTY) out[at++] = content;
    else if (content === 0) out[at++] = SPACER_CELL;
    else {
      at = writeCode(out, at, OTHER_CELL, 3, content);
      if (content & IS_COMBINED) at = writeNumber(out, at, 2, tables.numberOf(row._combined[i / 3] as string));
      if (content >> WIDTH_SHIFT === 2) tables.addWide((i / 3) | 0);
    }
    // Most cells are ASCII in the style of the one before.
    for (i += 3; i < end && !hasExtended; i += 3) {
      const next = (cells[i] as number) | 0;
      if (!isAscii(next) || ((cells[i + 1] as number) ^ fg) | ((cells[i + 2] as number) ^ bg)) break;
      out[at++] = next;
    }
  }
  return at;
}

export interface OpenBlock {
  bytes: Uint8Array;
  strings: readonly string[];
}

/** The cells `from` up to `to` of the row that is packed from `start` to `end`, and the column that they go to. */
export type CellRange = Record<'start' | 'end' | 'from' | 'to' | 'column', number>;

/**
 * Writes cells into `row`, and returns the column after the last.
 * Extended attributes are made from `template`, which must be one of xterm.js's own if the row is.
 */
export function unpackCells(
  { bytes, strings }: OpenBlock,
  { start, end, from, to, column }: CellRange,
  row: Cells,
  template: Extended,
): number {
  const cells = row._data;
  let target = column;
  let fg = 0;
  let bg = 0;
  let extended: Extended | undefined;
  for (let at = start, x = 0; at < end && x < to; ) {
    const code = bytes[at++] as number;
    let content = code >= SPACE || code === EMPTY_CELL ? EMPTY | code : 0;
    let combined: string | undefined;
    if (code === OTHER_CELL) {
      content = readNumber(bytes, at, 3);
      if (content & IS_COMBINED) combined = strings[readNumber(bytes, at + 3, 2)];
      at += content & IS_COMBINED ? 5 : 3;
    } else if (code >= FOREGROUND && code <= EXTENDED) {
      const word = readNumber(bytes, at, 4);
      if (code === FOREGROUND) fg = word;
      else if (code === BACKGROUND) bg = word;
      else
        extended = Object.assign(template.clone(), { _ext: word, urlId: strings[readNumber(bytes, at + 4, 2)] || 0 });
      at += code === EXTENDED ? 6 : 4;
      continue;
    }
    if (x++ < from) continue;
    cells[target * 3] = content;
    cells[target * 3 + 1] = fg;
    cells[target * 3 + 2] = bg;
    if (combined !== undefined) row._combined[target] = combined;
    if (bg & HAS_EXTENDED) row._extendedAttrs[target] = extended;
    target++;
  }
  return target;
}

/** Writes a packed row's text at `offset` as UTF-8, and returns the offset after it. Empty cells at its end are left out. */
export function writeText(
  { bytes, strings }: OpenBlock,
  start: number,
  end: number,
  out: Uint8Array,
  offset: number,
): number {
  let target = offset;
  let emptyFrom = offset;
  let emptyTo = offset;
  for (let at = start; at < end; ) {
    const code = bytes[at++] as number;
    if (code >= SPACE) out[target++] = code;
    else if (code >= FOREGROUND) at += code === EXTENDED ? 6 : 4;
    else if (code === EMPTY_CELL) {
      if (target > emptyTo) emptyFrom = target;
      out[target++] = SPACE;
      emptyTo = target;
    } else if (code === OTHER_CELL) {
      const content = readNumber(bytes, at, 3);
      if (content & IS_COMBINED)
        for (const character of strings[readNumber(bytes, at + 3, 2)] ?? '')
          target = encodeAt(out, target, character.codePointAt(0) as number);
      else target = encodeAt(out, target, content & CODE_POINT || SPACE);
      at += content & IS_COMBINED ? 5 : 3;
    }
  }
  return target > emptyTo ? target : emptyFrom;
}
