// The grid of cells, kept by xterm.js. This is the only file that reaches into its private parts;
// test/screen/emulator.test.ts fails when an upgrade moves one. It is fed only what the scanner let through.

import xterm from '@xterm/headless';
import { clamp, type Grid } from '../protocol/grid.ts';
import { decodeStyle, HAS_EXTENDED, UNDERLINE } from './attributes.ts';
import { type Charsets, type Cursor, type Layout, PLAIN, type Row, type Run, type ScreenName } from './state.ts';
import { unicodeProvider, widthOf } from './widths.ts';

interface Extended {
  _ext: number;
  underlineStyle: number;
  /** A number in xterm.js, where it only has to be truthy. Here it is the link itself. */
  urlId: string | 0;
  clone(): Extended;
}

interface Attributes {
  fg: number;
  bg: number;
  extended: Extended;
  updateExtended(): void;
}

/** One row's storage. Other files only pass it around. */
export interface Line {
  _isWrapped: boolean;
  _data: Uint32Array;
  _combined: Record<number, string>;
  _extendedAttrs: Record<number, Extended | undefined>;
  length: number;
  getTrimmedLength(): number;
  resize(cols: number, fill: unknown): void;
}

type CharsetTable = object | undefined;

interface Buffer {
  lines: { length: number; maxLength: number; get(index: number): Line; set(index: number, line: Line): void };
  x: number;
  y: number;
  ybase: number;
  ydisp: number;
  scrollTop: number;
  scrollBottom: number;
  tabs: Record<number, boolean | undefined>;
  savedX: number;
  savedY: number;
  savedCurAttrData: Attributes;
  savedCharsets: CharsetTable[];
  savedGlevel: number;
  savedOriginMode: boolean;
  savedWraparoundMode: boolean;
  getNullCell(): unknown;
  clear(): void;
}

interface Core {
  buffers: { normal: Buffer; alt: Buffer; active: Buffer };
  coreService: { modes: { insertMode: boolean }; decPrivateModes: { origin: boolean; wraparound: boolean } };
  optionsService: { rawOptions: { scrollback: number } };
  _bufferService: Grid & { scroll(erase: Attributes, wrapped?: boolean): void };
  _charsetService: { charsets: CharsetTable[]; glevel: number };
  _inputHandler: {
    _curAttrData: Attributes;
    _parser: { precedingJoinState: number };
    _oscLinkService: { registerLink(link: { id?: string; uri: string }): string; addLineToLink(): void };
    parse(data: string | Uint8Array): void;
    print(codePoints: Uint32Array, start: number, end: number): void;
    restoreCursor(): boolean;
    selectCharset(designation: string): boolean;
  };
}

// A cell is three words: content, foreground and background.
const WIDTH_SHIFT = 22;
const IS_COMBINED = 1 << 21;
const CODE_POINT = IS_COMBINED - 1;
const HAS_CONTENT = IS_COMBINED | CODE_POINT;
const EMPTY = 1 << WIDTH_SHIFT;
const BACKGROUND_COLOR = 0x3ffffff;

const charsetNames = new WeakMap<object, string>();

function describeCharsets(tables: CharsetTable[], level: number): Charsets {
  return { sets: Array.from(tables, (table) => (table && charsetNames.get(table)) ?? 'B'), level };
}

/** xterm.js stores SGR 59, the default underline colour, as -1, which its mask turns into white. */
function fixDefaultUnderlineColor(prototype: object): void {
  const { get, set } = Object.getOwnPropertyDescriptor(prototype, 'underlineColor') ?? {};
  if (!set || set.name === 'setUnderlineColor') return;
  function setUnderlineColor(this: Extended, color: number): void {
    set?.call(this, color === -1 ? 0 : color);
  }
  Object.defineProperty(prototype, 'underlineColor', { get, set: setUnderlineColor });
}

/** Empties what is left of wide characters that were cut in two. No sequence could draw those halves again. */
function mend({ _data: cells, length }: Line): void {
  for (let i = 0; i < length * 3; i += 3) {
    const isWide = (cells[i] as number) >> WIDTH_SHIFT === 2;
    if (isWide && cells[i + 3] === 0) i += 3;
    else if (isWide || cells[i] === 0) cells.set([EMPTY, 0, (cells[i + 2] as number) & BACKGROUND_COLOR], i);
  }
}

function readRuns(line: Line, from: number, to: number): Run[] {
  const cells = line._data;
  const runs: Run[] = [];
  let run: Run | undefined;
  let runFg = 0;
  let runBg = 0;
  let runExtended: Extended | undefined;
  for (let x = from; x < to; ) {
    const content = cells[x * 3] as number;
    const fg = cells[x * 3 + 1] as number;
    const bg = cells[x * 3 + 2] as number;
    const extended = bg & HAS_EXTENDED ? line._extendedAttrs[x] : undefined;
    const ownWidth = content >> WIDTH_SHIFT;
    const isWhole = ownWidth < 2 || (x + 1 < to && cells[x * 3 + 3] === 0);
    const kind = !(content & HAS_CONTENT) || !isWhole ? 'empty' : ownWidth === 0 ? 'mark' : 'text';
    if (!run || kind !== run.kind || kind === 'mark' || fg !== runFg || bg !== runBg || extended !== runExtended) {
      const style = fg === 0 && bg === 0 ? PLAIN : decodeStyle(fg, bg, extended?._ext ?? 0, extended?.urlId || '');
      run = { kind, x, width: 0, text: '', style };
      runs.push(run);
      runFg = fg;
      runBg = bg;
      runExtended = extended;
    }
    if (kind !== 'empty')
      run.text += content & IS_COMBINED ? line._combined[x] : String.fromCodePoint(content & CODE_POINT);
    const width = kind === 'text' ? ownWidth : 1;
    run.width += width;
    x += width;
  }
  return runs;
}

export function isWrapped(line: Line | undefined): boolean {
  return line?._isWrapped ?? false;
}

export class Emulator {
  /** The absolute number of the primary screen's top row. A resize leaves it alone. */
  top = 0;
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
      scrollback,
      allowProposedApi: true,
      reflowCursorLine: true,
      logLevel: 'off',
    } as const;
    this.terminal = new xterm.Terminal(options);
    this.terminal.unicode.register(unicodeProvider);
    this.terminal.unicode.activeVersion = unicodeProvider.version;
    this.core = (this.terminal as unknown as { _core: Core })._core;
    this.adapt();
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
    return this.core.buffers.normal.ybase;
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
    return (this.core._inputHandler._parser.precedingJoinState >> 1) & 3;
  }

  /** Synchronous, unlike xterm.js's own `write`, which a resize could overtake. */
  write(data: string | Uint8Array): void {
    this.core._inputHandler.parse(data);
  }

  /** Row 0 is the top of the screen; history is below 0. */
  row(screen: ScreenName, y: number, from = 0, to = this.cols): Row {
    const line = this.line(screen, y);
    return { wrapped: line._isWrapped, runs: readRuns(line, from, to) };
  }

  isWrapped(screen: ScreenName, y: number): boolean {
    return isWrapped(this.line(screen, y));
  }

  /** The cell that ends at the cursor. */
  cellBeforeCursor(): Run | undefined {
    const { x } = this;
    const line = this.line(this.active, this.y);
    return readRuns(line, Math.max(0, x - (line._data[(x - 1) * 3] === 0 ? 2 : 1)), x).at(-1);
  }

  /** The row where the cursor is on the primary screen, or where it will be on returning there. */
  primaryCursorRow(): number {
    return this.active === 'primary' ? this.y : this.layout('primary').saved.y;
  }

  /** How many of the primary screen's rows it takes to hold its text and the cursor. */
  usedRows(): number {
    const least = 1 + this.primaryCursorRow();
    let used = this.rows;
    while (used > least && this.line('primary', used - 1).getTrimmedLength() === 0) used--;
    return used;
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

  mendRows(from: number, to: number): void {
    for (let y = from; y < to; y++) mend(this.line(this.active, y));
  }

  /** Empties the cell under a pending wrap, which no sequence can do without moving the cursor. */
  emptyLastCell(): void {
    this.line(this.active, this.y)._data[(this.cols - 1) * 3] = EMPTY;
  }

  /** Takes the oldest `count` lines out of the history, and puts `older` in their place. */
  spliceHistory(count: number, older: readonly Line[] = []): Line[] {
    const buffer = this.core.buffers.normal;
    const lines = Array.from({ length: buffer.lines.length }, (_, index) => buffer.lines.get(index));
    const kept = [...older, ...lines.slice(count)].slice(-(this.scrollback + this.rows));
    buffer.lines.length = 0;
    buffer.lines.maxLength = this.scrollback + this.rows;
    buffer.lines.length = kept.length;
    for (const [index, line] of kept.entries()) buffer.lines.set(index, line);
    const shift = kept.length - lines.length;
    buffer.savedY = Math.max(buffer.savedY, buffer.ybase) + shift;
    buffer.ybase += shift;
    buffer.ydisp = buffer.ybase;
    return lines.slice(0, count);
  }

  /** One call, as slow as the history is long: `reflow.ts` makes it short first. */
  resize({ cols, rows }: Grid): void {
    const { normal, alt, active } = this.core.buffers;
    // What no snapshot can carry must not decide the outcome, so it is reset first.
    for (const screen of ['primary', 'alternate'] as const) {
      const { saved, tabStops } = this.layout(screen);
      const buffer = this.buffer(screen);
      buffer.savedX = saved.x;
      buffer.savedY = buffer.ybase + saved.y;
      if (this.rows === 1 && buffer.lines.length > 0) buffer.lines.get(0)._isWrapped = false;
      buffer.tabs = Object.fromEntries(tabStops.map((x) => [x, true]));
    }
    this.core._inputHandler._parser.precedingJoinState = 0;
    if (active === alt) normal.y = this.usedRows() - 1;
    const savedAboveCursor = normal.ybase + normal.y - normal.savedY;

    // xterm.js loses track of the screen's top if a reflow overflows the history, so it is given room, and trimmed after.
    const { rawOptions } = this.core.optionsService;
    rawOptions.scrollback = normal.lines.length * Math.ceil(this.cols / (cols - 1));
    this.terminal.resize(cols, rows);
    rawOptions.scrollback = this.scrollback;

    // A full-screen program returns to the saved cursor, so that must follow the text as the cursor did.
    if (active === alt) normal.savedY = normal.ybase + normal.y - savedAboveCursor;
    normal.savedY = clamp(normal.savedY, normal.ybase, normal.ybase + rows - 1);
    this.spliceHistory(0);
    // xterm.js keeps the alternate screen's hidden columns, and gives it history when it shrinks unseen.
    if (active === alt) for (let y = 0; y < rows; y++) alt.lines.get(y).resize(cols, alt.getNullCell());
    else alt.clear();
    alt.savedY = Math.min(alt.savedY, rows - 1);
    this.mendRows(0, rows);
  }

  dispose(): void {
    this.terminal.dispose();
  }

  private buffer(screen: ScreenName): Buffer {
    return screen === 'primary' ? this.core.buffers.normal : this.core.buffers.alt;
  }

  private line(screen: ScreenName, y: number): Line {
    const buffer = this.buffer(screen);
    return buffer.lines.get(buffer.ybase + y);
  }

  /** Each of these keeps a state out that a snapshot could not bring back, or tells us what xterm.js keeps to itself. */
  private adapt(): void {
    const {
      _inputHandler: input,
      _bufferService: service,
      _charsetService: charsets,
      buffers,
      coreService,
    } = this.core;
    const { print, restoreCursor, selectCharset } = input;
    const { scroll } = service;
    fixDefaultUnderlineColor(Object.getPrototypeOf(input._curAttrData.extended));

    // xterm.js's own link table visits every link on every scroll, and forgets links that are still on screen.
    input._oscLinkService = { registerLink: ({ id, uri }) => `${id ? `id=${id}` : ''};${uri}`, addLineToLink() {} };

    service.scroll = (erase, wrapped) => {
      if (buffers.active === buffers.normal && buffers.normal.scrollTop === 0) this.top++;
      scroll.call(service, erase, wrapped);
    };

    input.selectCharset = (designation) => {
      selectCharset.call(input, designation);
      const table = charsets.charsets['()*+'.indexOf(designation.charAt(0))];
      if (table) charsetNames.set(table, designation.charAt(1));
      return true;
    };

    // Only half of the underline is saved with the cursor, which would leave the two halves at odds.
    input.restoreCursor = () => {
      const pen = input._curAttrData;
      const underline = decodeStyle(pen.fg, pen.bg, pen.extended._ext, '').underline || 1;
      restoreCursor.call(input);
      pen.extended = pen.extended.clone();
      pen.extended.underlineStyle = pen.fg & UNDERLINE ? underline : 0;
      pen.updateExtended();
      return true;
    };

    // In insert mode and without autowrap, what happens to a wide character depends on how the text was chunked.
    input.print = (codePoints, start, end) => {
      const { wraparound } = coreService.decPrivateModes;
      if (wraparound && !coreService.modes.insertMode) return print.call(input, codePoints, start, end);
      for (let i = start; i < end; i++) {
        const buffer = buffers.active;
        if (widthOf(codePoints[i] as number) === 0) {
          // Its base was a wide character that did not fit, and was dropped.
          if (this.lastWidth === 2 && this.cellBeforeCursor()?.width !== 2) continue;
        } else if (!wraparound) buffer.x = Math.min(buffer.x, service.cols - 1);
        print.call(input, codePoints, i, i + 1);
      }
      this.mendRows(this.y, this.y + 1);
    };
  }
}
