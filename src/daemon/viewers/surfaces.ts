// The two kinds of surface that a viewer draws on, and what each is sent.

import { NO_BYTES, toBytes } from '../../common/bytes.ts';
import { type Grid, sameGrid } from '../../protocol/grid.ts';
import type { Progress } from '../../protocol/stream.ts';
import type { Hello } from '../../protocol/stream-schemas.ts';
import { mirror, type OuterState, printAllLines, undo } from '../../screen/outer.ts';
import type { Screen } from '../../screen/screen.ts';
import { snapshot } from '../../screen/snapshot.ts';
import type { Point } from '../../screen/state.ts';
import { Viewport } from '../../screen/viewport.ts';
import type { Batch } from '../launch/batch.ts';
import { ReprintWatch } from './reprint-watch.ts';

const ESC = 0x1b;

interface PartialSnapshot {
  bytes: Uint8Array;
  progress: Omit<Progress, 'sequence'>;
}

export interface Surface {
  /** Where the window's top left corner is on the grid, if the view is cropped. Then it is updated, not fed output. */
  readonly origin: Point | undefined;
  /** Whether its last snapshot had a notice. Undefined if it takes none. */
  readonly hasNotice?: boolean;
  /** Only for a surface whose history cannot be erased. */
  readonly reprints?: ReprintWatch;
  /** Whether it can take the output of this screen as it comes. */
  fits(screen: Screen): boolean;
  /** `isLast` says that the program has ended. */
  snapshot(screen: Screen, isLast: boolean): Generator<void, Uint8Array>;
  /** Returns the screen without its history. Undefined if the surface cannot take that. */
  partial(screen: Screen): Generator<void, PartialSnapshot | undefined>;
  /** Records that the viewer has not drawn the history from this line on. */
  rewind(top: number): void;
  /** What has changed in a cropped view. */
  update(screen: Screen): Generator<void, Uint8Array>;
  output(batch: Batch): Uint8Array;
  /** Records that the whole screen has been sent, and returns the frame's header. `output` is the frame's body, if any. */
  progress(screen: Screen, output?: Uint8Array): Omit<Progress, 'sequence'>;
  relaunched(): void;
}

/** An emulator of the viewer's own, which takes the grid's size and is reset for each snapshot. */
export class EmulatorSurface implements Surface {
  readonly origin = undefined;

  constructor(
    private readonly history: Hello['history'],
    private readonly aligns = false,
  ) {}

  fits(): boolean {
    return true;
  }

  snapshot(screen: Screen): Generator<void, Uint8Array> {
    return snapshot(screen, this.history === 'none' ? 0 : undefined, this.aligns);
  }

  *partial(screen: Screen): Generator<void, PartialSnapshot> {
    return { bytes: yield* snapshot(screen, 0, this.aligns), progress: this.progress(screen) };
  }

  rewind(): void {}

  *update(): Generator<void, Uint8Array> {
    yield;
    return NO_BYTES;
  }

  output(batch: Batch): Uint8Array {
    return batch.bytes('drawing', this.aligns ? 'alignment' : 'cluster', 'erasure', 'announcement');
  }

  progress({ emulator }: Screen): Omit<Progress, 'sequence'> {
    return { top: emulator.top };
  }

  relaunched(): void {}
}

/** The user's own terminal, in which `berth attach` runs. */
export class OuterSurface implements Surface {
  reprints = new ReprintWatch();
  private viewport: Viewport | undefined;
  private wasResized = false;
  private printedAllLines = false;
  /** These were the screen's when it was last sent anything. */
  private shifted: number | undefined;
  private cursorShifted = 0;
  private cursorRow: number | undefined;
  /**
   * For a viewer that has come back to this terminal: the first line that it was sent since. Its scrollback has other
   * terminals' lines above that one.
   */
  private returnedAt: number | undefined;
  private usedRows = 0;
  private sentUndo: string | undefined;

  constructor(
    private window: Grid,
    private seen: OuterState,
    /** Output that passed through would run into a notice or scroll it away, so a viewport is painted meanwhile. */
    public notice: string | undefined,
  ) {
    this.returnedAt = seen.ownsScreen ? undefined : seen.top;
  }

  get origin(): Point | undefined {
    return this.viewport?.origin;
  }

  get hasNotice(): boolean {
    return this.viewport?.notice !== undefined;
  }

  get ownsScreen(): boolean {
    return this.seen.ownsScreen;
  }

  /** Undefined while no image may be drawn: it would hide the notice, or the rows are not where the grid has them. */
  get imageWindow(): Grid | undefined {
    return this.hasNotice || this.printedAllLines ? undefined : this.window;
  }

  fits(screen: Screen): boolean {
    return sameGrid(this.window, screen.grid);
  }

  *snapshot(screen: Screen, isLast: boolean): Generator<void, Uint8Array> {
    if (this.wasResized) this.allowForOwnResize(screen);
    this.skipReprinted(screen, isLast);
    const { seen } = this;
    this.printedAllLines = isLast && !this.fits(screen);
    // The viewer applies its undo sequences before it draws a snapshot.
    this.sentUndo = undefined;
    const mirrors = this.mayMirror(screen);
    this.viewport = mirrors || isLast ? undefined : new Viewport(this.window, this.notice);
    if (this.printedAllLines) return yield* printAllLines(screen, this.window, seen);
    return this.viewport ? toBytes(yield* this.viewport.paint(screen, seen)) : yield* mirror(screen, seen);
  }

  *partial(screen: Screen): Generator<void, PartialSnapshot | undefined> {
    const { top, ownsScreen } = this.seen;
    const mirrors = !this.viewport && this.mayMirror(screen);
    if (top === undefined || !ownsScreen || this.wasResized || !mirrors) return undefined;
    const bytes = yield* mirror(screen, { top: screen.emulator.top, ownsScreen });
    return { bytes, progress: { top, usedRows: screen.emulator.usedRows(), undo: undo(screen) } };
  }

  *update(screen: Screen): Generator<void, Uint8Array> {
    if (this.reprints.isWithholding) this.seen = { ...this.seen, top: screen.emulator.top };
    return toBytes(this.viewport ? yield* this.viewport.paint(screen, this.seen) : '');
  }

  output(batch: Batch): Uint8Array {
    return this.viewport ? batch.bytes('announcement') : batch.bytes('drawing', 'alignment', 'announcement');
  }

  progress(screen: Screen, output?: Uint8Array): Omit<Progress, 'sequence'> {
    const { shifted } = screen.emulator;
    // A scrollback only grows, also when a resize brings lines back onto the grid.
    const top = Math.max(screen.emulator.top, (this.viewport && this.seen.top) ?? Number.NEGATIVE_INFINITY);
    if (this.printedAllLines) return { top, usedRows: 0 };
    this.reprints.sent(screen);
    this.shifted = shifted;
    this.cursorShifted = screen.cursorShifted;
    this.cursorRow = screen.emulator.primaryCursorRow();
    this.seen = { top, ownsScreen: true };
    // An echo changes no mode, and reaches no row below the cursor.
    if (output && this.sentUndo !== undefined && screen.emulator.active === 'primary' && !output.includes(ESC)) {
      this.usedRows = Math.max(this.usedRows, screen.emulator.y + 1);
      return { top, usedRows: this.usedRows };
    }
    this.usedRows = Math.min(screen.emulator.usedRows(), this.window.rows);
    const sequences = this.viewport?.undo ?? undo(screen);
    const isNew = sequences !== this.sentUndo;
    this.sentUndo = sequences;
    return { top, usedRows: this.usedRows, ...(isNew && { undo: sequences }) };
  }

  resized(window: Grid): void {
    this.window = window;
    this.wasResized = true;
  }

  rewind(top: number): void {
    if (top !== this.seen.top) this.cursorRow = undefined;
    this.seen = { ...this.seen, top };
  }

  private mayMirror(screen: Screen): boolean {
    return this.fits(screen) && this.notice === undefined && !this.reprints.isWithholding;
  }

  private skipReprinted(screen: Screen, isLast: boolean): void {
    const { top = Number.NEGATIVE_INFINITY } = this.seen;
    if (this.reprints.isWithholding) this.seen = { ...this.seen, top: this.reprints.resume(screen, top, isLast) };
  }

  /** The outer terminal has moved lines between its screen and its scrollback by itself. */
  private allowForOwnResize(screen: Screen): void {
    const { emulator } = screen;
    const { top, ownsScreen } = this.seen;
    // The program may have moved the cursor since, which the outer terminal has not seen.
    const isKnown = this.cursorRow !== undefined && this.fits(screen);
    const cursorRow = isKnown
      ? (this.cursorRow ?? 0) + screen.cursorShifted - this.cursorShifted
      : emulator.primaryCursorRow();
    const rowsAboveCursor = cursorRow - (this.origin?.y ?? 0);
    // If the grid followed the window, it moved the same ones. If not, they are those that no longer fit above the cursor.
    const pushed = this.viewport ? 0 : Math.max(0, rowsAboveCursor + 1 - this.window.rows);
    const moved = this.fits(screen) ? emulator.shifted - (this.shifted ?? emulator.shifted) : pushed;
    const newTop = top === undefined ? top : top + moved;
    // The rows that came back from above the point of return are not this terminal's, so they are not painted over.
    const foreign = Math.max(0, (this.returnedAt ?? Number.NEGATIVE_INFINITY) - (newTop ?? 0));
    if (foreign > 0) this.returnedAt = newTop;
    this.seen = { top: newTop, ownsScreen, rowsAboveCursor: rowsAboveCursor - foreign };
    this.wasResized = false;
  }

  /** The last launch's screen scrolls up and stays. */
  relaunched(): void {
    this.seen = { top: undefined, ownsScreen: false };
    this.reprints = new ReprintWatch();
    this.cursorRow = undefined;
    this.returnedAt = undefined;
  }
}
