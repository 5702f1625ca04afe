// Finds the rows that a line editor redraws after a resize. It goes up by as many rows as it drew, and erases from there.
// If those rows were reflowed it would miss some, and leave a piece of its prompt behind each time.

import type { Point } from './state.ts';
import type { Emulator } from './xterm/emulator.ts';

export interface Prompt {
  /** The absolute number of the line where a mark started it, or where bracketed paste was turned on for it. */
  line: number;
  /** How many rows it takes, if a mark started it. A mark at its end brings this up to date. */
  height?: number;
}

export function promptAtCursor({ active, top, x, y, cols }: Emulator, height?: number): Prompt | undefined {
  return active === 'primary' ? { line: top + y + Number(x >= cols), height } : undefined;
}

export function endingAtCursor(prompt: Prompt | undefined, { top, y }: Emulator): Prompt | undefined {
  return prompt?.height === undefined ? prompt : { ...prompt, height: top + y + 1 - prompt.line };
}

/** Line editors wrap by themselves, so a full row counts too. */
function continuesRowAbove(emulator: Emulator, y: number): boolean {
  return emulator.isWrapped('primary', y) || emulator.row('primary', y - 1).runs.at(-1)?.kind === 'text';
}

/** Undefined once other lines have been printed after the prompt, since nothing would draw those again. */
export function firstRowOf({ line, height = 0 }: Prompt, emulator: Emulator): number | undefined {
  if (emulator.active !== 'primary') return undefined;
  const start = line - emulator.top;
  let first = emulator.y;
  while (first > 0 && continuesRowAbove(emulator, first)) first--;
  // The screen has been cleared, and the prompt drawn higher up.
  if (start > emulator.y) return first;
  // Where there is no room beside its prompt, fish puts the command on the next row.
  return start >= 0 && first <= start + height ? start : undefined;
}

/**
 * How many more rows the prompt has above the cursor in a terminal that does rewrap it. Some leave the cursor's own line
 * alone, which shows in the column that such a terminal reports.
 */
export function extraRowsIfRewrapped(emulator: Emulator, first: number, cols: number, reported: Point): number {
  let rows = 0;
  let start = first;
  for (let y = first; y < emulator.y; y++) {
    if (emulator.isWrapped('primary', y + 1)) continue;
    const last = emulator.row('primary', y).runs.findLast(({ kind }) => kind !== 'empty');
    rows += Math.max(1, Math.ceil(((y - start) * emulator.cols + (last ? last.x + last.width : 0)) / cols));
    start = y + 1;
  }
  const offset = (emulator.y - start) * emulator.cols + emulator.x;
  rows += offset % cols === reported.x ? Math.floor(offset / cols) : emulator.y - start;
  return rows - (emulator.y - first);
}
