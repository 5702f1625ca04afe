// One run of a terminal's program, as the daemon knows it: a checkpoint, and the keeper's log after it.
// This class decides when the log is read, and lends the screen to those who need it between two slices of reading.

import { EventEmitter, once } from 'node:events';
import type { Logger } from 'pino';
import { KiB } from '../../common/bytes.ts';
import { BerthError } from '../../protocol/errors.ts';
import type { Grid } from '../../protocol/grid.ts';
import type { Size } from '../../protocol/images.ts';
import type { LogEntry } from '../../protocol/keeper.ts';
import type { Exit } from '../../protocol/schemas.ts';
import type { Theme } from '../../protocol/stream-schemas.ts';
import type { PackedText } from '../../screen/packed-text.ts';
import type { Screen } from '../../screen/screen.ts';
import { bytes } from '../base/config/file.ts';
import type { ClassOf } from '../base/feature-set.ts';
import { FeatureSet } from '../base/feature-set.ts';
import { Mutex } from '../base/mutex.ts';
import type { Steps } from '../base/scheduler.ts';
import type { LaunchHandle } from '../keepers/launch-handle.ts';
import type { Batch } from './batch.ts';
import type { CheckpointSummary } from './checkpoint.ts';
import { type CheckpointDependencies, CheckpointStore } from './checkpoint-store.ts';
import { imageOptions } from './image-options.ts';
import type { LogClock } from './log-clock.ts';
import type { ReaderState } from './log-reader.ts';
import { describeExit, endOf, LogReader } from './log-reader.ts';
import type { LogFilter, LogObserver, OutputSubscriber } from './observer.ts';
import type { ReplayCrashGuard } from './replay-crash-guard.ts';
import { ScreenLoader } from './screen-loader.ts';
import type { Tail } from './tail.ts';

/** The keeper is told how far the log has been read after each this many bytes. */
const REPORT_BYTES = 32 * KiB;
const RETRY_MS = 250;

interface LaunchEvents {
  output: [Batch, Screen];
  /** The screen has changed other than by output. */
  repaint: [cause: 'resize' | 'reset'];
  mark: [];
  /** Images have been dropped to make room for another terminal's. */
  evicted: [];
  exit: [Exit];
  /** The position has moved, or the launch has closed. */
  progress: [];
}

export interface LaunchDependencies extends CheckpointDependencies {
  crashGuard: ReplayCrashGuard;
  log: Logger;
  filter: LogFilter;
  theme(): Theme;
  hasViewers(): boolean;
  /** What the screen shows before the log begins. */
  preamble(grid: Grid): Promise<Uint8Array | undefined>;
  /** The lowest limit on the size of one escape sequence, whatever the config says. */
  minSequenceBytes: number;
}

function initialState({ held, label }: LaunchHandle): ReaderState {
  const grid = { cols: held.launch.cols, rows: held.launch.rows };
  const clock = { last: Date.parse(label.launchedAt), setBackMs: 0 };
  return { grid, title: '', activeAt: Date.now(), screenReset: false, screenPosition: 0, clock };
}

export class Launch extends EventEmitter<LaunchEvents> {
  /** Set once the observers have finished with the exit. */
  exit: Exit | undefined;
  isClosed = false;

  private readonly reader: LogReader;
  private readonly checkpoints: CheckpointStore;
  private readonly loader: ScreenLoader;
  private readonly observers: LogObserver[];
  private readonly features = new FeatureSet();
  /** Guards the screen. */
  private readonly mutex = new Mutex();
  private isReading = false;
  /** The position after the last entry that has arrived. */
  private received: number;
  private reportedBytes = 0;
  /** How many requests are waiting for the log to be read further. */
  private waiters = 0;
  /** The cell's size that the keeper was last sent. */
  private cell: Size | undefined;

  constructor(
    readonly handle: LaunchHandle,
    saved: CheckpointSummary | undefined,
    private readonly dependencies: LaunchDependencies,
  ) {
    super();
    this.setMaxListeners(0);
    const { config, crashGuard, observers, theme, log } = dependencies;
    const { key, checkpoint, end, exit } = handle.held;
    this.observers = Object.values(observers).map((observer) => this.features.add(observer));
    this.received = checkpoint?.position ?? 0;
    this.reader = new LogReader({
      position: this.received,
      state: saved?.reader ?? initialState(handle),
      replayEnd: end,
      // The name includes the checkpoint, so that crashes from before a reset do not count against later output.
      replayName: () => `${key}+${this.checkpoints.position}`,
      crashGuard,
      observers: this.observers,
      listener: {
        output: (batch, screen) => this.emit('output', batch, screen),
        reply: (position, bytes) => handle.reply(position, bytes),
        marked: () => this.emit('mark'),
        resized: () => this.emit('repaint', 'resize'),
        theme,
        allowsClipboard: () => config.settings.clipboard,
      },
    });
    this.checkpoints = new CheckpointStore(handle, this.reader, dependencies);
    this.loader = new ScreenLoader({
      ...dependencies,
      handle,
      reader: this.reader,
      checkpoints: this.checkpoints,
      observers: this.observers,
      screenOptions: () => ({
        scrollback: config.settings.scrollback,
        maxStringBytes: Math.max(dependencies.minSequenceBytes, bytes(config.settings.limits.escape_string)),
        images: imageOptions(key),
      }),
      onReset: (cause) => {
        log.error({ err: cause, key, position: this.position }, 'a screen was reset');
        this.emit('repaint', 'reset');
      },
    });
    if (exit && this.position === end) this.exit = describeExit(exit);
  }

  /** How far the log has been read. */
  get position(): number {
    return this.reader.position;
  }

  get state(): Readonly<ReaderState> {
    return this.reader.state;
  }

  /** The recent output. It is complete only within `withScreen`. */
  get tail(): Tail {
    return this.reader.tail;
  }

  get clock(): LogClock {
    return this.reader.clock;
  }

  get subscribers(): Set<OutputSubscriber> {
    return this.reader.subscribers;
  }

  get isParked(): boolean {
    return !this.loader.screen;
  }

  get isReplaying(): boolean {
    return this.reader.isReplaying;
  }

  get hasBacklog(): boolean {
    return this.reader.hasBacklog;
  }

  get isBusy(): boolean {
    return this.mutex.isLocked || this.isReading || this.subscribers.size > 0;
  }

  get sinceOutputMs(): number {
    return performance.now() - this.reader.outputAt;
  }

  get screenUse(): { idleMs: number; parkedForMs: number } {
    return { idleMs: performance.now() - this.loader.usedAt, parkedForMs: this.loader.parkedForMs };
  }

  observer<Observer extends LogObserver>(type: ClassOf<Observer>): Observer {
    return this.features.get(type);
  }

  /** Starts reading the log. Call it again after the connection to the keeper has been made anew. */
  follow(): void {
    const enqueue = (entry: LogEntry, body: Uint8Array): void => this.enqueue(entry, body);
    this.handle.follow(this.received, (entry, body) => {
      this.received = endOf(entry, body);
      this.dependencies.filter.push(entry, body, enqueue);
    });
  }

  close(): void {
    this.isClosed = true;
    this.handle.release();
    this.reader.dropBacklog();
    for (const observer of this.observers) observer.close?.();
    this.emit('progress');
    this.mutex.whenFree(() => {
      this.loader.drop();
      this.checkpoints.close();
      return undefined;
    });
  }

  /** Output that is still to come is not parsed. */
  skipOutput(): void {
    this.reader.skipAllOutput();
    for (const observer of this.observers) observer.close?.();
  }

  /** The note lays out the images that follow it, also in a replay. Programs read the size from their PTY. */
  setCellSize(cell: Size): void {
    const known = this.cell ?? this.state.cell;
    if (known?.width === cell.width && known.height === cell.height) return;
    this.cell = cell;
    this.handle.setCellSize(cell);
  }

  /** A person has pressed a key here. Other terminals' floods give way to its echo. */
  expectEcho(): void {
    this.dependencies.scheduler.typedInto(this.reader);
  }

  /** Resolves once `isReached` holds, or nothing more can happen. */
  async until(isReached: () => boolean): Promise<void> {
    const isOver = (): boolean => this.isClosed || this.exit !== undefined || isReached();
    if (isOver()) return;
    await this.awaitOutput(
      new Promise<void>((resolve) => {
        const check = (): void => {
          if (!isOver()) return;
          this.off('progress', check);
          resolve();
        };
        this.on('progress', check);
      }),
    );
  }

  /** Resolves after the next slice of reading. It rejects if the signal fires first. */
  async nextProgress(signal: AbortSignal): Promise<void> {
    await this.awaitOutput(once(this, 'progress', { signal }));
  }

  /** Lets output come a moment late, unless someone is looking at it or waiting for it. */
  deferOutput(): void {
    const { hasViewers, filter } = this.dependencies;
    const isAwaited = hasViewers() || this.waiters > 0 || this.subscribers.size > 0;
    if (!isAwaited && !filter.isActive) this.handle.deferOutput();
  }

  /** Resolves once the log from before this daemon started has been read. */
  replayed(): Promise<void> {
    return this.until(() => !this.isReplaying);
  }

  /** Resolves once all that the program had written by now has been read. */
  async catchUp(): Promise<void> {
    const end = await this.handle.sync();
    await this.until(() => this.position >= end);
  }

  /** Runs a job on the screen, waking that if need be. The log is not read meanwhile, so `position` stands still. */
  withScreen<T>(job: (screen: Screen) => Steps<T>): Promise<T> {
    return this.exclusively(async () => this.dependencies.scheduler.run(job(await this.loader.wake())));
  }

  /** All of its text as it is now. A parked screen stays parked. */
  packedText(): Promise<PackedText> {
    return this.exclusively(() => this.loader.text());
  }

  /** Like `withScreen`, for a job that takes one step. */
  readScreen<T>(read: (screen: Screen) => T): Promise<T> {
    return this.withScreen(function* (screen) {
      yield;
      return read(screen);
    });
  }

  /** Run once a second. A checkpoint can fall due after the output has stopped. */
  tick(): void {
    if (this.needsCheckpoint) this.startReading();
  }

  /** Stores a checkpoint, and drops the screen unless a viewer is attached. */
  park(): Promise<void> {
    return this.mutex.run(async () => (this.isClosed ? undefined : this.loader.park(this.dependencies.hasViewers())));
  }

  /** Images have been evicted. The keeper holds them until the next checkpoint, so that is made now. */
  async evicted(): Promise<void> {
    this.emit('evicted');
    await this.mutex.run(async () => {
      const { checkpoints, loader } = this;
      checkpoints.force();
      if (loader.screen && checkpoints.isPossible) await checkpoints.storeForParking(loader.screen);
    });
  }

  private get needsCheckpoint(): boolean {
    const { checkpoints, reader } = this;
    return !this.isParked && checkpoints.isDue && !reader.isSkipping && checkpoints.isPossible;
  }

  private get needsScreen(): boolean {
    return !this.isParked || this.reader.needsScreen || this.checkpoints.position === 0;
  }

  private async exclusively<T>(job: () => Promise<T>): Promise<T> {
    await this.replayed();
    return this.mutex.run(async () => {
      if (this.isClosed)
        throw new BerthError('terminal_lost', "The terminal's screen is gone. Use restart to start it anew.");
      return job();
    });
  }

  private awaitOutput(progress: Promise<unknown>): Promise<unknown> {
    this.handle.expediteOutput();
    this.waiters++;
    return progress.finally(() => this.waiters--);
  }

  private enqueue(entry: LogEntry, body: Uint8Array): void {
    if (this.isClosed) return;
    this.reader.push(entry, body);
    this.startReading();
  }

  private startReading(): void {
    if (this.isReading) return;
    this.isReading = true;
    // Entries that have arrived together are read together.
    void Promise.resolve().then(() => this.readNextSlice());
  }

  /** Reads one slice as soon as it may. For an echo that is at once. */
  private readNextSlice(): void {
    const wait = this.backpressure();
    if (wait) return void wait.then(() => this.readNextSlice());
    this.mutex.whenFree(() => {
      try {
        const working = this.workOnScreen();
        if (working) return working.then(() => this.sliceDone()).catch((error) => this.sliceFailed(error));
        this.sliceDone();
      } catch (error) {
        this.sliceFailed(error);
      }
      return undefined;
    });
  }

  private backpressure(): Promise<unknown> | undefined {
    // Replay is never held up: every request waits for its end, and the keeper bounds its length.
    if (this.isReplaying) return undefined;
    const { isUrgent } = this.checkpoints;
    for (const consumer of this.subscribers.size > 0 ? [...this.observers, ...this.subscribers] : this.observers) {
      const pending = consumer.backpressure?.(isUrgent);
      if (pending) return pending;
    }
    return undefined;
  }

  /** Does the next piece of work. It returns a promise only if that could not be finished at once. */
  private workOnScreen(): Promise<unknown> | undefined {
    const { reader, loader } = this;
    const { scheduler } = this.dependencies;
    const { screen } = loader;
    if (this.isClosed) return undefined;
    if (screen && this.needsCheckpoint) return this.checkpoints.store(screen);
    if (!this.hasBacklog) return undefined;
    if (!this.needsScreen) {
      reader.readWithoutScreen();
      this.handle.reportRead(this.position);
      return this.announceExit();
    }
    if (!screen) return loader.wake().then(() => this.workOnScreen());
    loader.usedAt = performance.now();
    const reading = scheduler.start(this.readOrReset(screen, scheduler.sliceDeadline(reader)), reader);
    return reading ? reading.then(() => this.announceExit()) : this.announceExit();
  }

  private *readOrReset(screen: Screen, until: number): Steps {
    try {
      yield* this.reader.read(screen, until);
    } catch (error) {
      this.reader.skipFailedOutput(this.received);
      this.loader.reset(error);
      this.checkpoints.force();
    }
  }

  private announceExit(): Promise<void> | undefined {
    const { exit } = this.reader;
    if (!exit || this.exit) return undefined;
    return Promise.all(this.observers.map((observer) => observer.flush?.())).then(() => {
      this.exit = exit;
      this.emit('exit', exit);
    });
  }

  private sliceDone(): void {
    const { reader } = this;
    if (!this.isClosed) this.checkpoints.count();
    this.emit('progress');
    if (reader.bytesRead - this.reportedBytes >= REPORT_BYTES) {
      this.handle.reportRead(this.position);
      this.reportedBytes = reader.bytesRead;
    }
    this.isReading = !this.isClosed && (this.hasBacklog || this.needsCheckpoint);
    if (this.isReading) void this.dependencies.scheduler.turn(reader).then(() => this.readNextSlice());
  }

  private sliceFailed(error: unknown): void {
    // A BerthError means that the keeper did not return the checkpoint: it is slow, or this launch is about to be closed.
    if (!(error instanceof BerthError))
      this.dependencies.log.error({ err: error, key: this.handle.key }, 'reading failed');
    setTimeout(() => this.readNextSlice(), RETRY_MS);
  }
}
