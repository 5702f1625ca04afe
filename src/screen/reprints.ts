// Some programs clear the screen or the history after a resize, and print it all anew for the new width. An outer
// terminal's scrollback cannot be erased, so it is spared the part that it has. The two prints wrap differently, and draw
// other rules and frames, so only their letters and digits are compared.

import type { Emulator } from './xterm/emulator.ts';

const KEPT_ROWS = 100;
/** More than one batch of output is likely to hold. */
const MAX_CLEARINGS = 8;
const SEARCHED_ROWS = 1000;
/** Enough to be found only once in most text. */
const KEY_LETTERS = 80;

/** The end of the history, as it was when the screen was cleared. */
export interface Clearing {
  /** The number of the row after it. */
  top: number;
  /** The letters of each of its last rows. */
  rows: string[];
  /** How many letters the screen had at the resize. */
  lettersOnScreen: number;
}

function lettersOf(emulator: Emulator, from: number, to: number): string[] {
  return Array.from({ length: to - from }, (_, y) =>
    emulator.text('primary', from + y).replace(/[^\p{L}\p{N}]+/gu, ''),
  );
}

/** Remembers the latest clearings of a screen, once that has been resized. */
export class Clearings {
  latest: Clearing[] = [];
  private lettersOnScreen: number | undefined;

  resized(emulator: Emulator): void {
    this.lettersOnScreen = lettersOf(emulator, 0, emulator.rows).join('').length;
  }

  add(emulator: Emulator): void {
    const { latest, lettersOnScreen } = this;
    const { active, top, historyLength } = emulator;
    if (lettersOnScreen === undefined || active !== 'primary') return;
    const count = Math.min(KEPT_ROWS, historyLength);
    const last = latest.at(-1);
    // A program may clear for every frame.
    const isSame = last?.top === top && last.lettersOnScreen === lettersOnScreen && last.rows.length === count;
    const rows = isSame ? last.rows : lettersOf(emulator, -count, 0);
    this.latest = [...latest.slice(1 - MAX_CLEARINGS), { top, rows, lettersOnScreen }];
  }
}

/** What of it an outer terminal has, whose scrollback ends before the row `top`. */
export function seenPart(clearing: Clearing, top: number): Clearing {
  const count = Math.max(0, clearing.rows.length - Math.max(0, clearing.top - top));
  const lettersOnScreen = clearing.lettersOnScreen + clearing.rows.slice(count).join('').length;
  return { ...clearing, rows: clearing.rows.slice(0, count), lettersOnScreen };
}

/** The end of that occurrence of the key which ends nearest to `expected`. */
function findNearest(text: string, key: string, expected: number): number | undefined {
  const start = Math.max(0, expected - key.length);
  const ends = [text.lastIndexOf(key, start), text.indexOf(key, start)].flatMap((at) =>
    at < 0 ? [] : at + key.length,
  );
  return ends.sort((a, b) => Math.abs(a - expected) - Math.abs(b - expected))[0];
}

/**
 * The number of the first row of the new print that the old history did not have in full. Undefined if that history is not
 * found. The print starts at the row `from`. With `isWhole` unset, the print may go on, so only the history's very end counts.
 */
export function findSequel(
  { rows, lettersOnScreen }: Clearing,
  emulator: Emulator,
  from: number,
  isWhole: boolean,
): number | undefined {
  const first = -Math.min(SEARCHED_ROWS, emulator.historyLength, Math.max(0, emulator.top - from));
  const printed = lettersOf(emulator, first, emulator.rows);
  const text = printed.join('');
  let after = lettersOnScreen;
  let blankRows = 0;
  // A row may read otherwise now, such as a table's. What follows the last that is found is then shown again.
  for (let count = rows.length; count > 0; count--) {
    const row = rows[count - 1] ?? '';
    if (row === '') {
      blankRows++;
      continue;
    }
    const end = findNearest(text, rows.slice(0, count).join('').slice(-KEY_LETTERS), text.length - after);
    if (end !== undefined) return emulator.top + first + countRows(printed, end, blankRows);
    if (!isWhole) return undefined;
    after += row.length;
    blankRows = 0;
  }
  return undefined;
}

/** How many rows hold no more than this many letters, with no more than `blankRows` after the last of those. */
function countRows(rows: string[], letters: number, blankRows: number): number {
  let count = 0;
  for (let left = letters; left > 0; count++) {
    left -= rows[count]?.length ?? left;
    if (left < 0) return count;
  }
  const end = count + blankRows;
  while (count < end && rows[count] === '') count++;
  return count;
}
