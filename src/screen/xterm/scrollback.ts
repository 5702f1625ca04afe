// The primary screen's history. xterm.js keeps only the newest row of it, which printing can still change. Each older
// row is packed into a `History` as it scrolls on. Rows are numbered from the top of the screen, so history is below 0.

import type { Compression } from '../../common/compressible.ts';
import { blankCells, readText, usedCells, wrappingLength } from './cells.ts';
import type { Block } from './history/block.ts';
import { History, type SavedHistory } from './history/history.ts';
import { LANDMARK, WRAPPED } from './history/row-index.ts';
import type { Buffer, Cells, Core, Line } from './internals.ts';

export const TAIL_ROWS = 1;
const MAX_LANDMARKS = 1000;
const CHECKED_LENGTH = 16;

export interface SavedScrollback extends SavedHistory {
  /** Whether the first row that is not packed continues the one above. No sequence can say so on a grid of one row. */
  isTailWrapped: boolean;
}

function startOf(line: Cells): string {
  return readText(line).slice(0, CHECKED_LENGTH).trimEnd();
}

export class Scrollback {
  /** How many lines have ever started above the screen. Wrapped rows count as one line, so a line's number never changes. */
  linesAbove = 0;
  private readonly history: History;
  /** The unpacked rows on which commands were entered, with their first characters. These show if one is erased. */
  private readonly landmarks = new WeakMap<Cells, string>();
  private unpacked: Cells | undefined;

  constructor(
    private readonly core: Core,
    readonly capacity: number,
  ) {
    this.history = new History(core._bufferService.cols, core._inputHandler._curAttrData.extended.clone());
  }

  get length(): number {
    return Math.min(this.capacity, this.history.length + this.buffer.ybase);
  }

  /** How many of its rows xterm.js still holds. */
  get unpackedRows(): number {
    return this.buffer.ybase;
  }

  /** The number of the line that the oldest row is part of. */
  get firstLine(): number {
    const { length, unpackedRows } = this;
    if (length === unpackedRows) return this.lineAt(-length);
    return this.lineAt(-unpackedRows - 1) - this.history.linesAfter(unpackedRows - length);
  }

  private get buffer(): Buffer {
    return this.core.buffers.normal;
  }

  /** A row of history is valid only until the next call. */
  row(y: number): Cells {
    const { lines, ybase } = this.buffer;
    if (y >= -ybase) return lines.get(ybase + y);
    this.unpacked ??= blankCells(this.core._bufferService.cols);
    this.history.read(ybase + y, this.unpacked);
    return this.unpacked;
  }

  isWrapped(y: number): boolean {
    const { lines, ybase } = this.buffer;
    return y >= -ybase ? lines.get(ybase + y)._isWrapped : this.history.isWrapped(ybase + y);
  }

  /** The absolute number of the line that row `y` is part of. */
  lineAt(y: number): number {
    let line = this.linesAbove;
    for (let row = 0; row <= y; row++) if (!this.isWrapped(row)) line++;
    for (let row = -1; row > y; row--) if (!this.isWrapped(row)) line--;
    return line;
  }

  /** The first row that is left of a line, or undefined if there is none. */
  rowOf(line: number): number | undefined {
    let y = this.core._bufferService.rows - 1;
    let current = this.lineAt(y);
    for (; y > -this.length && (current > line || this.isWrapped(y)); y--) if (!this.isWrapped(y)) current--;
    return current === line ? y : undefined;
  }

  blocks(): Block[] {
    return this.history.packed();
  }

  /** Call this before xterm.js scrolls a row off the screen, and drops its oldest. */
  beforeScroll(): void {
    const { buffer, capacity } = this;
    const { lines } = buffer;
    if (!lines.get(buffer.ybase)._isWrapped) this.linesAbove++;
    if (!lines.isFull) return;
    // In xterm.js the saved cursor goes up with the text for as long as the history grows.
    if (buffer.savedY > 0 && this.length < capacity) buffer.savedY--;
    if (capacity <= TAIL_ROWS) return void this.landmarks.delete(lines.get(0));
    this.pack(lines.get(0), lines.get(1));
    this.history.trim(capacity - TAIL_ROWS);
  }

  clear(): void {
    const { buffer } = this;
    this.history.keep(0, 0);
    buffer.lines.trimStart(buffer.ybase);
    buffer.savedY = Math.max(0, buffer.savedY - buffer.ybase);
    buffer.ybase = buffer.ydisp = 0;
  }

  /** Marks the line that row `y` is part of. */
  addLandmark(y: number): void {
    let first = y;
    while (first > -this.length && this.isWrapped(first)) first--;
    const row = this.row(first);
    if (first >= -this.buffer.ybase) this.landmarks.set(row, startOf(row));
    else if (startOf(row)) this.history.addLandmark(this.buffer.ybase + first);
  }

  /** The newest of the marked rows, oldest first. */
  landmarkRows(includePacked: boolean): number[] {
    const { lines, ybase } = this.buffer;
    const rows = includePacked ? this.history.landmarks() : [];
    for (let index = 0; index < lines.length; index++) if (this.isLandmark(lines.get(index))) rows.push(index);
    return rows.flatMap((row) => (row - ybase >= -this.length ? row - ybase : [])).slice(-MAX_LANDMARKS);
  }

  /**
   * Packs the first `count` rows of the screen too, adding blank ones if it has fewer, and wraps everything at `cols`.
   * Returns how many rows there are before and after that, and how many of those are above the screen's old top.
   * xterm.js then has no rows until `refill`.
   */
  reflow(count: number, cols: number): { before: number; after: number; above: number } {
    const { history, buffer, length } = this;
    const { lines, ybase } = buffer;
    const blank = blankCells(this.core._bufferService.cols);
    const rowAt = (index: number): Cells => (index < Math.min(lines.length, ybase + count) ? lines.get(index) : blank);
    for (let index = 0; index < ybase + count; index++) {
      this.pack(rowAt(index), rowAt(index + 1));
      if (index >= ybase && !rowAt(index)._isWrapped) this.linesAbove++;
    }
    lines.length = 0;
    history.keep(-length - count, 0);
    const top = history.reflow(cols, -count);
    this.unpacked = undefined;
    return { before: length + count, after: history.length, above: history.length + top };
  }

  /** Unpacks the screen, whose top is `top` rows from the oldest. What comes after the screen is dropped. */
  refill(top: number): void {
    const { history, buffer, capacity, core } = this;
    const { lines } = buffer;
    const tail = Math.min(top, capacity, TAIL_ROWS);
    const first = top - tail - history.length;
    lines.length = 0;
    lines.maxLength = Math.min(capacity, TAIL_ROWS) + core._bufferService.rows;
    for (let y = first; y < first + tail + core._bufferService.rows; y++) lines.push(this.unpack(y));
    for (let y = first + tail; y < 0; y++) if (!history.isWrapped(y)) this.linesAbove--;
    buffer.ybase = buffer.ydisp = tail;
    history.keep(first - (Math.min(top, capacity) - tail), first);
  }

  *save(compression: Compression): Generator<void, SavedScrollback> {
    return { ...(yield* this.history.save(compression)), isTailWrapped: this.buffer.lines.get(0)._isWrapped };
  }

  /** The rows that were not packed must have been drawn. */
  restore(saved: SavedScrollback, compression: Compression): void {
    this.buffer.lines.get(0)._isWrapped = saved.isTailWrapped;
    if (this.capacity <= TAIL_ROWS) return;
    this.history.restore(saved, compression);
    this.history.trim(this.capacity - TAIL_ROWS);
  }

  private isLandmark(row: Cells): boolean {
    const saved = this.landmarks.get(row);
    const current = saved && startOf(row);
    return !!current && (current.startsWith(saved) || saved.startsWith(current));
  }

  private pack(row: Cells, below: Cells): void {
    const isLandmark = this.landmarks.has(row) && this.isLandmark(row);
    // xterm.js uses the same object for a later row.
    this.landmarks.delete(row);
    const count = usedCells(row);
    const flags = (row._isWrapped ? WRAPPED : 0) | (isLandmark ? LANDMARK : 0);
    this.history.push(row, count, wrappingLength(row, count, below), flags);
  }

  private unpack(y: number): Line {
    const line = this.buffer.getBlankLine();
    if (y >= 0) return line;
    this.history.read(y, line);
    if (this.history.isLandmark(y)) this.landmarks.set(line, startOf(line));
    return line;
  }
}
