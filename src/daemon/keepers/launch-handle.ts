// All that the daemon can ask a keeper to do with one launch. No code outside this folder calls a keeper directly.

import { concat } from '../../common/bytes.ts';
import type { BerthError } from '../../protocol/errors.ts';
import type { Grid } from '../../protocol/grid.ts';
import type { Size } from '../../protocol/images.ts';
import type { HeldTerminal, InputHeader, InputOutcome, LogEntry, ToKeeper, TtyFacts } from '../../protocol/keeper.ts';
import type { HeldLabel } from './label.ts';
import { launchKey } from './label.ts';
import type { KeeperLink } from './link.ts';
import type { Note } from './notes.ts';

type SpawnRequest = Omit<ToKeeper['spawn'], 'key' | 'label'> & { label: HeldLabel };
export type KeeperInput = Omit<InputHeader, 'key' | 'note'> & { note?: Note };

export interface CheckpointPart {
  id: number;
  bytes: Uint8Array;
  /** The checkpoint before had it too. */
  isHeld: boolean;
}

export class LaunchHandle {
  readonly key: string;
  readonly label: HeldLabel;
  private mayBeDeferred = false;

  /** `held` is how the keeper described the launch when this daemon first heard of it. */
  constructor(
    private readonly link: KeeperLink,
    readonly held: HeldTerminal,
  ) {
    this.key = held.key;
    this.label = held.label as HeldLabel;
  }

  /** A keeper that was only slow starts the program after this has failed. `abandon` is then called to end it. */
  static async spawn(
    link: KeeperLink,
    request: SpawnRequest,
    abandon: (held: Pick<HeldTerminal, 'pid' | 'launch' | 'cgroup'>) => Promise<void>,
  ): Promise<LaunchHandle> {
    const key = launchKey(request.label);
    try {
      return new LaunchHandle(link, await link.call('spawn', { key, ...request }));
    } catch (error) {
      // Releasing it only hangs up, which a program may ignore.
      link
        .describe(key)
        // A keeper that died in the fork has left a program that only its marker finds.
        .then(([held]) => abandon(held ?? { pid: -1, launch: request.launch, cgroup: null }))
        .catch(() => {});
      link.post('release', { key });
      throw error;
    }
  }

  get keeperId(): string {
    return this.link.id;
  }

  get keeperPid(): number {
    return this.link.pid;
  }

  get isReachable(): boolean {
    return this.link.isReachable;
  }

  /** Whether the launch would outlive its keeper. */
  get canBeAdopted(): boolean {
    return this.link.handOver?.duplicates.holds(this.key) ?? false;
  }

  unreachableError(): BerthError {
    return this.link.unreachable();
  }

  /** Receives the log's entries after this position, and then each new one. */
  follow(from: number, receive: (entry: LogEntry, body: Uint8Array) => void): void {
    this.link.followers.set(this.key, receive);
    this.link.send('follow', { key: this.key, from });
  }

  /** The keeper makes the program wait when too much output has not been read. */
  reportRead(position: number): void {
    this.link.send('consumed', { key: this.key, position });
  }

  /** Lets the keeper send output a moment late, until `expediteOutput` or the next input, reply or question. */
  deferOutput(): void {
    this.mayBeDeferred = true;
    this.link.send('defer', { key: this.key, isOn: true });
  }

  expediteOutput(): void {
    if (this.mayBeDeferred) this.link.send('defer', { key: this.key, isOn: false });
    this.mayBeDeferred = false;
  }

  /** Logs all that the program has written so far, and returns the position after it. */
  sync(): Promise<number> {
    return this.link.call('sync', { key: this.key });
  }

  async putCheckpoint(position: number, summary: object, all: CheckpointPart[]): Promise<void> {
    // A keeper of version 1 knows no parts, and needs the whole body each time.
    const isSent = ({ isHeld }: CheckpointPart): boolean => !isHeld || this.link.version < 2;
    const parts = all.map((part): [number, number?] => (isSent(part) ? [part.id, part.bytes.length] : [part.id]));
    const body = concat(all.filter(isSent).map(({ bytes }) => bytes));
    await this.link.call('putCheckpoint', { key: this.key, position, summary, parts }, body);
  }

  async getCheckpoint(): Promise<Uint8Array> {
    return (await this.link.exchange('getCheckpoint', { key: this.key })).body;
  }

  /** Answers the query that ended at this position. */
  reply(position: number, bytes: Uint8Array): void {
    this.link.post('reply', { key: this.key, position }, bytes);
  }

  /** Resolves when the keeper has room for more. */
  write(input: KeeperInput, bytes: Uint8Array): Promise<InputOutcome> {
    return this.link.call('input', { key: this.key, ...input }, bytes);
  }

  /** Writes only if the tty is in the expected state at that moment. Returns whether it wrote. */
  async writeIf(
    expect: Partial<TtyFacts>,
    bytes: Uint8Array,
    logged: { secret?: string; note: Note },
  ): Promise<boolean> {
    return (await this.link.call('guardedWrite', { key: this.key, expect, ...logged }, bytes)) === 'written';
  }

  /** Drops all input of older control generations. The keeper learns of a generation from input, even empty input. */
  raiseGeneration(generation: number): void {
    this.link.post('input', { key: this.key, writer: 'control', number: generation, generation, continues: false });
  }

  /** Discards the input that the program has not read. */
  async flushInput(): Promise<void> {
    await this.link.call('flushInput', { key: this.key });
  }

  async note(note: Note): Promise<void> {
    await this.link.call('note', { key: this.key, note });
  }

  /** Like `note`, but does not wait. A keeper that is slow logs it whenever it wakes. */
  sendNote(note: Note): void {
    this.link.post('note', { key: this.key, note });
  }

  async resize(grid: Grid): Promise<void> {
    await this.link.call('resize', { key: this.key, ...grid });
  }

  /** A keeper of version 1 only logs the note, and its PTY has no size in pixels. */
  setCellSize(cell: Size): void {
    this.link.post('note', { key: this.key, note: { cell }, cell });
  }

  /** Where a process cannot be sent a hang-up, its terminal can. */
  hangUp(): void {
    this.link.post('signal', { key: this.key, signal: 'SIGHUP', target: 'program' });
  }

  async signalForeground(signal: string): Promise<void> {
    await this.link.call('signal', { key: this.key, signal, target: 'foreground' });
  }

  /** Undefined if the program has exited, or the keeper does not answer. */
  probe(): Promise<TtyFacts | undefined> {
    return this.link.probes.probe(this.key);
  }

  /** The keeper forgets the launch, and closes its PTY if that is still open. */
  release(): void {
    this.link.followers.delete(this.key);
    this.link.post('release', { key: this.key });
  }
}
