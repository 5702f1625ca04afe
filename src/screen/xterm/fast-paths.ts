// Fast paths for what nearly all output consists of: text, line ends, colours, moves and erased rows. They skip
// xterm.js's decoder and parser, since the scanner has checked the bytes. They have the same result as xterm.js's own
// code, which still handles every case but the common ones.

import { COLON, CR, DEL, ESC, LEFT_BRACKET, LF, SEMICOLON, SPACE, ZERO } from '../ascii.ts';
import { startCell } from '../clusters.ts';
import { widthOf } from '../code-points.ts';
import { decodeAt, utf8Length } from '../utf8.ts';
import { COLOR, DIRECT_COLOR, HAS_EXTENDED, INDEXED_COLOR } from './attributes.ts';
import {
  type Attributes,
  BACKGROUND_COLOR,
  type ControlHandler,
  type Core,
  EMPTY,
  type Parameters,
  WIDTH_SHIFT,
} from './internals.ts';

// The final bytes of EL and SGR.
const ERASE_ROW = 0x4b;
const SET_STYLE = 0x6d;
/** As in xterm.js, which ignores any more. */
const MAX_PARAMETERS = 32;

const HANDLERS: Record<number, ControlHandler | undefined> = Object.fromEntries(
  Object.entries({
    m: 'charAttributes',
    H: 'cursorPosition',
    A: 'cursorUp',
    B: 'cursorDown',
    C: 'cursorForward',
    D: 'cursorBackward',
    G: 'cursorCharAbsolute',
  } as const).map(([final, name]) => [final.charCodeAt(0), name]),
);

const parameters: Parameters = { params: new Int32Array(MAX_PARAMETERS), length: 0, hasSubParams: () => false };
const oneCharacter = new Uint32Array(1);

/** Draws a plain span from the scanner, and returns where it stopped: at its end, or at an EL under a pending wrap. */
export function drawPlain(core: Core, bytes: Uint8Array): number {
  const input = core._inputHandler;
  for (let i = 0; i < bytes.length; ) {
    const byte = bytes[i] as number;
    if (byte >= SPACE) {
      i = print(core, bytes, i);
      continue;
    }
    if (byte === ESC) {
      const end = runSequence(core, bytes, i);
      if (end === i) return i;
      i = end;
    } else {
      if (byte === CR) core.buffers.active.x = 0;
      else if (byte === LF) input.lineFeed();
      else input.parse(bytes.subarray(i, i + 1));
      i++;
    }
    input._parser.precedingJoinState = 0;
  }
  return bytes.length;
}

/** Prints one character at least, and returns where it stopped. */
function print(core: Core, bytes: Uint8Array, start: number): number {
  const { _inputHandler: input, coreService } = core;
  if (core._charsetService.charset || coreService.modes.insertMode || !coreService.decPrivateModes.wraparound) {
    let end = start;
    while (end < bytes.length && (bytes[end] as number) >= SPACE) end++;
    input.parse(bytes.subarray(start, end));
    return end;
  }
  const end = printInRow(core, bytes, start);
  if (end > start) return end;
  const length = utf8Length(bytes[start] as number);
  oneCharacter[0] = length === 0 ? (bytes[start] as number) : decodeAt(bytes, start, length);
  input.print(oneCharacter, 0, 1);
  return start + (length || 1);
}

/** Prints up to a control, a mark or the end of the row, and returns where it stopped. */
function printInRow({ _inputHandler: input, buffers }: Core, bytes: Uint8Array, start: number): number {
  const buffer = buffers.active;
  const line = buffer.lines.get(buffer.ybase + buffer.y);
  const cells = line._data;
  const { fg, bg, extended } = input._curAttrData;
  const rowEnd = line.length * 3;
  let at = buffer.x * 3;
  // Starting on the second half of a wide character.
  if (at < rowEnd && cells[at] === 0) return start;
  let last = 0;
  let i = start;
  for (;;) {
    // A run of ASCII, and then one other character.
    const before = i;
    for (const end = Math.min(bytes.length, i + (((rowEnd - at) / 3) | 0)); i < end; i++, at += 3) {
      const byte = bytes[i] as number;
      if ((byte - SPACE) >>> 0 >= DEL - SPACE) break;
      cells[at] = byte | (1 << WIDTH_SHIFT);
      cells[at + 1] = fg;
      cells[at + 2] = bg;
    }
    if (i > before) last = bytes[i - 1] as number;
    const length = i < bytes.length ? utf8Length(bytes[i] as number) : 0;
    if (length === 0) break;
    const code = decodeAt(bytes, i, length);
    const width = widthOf(code);
    if (width === 0 || at + width * 3 > rowEnd) break;
    for (let half = 0; half < width; half++, at += 3) {
      cells[at] = half === 0 ? code | (width << WIDTH_SHIFT) : 0;
      cells[at + 1] = fg;
      cells[at + 2] = bg;
    }
    last = code;
    i += length;
  }
  if (i === start) return start;
  const x = (at / 3) | 0;
  // Ending on the first half of one.
  const cutsWide = at < rowEnd && cells[at] === 0;
  if (cutsWide) cells.set([EMPTY, fg, bg], at);
  if (bg & HAS_EXTENDED)
    for (let cell = buffer.x; cell < x + Number(cutsWide); cell++) line._extendedAttrs[cell] = extended;
  line.printedEnd = Math.max(line.printedEnd ?? 0, x);
  buffer.x = x;
  input._parser.precedingJoinState = startCell(last);
  return i;
}

/** Runs the sequence whose ESC is at `start`, and returns where it ends, or `start` if it has not run it. */
function runSequence(core: Core, bytes: Uint8Array, start: number): number {
  const { params } = parameters;
  let isSimple = bytes[start + 1] === LEFT_BRACKET;
  let count = 0;
  let value = 0;
  let i = start + 2;
  for (let byte = bytes[i] as number; byte <= SEMICOLON; byte = bytes[++i] as number) {
    if (byte < COLON) value = 10 * value + byte - ZERO;
    else if (byte === COLON || count === MAX_PARAMETERS - 1) isSimple = false;
    else {
      params[count++] = value;
      value = 0;
    }
  }
  params[count] = value;
  parameters.length = count + 1;
  const final = bytes[i++] as number;
  if (isSimple && final === SET_STYLE && setColor(core._inputHandler._curAttrData)) return i;
  if (final === ERASE_ROW && core.buffers.active.x >= core._bufferService.cols) return start;
  const handler = isSimple ? HANDLERS[final] : undefined;
  if (handler) core._inputHandler[handler](parameters);
  else if (!(isSimple && final === ERASE_ROW && eraseInRow(core, params[0] as number)))
    core._inputHandler.parse(bytes.subarray(start, i));
  return i;
}

/** Returns false unless the parameters are one indexed or direct colour. */
function setColor(pen: Attributes): boolean {
  const { params, length } = parameters;
  const byte = (index: number): number => (params[index] as number) & 0xff;
  const isIndexed = length === 3 && params[1] === 5;
  if ((params[0] !== 38 && params[0] !== 48) || !(isIndexed || (length === 5 && params[1] === 2))) return false;
  const color = isIndexed ? INDEXED_COLOR | byte(2) : DIRECT_COLOR | (byte(2) << 16) | (byte(3) << 8) | byte(4);
  if (params[0] === 38) pen.fg = (pen.fg & ~COLOR) | color;
  else pen.bg = (pen.bg & ~COLOR) | color;
  return true;
}

/** Returns false if it leaves the work to xterm.js. */
function eraseInRow({ _inputHandler: input, buffers, coreService }: Core, extent: number): boolean {
  const buffer = buffers.active;
  const line = buffer.lines.get(buffer.ybase + buffer.y);
  const cells = line._data;
  const from = extent === 2 ? 0 : buffer.x * 3;
  const cutsWide = from > 0 && (cells[from - 3] as number) >> WIDTH_SHIFT === 2;
  if ((extent !== 0 && extent !== 2) || cutsWide || coreService.decPrivateModes.origin) return false;
  const bg = input._curAttrData.bg & BACKGROUND_COLOR;
  for (let at = from, end = line.length * 3; at < end; ) {
    cells[at++] = EMPTY;
    cells[at++] = 0;
    cells[at++] = bg;
  }
  if (bg !== 0) line._cacheValid = false;
  if (from === 0) line._isWrapped = false;
  return true;
}

/** Calls `onHistory` before each line scrolls into the history. */
export function scrollDirectly({ _bufferService: service, buffers }: Core, onHistory: () => void): void {
  const { scroll } = service;
  let blank = new Uint32Array(0);
  service.scroll = (erase, wrapped = false) => {
    const { lines, scrollTop, scrollBottom } = buffers.active;
    if (buffers.active === buffers.normal && scrollTop === 0) onHistory();
    const isWholeScreen = scrollTop === 0 && scrollBottom === service.rows - 1;
    if (!isWholeScreen || !lines.isFull || erase.bg !== 0) return scroll.call(service, erase, wrapped);
    if (blank.length !== service.cols * 3)
      blank = Uint32Array.from({ length: service.cols * 3 }, (_, i) => (i % 3 ? 0 : EMPTY));
    // The line's side tables need no clearing: only cells that are flagged for them are looked up there.
    const oldest = lines.recycle();
    oldest._data.set(blank);
    oldest._isWrapped = wrapped;
    oldest._cacheValid = true;
    oldest.printedEnd = 0;
  };
}
