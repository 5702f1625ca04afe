// Reads and repairs the cells of one line.

import { MAX_GRID } from '../../protocol/grid.ts';
import { SPACE } from '../ascii.ts';
import { hasDisputed, isDisputed } from '../code-points.ts';
import { PLAIN, type Run } from '../state.ts';
import { decodeStyle, HAS_EXTENDED } from './attributes.ts';
import {
  BACKGROUND_COLOR,
  type Cells,
  CODE_POINT,
  EMPTY,
  type Extended,
  HAS_CONTENT,
  IS_COMBINED,
  WIDTH_SHIFT,
} from './internals.ts';
import { printedText, tagOf } from './tiles.ts';

const BLANK_ROW = Uint32Array.from({ length: 3 * MAX_GRID.cols }, (_, i) => (i % 3 ? 0 : EMPTY));

export function blankCells(cols: number): Cells {
  return { _isWrapped: false, _data: BLANK_ROW.slice(0, 3 * cols), _combined: {}, _extendedAttrs: {}, length: cols };
}

/** The side tables need no clearing: only cells that are flagged for them are looked up there. */
export function eraseCells({ _data: cells, length }: Cells, count = length): void {
  cells.set(BLANK_ROW.subarray(0, 3 * count));
}

/** How many cells there are up to the last that is not blank and plain. */
export function usedCells({ _data: cells, length, _cacheValid, printedEnd = length }: Cells): number {
  let i = 3 * (_cacheValid ? printedEnd : length);
  while (i > 0 && (((cells[i - 3] as number) ^ EMPTY) | (cells[i - 2] as number) | (cells[i - 1] as number)) === 0)
    i -= 3;
  return (i / 3) | 0;
}

/** How many cells of a row are part of its line. Only the first `used` can have content. */
export function wrappingLength({ _data: cells, length }: Cells, used: number, below: Cells): number {
  if (below._isWrapped) {
    // A wide character that did not fit has left the last cell empty.
    const hasGap = cells[3 * length - 3] === EMPTY && (below._data[0] as number) >> WIDTH_SHIFT === 2;
    return hasGap ? length - 1 : length;
  }
  let x = used - 1;
  while (x >= 0 && !((cells[3 * x] as number) & HAS_CONTENT)) x--;
  return x < 0 ? 0 : Math.min(length, x + ((cells[3 * x] as number) >> WIDTH_SHIFT || 1));
}

/** Empties what is left of wide characters that were cut in two. No sequence could draw those halves again. */
export function repairWideCells({ _data: cells, length }: Cells): void {
  for (let i = 0; i < length * 3; i += 3) {
    const isWide = (cells[i] as number) >> WIDTH_SHIFT === 2;
    if (isWide && cells[i + 3] === 0) i += 3;
    else if (isWide || cells[i] === 0) cells.set([EMPTY, 0, (cells[i + 2] as number) & BACKGROUND_COLOR], i);
  }
}

function isSameExtended(a: Extended | undefined, b: Extended | undefined): boolean {
  return a === b || (a?._ext === b?._ext && a?.urlId === b?.urlId);
}

export function readRuns(line: Cells, from: number, to: number): Run[] {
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
    const tag = extended && isWhole && content !== 0 ? tagOf(extended) : undefined;
    const kind = !(content & HAS_CONTENT || tag) || !isWhole ? 'empty' : ownWidth === 0 ? 'mark' : 'text';
    const combined = content & IS_COMBINED ? line._combined[x] : undefined;
    const disputed = kind !== 'empty' && (combined ? hasDisputed(combined) : isDisputed(content & CODE_POINT));
    const standsAlone = kind === 'mark' || disputed || run?.isDisputed;
    if (
      !run ||
      kind !== run.kind ||
      standsAlone ||
      fg !== runFg ||
      bg !== runBg ||
      !isSameExtended(extended, runExtended)
    ) {
      const style =
        fg === 0 && bg === 0
          ? PLAIN
          : decodeStyle(fg, bg, extended?._ext ?? 0, (!tagOf(extended) && extended?.urlId) || '');
      run = { kind, x, width: 0, text: '', style, isDisputed: disputed };
      if (tag) run.tag = tag;
      runs.push(run);
      runFg = fg;
      runBg = bg;
      runExtended = extended;
    }
    if (tag) run.text += printedText(line, x);
    else if (kind !== 'empty') run.text += combined ?? String.fromCodePoint(content & CODE_POINT);
    const width = kind === 'text' ? ownWidth : 1;
    run.width += width;
    x += width;
  }
  return runs;
}

/** The text of `readRuns` with no styles, which is several times as fast. Empty cells are spaces, except at the end. */
export function readText(line: Cells): string {
  const cells = line._data;
  const codes: number[] = [];
  let length = 0;
  for (let x = 0, end = usedCells(line); x < end; x++) {
    const content = cells[x * 3] as number;
    const isWide = content >> WIDTH_SHIFT === 2;
    if (!(content & HAS_CONTENT) || (isWide && cells[x * 3 + 3] !== 0)) codes.push(SPACE);
    else {
      if (content & IS_COMBINED)
        for (const character of line._combined[x] as string) codes.push(character.codePointAt(0) as number);
      else codes.push(content & CODE_POINT);
      length = codes.length;
      if (isWide) x++;
    }
  }
  codes.length = length;
  return String.fromCodePoint(...codes);
}

/** The cell, narrow or wide, that ends at column `x`. */
export function cellBefore(line: Cells, x: number): Run | undefined {
  return readRuns(line, Math.max(0, x - (line._data[(x - 1) * 3] === 0 ? 2 : 1)), x).at(-1);
}
