// Shares the event loop between terminals. Long work runs in short slices, in turn, with I/O between any two. While a
// person types, floods in other terminals get shorter slices, and pause just after a key, so that its echo has a free
// core.

/** Longer slices parse a little faster; a keystroke in another terminal can wait this long at each hop. */
const SLICE_MS = 3;
/** Work that has just arrived gets this much at once, so an echo does not queue behind floods. */
const HEAD_START_MS = 0.25;
const TYPING = { lastsMs: 1000, sliceMs: 0.5, pauseMs: 3 };

const BUSY_QUEUE_LENGTH = 5;

/** Work yields this to let all other work have a slice first. */
export const END_SLICE = 'end slice';

/** Work in short steps. It yields wherever it may be interrupted. */
export type Steps<Result = void> = Generator<unknown, Result>;

interface Waiter {
  resolve(): void;
  /** The terminal whose output is being processed, if any. */
  source: object | undefined;
}

export class Scheduler {
  private deadline = 0;
  private isScheduled = false;
  private readonly waiting: Waiter[] = [];
  private typing: { source: object; at: number } | undefined;

  /** Whether so much work is queued that a turn would take long to come. */
  get isBusy(): boolean {
    return this.waiting.length >= BUSY_QUEUE_LENGTH;
  }

  /** The milliseconds since a person last pressed a key in any terminal. */
  get sinceKeyMs(): number {
    return this.sinceKeyElsewhere(this);
  }

  typedInto(source: object): void {
    this.typing = { source, at: performance.now() };
  }

  /** Returns the time, by `performance.now()`, until which the caller may go on working. */
  sliceDeadline(source?: object): number {
    const now = performance.now();
    if (!this.isScheduled) this.openSlice(source);
    return Math.max(this.deadline, now + HEAD_START_MS);
  }

  /** Resolves when all earlier callers have had a slice. */
  turn(source?: object): Promise<void> {
    this.sliceDeadline(source);
    return new Promise((resolve) => this.waiting.push({ resolve, source }));
  }

  async run<T>(steps: Steps<T>, source?: object): Promise<T> {
    for (;;) {
      const step = this.runSlice(steps, source);
      if (step.done) return step.value;
      await this.turn(source);
    }
  }

  /** Like `run`, but returns no promise if the work is done within its first slice. */
  start(steps: Steps, source?: object): Promise<void> | undefined {
    if (this.runSlice(steps, source).done) return undefined;
    return this.turn(source).then(() => this.run(steps, source));
  }

  private runSlice<T>(steps: Steps<T>, source: object | undefined): IteratorResult<unknown, T> {
    const until = this.sliceDeadline(source);
    for (;;) {
      const step = steps.next();
      if (step.done || step.value === END_SLICE || performance.now() >= until) return step;
    }
  }

  /** The milliseconds since a key was pressed in a terminal other than `source`. */
  private sinceKeyElsewhere(source: object | undefined): number {
    const { typing } = this;
    return source && typing && source !== typing.source ? performance.now() - typing.at : Number.POSITIVE_INFINITY;
  }

  private openSlice(source: object | undefined): void {
    this.deadline = performance.now() + (this.sinceKeyElsewhere(source) < TYPING.lastsMs ? TYPING.sliceMs : SLICE_MS);
    this.isScheduled = true;
    setImmediate(() => {
      const isEchoDue = (one: Waiter): boolean => this.sinceKeyElsewhere(one.source) < TYPING.pauseMs;
      if (this.waiting.length > 0 && this.waiting.every(isEchoDue)) setTimeout(() => this.next(), TYPING.pauseMs);
      else this.next();
    });
  }

  private next(): void {
    const next = this.waiting.shift();
    this.isScheduled = false;
    if (!next) return;
    this.openSlice(next.source);
    next.resolve();
  }
}
