// Hands one launch's checkpoints to its keeper, and reads them back.

import { randomInt } from 'node:crypto';
import type { Memory } from '../../platform/memory.ts';
import { type SavedScreen, saveScreen } from '../../screen/saved.ts';
import type { Screen } from '../../screen/screen.ts';
import type { ConfigFile } from '../base/config/file.ts';
import { bytes } from '../base/config/file.ts';
import type { Scheduler } from '../base/scheduler.ts';
import type { LaunchHandle } from '../keepers/launch-handle.ts';
import { CHECKPOINT_VERSION, packBody, unpackBody } from './checkpoint.ts';
import { isCheckpointDue, isCheckpointUrgent, MOST_BYTES_IN_ALL } from './checkpoint-rule.ts';
import { zlib } from './compression.ts';
import type { LogReader } from './log-reader.ts';
import type { LogObserver } from './observer.ts';

/** How much log all launches have read since their checkpoints. */
export interface UnsavedTotal {
  bytes: number;
}

export interface CheckpointDependencies {
  config: ConfigFile;
  scheduler: Scheduler;
  memory: Memory;
  unsaved: UnsavedTotal;
  /** The keys name each observer's state in a checkpoint. Observers see each entry in this order. */
  observers: Record<string, LogObserver>;
}

export class CheckpointStore {
  /** The position of the newest checkpoint. It is 0 while there is none. */
  position: number;
  /** Whether that was stored for parking, and the screen still follows from it. */
  private isForParking = true;
  private isForced = false;
  private storedAt = performance.now();
  /** The log since the newest checkpoint, and the reader's `bytesRead` when that was last counted. */
  private unsaved = { bytes: 0, bytesRead: 0 };
  /** The parts that the keeper holds. */
  private ids = new WeakMap<Uint8Array, number>();
  /** It starts anywhere, so that no id is one that an earlier daemon has used. */
  private nextId = randomInt(2 ** 47);

  constructor(
    private readonly handle: LaunchHandle,
    private readonly reader: LogReader,
    private readonly dependencies: CheckpointDependencies,
  ) {
    this.position = reader.position;
  }

  get isDue(): boolean {
    const sinceCheckpointMs = performance.now() - this.storedAt;
    const bytesInAll = this.dependencies.unsaved.bytes;
    return isCheckpointDue({ bytes: this.unsaved.bytes, bytesInAll, sinceCheckpointMs }) || this.isUrgent;
  }

  get isUrgent(): boolean {
    const { held_output } = this.dependencies.config.settings.limits;
    return this.isForced || isCheckpointUrgent(this.unsaved.bytes, bytes(held_output));
  }

  get isPossible(): boolean {
    const { position } = this.reader;
    return !Object.values(this.dependencies.observers).some((observer) => observer.needsLogBefore?.(position));
  }

  /** Whether the keeper has all that is needed to bring the screen back. */
  get isCurrent(): boolean {
    return this.isForParking && !this.isForced && this.position === this.reader.position;
  }

  /** Call this when more of the log has been read. */
  count(): void {
    const { bytesRead } = this.reader;
    this.setUnsaved(this.unsaved.bytes + bytesRead - this.unsaved.bytesRead);
  }

  /** The newest checkpoint is of no use, so the next has to be made in full. */
  invalidate(): void {
    this.isForParking = false;
    this.ids = new WeakMap();
  }

  force(): void {
    this.isForced = true;
  }

  close(): void {
    this.setUnsaved(0);
  }

  /** Does not wait for the keeper, since in a flood more output is waiting. */
  async store(screen: Screen): Promise<void> {
    await this.send(screen);
  }

  /** Resolves once the keeper has the checkpoint, and only then may the screen be dropped. */
  async storeForParking(screen: Screen): Promise<void> {
    await (await this.send(screen)).answer;
    this.isForParking = true;
  }

  /** Unpacks a body from the keeper, and hands the reader and the observers their parts of it. */
  async restore(body: Uint8Array): Promise<SavedScreen> {
    const { screen, tail, bulk, ids } = await unpackBody(body);
    this.ids = new WeakMap(ids);
    this.reader.tail = tail;
    for (const [name, observer] of Object.entries(this.dependencies.observers)) observer.bulk = bulk[name];
    // A history that is not packed is slow to wake, so it is stored anew.
    if (!screen.history) this.invalidate();
    return screen;
  }

  private async send(screen: Screen): Promise<{ answer: Promise<void> }> {
    const { handle, reader, ids: held } = this;
    const { position, state } = reader;
    const { scheduler, memory, unsaved } = this.dependencies;
    const named = Object.entries(this.dependencies.observers);
    const saved = await scheduler.run(saveScreen(screen, zlib), reader);
    const tail = await scheduler.run(reader.tail.save(), reader);
    await Promise.all(named.map(([, observer]) => observer.flush?.()));
    const observers = Object.fromEntries(named.map(([name, observer]) => [name, observer.save()]));
    const bulk = Object.fromEntries(named.map(([name, observer]) => [name, observer.bulk]));

    const ids = new WeakMap<Uint8Array, number>();
    const idOf = (part: Uint8Array): number => {
      if (!ids.has(part)) ids.set(part, held.get(part) ?? this.nextId++);
      return ids.get(part) as number;
    };
    const body = await packBody({ screen: saved, tail, bulk }, idOf);
    const parts = body.map((part) => ({ id: idOf(part), bytes: part, isHeld: held.has(part) }));
    const answer = handle.putCheckpoint(position, { version: CHECKPOINT_VERSION, reader: state, observers }, parts);

    Object.assign(this, { position, ids, isForParking: false, isForced: false, storedAt: performance.now() });
    if (unsaved.bytes >= MOST_BYTES_IN_ALL) memory.runsShort();
    memory.freed(this.unsaved.bytes);
    this.setUnsaved(0);
    // If it fails, the keeper may lack any of its parts.
    answer.catch(() => this.invalidate());
    return { answer };
  }

  private setUnsaved(count: number): void {
    this.dependencies.unsaved.bytes += count - this.unsaved.bytes;
    this.unsaved = { bytes: count, bytesRead: this.reader.bytesRead };
  }
}
