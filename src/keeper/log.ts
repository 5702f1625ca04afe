// One terminal's log: what happened since its checkpoint, and how much of that the daemon has read. The entries
// are in the launch's store, and this is an index of them.

import { KiB, NO_BYTES } from '../common/bytes.ts';
import type { LogEntry, LogEvent } from '../protocol/keeper.ts';
import { OutputBuffer } from './output-buffer.ts';
import { records } from './records.ts';
import type { Extent, Store } from './store.ts';

/** How far the daemon may be sent ahead of what it has parsed. It is also how much is left to show after a Ctrl-C. */
const WINDOW_BYTES = 512 * KiB;
/** What an entry costs beyond its bytes. Counting it bounds the log of a program that writes a byte at a time. */
const ENTRY_OVERHEAD = 200;

// Output is logged at once until it becomes a flood. Then it is batched, which spares every process downstream.
const FLOOD_BYTES = 4 * KiB;
const FLOOD_GAP_MS = 5;
const BATCH_BYTES = 124 * KiB;
const BATCH_MS = 5;
/** With no daemon nobody waits for output, and small entries would fill the log with overhead. */
const UNFOLLOWED_BATCH_MS = 100;

export interface StoredEntry extends Extent {
  /** The position after it. */
  end: number;
}

const costOf = ({ length }: StoredEntry): number => length + ENTRY_OVERHEAD;

export type Follower = (frame: Uint8Array) => void;

export class Log {
  /** The position after the last entry. */
  end = 0;
  readonly entries: StoredEntry[] = [];
  readonly batch: OutputBuffer;
  /** Called when `isFull` may have changed. */
  onChange = (): void => {};
  // Indexes into `entries`, and the cost of those from each index on.
  private unsent = 0;
  private unparsed = 0;
  totalCost = 0;
  private unparsedCost = 0;
  private parsedPosition = 0;
  private follower: Follower | undefined;

  private batchTimer: NodeJS.Timeout | undefined;
  private floodBytes = 0;
  private lastOutputAt = 0;

  constructor(
    private readonly key: string,
    private readonly holdBytes: number,
    private readonly store: Store,
  ) {
    this.batch = new OutputBuffer(store.output);
  }

  /** Whether the program should wait: for the daemon to catch up, or for room in the log. */
  get isFull(): boolean {
    if (this.follower && this.end - this.parsedPosition >= WINDOW_BYTES) return true;
    return this.unparsedCost >= this.holdBytes || this.totalCost >= 2 * this.holdBytes + 8 * WINDOW_BYTES;
  }

  /** The bytes are in the batch's read buffer. */
  addOutput(length: number): void {
    const now = performance.now();
    this.floodBytes = now - this.lastOutputAt > FLOOD_GAP_MS ? 0 : this.floodBytes;
    this.lastOutputAt = now;
    this.batch.add(length, this.end);
    if ((this.follower && this.floodBytes < FLOOD_BYTES) || this.batch.length >= BATCH_BYTES) this.flush();
    else this.batchTimer ??= setTimeout(() => this.flush(), this.follower ? BATCH_MS : UNFOLLOWED_BATCH_MS);
    this.floodBytes += length;
  }

  /** Called on input, so that its echo is not batched. */
  expectEcho(): void {
    this.floodBytes = 0;
  }

  /** Returns the event's position. The records are stored with it in one step. */
  add(event: Exclude<LogEvent, { type: 'output' }>, ...alongWith: Uint8Array[]): number {
    this.flush();
    this.append(event, NO_BYTES, alongWith);
    return this.end - 1;
  }

  /** Takes in an entry that is in the store. */
  index({ type, position }: LogEntry, body: Uint8Array, { at, length }: Extent): void {
    this.end = position + (type === 'output' ? body.length : 1);
    const entry = { at, length, end: this.end };
    this.entries.push(entry);
    this.totalCost += costOf(entry);
    this.unparsedCost += costOf(entry);
  }

  follow(follower: Follower, from: number): void {
    this.flush();
    const first = this.entries.findIndex(({ end }) => end > from);
    this.unsent = this.unparsed = first < 0 ? this.entries.length : first;
    this.unparsedCost = this.entries.slice(this.unparsed).reduce((sum, entry) => sum + costOf(entry), 0);
    this.parsedPosition = from;
    this.follower = follower;
    this.send();
  }

  unfollow(): void {
    this.follower = undefined;
    this.onChange();
  }

  markParsed(position: number): void {
    this.parsedPosition = Math.max(this.parsedPosition, position);
    for (
      let entry = this.entries[this.unparsed];
      entry && entry.end <= position;
      entry = this.entries[++this.unparsed]
    ) {
      this.unparsedCost -= costOf(entry);
    }
    this.unsent = Math.max(this.unsent, this.unparsed);
    this.send();
  }

  freeBefore(position: number): void {
    this.markParsed(position);
    const freed = this.entries.splice(0, this.entries.findLastIndex(({ end }) => end <= position) + 1);
    for (const entry of freed) this.totalCost -= costOf(entry);
    this.unsent -= freed.length;
    this.unparsed -= freed.length;
    this.onChange();
  }

  flush(): void {
    clearTimeout(this.batchTimer);
    this.batchTimer = undefined;
    if (this.batch.length === 0) return;
    this.append({ type: 'output' }, this.batch.bytes, []);
    this.batch.clear();
  }

  private append(event: LogEvent, body: Uint8Array, alongWith: Uint8Array[]): void {
    const entry = { ...event, key: this.key, position: this.end, time: Date.now() };
    const frame = records.encode('entry', entry, body);
    // It is stored first, so the daemon never has a position that the next keeper lacks.
    this.index(entry, body, this.store.append(...alongWith, frame));
    this.send(frame);
  }

  private send(newest?: Uint8Array): void {
    for (let entry = this.entries[this.unsent]; entry && this.follower; entry = this.entries[++this.unsent]) {
      if (this.unsent > this.unparsed && entry.end - this.parsedPosition > WINDOW_BYTES) break;
      // A copy, since a socket may take its time.
      this.follower(entry === this.entries.at(-1) && newest ? newest : Buffer.from(this.store.view(entry)));
    }
    this.onChange();
  }
}
