// The index of a block, and how its rows wrap at any width. The index has all that wrapping depends on, so a resize
// needs no cells. For each row it holds:
//
//   u16 flags and length | u16 size of the packed cells | if it has wide characters, one bit for each cell that starts one

import { type CellRange, readNumber, writeNumber } from './packed-cells.ts';

/** The cells that take part in wrapping. Empty cells may follow them, to carry a background. */
const LENGTH = 0x3ff;
const [LANDMARK_BIT, HAS_WIDE_BIT] = [11, 12];
/** It continues the row above. */
export const WRAPPED = 1 << 10;
/** A command was entered on it. */
export const LANDMARK = 1 << LANDMARK_BIT;
const HAS_WIDE = 1 << HAS_WIDE_BIT;
const HEADER_BYTES = 4;

export const maxEntryBytes = (length: number): number => HEADER_BYTES + ((length + 7) >> 3);

/** Marks a wide character in the entry that is about to be written. The bytes of that entry must start as zeros. */
export function setWide(index: Uint8Array, entry: number, x: number): void {
  setBit(index, entry, HAS_WIDE_BIT);
  setBit(index, entry + HEADER_BYTES, x);
}

/** Returns the offset after the entry. */
export function writeEntry(index: Uint8Array, entry: number, length: number, flags: number, size: number): number {
  const hasWide = ((index[entry + 1] as number) << 8) & HAS_WIDE;
  writeNumber(index, entry, HEADER_BYTES, length | flags | hasWide | (size << 16));
  return entry + (hasWide ? maxEntryBytes(length) : HEADER_BYTES);
}

export function setLandmark(index: Uint8Array, entry: number): void {
  setBit(index, entry, LANDMARK_BIT);
}

function setBit(bytes: Uint8Array, at: number, bit: number): void {
  bytes[at + (bit >> 3)] = (bytes[at + (bit >> 3)] as number) | (1 << (bit & 7));
}

/** Steps through the entries of an index. */
export class IndexCursor {
  /** The entry's offset, which also serves to name its row. */
  entry = 0;
  length = 0;
  flags = 0;
  // Where the row's packed cells are.
  start = 0;
  end = 0;
  private hasWide = false;
  private nextEntry = 0;

  constructor(private readonly index: Uint8Array) {}

  next(): boolean {
    if (this.nextEntry >= this.index.length) return false;
    this.entry = this.nextEntry;
    const header = readNumber(this.index, this.entry, HEADER_BYTES);
    this.length = header & LENGTH;
    this.flags = header & (WRAPPED | LANDMARK);
    this.hasWide = (header & HAS_WIDE) !== 0;
    this.start = this.end;
    this.end += header >>> 16;
    this.nextEntry += this.hasWide ? maxEntryBytes(this.length) : HEADER_BYTES;
    return true;
  }

  isWide(x: number): boolean {
    return this.hasWide && ((this.index[this.entry + HEADER_BYTES + (x >> 3)] as number) & (1 << (x & 7))) !== 0;
  }
}

/** How many lines start in a block. */
export function countLines(index: Uint8Array): number {
  let lines = 0;
  for (const row = new IndexCursor(index); row.next(); ) if (!(row.flags & WRAPPED)) lines++;
  return lines;
}

/** The part of a stored row that goes on one row of the current width. The piece at column 0 starts that row. */
export type Piece = CellRange & Pick<IndexCursor, 'entry' | 'flags'>;

/**
 * Wraps a block's rows at `cols`, going on from `startColumn`, where the block before it ended. Returns how many rows
 * start in it, and the column where it ends. At the width that rows were stored with, each is one piece.
 */
export function wrapRows(
  index: Uint8Array,
  cols: number,
  startColumn: number,
  visit?: (piece: Piece) => void,
): { rows: number; column: number } {
  let rows = 0;
  let column = startColumn;
  for (const row = new IndexCursor(index); row.next(); ) {
    const { entry, length, flags, start, end } = row;
    if (!(flags & WRAPPED)) column = 0;
    let from = 0;
    do {
      if (column + (row.isWide(from) ? 2 : 1) > cols) column = 0;
      if (column === 0) rows++;
      const fitting = from + cols - column;
      const isLast = fitting >= length;
      const to = isLast ? length : fitting - Number(row.isWide(fitting - 1) && fitting - 1 > from);
      // The last piece takes along the empty cells that there is room for.
      visit?.({ entry, flags: from > 0 ? WRAPPED : flags, start, end, from, to: isLast ? fitting : to, column });
      column += to - from;
      from = to;
    } while (from < length);
  }
  return { rows, column };
}
