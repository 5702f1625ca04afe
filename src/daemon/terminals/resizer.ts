// Coalesces a terminal's resizes: one at a time goes through the log, and only the newest request follows it.

import { setTimeout as sleep } from 'node:timers/promises';
import { fitGrid, type Grid, sameGrid } from '../../protocol/grid.ts';
import type { Point } from '../../screen/state.ts';
import type { Launch } from '../launch/launch.ts';

/** A window being dragged asks far more often than a program can redraw. */
const PAUSE_MS = 25;

interface ResizedTerminal {
  readonly grid: Grid;
  running(): Launch;
  emit(event: 'settled'): unknown;
}

export class Resizer {
  private wanted: Grid | undefined;
  private outerCursor: Point | undefined;
  /** The grid is the wanted one, but may have to leave it and come back. */
  private isRepeating = false;
  private working: Promise<void> | undefined;

  constructor(private readonly terminal: ResizedTerminal) {}

  get isWorking(): boolean {
    return this.working !== undefined;
  }

  /** Whether the grid is about to become this. */
  isHeadingFor(grid: Grid): boolean {
    return (
      this.wanted !== undefined &&
      sameGrid(this.wanted, grid) &&
      (this.isRepeating || !sameGrid(this.terminal.grid, grid))
    );
  }

  /** Resolves once the screen has this grid, or one that was asked for later. For `outerCursor`, see `Screen.resize`. */
  request(grid: Grid, outerCursor?: Point): Promise<void> {
    if (outerCursor || !this.wanted || !sameGrid(this.wanted, grid)) {
      this.outerCursor = outerCursor;
      this.isRepeating = outerCursor !== undefined && sameGrid(grid, this.terminal.grid);
    }
    this.wanted = grid;
    this.working ??= this.work();
    return this.working;
  }

  private async work(): Promise<void> {
    const { terminal } = this;
    try {
      await Promise.resolve();
      await terminal.running().replayed();
      while (this.wanted && (this.isRepeating || !sameGrid(this.wanted, terminal.grid))) {
        if (this.isRepeating) await this.leaveIfScrolled();
        else await this.resize(this.wanted, this.outerCursor);
      }
    } finally {
      this.wanted = this.outerCursor = this.working = undefined;
      this.isRepeating = false;
      terminal.emit('settled');
    }
  }

  /** A window that was dragged back to its size may have scrolled. The program learns of that only from a resize. */
  private async leaveIfScrolled(): Promise<void> {
    const { grid } = this.terminal;
    const row = await this.terminal.running().readScreen(({ emulator }) => emulator.primaryCursorRow());
    if (row > (this.outerCursor?.y ?? row)) await this.resize(fitGrid({ ...grid, rows: grid.rows + 1 }));
    this.isRepeating = false;
  }

  private async resize(grid: Grid, outerCursor?: Point): Promise<void> {
    const launch = this.terminal.running();
    if (outerCursor) launch.handle.sendNote({ outerCursor });
    await launch.handle.resize(grid);
    await launch.until(() => sameGrid(launch.state.grid, grid));
    await sleep(PAUSE_MS);
  }
}
