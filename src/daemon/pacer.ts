// Shares the one event loop between terminals. Long work runs in short slices, in turn, with I/O between any two.

/** Longer slices parse a little faster; a keystroke in another terminal can wait this long at each hop. */
const SLICE_MS = 3;
/** Work that has just arrived gets this much at once, so an echo does not queue behind floods. */
const HEAD_START_MS = 0.25;

export class Pacer {
  private deadline = 0;
  private isScheduled = false;
  private readonly waiting: (() => void)[] = [];

  /** Until when, by `performance.now()`, the caller may go on working. */
  allowance(): number {
    const now = performance.now();
    if (!this.isScheduled) this.openSlice(now);
    return Math.max(this.deadline, now + HEAD_START_MS);
  }

  /** Resolves when everyone who asked before has had a slice. */
  turn(): Promise<void> {
    this.allowance();
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  async run<T>(steps: Generator<void, T>): Promise<T> {
    for (;;) {
      const until = this.allowance();
      do {
        const step = steps.next();
        if (step.done) return step.value;
      } while (performance.now() < until);
      await this.turn();
    }
  }

  private openSlice(now: number): void {
    this.deadline = now + SLICE_MS;
    this.isScheduled = true;
    setImmediate(() => {
      this.isScheduled = false;
      const next = this.waiting.shift();
      if (!next) return;
      this.openSlice(performance.now());
      next();
    });
  }
}
