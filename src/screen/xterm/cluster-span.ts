// The fast path for text with clusters, such as emoji or Hindi. It prints the cells that a viewer can align without
// knowing the rest of the row, and leaves all others to `cluster-printer.ts`.

import { advance, cellWidth, hasJoined, MAX_CELL_LENGTH, startCell } from '../clusters.ts';
import { widthOf } from '../code-points.ts';
import { printableAt } from '../printable.ts';
import { utf8Length } from '../utf8.ts';
import { HAS_EXTENDED } from './attributes.ts';
import { BACKGROUND_COLOR, CODE_POINT, type Core, EMPTY, IS_COMBINED, WIDTH_SHIFT } from './internals.ts';

export interface ClusterSpan {
  /** Where it ends in the bytes. */
  end: number;
  /** The column of its first cell. */
  x: number;
  /** What that cell held already, if the span adds to it. */
  joined: string;
}

function isBlank(cells: Uint32Array, from: number, to: number): boolean {
  for (let at = 3 * from; at < 3 * to; at += 3)
    if (cells[at] !== EMPTY || cells[at + 1] !== 0 || cells[at + 2] !== 0) return false;
  return true;
}

/** Prints up to a control, the last column, or a cell that some terminal would draw over what follows it. */
export function drawClusterSpan(core: Core, bytes: Uint8Array, start: number, limit: number): ClusterSpan {
  const { _inputHandler: input, coreService } = core;
  const buffer = core.buffers.active;
  const line = buffer.lines.get(buffer.ybase + buffer.y);
  const cells = line._data;
  const { fg, bg, extended } = input._curAttrData;
  const span = { end: start, x: buffer.x, joined: '' };
  if (core._charsetService.charset || coreService.modes.insertMode || !coreService.decPrivateModes.wraparound)
    return span;
  // Starting on the second half of a wide character.
  if (cells[3 * buffer.x] === 0) return span;

  let i = start;
  let code = printableAt(bytes, i, limit);
  // The cell that is being read. `text` is set only once that has more than its first code point.
  let state = input._parser.precedingJoinState;
  let first = 0;
  let text = '';
  let sumOfWidths = 0;
  if (hasJoined(advance(state, code))) {
    span.x -= cellWidth(state);
    const content = cells[3 * span.x] as number;
    if (span.x < 0 || content >> WIDTH_SHIFT !== cellWidth(state)) return span;
    text = content & IS_COMBINED ? (line._combined[span.x] as string) : String.fromCodePoint(content & CODE_POINT);
    for (const character of text) sumOfWidths += widthOf(character.codePointAt(0) as number);
    span.joined = text;
  }
  let { x } = span;
  for (; code >= 0; text = '') {
    if (text === '') {
      state = startCell(code);
      first = code;
      sumOfWidths = widthOf(code);
      i += utf8Length(bytes[i] as number) || 1;
      code = printableAt(bytes, i, limit);
    }
    // ASCII never joins a cell.
    while (code > 0x7f && text.length < MAX_CELL_LENGTH) {
      const next = advance(state, code);
      if (!hasJoined(next)) break;
      state = next;
      text = (text || String.fromCodePoint(first)) + String.fromCodePoint(code);
      sumOfWidths += widthOf(code);
      i += utf8Length(bytes[i] as number);
      code = printableAt(bytes, i, limit);
    }
    const width = cellWidth(state);
    if (width === 0 || text.length >= MAX_CELL_LENGTH || x + Math.max(width, sumOfWidths) >= line.length) break;
    if (sumOfWidths > width && (bg & BACKGROUND_COLOR || !isBlank(cells, x + width, x + sumOfWidths))) break;
    if (text !== '') line._combined[x] = text;
    for (let half = 0; half < width; half++, x++) {
      cells[3 * x] = half === 0 ? (text === '' ? first : IS_COMBINED) | (width << WIDTH_SHIFT) : 0;
      cells[3 * x + 1] = fg;
      cells[3 * x + 2] = bg;
      if (bg & HAS_EXTENDED) line._extendedAttrs[x] = extended;
    }
    span.end = i;
    input._parser.precedingJoinState = state;
  }
  if (span.end === start) return span;
  // Ending on the first half of one.
  if (cells[3 * x] === 0) {
    cells.set([EMPTY, fg, bg], 3 * x);
    if (bg & HAS_EXTENDED) line._extendedAttrs[x] = extended;
  }
  line._cacheValid = false;
  buffer.x = x;
  return span;
}
