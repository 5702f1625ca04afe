// A second screen for one request. It starts blank, so it shows only the output since some position:
// a progress bar appears once, and earlier content does not appear at all.

import { type Grid, sameGrid } from '../../protocol/grid.ts';
import type { Rewind } from '../../screen/rewinds.ts';
import { Screen } from '../../screen/screen.ts';
import { readAllLines, readLines } from '../../screen/text.ts';

/** Lines are collected before this many have scrolled, which leaves room for those of one more step. */
const COLLECT_LINES = 256;
const SCROLLBACK = 8192;
/** A line that keeps wrapping is returned in parts of about this length. */
const MAX_LINE_LENGTH = 65_536;

const ERASING_SEQUENCE = /\r(?![\r\n])|\x1b\[(?:2K|2?J|\?(?:1049|1047|47)[hl])/g;
/** The limit for each piece of output. */
const MAX_ERASED_LINES = 2000;

export class Transcript {
  private readonly screen: Screen;
  /** Lines that have scrolled off and not been taken. The last may go on in the next row. */
  private scrolled: string[] = [];
  private collectedTop = 0;

  constructor(
    grid: Grid,
    private readonly ansi = false,
    keepsCleared = false,
  ) {
    const onRewind = (rewind: Rewind): void => {
      if (rewind !== 'move') for (const _ of this.collectBeforeErase(rewind));
    };
    this.screen = new Screen(grid, { scrollback: SCROLLBACK, onRewind: keepsCleared ? onRewind : undefined });
  }

  *add(output: Uint8Array, grid: Grid): Generator<void, void> {
    const { screen } = this;
    if (!sameGrid(grid, screen.grid)) {
      yield* this.collect();
      screen.resize(grid);
      this.collectedTop = Math.min(this.collectedTop, screen.emulator.top);
    }
    for (const _ of screen.feed(output)) {
      if (screen.emulator.top - this.collectedTop >= COLLECT_LINES) yield* this.collect();
      yield;
    }
  }

  /** Like `add`, and returns the text that was visible just before the output cleared or overwrote it. */
  *addAndCaptureErased(output: Uint8Array, grid: Grid): Generator<void, string[]> {
    const { emulator } = this.screen;
    const text = Buffer.from(output).toString('latin1');
    const erased: string[] = [];
    let start = 0;
    for (const { index, 0: sequence } of text.matchAll(ERASING_SEQUENCE)) {
      if (erased.length > MAX_ERASED_LINES) break;
      yield* this.add(output.subarray(start, index), grid);
      start = index;
      const isOneRow = sequence === '\r' || sequence.endsWith('K');
      erased.push(
        ...(yield* readLines(
          emulator,
          emulator.active,
          isOneRow ? emulator.y : 0,
          isOneRow ? emulator.y + 1 : emulator.rows,
          { join: true },
        )),
      );
    }
    yield* this.add(output.subarray(start), grid);
    return erased;
  }

  /** The lines that have scrolled off since the last call, and then those on screen. */
  *take(): Generator<void, string[]> {
    yield* this.collect();
    const { emulator } = this.screen;
    const lines = this.scrolled;
    this.scrolled = emulator.isWrapped('primary', 0) ? lines.slice(-1) : [];
    return this.join(lines, yield* readAllLines(emulator, this.ansi, 0), emulator.isWrapped('primary', 0));
  }

  /** Like `take`, but without a primary screen that a full-screen program hides. */
  *takeVisible(): Generator<void, string[]> {
    const { emulator } = this.screen;
    if (emulator.active === 'primary') return yield* this.take();
    yield* this.collect();
    return this.scrolled.splice(0).concat(yield* readLines(emulator, 'alternate', 0, emulator.rows, { join: true }));
  }

  dispose(): void {
    this.screen.emulator.dispose();
  }

  /** Collects the lines that are about to be erased. */
  private *collectBeforeErase(rewind: Rewind): Generator<void, void> {
    const { emulator } = this.screen;
    yield* this.collect();
    if (rewind !== 'clear') return;
    const lines = yield* readLines(emulator, 'primary', 0, emulator.usedRows(), { ansi: this.ansi, join: true });
    const shown = lines.slice(0, 1 + lines.findLastIndex(Boolean));
    this.scrolled = this.join(this.scrolled, shown, emulator.isWrapped('primary', 0));
  }

  private *collect(): Generator<void, void> {
    const { emulator } = this.screen;
    const count = Math.min(emulator.top - this.collectedTop, emulator.historyLength);
    this.collectedTop = emulator.top;
    if (count === 0) return;
    const lines = yield* readLines(emulator, 'primary', -count, 0, { ansi: this.ansi, join: true });
    this.scrolled = this.join(this.scrolled, lines, emulator.isWrapped('primary', -count));
  }

  /** Adds to `above` in place. */
  private join(above: string[], below: string[], isWrapped: boolean): string[] {
    const last = above.at(-1);
    const joins = isWrapped && last !== undefined && last.length < MAX_LINE_LENGTH;
    if (joins) above[above.length - 1] = last + (below.shift() ?? '');
    for (const line of below) above.push(line);
    return above;
  }
}
