// An answer that is slow to get, with the rules for when it is asked for again. One question is out at a time.

/** An answer that takes longer is not waited for. */
export const PATIENCE_MS = 500;
/** Between questions that nobody waits for, git rests this many times as long as it took. */
const REST_FACTOR = 10;
const MIN_REST_MS = 250;
const MAX_REST_MS = 60_000;

export class CachedAnswer<Value> {
  /** Undefined until the first answer. A question that fails leaves it as it was. */
  value: Value | undefined;
  usedAt = performance.now();
  private askedAt = Number.NEGATIVE_INFINITY;
  private tookMs: number | undefined;
  private current: Promise<void> | undefined;
  private next: Promise<void> | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly ask: () => Promise<Value>,
    private readonly onAnswer: () => void,
  ) {}

  /**
   * Asks again if the answer is older than `maxAgeMs`. Returns what is worth waiting for: the first answer, or with
   * `isAwaited` the new one, unless it is known to be slow.
   */
  update(maxAgeMs: number, isAwaited: boolean): Promise<void> | undefined {
    this.usedAt = performance.now();
    const ageMs = this.usedAt - this.askedAt;
    const isSlow = Math.max(this.tookMs ?? 0, this.current ? ageMs : 0) >= PATIENCE_MS;
    if (this.tookMs === undefined && !this.current) return this.askNow();
    if (isAwaited && !isSlow) return ageMs >= maxAgeMs ? this.askNow() : this.current;
    if (ageMs >= maxAgeMs && !this.current) this.askSoon();
    return this.tookMs === undefined && !isSlow ? this.current : undefined;
  }

  /** For when the answer has probably changed. */
  askSoon(): void {
    const restMs = Math.min(MAX_REST_MS, Math.max(MIN_REST_MS, REST_FACTOR * (this.tookMs ?? 0)));
    const waitMs = Math.max(0, this.askedAt + restMs - performance.now());
    this.timer ??= setTimeout(() => this.askNow(), waitMs).unref();
  }

  /** A question that is already out may have missed the change, so another follows it. */
  private askNow(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (!this.current) {
      this.current = this.run();
      return this.current;
    }
    this.next ??= this.current.then(() => {
      this.next = undefined;
      return this.askNow();
    });
    return this.next;
  }

  private async run(): Promise<void> {
    this.askedAt = performance.now();
    this.value = await this.ask().catch(() => this.value);
    this.tookMs = performance.now() - this.askedAt;
    this.current = undefined;
    this.onAnswer();
  }
}
