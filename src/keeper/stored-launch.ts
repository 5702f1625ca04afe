// All that the keeper knows of one launch, kept in step with the launch's store and rebuilt from it.

import { MiB } from '../common/bytes.ts';
import type { HeldSecret, HeldTerminal, ProgramExit } from '../protocol/keeper.ts';
import { MAX_SECRETS } from '../protocol/limits.ts';
import { InputQueue } from './input-queue.ts';
import { Log } from './log.ts';
import type { LaunchState, Records, SpawnRequest } from './records.ts';
import { records } from './records.ts';
import type { Extent, Store } from './store.ts';
import { type CheckpointCall, StoredCheckpoint } from './stored-checkpoint.ts';

/** Records of input that has long been written are left in the store up to about this size. */
const SPARE_BYTES = MiB;
/** A store that has gone this many ticks without being compacted is not in a flood. */
const TRIM_TICKS = 2;
/** A log gets this long only in a flood, which is about to fill the same pages again. */
const FLOOD_BYTES = 4 * MiB;

type Program = Omit<Records['launch'], keyof SpawnRequest>;

export class StoredLaunch {
  readonly log: Log;
  readonly checkpoint: StoredCheckpoint;
  readonly queue = new InputQueue();
  readonly state: LaunchState = { exit: null, secrets: [], isHeld: false, lastCall: 0 };
  program: Program = { pid: 0, path: '', cgroup: null };
  /** The size of the store after it was last compacted. */
  private compactSize = 0;
  private ticksSinceCompacted = 0;

  constructor(
    readonly store: Store,
    readonly request: SpawnRequest,
  ) {
    this.log = new Log(request.key, request.limits.outputBytes, store);
    this.checkpoint = new StoredCheckpoint(store);
  }

  /** Reads what a dead keeper has left, and counts the hand-over. */
  static recover(store: Store): StoredLaunch {
    const [first, ...rest] = store.extents();
    const record = first && records.decode(store.view(first));
    if (record?.kind !== 'launch') throw new Error('a store does not start with its launch');
    const { pid, path, cgroup, ...request } = record.header;
    const stored = new StoredLaunch(store, request);
    const { log, queue, state } = stored;
    stored.program = { pid, path, cgroup };
    for (const extent of rest) stored.replay(extent);
    log.batch.recover(log.end);
    log.flush();
    const { count = 0, interruptedWrites = 0 } = state.handOvers ?? {};
    state.handOvers = { count: count + 1, interruptedWrites: interruptedWrites + Number(queue.writing > 0) };
    queue.dropUnfinishedWrite();
    stored.compact();
    return stored;
  }

  /** Whether it has exited, and its checkpoint has taken in all its log. */
  get isFinal(): boolean {
    return this.state.exit !== null && this.checkpoint.position === this.log.end;
  }

  started(program: Program): void {
    this.program = program;
    this.compact();
  }

  describe(): HeldTerminal {
    this.log.flush();
    const { key, launch, label } = this.request;
    const { pid, cgroup } = this.program;
    const { exit, secrets, handOvers } = this.state;
    const { generation } = this.queue;
    const checkpoint = this.checkpoint.describe();
    return { key, pid, launch, cgroup, label, end: this.log.end, checkpoint, exit, generation, secrets, handOvers };
  }

  putCheckpoint(call: CheckpointCall, bytes: Uint8Array): void {
    if (call.position > this.log.end || call.position < (this.checkpoint.position ?? 0)) return;
    this.checkpoint.replace(call, bytes);
    const isFlood = this.log.totalCost >= FLOOD_BYTES;
    this.log.freeBefore(call.position);
    this.compact();
    if (!isFlood) this.trim();
  }

  /** Stores a record, and in the same step logs the note if there is one. */
  commit(record: Uint8Array, note?: unknown): void {
    if (note === undefined || this.state.exit) this.store.append(record);
    else this.log.add({ type: 'note', note }, record);
  }

  update(changes: Partial<LaunchState>, note?: unknown): void {
    this.commit(records.encode('state', changes), note);
    Object.assign(this.state, changes);
  }

  addSecret(value: string): void {
    this.log.flush();
    const secret: HeldSecret = { position: this.log.end, time: Date.now(), value };
    this.state.secrets = [...this.state.secrets.slice(1 - MAX_SECRETS), secret];
    this.log.add({ type: 'secret', value }, records.encode('state', { secrets: this.state.secrets }));
  }

  exited(exit: ProgramExit): void {
    this.state.exit = exit;
    this.log.add({ type: 'exit', ...exit }, records.encode('state', { exit }));
  }

  /** Input that causes no output causes no checkpoint either, and would make the store grow without bound. */
  compactIfWasteful(): void {
    if (this.store.size > 2 * (this.compactSize + this.log.totalCost) + SPARE_BYTES) this.compact();
  }

  /** Run once a second. */
  tick(): void {
    this.log.tick();
    this.compactIfWasteful();
    if (++this.ticksSinceCompacted === TRIM_TICKS) this.trim();
  }

  close(): void {
    this.log.flush();
    this.store.close();
  }

  private trim(): void {
    this.log.flush();
    this.store.trim();
  }

  private replay(extent: Extent): void {
    const record = records.decode(this.store.view(extent));
    if (!record || record.kind === 'launch') return;
    if (record.kind === 'entry') this.log.index(record.header, record.body, extent);
    else if (record.kind === 'state') Object.assign(this.state, record.header);
    else if (record.kind === 'part') this.checkpoint.index(record.header, extent);
    else if (record.kind === 'checkpoint') {
      this.checkpoint.index(record.header, extent);
      this.log.end = record.header.position;
    } else this.queue.apply({ ...record, body: record.body.slice() });
  }

  /** Rewrites the store with only what is still needed. */
  private compact(): void {
    const { frames } = this.checkpoint;
    const [, ...extents] = this.store.rewrite([
      records.encode('launch', { ...this.request, ...this.program }),
      ...frames,
      records.encode('state', this.state),
      ...this.queue.snapshot().map(({ kind, header, body }) => records.encode(kind, header, body)),
      ...this.log.entries,
    ]);
    this.checkpoint.moved(extents.slice(0, frames.length));
    this.compactSize = this.store.size;
    this.ticksSinceCompacted = 0;
  }
}
