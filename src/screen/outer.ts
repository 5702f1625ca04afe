// Draws a Screen in someone's own terminal, whose scrollback only ever grows and whose modes must all be undone.
// If its window is the grid, it gets a snapshot and can then take the output as it comes. If not, it gets a viewport.

import { concat, toBytes } from '../protocol/bytes.ts';
import type { Grid } from '../protocol/grid.ts';
import { CSI, eraseRows, setMode } from './ansi.ts';
import { resetModes, resetTitles } from './modes.ts';
import type { Screen } from './screen.ts';
import { snapshot } from './snapshot.ts';
import { Mode } from './state.ts';
import { readAllLines } from './text.ts';

/** What an outer terminal already has of the Screen. */
export interface Seen {
  /** The lines before this number are in its scrollback. Undefined if it has none of them. */
  top: number | undefined;
  /** Whether its screen is ours to paint over. If not, what is on it scrolls up and is kept. */
  ownsScreen: boolean;
  /**
   * Set after its window changed. A window that grows pulls lines back from its scrollback, and those must be kept,
   * so then only this many rows above the cursor, and what is below it, are ours.
   */
  rowsAboveCursor?: number;
}

/**
 * Gets the cursor to the start of an empty line without asking where it is:
 * a row's worth of spaces wraps unless it began in the first column.
 */
export function startFreshLine(cols: number): string {
  return `${' '.repeat(cols)}\r${CSI}2K`;
}

function makeRoom(window: Grid, { ownsScreen, rowsAboveCursor }: Seen): string {
  // The space keeps the erasing out of the top left corner, where tmux takes it for a clearing and saves the screen.
  const eraseFromHere = `\r ${CSI}J\r${CSI}2K`;
  if (!ownsScreen) return startFreshLine(window.cols) + eraseFromHere;
  if (rowsAboveCursor === undefined) return eraseRows(window.rows);
  return (rowsAboveCursor > 0 ? `${CSI}${rowsAboveCursor}A` : '') + eraseFromHere;
}

/** Makes room, and marks any lines that were dropped before they could be shown. Says how many are left to show. */
export function prepare({ emulator }: Screen, window: Grid, seen: Seen): { opening: string; historyLines: number } {
  const unseen = seen.top === undefined ? emulator.historyLength : Math.max(0, emulator.top - seen.top);
  const missed = unseen - emulator.historyLength;
  const gap = missed > 0 ? `${CSI}2m[berth: ${missed} ${missed === 1 ? 'line' : 'lines'} skipped]${CSI}0m\r\n` : '';
  return {
    opening: setMode(Mode.synchronized, true) + makeRoom(window, seen) + gap,
    historyLines: Math.min(unseen, emulator.historyLength),
  };
}

export function* mirror(screen: Screen, seen: Seen): Generator<void, Uint8Array> {
  const { opening, historyLines } = prepare(screen, screen.grid, seen);
  return concat([toBytes(opening), yield* snapshot(screen, historyLines)]);
}

/** For a window of another size, once the program has ended: all of it as lines, since there is no cursor left to follow. */
export function* spill(screen: Screen, window: Grid, seen: Seen): Generator<void, Uint8Array> {
  const { opening, historyLines } = prepare(screen, window, seen);
  const text = (yield* readAllLines(screen.emulator, true, historyLines)).join('\r\n').trimEnd();
  return toBytes(`${opening}${text}\r\n${setMode(Mode.synchronized, false)}`);
}

/** Takes an outer terminal that mirrors this Screen back to its defaults. */
export function undo({ emulator, settings }: Screen): string {
  return resetModes(settings, emulator) + resetTitles(settings);
}
