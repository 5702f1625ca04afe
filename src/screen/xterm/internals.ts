// The private parts of xterm.js that berth relies on. They are all named here, and used only in this folder.
// test/screen/xterm.test.ts fails when an upgrade moves one.

import type xterm from '@xterm/headless';
import type { Grid } from '../../protocol/grid.ts';

export interface Extended {
  _ext: number;
  underlineStyle: number;
  /** A number in xterm.js, where it only has to be truthy. Here it is the link itself. */
  urlId: string | 0;
  /** berth's own, in a page: the tile of an image. */
  tag?: string;
  clone(): Extended;
}

export interface Attributes {
  fg: number;
  bg: number;
  extended: Extended;
  updateExtended(): void;
}

/** One row's storage. */
export interface Cells {
  _isWrapped: boolean;
  _data: Uint32Array;
  _combined: Record<number, string>;
  _extendedAttrs: Record<number, Extended | undefined>;
  length: number;
  /**
   * xterm.js clears this whenever it writes to the row. Nothing here asks it for a row's cached text, so the flag serves
   * to say that only berth has written since the row was blank, and only to the cells before `printedEnd`.
   */
  _cacheValid?: boolean;
  printedEnd?: number;
}

/** A row that xterm.js has made. */
export interface Line extends Cells {
  getTrimmedLength(): number;
  resize(cols: number, fill: unknown): void;
}

export type CharsetTable = Record<string, string> | undefined;

export interface Buffer {
  lines: {
    length: number;
    maxLength: number;
    isFull: boolean;
    recycle(): Line;
    get(index: number): Line;
    push(line: Line): void;
    trimStart(count: number): void;
  };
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
  getBlankLine(): Line;
  clear(): void;
}

export interface Parameters {
  params: Int32Array;
  length: number;
  hasSubParams(index: number): boolean;
}

export type ControlHandler =
  'charAttributes' | `cursor${'Position' | 'Up' | 'Down' | 'Forward' | 'Backward' | 'CharAbsolute'}`;

export interface Core {
  buffers: { normal: Buffer; alt: Buffer; active: Buffer };
  coreService: { modes: { insertMode: boolean }; decPrivateModes: { origin: boolean; wraparound: boolean } };
  _bufferService: Grid & { scroll(erase: Attributes, wrapped?: boolean): void; scrollLines(lines: number): void };
  _charsetService: { charset: CharsetTable; charsets: CharsetTable[]; glevel: number };
  _inputHandler: Record<ControlHandler, (parameters: Parameters) => boolean> & {
    _curAttrData: Attributes;
    _parser: { precedingJoinState: number };
    _oscLinkService: { registerLink(link: { id?: string; uri: string }): string; addLineToLink(): void };
    parse(data: string | Uint8Array): void;
    print(codePoints: Uint32Array, start: number, end: number): void;
    insertChars(count: Parameters): boolean;
    lineFeed(): boolean;
    restoreCursor(): boolean;
    selectCharset(designation: string): boolean;
  };
}

// A cell is three words: content, foreground and background.
export const WIDTH_SHIFT = 22;
export const IS_COMBINED = 1 << 21;
export const CODE_POINT = IS_COMBINED - 1;
export const HAS_CONTENT = IS_COMBINED | CODE_POINT;
export const EMPTY = 1 << WIDTH_SHIFT;
export const BACKGROUND_COLOR = 0x3ffffff;

export function coreOf(terminal: xterm.Terminal): Core {
  return (terminal as unknown as { _core: Core })._core;
}

/**
 * For a terminal in a page. Its own `scrollLines` goes by the scroll bar, which learns of a new history or font only
 * with the next frame, and of nothing while it is hidden.
 */
export function scrollAtOnce(terminal: object, lines: number): void {
  coreOf(terminal as xterm.Terminal)._bufferService.scrollLines(lines);
}
