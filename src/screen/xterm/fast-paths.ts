// Fast paths for the two things that a flood consists of: printing and scrolling. They have the same result as
// xterm.js's own code, which still handles every case but the common one.

import { widthOf } from '../widths.ts';
import { HAS_EXTENDED } from './attributes.ts';
import { type Core, EMPTY, WIDTH_SHIFT } from './internals.ts';

/** The first code point that is not simply one cell wide. */
const FIRST_MARK = 0x300;

export function printDirectly({
  _inputHandler: input,
  _bufferService: service,
  _charsetService: charsets,
  buffers,
  coreService,
}: Core): void {
  const { print } = input;

  /** Prints up to a mark or the end of the row, and returns where it stopped. */
  function printInRow(codePoints: Uint32Array, start: number, end: number): number {
    const buffer = buffers.active;
    const cells = buffer.lines.get(buffer.ybase + buffer.y)._data;
    const { fg, bg } = input._curAttrData;
    const rowEnd = service.cols * 3;
    let at = buffer.x * 3;
    // Starting on the second half of a wide character.
    if (at < rowEnd && cells[at] === 0) return start;
    let lastWidth = 0;
    let i = start;
    for (; i < end; i++) {
      const code = codePoints[i] as number;
      const width = code < FIRST_MARK ? 1 : widthOf(code);
      if (width === 0 || at + width * 3 > rowEnd) break;
      cells[at++] = code | (width << WIDTH_SHIFT);
      cells[at++] = fg;
      cells[at++] = bg;
      lastWidth = width;
      if (width === 1) continue;
      cells[at++] = 0;
      cells[at++] = fg;
      cells[at++] = bg;
    }
    if (i === start) return start;
    // Ending on the first half of one.
    if (at < rowEnd && cells[at] === 0) cells.set([EMPTY, fg, bg], at);
    buffer.x = (at / 3) | 0;
    input._parser.precedingJoinState = lastWidth << 1;
    return i;
  }

  input.print = (codePoints, start, end) => {
    const isSpecial = charsets.charset || coreService.modes.insertMode || input._curAttrData.bg & HAS_EXTENDED;
    if (isSpecial || !coreService.decPrivateModes.wraparound) return print.call(input, codePoints, start, end);
    for (let i = printInRow(codePoints, start, end); i < end; i = printInRow(codePoints, i + 1, end)) {
      print.call(input, codePoints, i, i + 1);
    }
  };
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
  };
}
