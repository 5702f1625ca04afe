// Output that has been read from the PTY and is not in the log yet. A keeper's death loses none of it, because the
// kernel reads it straight into shared memory. That memory is zeroed between reads, so the next keeper sees how much
// came. Only NULs at the very end of a read go unseen, and terminals ignore those.

import type { OutputArea } from './store.ts';

const [POSITION, STATE] = [0, 1];
/** Added to the batch's length in the state, while the read buffer holds bytes that the batch has too. */
const COPIED = 0.5;

export class OutputBuffer {
  constructor(private readonly area: OutputArea) {}

  /** What the PTY is read into. */
  get readBuffer(): Uint8Array {
    return this.area.read;
  }

  get length(): number {
    return Math.floor(this.area.words[STATE] as number);
  }

  get bytes(): Uint8Array {
    return this.area.batch.subarray(0, this.length);
  }

  /** Adds what has just been read to the batch. `position` is the end of the log. */
  add(length: number, position: number): void {
    const { words, read, batch } = this.area;
    const total = this.length + length;
    words[POSITION] = position;
    batch.set(read.subarray(0, length), this.length);
    words[STATE] = total + COPIED;
    read.fill(0, 0, length);
    words[STATE] = total;
  }

  /** Call this once the log has the batch. */
  clear(): void {
    this.area.words[STATE] = 0;
  }

  /** Finishes whichever step a dead keeper was in. `position` is the end of the log. */
  recover(position: number): void {
    const { words, read } = this.area;
    if (words[POSITION] !== position) this.clear();
    if (words[STATE] !== this.length) read.fill(0);
    this.add(read.findLastIndex(Boolean) + 1, position);
  }
}
