// The grid of cells and the cursor, kept by xterm.js. It is fed only what the scanner let through.

import xterm from '@xterm/headless';
import { clamp, type Grid, sameGrid } from '../../protocol/grid.ts';
import { type ClusterState, cellWidth } from '../clusters.ts';
import { TILE } from '../images/tile.ts';
import type { Cursor, Layout, Row, Run, ScreenName } from '../state.ts';
import { DIRECT_COLOR, decodeStyle } from './attributes.ts';
import { cellBefore, readRuns, readText, repairWideCells } from './cells.ts';
import { type ClusterSpan, drawClusterSpan } from './cluster-span.ts';
import { applyCorrections, describeCharsets } from './corrections.ts';
import { drawPlain, scrollDirectly } from './fast-paths.ts';
import { type Buffer, type Cells, type Core, coreOf, EMPTY, type Line } from './internals.ts';
import { installMeasure, type Measure } from './measure.ts';
import { resizePrimary } from './resize.ts';
import { Scrollback, TAIL_ROWS } from './scrollback.ts';
import { type Strip, stripsOf, tagCells, uncrop } from './tiles.ts';

export class Emulator {
  /** The absolute number of the primary screen's top row. In a resize, the text that was there keeps its number. */
  top = 0;
  /** How far resizes alone have moved `top`. */
  shifted = 0;
  /** Whether any cell has ever shown an image. */
  hasTiles = false;
  readonly history: Scrollback;
  readonly measure: Measure;
  private readonly terminal: xterm.Terminal;
  private readonly core: Core;

  constructor(
    grid: Grid,
    readonly scrollback: number,
  ) {
    const { cols, rows } = grid;
    const options = {
      cols,
      rows,
      scrollback: Math.min(scrollback, TAIL_ROWS),
      allowProposedApi: true,
      logLevel: 'off',
    } as const;
    this.terminal = new xterm.Terminal(options);
    this.measure = installMeasure(this.terminal);
    this.core = coreOf(this.terminal);
    applyCorrections(this.core, this.measure);
    this.terminal.parser.registerOscHandler(TILE, (payload) => {
      tagCells(this.core, payload);
      this.hasTiles = true;
      return true;
    });
    this.history = new Scrollback(this.core, scrollback);
    scrollDirectly(this.core, () => {
      this.top++;
      this.history.beforeScroll();
    });
  }

  get cols(): number {
    return this.core._bufferService.cols;
  }

  get rows(): number {
    return this.core._bufferService.rows;
  }

  get active(): ScreenName {
    return this.core.buffers.active === this.core.buffers.alt ? 'alternate' : 'primary';
  }

  get historyLength(): number {
    return this.history.length;
  }

  /** The cursor's column, which is `cols` while a wrap is pending. */
  get x(): number {
    return this.core.buffers.active.x;
  }

  get y(): number {
    return this.core.buffers.active.y;
  }

  /** The width of the last character printed, or 0 once anything else has followed it. REP and marks depend on it. */
  get lastWidth(): number {
    return cellWidth(this.clusterState);
  }

  get clusterState(): ClusterState {
    return this.core._inputHandler._parser.precedingJoinState;
  }

  get inserts(): boolean {
    return this.core.coreService.modes.insertMode;
  }

  get autowraps(): boolean {
    return this.core.coreService.decPrivateModes.wraparound;
  }

  /** The pen's colour as a number: an index, or red, green and blue. */
  get foregroundNumber(): number {
    const { fg } = this.core._inputHandler._curAttrData;
    return fg & ((fg & DIRECT_COLOR) === DIRECT_COLOR ? 0xffffff : 0xff);
  }

  /** Synchronous, unlike xterm.js's own `write`, which a resize could overtake. */
  write(sequences: string): void {
    this.core._inputHandler.parse(sequences);
  }

  /** Like `write`, for a span that the scanner found to be plain. Stops before an EL under a pending wrap. */
  writePlain(bytes: Uint8Array): number {
    return drawPlain(this.core, bytes);
  }

  /** Prints as much text with clusters as the fast path can, if any. */
  writeClusterSpan(bytes: Uint8Array, start: number, limit: number): ClusterSpan | undefined {
    const span = this.measure.byCluster ? drawClusterSpan(this.core, bytes, start, limit) : undefined;
    return span && span.end > start ? span : undefined;
  }

  /** Marks the line on which a command was entered, by the absolute number of one of its rows. */
  addLandmark(line: number): void {
    const y = line - this.top;
    if (y >= -this.historyLength && y < this.rows) this.history.addLandmark(y);
  }

  /** The absolute numbers of the rows on which commands were entered. */
  landmarks(includePacked = true): number[] {
    return this.history.landmarkRows(includePacked).map((y) => this.top + y);
  }

  /** Row 0 is the top of the screen; history is below 0. */
  row(screen: ScreenName, y: number, from = 0, to = this.cols): Row {
    const line = this.cells(screen, y);
    return { wrapped: line._isWrapped, runs: readRuns(line, from, to) };
  }

  /** A row without its styles. Empty cells are spaces, except at its end. */
  text(screen: ScreenName, y: number): string {
    return readText(this.cells(screen, y));
  }

  /** Where images show in a row of the screen. */
  strips(screen: ScreenName, y: number): Strip[] {
    return this.hasTiles ? stripsOf(this.line(screen, y)) : [];
  }

  isWrapped(screen: ScreenName, y: number): boolean {
    return screen === 'primary' ? this.history.isWrapped(y) : this.line(screen, y)._isWrapped;
  }

  /** The cell that ends at the cursor. */
  cellBeforeCursor(): Run | undefined {
    return cellBefore(this.line(this.active, this.y), this.x);
  }

  /** The row where the cursor is on the primary screen, or where it will be on returning there. */
  primaryCursorRow(): number {
    return this.active === 'primary' ? this.y : this.layout('primary').saved.y;
  }

  /** How many of the primary screen's rows it takes to hold its text and the cursor. */
  usedRows(): number {
    const least = 1 + this.primaryCursorRow();
    let used = this.rows;
    const isBlank = (y: number): boolean =>
      this.line('primary', y).getTrimmedLength() + this.strips('primary', y).length === 0;
    while (used > least && isBlank(used - 1)) used--;
    return used;
  }

  /** Returns what a program sends to print this text in the current character set. */
  encodeInCharset(text: string): string {
    const table = this.core._charsetService.charset ?? {};
    return text.replace(/^./u, (shown) => Object.keys(table).find((sent) => table[sent] === shown) ?? shown);
  }

  cursor(): Cursor {
    const { fg, bg, extended } = this.core._inputHandler._curAttrData;
    const { charsets, glevel } = this.core._charsetService;
    const { origin, wraparound } = this.core.coreService.decPrivateModes;
    const style = decodeStyle(fg, bg, extended._ext, extended.urlId || '');
    return { x: this.x, y: this.y, style, charsets: describeCharsets(charsets, glevel), origin, autowrap: wraparound };
  }

  layout(screen: ScreenName): Layout {
    const buffer = this.buffer(screen);
    const saved = {
      x: Math.min(buffer.savedX, this.cols - 1),
      y: clamp(buffer.savedY - buffer.ybase, 0, this.rows - 1),
      style: decodeStyle(buffer.savedCurAttrData.fg, buffer.savedCurAttrData.bg, 0, ''),
      charsets: describeCharsets(buffer.savedCharsets, buffer.savedGlevel),
      origin: buffer.savedOriginMode,
      autowrap: buffer.savedWraparoundMode,
    };
    const tabStops = Object.keys(buffer.tabs)
      .map(Number)
      .filter((x) => x < this.cols);
    return { saved, marginTop: buffer.scrollTop, marginBottom: buffer.scrollBottom, tabStops };
  }

  repairRows(from: number, to: number): void {
    for (let y = from; y < to; y++) repairWideCells(this.line(this.active, y));
  }

  /** Crops the primary screen's rows from `from` on to `cols`, and unwraps them, so that a reflow leaves them alone. */
  cropRows(from: number, cols: number): void {
    for (let y = from; y < this.rows; y++) {
      const line = this.line('primary', y);
      line._isWrapped = false;
      for (let x = cols; x < line.length; x++) line._data.set([EMPTY, 0, 0], x * 3);
      repairWideCells(line);
    }
  }

  /** Leaves a wrap pending over an empty cell, which no sequence can do. */
  emptyLastCell(): void {
    this.core.buffers.active.x = this.cols;
    this.line(this.active, this.y)._data[(this.cols - 1) * 3] = EMPTY;
  }

  /** With `cursorRow`, the primary screen scrolls so that its cursor is there, as far as it can. */
  resize({ cols, rows }: Grid, cursorRow?: number): void {
    const { normal, alt, active } = this.core.buffers;
    // What no snapshot can carry must not decide the outcome, so it is reset first.
    for (const screen of ['primary', 'alternate'] as const) {
      const { saved, tabStops } = this.layout(screen);
      const buffer = this.buffer(screen);
      buffer.savedX = saved.x;
      buffer.savedY = buffer.ybase + saved.y;
      buffer.tabs = Object.fromEntries(tabStops.map((x) => [x, true]));
    }
    if (this.rows === 1 && active === alt) alt.lines.get(0)._isWrapped = false;
    this.core._inputHandler._parser.precedingJoinState = 0;
    if (active === alt) normal.y = this.usedRows() - 1;
    if (!sameGrid(this, { cols, rows })) normal.scrollTop = 0;
    const oldCols = this.cols;
    const wanted = cursorRow === undefined ? undefined : { row: cursorRow, usedRows: this.usedRows() };
    const shift = resizePrimary(this.core, this.history, { cols, rows }, wanted, () =>
      this.terminal.resize(cols, rows),
    );
    this.top += shift;
    this.shifted += shift;
    // xterm.js keeps the alternate screen's hidden columns, and gives it history when it shrinks unseen.
    if (active === alt) for (let y = 0; y < rows; y++) alt.lines.get(y).resize(cols, alt.getNullCell());
    else alt.clear();
    alt.savedY = Math.min(alt.savedY, rows - 1);
    this.repairRows(0, rows);
    if (this.hasTiles) for (let y = 0; y < rows; y++) uncrop(this.line(this.active, y), oldCols);
  }

  dispose(): void {
    this.terminal.dispose();
  }

  private buffer(screen: ScreenName): Buffer {
    return screen === 'primary' ? this.core.buffers.normal : this.core.buffers.alt;
  }

  /** Unlike `line`, it reaches into the history, and is only for reading. */
  private cells(screen: ScreenName, y: number): Cells {
    return screen === 'primary' ? this.history.row(y) : this.line(screen, y);
  }

  private line(screen: ScreenName, y: number): Line {
    const buffer = this.buffer(screen);
    return buffer.lines.get(buffer.ybase + y);
  }
}
