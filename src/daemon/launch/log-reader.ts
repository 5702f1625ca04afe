// Applies a launch's log to its screen: entries go in, and replies, output and calls to observers come out. It is
// synchronous and knows no keeper. It follows the log live and replays it after a crash in the same way.

import { constants } from 'node:os';
import { KiB, toBytes } from '../../common/bytes.ts';
import type { Grid } from '../../protocol/grid.ts';
import { DEFAULT_CELL, type Size } from '../../protocol/images.ts';
import type { LogEntry, ProgramExit } from '../../protocol/keeper.ts';
import type { Exit } from '../../protocol/schemas.ts';
import type { Signal } from '../../screen/context.ts';
import { MARK } from '../../screen/context.ts';
import type { Screen, ScreenListener } from '../../screen/screen.ts';
import type { Point } from '../../screen/state.ts';
import type { Steps } from '../base/scheduler.ts';
import { END_SLICE } from '../base/scheduler.ts';
import type { Note } from '../keepers/notes.ts';
import { Batch } from './batch.ts';
import type { LogClockState } from './log-clock.ts';
import { LogClock } from './log-clock.ts';
import type { LogObserver, LogPoint, Moment, OutputSubscriber } from './observer.ts';
import type { ReplayCrashGuard } from './replay-crash-guard.ts';
import { Tail } from './tail.ts';

/** The crash guard tracks replay in blocks of this size. A step can reach from one block into the next. */
const BLOCK_BYTES = 4 * KiB;
/** At least the overhead that the keeper counts for each entry. */
const ENTRY_OVERHEAD = 400;

/** What the reader knows besides the screen. It is saved in each checkpoint. */
export interface ReaderState {
  grid: Grid;
  /** In pixels. Unset until a viewer has told it. */
  cell?: Size;
  /** Noted for the next resize. */
  outerCursor?: Point;
  title: string;
  /** The time of the last output, by the wall clock. */
  activeAt: number;
  screenReset: boolean;
  /** The position at which the screen may last have changed. */
  screenPosition: number;
  clock: LogClockState;
}

export interface ReaderListener extends Pick<ScreenListener, 'theme' | 'allowsClipboard'> {
  output(batch: Batch, screen: Screen): void;
  reply(position: number, bytes: Uint8Array): void;
  marked(): void;
  resized(): void;
}

export interface ReaderOptions {
  position: number;
  state: ReaderState;
  /** The log up to here was written before this daemon started. */
  replayEnd: number;
  /** Names this replay to the crash guard. */
  replayName(): string;
  crashGuard: Pick<ReplayCrashGuard, 'enter' | 'leave'>;
  observers: LogObserver[];
  listener: ReaderListener;
}

export const UNKNOWN_EXIT: Exit = { cause: 'unknown', code: null, signal: null };

export function describeExit({ code, signal, isUnobserved }: ProgramExit): Exit {
  if (isUnobserved) return UNKNOWN_EXIT;
  if (signal === 0) return { cause: 'exited', code, signal: null };
  const name = Object.entries(constants.signals).find(([, number]) => number === signal)?.[0];
  return { cause: 'signaled', code: null, signal: name ?? `SIG${signal}` };
}

export function endOf({ type, position }: LogEntry, body: Uint8Array): number {
  return position + (type === 'output' ? body.length : 1);
}

/** Converts a past time of the wall clock to the scale of `performance.now()`. */
function toPerformanceTime(time: number): number {
  return performance.now() - Math.max(0, Date.now() - time);
}

export class LogReader {
  /** How far the log has been read. */
  position: number;
  readonly state: ReaderState;
  readonly clock: LogClock;
  tail = new Tail();
  exit: Exit | undefined;
  /** When there last was output, by `performance.now()`. */
  outputAt: number;
  /** How much of the keeper's memory the entries that have been read take, in all. */
  bytesRead = 0;
  readonly subscribers = new Set<OutputSubscriber>();

  private readonly observers: LogObserver[];
  private readonly stepObservers: LogObserver[];
  private readonly backlog: { entry: LogEntry; body: Uint8Array; end: number }[] = [];
  private skipUntil = 0;
  // What the screen has reported, and has yet to be passed on.
  private batch = new Batch();
  private replies = '';
  private signal: Signal | undefined;

  constructor(private readonly options: ReaderOptions) {
    this.position = options.position;
    this.state = options.state;
    this.observers = options.observers;
    this.stepObservers = this.observers.filter(({ stepped }) => stepped);
    this.clock = new LogClock(this.state.clock);
    this.outputAt = toPerformanceTime(this.state.activeAt);
    if (this.position > 0) return;
    for (const observer of this.observers) observer.launched?.(this.pointAt(this.clock.last), this.tail);
  }

  get hasBacklog(): boolean {
    return this.backlog.length > 0;
  }

  get isReplaying(): boolean {
    return this.position < this.options.replayEnd;
  }

  get isSkipping(): boolean {
    return this.position < this.skipUntil;
  }

  /** False if the next entry changes nothing on the screen, so a parked one need not be woken for it. */
  get needsScreen(): boolean {
    const [next] = this.backlog;
    return !(next?.entry.type === 'exit' || (next?.entry.type === 'output' && next.end <= this.skipUntil));
  }

  push(entry: LogEntry, body: Uint8Array): void {
    this.backlog.push({ entry, body, end: endOf(entry, body) });
  }

  dropBacklog(): void {
    this.backlog.length = 0;
  }

  /** Output that is still to come is not parsed. */
  skipAllOutput(): void {
    this.skipUntil = Number.POSITIVE_INFINITY;
  }

  /** Call this after `read` has thrown. It skips the output that may have caused that, as far as it has been received. */
  skipFailedOutput(received: number): void {
    this.options.crashGuard.leave();
    this.skipUntil = Math.min(this.position + 2 * BLOCK_BYTES, Math.max(this.options.replayEnd, received));
  }

  /** Must be called for each screen before it is given to `read`. */
  attach(screen: Screen): void {
    const { theme, allowsClipboard } = this.options.listener;
    screen.images.cell = this.state.cell ?? DEFAULT_CELL;
    screen.listener = {
      output: (output, kind) => this.batch.add(output, kind),
      deferOutput: (make, kind) => this.batch.add(make, kind),
      reply: (sequences) => {
        this.replies += sequences;
      },
      signal: (signal) => {
        this.signal = signal;
      },
      theme,
      allowsClipboard,
    };
  }

  /** Frees the buffers that are useless without the screen. */
  detach(): void {
    if (this.position > 0) this.tail = new Tail({ start: this.position });
    this.batch = new Batch();
  }

  /**
   * Reads entries until there are none or the time is `until`. Ordinary output is read without a single yield.
   * It yields only within long work, such as a subscriber's, and nothing else may use the screen until it is done.
   */
  *read(screen: Screen, until: number): Steps {
    for (let [next] = this.backlog; next; [next] = this.backlog) {
      const { entry, body, end } = next;
      const before = this.position;
      const { placed } = screen.images.store;
      this.clock.advance(entry.time);
      if (entry.type === 'output') yield* this.readOutput(screen, entry, body, until);
      else {
        // The position moves first, so an entry that throws is not tried again.
        this.backlog.shift();
        this.position = end;
        yield* this.readEvent(entry, this.momentAt(entry.time, screen));
        if (this.replies) this.sendReplies();
      }
      this.bytesRead += this.position - before + ENTRY_OVERHEAD;
      this.state.screenPosition = this.position;
      this.state.title = screen.settings.title.text;
      if (entry.type === 'output' && this.position >= end) this.backlog.shift();
      // An outer terminal is sent only the images on the screen, so each gets its turn before more output scrolls it off.
      if (performance.now() >= until || screen.images.store.placed !== placed) return;
    }
  }

  /** Reads one entry, for which `needsScreen` is false. */
  readWithoutScreen(): void {
    const next = this.backlog.shift();
    if (!next) return;
    this.clock.advance(next.entry.time);
    this.position = next.end;
    if (next.entry.type === 'exit') this.readExit(next.entry, this.pointAt(next.entry.time));
  }

  /** Stops early at `until`, or at a mark, so that a command's output starts and ends with a batch. */
  private *readOutput(screen: Screen, entry: LogEntry, body: Uint8Array, until: number): Steps {
    const { listener, replayEnd } = this.options;
    const cursor = { x: screen.emulator.x, y: screen.emulator.y };
    const moment = (): Moment => this.momentAt(entry.time, screen);
    const mark = this.parse(screen, entry.position, body, until, moment);
    this.state.activeAt = entry.time;
    this.outputAt = this.position <= replayEnd ? toPerformanceTime(entry.time) : performance.now();
    yield* this.emitBatch(moment(), cursor);
    if (mark === undefined) return;
    for (const observer of this.observers) observer.mark?.(mark, moment());
    listener.marked();
    // An observer may have drawn something in answer to the mark.
    if (this.batch.length > 0) yield* this.emitBatch(moment());
  }

  /** The hot loop: a step is one escape sequence, or a few KiB of plain text. Returns the mark that stopped it, if any. */
  private parse(
    screen: Screen,
    start: number,
    body: Uint8Array,
    until: number,
    moment: () => Moment,
  ): string | undefined {
    const { crashGuard, replayName } = this.options;
    const end = start + body.length;
    const { store } = screen.images;
    const { placed } = store;
    let mark: string | undefined;
    this.position = Math.max(this.position, Math.min(this.skipUntil, end));
    while (this.position < end && mark === undefined) {
      if (this.isReplaying) crashGuard.enter(replayName(), this.position, BLOCK_BYTES);
      this.position = start + screen.step(body, this.position - start);
      const { signal } = this;
      this.signal = undefined;
      if (this.replies) this.sendReplies();
      for (const observer of this.stepObservers) observer.stepped?.(screen, moment);
      if (signal?.id === MARK) mark = signal.text;
      else if (signal) for (const observer of this.observers) observer.signal?.(signal, moment());
      if (performance.now() >= until || store.placed !== placed) break;
    }
    crashGuard.leave();
    return mark;
  }

  private sendReplies(): void {
    const { replies } = this;
    this.replies = '';
    this.options.listener.reply(this.position, toBytes(replies));
  }

  /** `cursor` is where the batch began. It is given only for the program's own output, which the tail keeps. */
  private *emitBatch(moment: Moment, cursor?: Point): Steps {
    const { batch } = this;
    this.batch = new Batch();
    // Even an empty batch is passed on, so that the viewers' sequence keeps up.
    this.options.listener.output(batch, moment.screen);
    const drawn = batch.bytes('drawing', 'cluster');
    for (const observer of this.observers) observer.output?.(drawn, moment);
    if (cursor && drawn.length > 0) this.tail.add({ end: this.position, cursor, bytes: drawn });
    for (const subscriber of this.subscribers) yield* subscriber.output(drawn, moment.screen.grid);
  }

  private *readEvent(entry: LogEntry, moment: Moment): Steps {
    if (entry.type === 'resize') yield* this.resize({ cols: entry.cols, rows: entry.rows }, moment);
    else if (entry.type === 'exit') this.readExit(entry, moment);
    else if (entry.type === 'note') {
      const { cell, outerCursor } = entry.note as Note;
      if (outerCursor) this.state.outerCursor = outerCursor;
      if (cell) {
        this.state.cell = cell;
        moment.screen.setCellSize(cell);
      }
      for (const observer of this.observers) {
        observer.note?.(entry.note as Note, moment);
        if (observer.noteInSteps) yield* observer.noteInSteps(entry.note as Note, moment);
      }
    }
  }

  private *resize(grid: Grid, moment: Moment): Steps {
    const { crashGuard, listener, replayName, replayEnd } = this.options;
    // Many terminals may be resized at once. If each began at once, their first slices would block the event loop.
    yield END_SLICE;
    try {
      if (this.position <= replayEnd) crashGuard.enter(replayName(), this.position - 1, 1);
      moment.screen.resize(grid, this.state.outerCursor);
    } finally {
      crashGuard.leave();
      this.state.grid = grid;
      this.state.outerCursor = undefined;
    }
    for (const observer of this.observers) observer.resized?.(moment);
    listener.resized();
  }

  private readExit(reported: ProgramExit, point: LogPoint): void {
    this.exit = describeExit(reported);
    for (const observer of this.observers) observer.exited?.(this.exit, point);
  }

  private pointAt(time: number): LogPoint {
    return { position: this.position, time, logTime: this.clock.last };
  }

  private momentAt(time: number, screen: Screen): Moment {
    return { position: this.position, time, logTime: this.clock.last, screen, tail: this.tail };
  }
}
