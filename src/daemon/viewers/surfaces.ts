// The two kinds of thing that a viewer draws on, and what each is sent.

import { concat, toBytes } from '../../protocol/bytes.ts';
import { type Grid, sameGrid } from '../../protocol/grid.ts';
import type { Progress } from '../../protocol/stream.ts';
import type { Hello } from '../../protocol/stream-schemas.ts';
import { mirror, type Seen, undo } from '../../screen/outer.ts';
import type { Screen } from '../../screen/screen.ts';
import { snapshot } from '../../screen/snapshot.ts';
import type { Point } from '../../screen/state.ts';
import { Viewport } from '../../screen/viewport.ts';
import type { Batch } from '../terminals/batch.ts';

export interface Surface {
  /** Where the window's top left corner is on the grid, if the view is cropped. Then it is updated, not fed output. */
  readonly origin: Point | undefined;
  /** Whether it can take the output of this screen as it comes. */
  fits(screen: Screen): boolean;
  snapshots(screen: Screen): Generator<void, Uint8Array[]>;
  /** What has changed in a cropped view. */
  update(screen: Screen): Generator<void, Uint8Array>;
  output(batch: Batch): Uint8Array;
  /** Notes that it has now been sent all of this screen, and says so in a frame's header. */
  progress(screen: Screen): Omit<Progress, 'sequence'>;
  resized(window: Grid): void;
  relaunched(): void;
}

/** An emulator of the viewer's own, which takes the grid's size and is reset for each snapshot. */
export class Painter implements Surface {
  readonly origin = undefined;

  constructor(private readonly history: Hello['history']) {}

  fits(): boolean {
    return true;
  }

  *snapshots(screen: Screen): Generator<void, Uint8Array[]> {
    const { history } = this;
    const first = yield* snapshot(screen, history === 'first' ? undefined : 0);
    return history === 'after' && screen.emulator.historyLength > 0 ? [first, yield* snapshot(screen)] : [first];
  }

  *update(): Generator<void, Uint8Array> {
    yield;
    return concat([]);
  }

  output(batch: Batch): Uint8Array {
    return batch.bytes('drawing', 'erasure', 'announcement');
  }

  progress({ emulator }: Screen): Omit<Progress, 'sequence'> {
    return { top: emulator.top };
  }

  resized(): void {}

  relaunched(): void {}
}

/** Someone's own terminal. */
export class Outer implements Surface {
  private viewport: Viewport | undefined;
  private wasResized = false;
  private sentUndo: string | undefined;

  constructor(
    private window: Grid,
    private seen: Seen,
  ) {}

  get origin(): Point | undefined {
    return this.viewport?.origin;
  }

  fits(screen: Screen): boolean {
    return sameGrid(this.window, screen.grid);
  }

  *snapshots(screen: Screen): Generator<void, Uint8Array[]> {
    const rowsAboveCursor = this.wasResized ? screen.emulator.primaryCursorRow() - (this.origin?.y ?? 0) : undefined;
    const seen = { ...this.seen, rowsAboveCursor };
    this.wasResized = false;
    // The viewer uses up what it holds before it draws a snapshot.
    this.sentUndo = undefined;
    this.viewport = this.fits(screen) ? undefined : new Viewport(this.window);
    return [this.viewport ? toBytes(yield* this.viewport.paint(screen, seen)) : yield* mirror(screen, seen)];
  }

  *update(screen: Screen): Generator<void, Uint8Array> {
    return toBytes(this.viewport ? yield* this.viewport.paint(screen, this.seen) : '');
  }

  output(batch: Batch): Uint8Array {
    return this.viewport ? batch.bytes('announcement') : batch.bytes('drawing', 'announcement');
  }

  progress(screen: Screen): Omit<Progress, 'sequence'> {
    const { top } = screen.emulator;
    const sequences = this.viewport?.undo ?? undo(screen);
    const isNew = sequences !== this.sentUndo;
    this.sentUndo = sequences;
    this.seen = { top, ownsScreen: true };
    return { top, usedRows: Math.min(screen.emulator.usedRows(), this.window.rows), ...(isNew && { undo: sequences }) };
  }

  resized(window: Grid): void {
    this.window = window;
    this.wasResized = true;
  }

  /** The last launch's screen scrolls up and stays. */
  relaunched(): void {
    this.seen = { top: undefined, ownsScreen: false };
  }
}
