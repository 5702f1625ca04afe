// Wakes a launch's screen from its checkpoint, and parks it there again. The caller holds the screen's mutex.

import type { Memory } from '../../platform/memory.ts';
import type { Grid } from '../../protocol/grid.ts';
import { restoreScreen, saveScreen } from '../../screen/saved.ts';
import type { ScreenOptions } from '../../screen/screen.ts';
import { Screen } from '../../screen/screen.ts';
import type { Scheduler } from '../base/scheduler.ts';
import type { LaunchHandle } from '../keepers/launch-handle.ts';
import type { VisibleScreen } from './checkpoint.ts';
import { packVisibleScreen, unpackVisibleScreen } from './checkpoint.ts';
import type { CheckpointStore } from './checkpoint-store.ts';
import type { LogReader } from './log-reader.ts';
import type { LogObserver } from './observer.ts';
import type { ReplayCrashGuard } from './replay-crash-guard.ts';
import type { ScreenCacheEntry } from './screen-cache-entry.ts';

export interface LoaderDependencies {
  handle: LaunchHandle;
  reader: LogReader;
  checkpoints: CheckpointStore;
  entry: ScreenCacheEntry;
  observers: LogObserver[];
  scheduler: Scheduler;
  crashGuard: ReplayCrashGuard;
  memory: Memory;
  screenOptions(): ScreenOptions;
  preamble(grid: Grid): Promise<Uint8Array | undefined>;
  onReset(cause: unknown): void;
}

export class ScreenLoader {
  /** `visibleScreen` is set only while the screen is parked. */
  constructor(
    private readonly dependencies: LoaderDependencies,
    private visibleScreen: VisibleScreen | undefined,
  ) {}

  async wake(): Promise<Screen> {
    const { handle, reader, checkpoints, entry, scheduler, crashGuard, screenOptions } = this.dependencies;
    entry.touch();
    if (entry.screen) return entry.screen;
    if (reader.position === 0) return this.use(await this.firstScreen());
    const body = await handle.getCheckpoint();
    try {
      const steps = restoreScreen(await checkpoints.restore(body), screenOptions());
      return this.use(await scheduler.run(crashGuard.follow(`${handle.key}=${reader.position}`, steps)));
    } catch (error) {
      return this.reset(error);
    }
  }

  /** Stores a compact checkpoint. It then drops the screen, unless `keepScreen` is set or more output has come. */
  async park(keepScreen: boolean): Promise<void> {
    const { reader, checkpoints, entry, scheduler } = this.dependencies;
    const { screen } = entry;
    if (!screen || !checkpoints.isPossible || (checkpoints.isCurrent && keepScreen)) return;
    const visibleScreen = packVisibleScreen(await scheduler.run(saveScreen(screen, 0)));
    if (!checkpoints.isCurrent)
      await checkpoints.storeCompact(await scheduler.run(saveScreen(screen), reader), visibleScreen);
    if (keepScreen || reader.hasBacklog) return;
    this.drop();
    this.visibleScreen = visibleScreen;
  }

  /** A copy of a parked screen without its history, which the caller disposes of. It needs no mutex. */
  copyVisibleScreen(): Promise<Screen> | undefined {
    const { scheduler, screenOptions } = this.dependencies;
    return this.visibleScreen && scheduler.run(restoreScreen(unpackVisibleScreen(this.visibleScreen), screenOptions()));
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
    const { reader, entry, observers, memory } = this.dependencies;
    if (entry.screen) memory.freed();
    entry.drop();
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
    const { reader, entry } = this.dependencies;
    reader.attach(screen);
    reader.state.grid = screen.grid;
    this.visibleScreen = undefined;
    entry.put(screen, reader.position);
    return screen;
  }
}
