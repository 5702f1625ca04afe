// One launch's state, as a sequence of frames in shared memory. The daemon holds that memory too, so it outlives the
// keeper. The keeper may die at any instruction: bytes are therefore written first, and then one word makes them count.
//
//   header words | the output buffer | … | frames, from `start` to `end` | …

import { closeSync } from 'node:fs';
import { KiB } from '../common/bytes.ts';
import type { SharedMemory } from '../platform/platform.ts';
import { frameLengthAt } from '../protocol/frames.ts';

const FORMAT = 1;
/** A multiple of every system's page size. */
const BLOCK_BYTES = 64 * KiB;
const FRAMES_AT = 3 * BLOCK_BYTES;
const FIRST_CAPACITY = 4 * BLOCK_BYTES;

/** The header's words. There are two pairs of `start` and `end`, so that one word can change both. */
const [FORMAT_WORD, CAPACITY_WORD, RANGE_WORD, FIRST_RANGE, SECOND_RANGE, OUTPUT_WORDS] = [0, 1, 2, 3, 5, 7];
const [START, END] = [0, 1];
/** Where the rest of the first blocks starts. */
const [READ_AT, BATCH_AT] = [4 * KiB, BLOCK_BYTES];
const READ_BYTES = 4 * KiB;

/** Where a frame is. `rewrite` keeps it right. */
export interface Extent {
  at: number;
  length: number;
}

/** The memory for output that is not in a frame yet. */
export interface OutputArea {
  words: Float64Array;
  read: Uint8Array;
  batch: Uint8Array;
}

const roundUp = (length: number): number => Math.ceil(length / BLOCK_BYTES) * BLOCK_BYTES;

export class Store {
  readonly output: OutputArea;
  /** Its one descriptor, until that is closed. */
  readonly descriptors: number[];
  private readonly words: Float64Array;
  /** Pages cost nothing until they are written, so this is mapped generously. */
  private bytes: Uint8Array;
  private isShared: boolean;

  private constructor(
    private readonly memory: SharedMemory | undefined,
    descriptor: number | undefined,
  ) {
    const shared = descriptor === undefined ? undefined : memory?.map(descriptor, FIRST_CAPACITY);
    this.descriptors = descriptor === undefined ? [] : [descriptor];
    this.isShared = shared !== undefined;
    this.bytes = shared ?? new Uint8Array(FIRST_CAPACITY);
    this.words = new Float64Array(this.bytes.buffer, 0, OUTPUT_WORDS + 2);
    this.output = {
      words: this.words.subarray(OUTPUT_WORDS),
      read: this.bytes.subarray(READ_AT, READ_AT + READ_BYTES),
      batch: this.bytes.subarray(BATCH_AT, FRAMES_AT),
    };
  }

  /** Without shared memory, the store ends with this process. */
  static create(memory: SharedMemory | undefined): Store {
    const descriptor = memory?.create();
    try {
      const store = new Store(memory, descriptor);
      store.words.set([FORMAT, FIRST_CAPACITY, FIRST_RANGE, FRAMES_AT, FRAMES_AT]);
      return store;
    } catch (error) {
      if (descriptor !== undefined) closeSync(descriptor);
      throw error;
    }
  }

  /** Opens the store of a keeper that has died. */
  static open(memory: SharedMemory, descriptor: number): Store {
    const store = new Store(memory, descriptor);
    if (store.words[FORMAT_WORD] !== FORMAT) throw new Error('a store is incomplete, or from a newer berth');
    store.bytes = memory.map(descriptor, store.words[CAPACITY_WORD] as number);
    return store;
  }

  get size(): number {
    return this.end - this.start;
  }

  private get range(): number {
    return this.words[RANGE_WORD] as number;
  }

  private get start(): number {
    return this.words[this.range + START] as number;
  }

  private get end(): number {
    return this.words[this.range + END] as number;
  }

  *extents(): Generator<Extent> {
    for (let at = this.start; at < this.end; at += frameLengthAt(this.bytes, at))
      yield { at, length: frameLengthAt(this.bytes, at) };
  }

  /** The bytes are valid until the next `rewrite`. */
  view({ at, length }: Extent): Uint8Array {
    return this.bytes.subarray(at, at + length);
  }

  /** Stores all the frames or none. Returns where the last one is. */
  append(...frames: Uint8Array[]): Extent {
    const extent = { at: this.end, length: 0 };
    for (const frame of frames) {
      extent.at += extent.length;
      extent.length = frame.length;
      this.reserve(extent.at + extent.length);
      this.bytes.set(frame, extent.at);
    }
    this.words[this.range + END] = extent.at + extent.length;
    return extent;
  }

  /**
   * Replaces all frames with these, and returns where each is. An extent names a frame that stays. The old pages are
   * kept until `trim`, since a flood is about to fill them again.
   */
  rewrite(frames: (Uint8Array | Extent)[]): Extent[] {
    const size = frames.reduce((sum, { length }) => sum + length, 0);
    const start = FRAMES_AT + size <= this.start ? FRAMES_AT : roundUp(this.end);
    this.reserve(start + size);
    let at = start;
    const extents = frames.map((frame) => {
      const isNew = frame instanceof Uint8Array;
      this.bytes.set(isNew ? frame : this.view(frame), at);
      const extent = Object.assign(isNew ? { length: frame.length } : frame, { at });
      at += frame.length;
      return extent;
    });
    const range = this.range === FIRST_RANGE ? SECOND_RANGE : FIRST_RANGE;
    this.words.set([start, at], range);
    this.words[RANGE_WORD] = range;
    return extents;
  }

  /** Returns the pages that hold no frame to the OS. The output area must hold no batch. */
  trim(): void {
    if (this.isShared) {
      this.memory?.discard(this.bytes.subarray(BATCH_AT, this.start));
      this.memory?.discard(this.bytes.subarray(roundUp(this.end)));
    } else if (this.bytes.length > FIRST_CAPACITY + 4 * this.size) this.moveToHeap(roundUp(this.end));
  }

  /** Returns the pages of the output area's batch, which must be empty, to the OS. */
  trimBatch(): void {
    if (this.isShared) this.memory?.discard(this.output.batch);
  }

  close(): void {
    this.words[FORMAT_WORD] = 0;
    if (this.isShared) this.memory?.discard(this.bytes.subarray(BATCH_AT));
    this.closeDescriptor();
  }

  /** Its memory stays in use, but no other keeper can take it up. */
  closeDescriptor(): void {
    for (const descriptor of this.descriptors.splice(0)) closeSync(descriptor);
  }

  private reserve(length: number): void {
    if (length <= this.bytes.length) return;
    const capacity = roundUp(2 * length);
    const [descriptor] = this.descriptors;
    try {
      if (descriptor === undefined) this.isShared = false;
      else if (this.isShared && this.memory) this.bytes = this.memory.map(descriptor, capacity);
      this.words[CAPACITY_WORD] = capacity;
    } catch (error) {
      // A hard limit on the size of files covers shared memory too. The terminal goes on, but cannot be adopted.
      console.error('keeper: a terminal will not outlive this keeper:', error);
      this.words[FORMAT_WORD] = 0;
      this.isShared = false;
    }
    if (!this.isShared) this.moveToHeap(capacity, length);
  }

  /** Copies the frames, and what is being written up to `end`. The other pages stay untouched, and so cost nothing. */
  private moveToHeap(capacity: number, end = this.end): void {
    const bytes = new Uint8Array(capacity);
    bytes.set(this.bytes.subarray(this.start, end), this.start);
    this.bytes = bytes;
  }
}
