/** Counts what a viewer has been sent and has not yet drawn. */
export class Credit {
  private undrawn = 0;
  /** The part of that which is a snapshot. It may be larger than the window, and must not use it up. */
  private undrawnSnapshot = 0;

  constructor(private readonly windowBytes: number) {}

  get hasRoomForSnapshot(): boolean {
    return this.undrawn <= this.windowBytes / 2;
  }

  /** The most that can honestly be waiting to be sent. */
  get bound(): number {
    return this.undrawnSnapshot + this.windowBytes;
  }

  get isSpent(): boolean {
    return this.undrawn >= this.bound;
  }

  spend(bytes: number, onSnapshot: boolean): void {
    this.undrawn += bytes;
    if (onSnapshot) this.undrawnSnapshot += bytes;
  }

  refund(bytes: number): void {
    this.undrawn = Math.max(0, this.undrawn - bytes);
    this.undrawnSnapshot = Math.max(0, this.undrawnSnapshot - bytes);
  }
}
