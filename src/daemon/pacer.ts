// Shares the one event loop between terminals. Long work runs in short slices, in turn, with I/O between any two.
// While a person types, other terminals' floods also leave gaps: an echo needs three processes to find a free core.

/** Longer slices parse a little faster; a keystroke in another terminal can wait this long at each hop. */
const SLICE_MS = 3;
/** Work that has just arrived gets this much at once, so an echo does not queue behind floods. */
const HEAD_START_MS = 0.25;
/** For so long after a key, floods elsewhere get slices and gaps of these lengths. */
const TYPING = { lastsMs: 200, sliceMs: 0.5, gapMs: 8 };

const CROWD = 5;

export class Pacer {
  private deadline = 0;
  private isScheduled = false;
  /** `source` is the terminal whose output the work is, if it is that. */
  private readonly waiting: { resolve(): void; source: object | undefined }[] = [];
  private typing: { source: object; until: number } | undefined;

  /** Whether a turn would be long in coming. */
  get isCrowded(): boolean {
    return this.waiting.length >= CROWD;
  }

  typedInto(source: object): void {
    this.typing = { source, until: performance.now() + TYPING.lastsMs };
  }

  /** Until when, by `performance.now()`, the caller may go on working. */
  allowance(source?: object): number {
    const now = performance.now();
    if (!this.isScheduled) this.openSlice(source);
    return Math.max(this.deadline, now + HEAD_START_MS);
  }

  /** Resolves when everyone who asked before has had a slice. */
  turn(source?: object): Promise<void> {
    this.allowance(source);
    return new Promise((resolve) => this.waiting.push({ resolve, source }));
  }

  async run<T>(steps: Generator<void, T>, source?: object): Promise<T> {
    for (;;) {
      const until = this.allowance(source);
      do {
        const step = steps.next();
        if (step.done) return step.value;
      } while (performance.now() < until);
      await this.turn(source);
    }
  }

  private givesWay(source: object | undefined): boolean {
    const { typing } = this;
    return source !== undefined && typing !== undefined && source !== typing.source && performance.now() < typing.until;
  }

  private openSlice(source: object | undefined): void {
    this.deadline = performance.now() + (this.givesWay(source) ? TYPING.sliceMs : SLICE_MS);
    this.isScheduled = true;
    setImmediate(() => {
      if (this.waiting.length > 0 && this.waiting.every((one) => this.givesWay(one.source)))
        setTimeout(() => this.next(), TYPING.gapMs);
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
