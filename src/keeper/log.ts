// One terminal's log: what happened since its checkpoint, and how much of that the daemon has read. The entries
// are in the launch's store, and this is an index of them.

import { KiB, NO_BYTES } from '../common/bytes.ts';
import type { LogEntry, LogEvent } from '../protocol/keeper.ts';
import type { Follower } from './follower.ts';
import { OutputBuffer } from './output-buffer.ts';
import { records } from './records.ts';
import type { Extent, Store } from './store.ts';
import { MAX_WINDOW_BYTES } from './window.ts';

/** What an entry costs beyond its bytes. Counting it bounds the log of a program that writes a byte at a time. */
const ENTRY_OVERHEAD = 200;

// Output is logged at once until it becomes a flood. Then it is batched, which spares every process downstream.
const FLOOD_BYTES = 4 * KiB;
const FLOOD_GAP_MS = 5;
const BATCH_BYTES = 124 * KiB;
/** With several batches in a window, the daemon parses one while the next is read. */
const BATCHES_IN_WINDOW = 4;
const BATCH_MS = 5;
/** With no daemon nobody waits for output, and small entries would fill the log with overhead. */
const UNFOLLOWED_BATCH_MS = 100;

export interface StoredEntry extends Extent {
  /** The position after it. */
  end: number;
}

const costOf = ({ length }: StoredEntry): number => length + ENTRY_OVERHEAD;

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
  private isDeferring = false;

  private batchTimer: NodeJS.Timeout | undefined;
  /** How many ticks ago a batch last took more than a page. */
  private ticksSinceFlood = Number.POSITIVE_INFINITY;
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
    if (this.follower && this.end - this.parsedPosition >= this.follower.window.bytes) return true;
    return this.unparsedCost >= this.holdBytes || this.totalCost >= 2 * this.holdBytes + 8 * MAX_WINDOW_BYTES;
  }

  /** The bytes are in the batch's read buffer. */
  addOutput(length: number): void {
    const now = performance.now();
    this.floodBytes = now - this.lastOutputAt > FLOOD_GAP_MS ? 0 : this.floodBytes;
    this.lastOutputAt = now;
    this.batch.add(length, this.end);
    if ((this.follower && this.floodBytes < FLOOD_BYTES) || this.isBatchFull) this.flush();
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

  /** While this is on, small pieces of output are logged at once, and sent a moment later. */
  setDeferring(isOn: boolean): void {
    const hasEnded = this.isDeferring && !isOn;
    this.isDeferring = isOn;
    if (hasEnded) this.send();
  }

  unfollow(): void {
    this.isDeferring = false;
    this.follower?.window.update(this, 0);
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
    if (this.batch.length > FLOOD_BYTES) this.ticksSinceFlood = 0;
    this.append({ type: 'output' }, this.batch.bytes, []);
    this.batch.clear();
  }

  /** Run once a second. It gives back the batch's memory once a flood is over. */
  tick(): void {
    if (++this.ticksSinceFlood !== 2) return;
    this.flush();
    this.store.trimBatch();
  }

  /** The position after the last entry that was sent. */
  private get sentPosition(): number {
    return this.entries[this.unsent - 1]?.end ?? this.parsedPosition;
  }

  private get isBatchFull(): boolean {
    const windowBytes = this.follower?.window.bytes ?? MAX_WINDOW_BYTES;
    return this.batch.length >= Math.min(BATCH_BYTES, windowBytes / BATCHES_IN_WINDOW);
  }

  private append(event: LogEvent, body: Uint8Array, alongWith: Uint8Array[]): void {
    const entry = { key: this.key, position: this.end, time: Date.now(), ...event };
    const head = records.encodeHead('entry', entry, body.length);
    // It is stored first, so the daemon never has a position that the next keeper lacks.
    const { at } = this.store.append(...alongWith, head, body);
    this.index(entry, body, { at: at - head.length, length: head.length + body.length });
    const mayWait = this.isDeferring && event.type === 'output' && this.end - this.sentPosition < FLOOD_BYTES;
    if (mayWait) this.follower?.defer(this.send);
    else this.send();
  }

  private readonly send = (): void => {
    const { entries, follower, parsedPosition } = this;
    follower?.window.update(this, this.end - parsedPosition);
    for (let entry = entries[this.unsent]; entry && follower; entry = entries[++this.unsent]) {
      // An entry may be larger than the window, so it is sent if it starts within it.
      if (this.sentPosition - parsedPosition >= follower.window.bytes) break;
      follower.send(this.store.view(entry));
    }
    this.onChange();
  };
}
