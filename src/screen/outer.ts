// Draws a Screen in a user's own terminal, whose scrollback only ever grows and whose modes must all be undone. A
// window of the grid's size gets a snapshot and then the live output. Any other gets a viewport.

import { concat, toBytes } from '../common/bytes.ts';
import type { Grid } from '../protocol/grid.ts';
import { alignLine } from './alignment.ts';
import { CSI, eraseRows, setMode, startFreshLine } from './ansi.ts';
import { resetModes, resetTitles } from './modes.ts';
import type { Screen } from './screen.ts';
import { snapshot } from './snapshot.ts';
import { Mode } from './state.ts';
import { readAllLines } from './text.ts';

/** What an outer terminal already has of the Screen. */
export interface OuterState {
  /** The lines before this number are in its scrollback. Undefined if it has none of them. */
  top: number | undefined;
  /** Whether berth may paint over the outer screen. If not, its contents scroll up and are kept. */
  ownsScreen: boolean;
  /**
   * Set after the window was resized. A window that grows pulls lines back from its scrollback, and those must be kept.
   * So berth then paints over only this many rows above the cursor, and the rows below it.
   */
  rowsAboveCursor?: number;
}

function makeRoom(window: Grid, { ownsScreen, rowsAboveCursor }: OuterState, keepsWrap: boolean): string {
  // The space keeps the erasing out of the top left corner, where tmux takes it for a clearing and saves the screen.
  const eraseFromHere = `\r ${CSI}J\r${CSI}${keepsWrap ? 'X' : '2K'}`;
  if (!ownsScreen) return startFreshLine(window.cols) + eraseFromHere;
  if (rowsAboveCursor === undefined) return eraseRows(window.rows);
  return (rowsAboveCursor > 0 ? `${CSI}${rowsAboveCursor}A` : '') + eraseFromHere;
}

/** Makes room, and marks any lines that were dropped before they could be shown. Returns how many are left to show. */
export function prepare(
  { emulator }: Screen,
  window: Grid,
  outer: OuterState,
  keepsWrap = false,
): { opening: string; historyLines: number } {
  const unseen = outer.top === undefined ? emulator.historyLength : Math.max(0, emulator.top - outer.top);
  const missed = unseen - emulator.historyLength;
  const gap = missed > 0 ? `${CSI}2m[berth: ${missed} ${missed === 1 ? 'line' : 'lines'} skipped]${CSI}0m\r\n` : '';
  return {
    opening: setMode(Mode.synchronized, true) + makeRoom(window, outer, keepsWrap) + gap,
    historyLines: Math.min(unseen, emulator.historyLength),
  };
}

/**
 * Whether a resize has left the start of a line in the outer scrollback, and its rest on the first row to be painted.
 * Erasing that row as a whole would part the two, and the next resize would then give the line a row too many.
 */
function startsInsideLine({ emulator }: Screen, { top, ownsScreen, rowsAboveCursor }: OuterState): boolean {
  if (top === undefined || !ownsScreen || rowsAboveCursor === undefined) return false;
  const y = top - emulator.top;
  return y <= 0 && y >= -emulator.historyLength && emulator.isWrapped('primary', y);
}

export function* mirror(screen: Screen, outer: OuterState): Generator<void, Uint8Array> {
  const keepsWrap = startsInsideLine(screen, outer);
  const { opening, historyLines } = prepare(screen, screen.grid, outer, keepsWrap);
  return concat([toBytes(opening), yield* snapshot(screen, historyLines, true, keepsWrap)]);
}

/**
 * Prints everything as lines, for a window of another size once the program has ended and there is no cursor to follow.
 */
export function* printAllLines(screen: Screen, window: Grid, outer: OuterState): Generator<void, Uint8Array> {
  const { opening, historyLines } = prepare(screen, window, outer);
  const text = (yield* readAllLines(screen.emulator, true, historyLines))
    .map((line) => alignLine(line, window.cols))
    .join('\r\n')
    .trimEnd();
  return toBytes(`${opening}${text}\r\n${setMode(Mode.synchronized, false)}`);
}

/** Takes an outer terminal that mirrors this Screen back to its defaults. */
export function undo({ emulator, settings }: Screen): string {
  return resetModes(settings, emulator) + resetTitles(settings);
}
