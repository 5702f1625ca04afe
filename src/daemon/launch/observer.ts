// How a feature follows a launch's log. An observer owns its state and saves it in each checkpoint. After a crash it gets
// that state back and sees the rest of the log again, so whatever it does outside itself must be keyed by position.

import type { Grid } from '../../protocol/grid.ts';
import type { LogEntry } from '../../protocol/keeper.ts';
import type { Exit } from '../../protocol/schemas.ts';
import type { Signal } from '../../screen/context.ts';
import type { Screen } from '../../screen/screen.ts';
import type { Steps } from '../base/scheduler.ts';
import type { Note } from '../keepers/notes.ts';
import type { Tail } from './tail.ts';

/** A position in the log, with its time. */
export interface LogPoint {
  position: number;
  /** By the wall clock. */
  time: number;
  /** By the log's clock, which never goes back. */
  logTime: number;
}

/** A position in the log, with the screen and the recent output as they are there. */
export interface Moment extends LogPoint {
  screen: Screen;
  tail: Tail;
}

/** Every method that the reader calls is synchronous. Long work is a generator, so that it can be run in slices. */
export interface LogObserver<Saved = unknown> {
  /** The log is about to be read from its very start. */
  launched?(point: LogPoint, tail: Tail): void;
  /** A short piece of output has been parsed. This is called very often, so the moment is made only on demand. */
  stepped?(screen: Screen, moment: () => Moment): void;
  /** Some output has been drawn. */
  output?(drawn: Uint8Array, moment: Moment): void;
  /** The program has reported its status, sent a notification or rung the bell. */
  signal?(signal: Signal, moment: Moment): void;
  /** A shell's hook has printed a mark. All output before it has been passed to `output`. */
  mark?(text: string, moment: Moment): void;
  note?(note: Note, moment: Moment): void;
  /** Like `note`, for work on the screen that takes a while. Reading goes on when it is done. */
  noteInSteps?(note: Note, moment: Moment): Steps;
  resized?(moment: Moment): void;
  /** Some output could not be parsed, and is left out. */
  skipped?(): void;
  exited?(exit: Exit, point: LogPoint): void;

  /** Returns a promise if reading has to wait. The keeper then makes the program wait. */
  backpressure?(isCheckpointUrgent: boolean): Promise<unknown> | undefined;
  /** Whether a later daemon would need the log before this position. No checkpoint is made there if so. */
  needsLogBefore?(position: number): boolean;
  /** Finishes its writes to the disk. It is awaited before a checkpoint, and before the exit is announced. */
  flush?(): Promise<void>;
  /** No more output will be read. */
  close?(): void;

  save(): Saved;
  /** State that is too large to keep while the terminal is parked. It is stored and dropped with the screen. */
  bulk?: unknown;
}

/** Sees the log before the reader does. It may change output or delay it, but must keep its positions. */
export interface LogFilter {
  /** It may hold output for what follows, and would give up too soon if that came late. */
  readonly isActive: boolean;
  push(entry: LogEntry, body: Uint8Array, forward: (entry: LogEntry, body: Uint8Array) => void): void;
}

/** Follows the output for the length of one request. Reading waits for it, so it never falls behind. */
export interface OutputSubscriber {
  output(drawn: Uint8Array, grid: Grid): Steps;
  backpressure(): Promise<unknown> | undefined;
}
