// Saves and restores a Screen: its packed history, a snapshot of the rest, and the little that no sequence can express.

import { concat } from '../common/bytes.ts';
import type { Compression } from '../common/compressible.ts';
import type { Grid } from '../protocol/grid.ts';
import { END_CLUSTER } from './ansi.ts';
import { isCellDisputed } from './clusters.ts';
import { CommandSpans } from './command-spans.ts';
import type { SavedImages } from './images/images.ts';
import { type ScreenText, screenTextOf } from './packed-text.ts';
import type { Prompt } from './prompt.ts';
import { Screen, type ScreenOptions } from './screen.ts';
import { snapshot, wrapsOverEmptyCell } from './snapshot.ts';
import { type SavedScrollback, TAIL_ROWS } from './xterm/scrollback.ts';

export interface SavedFacts {
  grid: Grid;
  top: number;
  wrapsOverEmptyCell: boolean;
  /** Those on the snapshot's rows. */
  landmarks?: number[];
  prompt?: Prompt;
  reportsSize?: boolean;
  /** Release 1 had neither of these. */
  linesAbove?: number;
  text?: ScreenText;
  /** The snapshot expects mode 2027 to be set. Earlier ones were measured by code point. */
  byCluster?: boolean;
}

export interface SavedScreen {
  facts: SavedFacts;
  /** The snapshot, then what the scanner was holding back. */
  bytes: Uint8Array;
  /** The rows above the snapshot. In release 1, the snapshot had them all. */
  history?: SavedScrollback;
  images?: SavedImages;
}

export function* saveScreen(screen: Screen, compression: Compression): Generator<void, Required<SavedScreen>> {
  const { emulator, grid } = screen;
  const facts = {
    grid,
    top: emulator.top,
    wrapsOverEmptyCell: wrapsOverEmptyCell(emulator),
    landmarks: emulator.landmarks(false),
    prompt: screen.prompt,
    reportsSize: screen.settings.reportsSize,
    linesAbove: emulator.history.linesAbove,
    text: screenTextOf(screen),
    byCluster: true,
  };
  const bytes = concat([yield* snapshot(screen, TAIL_ROWS), screen.remainder()]);
  return { facts, bytes, history: yield* emulator.history.save(compression), images: screen.images.save() };
}

export function* restoreScreen(
  { facts, bytes, history, images }: SavedScreen,
  options: ScreenOptions,
  compression: Compression,
): Generator<void, Screen> {
  const screen = new Screen(facts.grid, options);
  const { emulator } = screen;
  emulator.measure.byCluster = facts.byCluster ?? false;
  yield* screen.feed(bytes);
  if (!facts.byCluster) {
    emulator.measure.byCluster = true;
    if (isCellDisputed(emulator.clusterState)) emulator.write(END_CLUSTER);
  }
  if (history) emulator.history.restore(history, compression);
  if (images) screen.images.restore(images);
  emulator.top = facts.top;
  emulator.history.linesAbove = facts.linesAbove ?? emulator.history.linesAbove;
  screen.prompt = facts.prompt;
  screen.settings.reportsSize = facts.reportsSize ?? false;
  screen.commands = new CommandSpans(facts.text?.commands);
  if (facts.wrapsOverEmptyCell) emulator.emptyLastCell();
  for (const line of facts.landmarks ?? []) {
    emulator.addLandmark(line);
    yield;
  }
  return screen;
}
