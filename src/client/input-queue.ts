// A viewer's input until it is acknowledged. It is numbered, so sending it again after an outage writes nothing twice.

import { fromViewer, INPUT_WINDOW_BYTES, MAX_INPUT_FRAME_BYTES } from '../protocol/stream.ts';
import type { Socket } from './transport.ts';

interface PendingInput {
  number: number;
  length: number;
  frame: Uint8Array;
  /** By the wall clock, which goes on during sleep. */
  addedAt: number;
}

export class InputQueue {
  private pending: PendingInput[] = [];
  pendingBytes = 0;
  private sentCount = 0;
  private sentBytes = 0;
  private lastNumber = 0;
  private waiting: { atMost: number; resolve: () => void }[] = [];

  add(bytes: Uint8Array, epoch: number | undefined): void {
    const addedAt = Date.now();
    for (let start = 0; start < bytes.length; start += MAX_INPUT_FRAME_BYTES) {
      const part = bytes.subarray(start, start + MAX_INPUT_FRAME_BYTES);
      const number = ++this.lastNumber;
      const frame = fromViewer.encode('input', { number, epoch }, part);
      this.pending.push({ number, length: part.length, frame, addedAt });
      this.pendingBytes += part.length;
    }
  }

  /** Sends the frames that may be sent now. */
  sendTo(socket: Socket): void {
    for (let next = this.pending[this.sentCount]; next; next = this.pending[++this.sentCount]) {
      if (this.sentBytes + next.length > INPUT_WINDOW_BYTES) return;
      this.sentBytes += next.length;
      socket.send(next.frame);
    }
  }

  acknowledge(number: number): void {
    const index = this.pending.findIndex((input) => input.number === number);
    const [done] = index < 0 || index >= this.sentCount ? [] : this.pending.splice(index, 1);
    if (!done) return;
    this.sentCount--;
    this.sentBytes -= done.length;
    this.pendingBytes -= done.length;
    this.wake();
  }

  /** Marks all input as unsent, since a lost connection may have delivered none of it. */
  rewind(): void {
    this.sentCount = this.sentBytes = 0;
  }

  /** Drops all input, or that which was added before a time. Returns how many bytes were dropped. */
  clear(before = Number.POSITIVE_INFINITY): number {
    this.pending = this.pending.filter(({ addedAt }) => addedAt >= before);
    const dropped = this.pendingBytes - this.pending.reduce((sum, { length }) => sum + length, 0);
    this.pendingBytes -= dropped;
    this.rewind();
    this.wake();
    return dropped;
  }

  /** Resolves once at most this much is unacknowledged. */
  drained(atMost: number): Promise<void> {
    return this.pendingBytes <= atMost
      ? Promise.resolve()
      : new Promise((resolve) => this.waiting.push({ atMost, resolve }));
  }

  private wake(): void {
    for (const { atMost, resolve } of this.waiting) if (this.pendingBytes <= atMost) resolve();
    this.waiting = this.waiting.filter(({ atMost }) => this.pendingBytes > atMost);
  }
}
