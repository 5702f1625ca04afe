// Wakes a launch's screen from its checkpoint, and parks it there again. The caller holds the screen's mutex.

import type { Memory } from '../../platform/memory.ts';
import type { Grid } from '../../protocol/grid.ts';
import { type PackedText, packedTextOf } from '../../screen/packed-text.ts';
import { restoreScreen } from '../../screen/saved.ts';
import type { ScreenOptions } from '../../screen/screen.ts';
import { Screen } from '../../screen/screen.ts';
import type { Scheduler } from '../base/scheduler.ts';
import type { LaunchHandle } from '../keepers/launch-handle.ts';
import { unpackText } from './checkpoint.ts';
import type { CheckpointStore } from './checkpoint-store.ts';
import { zlib } from './compression.ts';
import type { LogReader } from './log-reader.ts';
import type { LogObserver } from './observer.ts';
import type { ReplayCrashGuard } from './replay-crash-guard.ts';

export interface LoaderDependencies {
  handle: LaunchHandle;
  reader: LogReader;
  checkpoints: CheckpointStore;
  observers: LogObserver[];
  scheduler: Scheduler;
  crashGuard: ReplayCrashGuard;
  memory: Memory;
  screenOptions(): ScreenOptions;
  preamble(grid: Grid): Promise<Uint8Array | undefined>;
  onReset(cause: unknown): void;
}

export class ScreenLoader {
  /** Undefined while it is parked. */
  screen: Screen | undefined;
  /** When the screen was last needed, by `performance.now()`. */
  usedAt = performance.now();
  /** How long it was parked the last time. */
  parkedForMs = Number.POSITIVE_INFINITY;
  private parkedAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly dependencies: LoaderDependencies) {}

  async wake(): Promise<Screen> {
    const { handle, reader, checkpoints, scheduler, crashGuard, screenOptions } = this.dependencies;
    this.usedAt = performance.now();
    if (this.screen) return this.screen;
    this.parkedForMs = this.usedAt - this.parkedAt;
    if (reader.position === 0) return this.use(await this.firstScreen());
    const body = await handle.getCheckpoint();
    try {
      const steps = restoreScreen(await checkpoints.restore(body), screenOptions(), zlib);
      return this.use(await scheduler.run(crashGuard.follow(`${handle.key}=${reader.position}`, steps)));
    } catch (error) {
      return this.reset(error);
    }
  }

  /** It wakes a parked screen only if the checkpoint is from a release that did not store its text. */
  async text(): Promise<PackedText> {
    const { handle, reader } = this.dependencies;
    const stored = !this.screen && reader.position > 0 && (await unpackText(await handle.getCheckpoint()));
    return stored || packedTextOf(this.screen ?? (await this.wake()));
  }

  /** Stores a checkpoint. It then drops the screen, unless `keepScreen` is set or more output has come. */
  async park(keepScreen: boolean): Promise<void> {
    const { reader, checkpoints } = this.dependencies;
    if (!this.screen || !checkpoints.isPossible) return;
    if (!checkpoints.isCurrent) await checkpoints.storeForParking(this.screen);
    if (keepScreen || reader.hasBacklog) return;
    this.drop();
    this.parkedAt = performance.now();
  }

  /** Replaces a screen that cannot be trusted with a blank one. */
  reset(cause: unknown): Screen {
    const { reader, checkpoints, observers, screenOptions, onReset } = this.dependencies;
    this.drop();
    for (const observer of observers) observer.skipped?.();
    reader.state.screenReset = true;
    reader.state.screenPosition = reader.position;
    reader.state.title = '';
    checkpoints.invalidate();
    const screen = this.use(new Screen(reader.state.grid, screenOptions()));
    onReset(cause);
    return screen;
  }

  drop(): void {
    const { reader, observers, memory } = this.dependencies;
    if (this.screen) memory.freed();
    this.screen?.emulator.dispose();
    this.screen = undefined;
    reader.detach();
    for (const observer of observers) observer.bulk = undefined;
  }

  private async firstScreen(): Promise<Screen> {
    const { reader, scheduler, screenOptions, preamble } = this.dependencies;
    const bytes = await preamble(reader.state.grid);
    const screen = new Screen(reader.state.grid, screenOptions());
    if (bytes) await scheduler.run(screen.feed(bytes));
    return screen;
  }

  private use(screen: Screen): Screen {
    const { reader } = this.dependencies;
    reader.attach(screen);
    reader.state.grid = screen.grid;
    this.screen = screen;
    return screen;
  }
}
