// A row's cells as bytes. Printable ASCII stands for itself, and every other byte is one of the codes below.
// Checkpoints hold this format, so a code never changes its meaning.

import { HAS_EXTENDED } from '../attributes.ts';
import { type Cells, EMPTY, type Extended, IS_COMBINED } from '../internals.ts';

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

const FIRST_ASCII = 0x20;
const ASCII_COUNT = 0x5f;
export const MAX_PACKED_CELL_BYTES = 5 + 5 + 7 + 6;

/** Gives a string's number in the table that is stored beside the cells. */
export type StringTable = (text: string) => number;

export function readNumber(bytes: Uint8Array, at: number, length: number): number {
  let value = 0;
  for (let i = 0; i < length; i++) value |= (bytes[at + i] as number) << (8 * i);
  return value;
}

/** Little-endian. Returns the offset after it. */
export function writeNumber(bytes: Uint8Array, at: number, length: number, value: number): number {
  for (let i = 0; i < length; i++) bytes[at + i] = value >> (8 * i);
  return at + length;
}

function writeCode(bytes: Uint8Array, at: number, code: number, length: number, value: number): number {
  bytes[at] = code;
  return writeNumber(bytes, at + 1, length, value);
}

/** Writes the first `count` cells at `start`, and returns the offset after them. Each row of a flood passes through here. */
export function packCells(row: Cells, count: number, out: Uint8Array, start: number, strings: StringTable): number {
  const cells = row._data;
  let at = start;
  let lastFg = 0;
  let lastBg = 0;
  let lastExtended: Extended | undefined;
  for (let x = 0, i = 0; x < count; x++, i += 3) {
    const content = cells[i] as number;
    const fg = (cells[i + 1] as number) | 0;
    const bg = (cells[i + 2] as number) | 0;
    if (fg !== lastFg) at = writeCode(out, at, FOREGROUND, 4, fg);
    if (bg !== lastBg) at = writeCode(out, at, BACKGROUND, 4, bg);
    lastFg = fg;
    lastBg = bg;
    if (bg & HAS_EXTENDED && row._extendedAttrs[x] !== lastExtended) {
      lastExtended = row._extendedAttrs[x];
      at = writeCode(out, at, EXTENDED, 4, lastExtended?._ext ?? 0);
      at = writeNumber(out, at, 2, strings(lastExtended?.urlId || ''));
    }
    if ((content - EMPTY - FIRST_ASCII) >>> 0 < ASCII_COUNT || content === EMPTY) out[at++] = content;
    else if (content === 0) out[at++] = SPACER_CELL;
    else {
      at = writeCode(out, at, OTHER_CELL, 3, content);
      if (content & IS_COMBINED) at = writeNumber(out, at, 2, strings(row._combined[x] as string));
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
    let content = code >= FIRST_ASCII || code === EMPTY_CELL ? EMPTY | code : 0;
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
