// Decides when a terminal's status is next worked out. That is a moment after anything has happened, but output that
// never pauses, such as a spinner, is looked at less and less often. Its end is still seen at once.

/** Long enough for a frame to be complete, and to avoid an update for each key. */
export const SETTLE_MS = 200;
const MAX_INTERVAL_MS = 1000;

export class UpdateTimer {
  private timer: NodeJS.Timeout | undefined;
  private intervalMs = SETTLE_MS;
  /** Until then, more output puts the update off. */
  private postponesUntil = 0;
  /** Output has come that could no longer put it off. */
  private isOverdue = false;

  constructor(private readonly update: () => void) {}

  get isPending(): boolean {
    return this.timer !== undefined;
  }

  /** Whether there has been nothing but output, without a pause, for a while. */
  get isSteady(): boolean {
    return this.intervalMs === MAX_INTERVAL_MS;
  }

  /** For anything but output. */
  soon(): void {
    this.intervalMs = SETTLE_MS;
    this.postponesUntil = 0;
    this.timer ??= setTimeout(() => this.fire(), SETTLE_MS);
  }

  afterOutput(): void {
    const now = performance.now();
    if (!this.timer) {
      this.postponesUntil = now + this.intervalMs - SETTLE_MS;
      this.timer = setTimeout(() => this.fire(), SETTLE_MS);
    } else if (now < this.postponesUntil) this.timer.refresh();
    else this.isOverdue = true;
  }

  private fire(): void {
    this.intervalMs = this.isOverdue ? Math.min(2 * this.intervalMs, MAX_INTERVAL_MS) : SETTLE_MS;
    this.isOverdue = false;
    this.timer = undefined;
    this.update();
  }
}
