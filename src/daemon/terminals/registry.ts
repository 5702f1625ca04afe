// Every terminal of this host: finding them, and bringing the stored ones together with what the keepers hold.

import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { BerthError } from '../../protocol/errors.ts';
import { LOCAL_HOST } from '../../protocol/names.ts';
import { repositoryOf } from '../../protocol/repositories.ts';
import type { EventLog } from '../base/event-log.ts';
import {
  type AccessScope,
  canAccess,
  EVERYWHERE,
  isInScope,
  type Scope,
  type WorkspaceRef,
} from '../base/principal.ts';
import { SerialQueue } from '../base/serial-queue.ts';
import { launchKey } from '../keepers/label.ts';
import type { LaunchHandle } from '../keepers/launch-handle.ts';
import type { KeeperPool } from '../keepers/pool.ts';
import { chooseByName } from './names.ts';
import type { Records, TerminalRecord } from './records.ts';
import type { Terminal } from './terminal.ts';
import { storableLabel } from './unstored-values.ts';

const REPLAY_TIMEOUT_MS = 2000;

export class Registry extends EventEmitter<{ removed: [Terminal] }> {
  /** Every job that claims a name, or a slot under a limit, runs in this queue. */
  readonly admissions = new SerialQueue();
  private readonly terminals = new Map<string, Terminal>();

  constructor(
    private readonly keepers: KeeperPool,
    private readonly records: Records,
    private readonly events: EventLog,
    private readonly log: Logger,
    private readonly createTerminal: (record: TerminalRecord) => Terminal,
  ) {
    super();
  }

  /** Loads the stored terminals, and finds their launches in the keepers. */
  async recover(): Promise<void> {
    for (const record of this.records.all()) this.terminals.set(record.id, this.createTerminal(record));
    this.keepers.on('hello', (keeper, handles) => this.reconcile(keeper, handles));
    this.keepers.on('dead', (keeper) => this.loseAll(({ record }) => record.keeper === keeper));
    await this.keepers.discover((id) =>
      this.all().flatMap(({ record }) => (record.keeper === id ? launchKey(record) : [])),
    );
    this.loseAll(({ record }) => !this.keepers.links.has(record.keeper));
  }

  /** Oldest first. */
  all(scope: AccessScope = EVERYWHERE): Terminal[] {
    return [...this.terminals.values()].filter((terminal) => canAccess(scope, terminal.subject));
  }

  /** Leaves out the terminals of hidden execs that have ended. */
  listed(scope: AccessScope): Terminal[] {
    return this.all(scope).filter(({ record, isRunning }) => isRunning || record.exec?.visible !== false);
  }

  recordsIn({ workspace, profile }: WorkspaceRef): TerminalRecord[] {
    return this.all({ workspace, profile }).map(({ record }) => record);
  }

  byId(id: string): Terminal | undefined {
    return this.terminals.get(id);
  }

  repositoryOf(id: string): string | undefined {
    const terminal = this.terminals.get(id);
    return terminal && repositoryOf(terminal.record);
  }

  running(scope = EVERYWHERE): Terminal[] {
    return this.all(scope).filter((terminal) => terminal.isRunning);
  }

  withId(id: string, scope: AccessScope): Terminal | undefined {
    const terminal = this.terminals.get(id);
    return terminal && canAccess(scope, terminal.subject) ? terminal : undefined;
  }

  /** Oldest first. */
  named(name: string, scope: AccessScope): TerminalRecord[] {
    return this.all(scope).flatMap(({ record }) => (record.name === name ? record : []));
  }

  /** By id, name or `local/name`. It throws if the name is ambiguous. */
  lookUp(reference: string, scope: AccessScope): Terminal | undefined {
    const name = reference.startsWith(`${LOCAL_HOST}/`) ? reference.slice(LOCAL_HOST.length + 1) : reference;
    return this.withId(name, scope) ?? this.holderOf(name, scope);
  }

  /** By name alone: the running terminal, else the newest that had it. */
  holderOf(name: string, scope: AccessScope): Terminal | undefined {
    const chosen = chooseByName(name, this.named(name, scope), scope.near);
    return chosen && this.terminals.get(chosen.id);
  }

  /** A terminal that is out of scope gets the same error as one that does not exist. */
  find(reference: string, scope: AccessScope): Terminal {
    const found = this.lookUp(reference, scope);
    if (found) return found;
    throw new BerthError(
      'terminal_not_found',
      `There is no terminal "${reference}". See which there are with: berth list`,
    );
  }

  /** Resolves once every log has been replayed, or after a short timeout. */
  async replayed(): Promise<void> {
    const all = Promise.all(this.all().map(({ launch }) => launch?.replayed()));
    await Promise.race([all, sleep(REPLAY_TIMEOUT_MS, undefined, { ref: false })]);
  }

  /** A name is unique within its workspace and profile, and is no terminal's id. The error names its holder only within `scope`. */
  assertNameFree(name: string, { workspace, profile }: WorkspaceRef, scope: Scope, claimant?: Terminal): void {
    const holder = this.withId(name, { profile, workspace: null }) ?? this.holderOf(name, { profile, workspace });
    if (!holder || holder === claimant || !(holder.isRunning || holder.record.id === name)) return;
    const { id, command } = holder.record;
    const message = isInScope(scope, holder.record)
      ? `"${name}" is taken by ${id}, which runs ${command[0]}. Choose another name, or kill that one.`
      : `"${name}" is not free. Choose another name.`;
    throw new BerthError('name_taken', message);
  }

  rename(terminal: Terminal, name: string, scope: Scope): Promise<void> {
    return this.admissions.run(() => {
      const { name: before } = terminal.record;
      this.assertNameFree(name, terminal.record, scope, terminal);
      terminal.update({ name, isNameAutomatic: false });
      if (name !== before) this.events.publish('terminal.renamed', terminal.subject, { name, before });
    });
  }

  /** Registers a launch that a keeper holds: a terminal's first, or its next. */
  adopt(handle: LaunchHandle): Terminal {
    const { pid, cgroup, launch, key } = handle.held;
    const label = storableLabel(handle.label);
    const record: TerminalRecord = {
      ...label,
      keeper: handle.keeperId,
      pid,
      marker: launch.marker,
      cgroup,
      grid: { cols: launch.cols, rows: launch.rows },
      state: 'running',
      exit: null,
      endedAt: null,
      kill: null,
      recoveryFailed: false,
      handOvers: undefined,
    };
    const terminal = this.terminals.get(label.id) ?? this.createTerminal(record);
    const { id, name, epoch, workspace } = record;
    this.terminals.set(id, terminal);
    this.events.publish(
      epoch === 1 ? 'terminal.opened' : 'terminal.restarted',
      terminal.subject,
      { name, epoch, workspace },
      `start ${key}`,
    );
    const before = terminal.record.name;
    terminal.update(record);
    if (name !== before) this.events.publish('terminal.renamed', terminal.subject, { name, before });
    terminal.bind(handle);
    return terminal;
  }

  /** Forgets a terminal that has ended, and frees its screen. */
  remove(terminal: Terminal): void {
    const { id, name } = terminal.record;
    if (terminal.isRunning)
      throw new BerthError('terminal_running', `${name} is still running. End it first with: berth kill ${id}`);
    if (!this.terminals.delete(id)) return;
    terminal.close();
    this.records.delete(id);
    this.emit('removed', terminal);
    this.events.publish('terminal.removed', terminal.subject, { name });
  }

  /** The keeper is right about what exists: a daemon may have died between a launch and its row, or the reverse. */
  private reconcile(keeper: string, handles: LaunchHandle[]): void {
    for (const handle of handles) {
      try {
        this.takeOver(handle);
      } catch (error) {
        // One launch that cannot be understood must not keep the keeper's others out of reach.
        this.log.error({ err: error, key: handle.key }, 'a launch could not be taken over');
      }
    }
    const keys = new Set(handles.map(({ key }) => key));
    this.loseAll(({ record }) => record.keeper === keeper && !keys.has(launchKey(record)));
  }

  private takeOver(handle: LaunchHandle): void {
    const { id, epoch } = handle.label;
    const terminal = this.terminals.get(id);
    if (!terminal || terminal.record.epoch < epoch) this.adopt(handle);
    else if (terminal.record.epoch === epoch) terminal.bind(handle);
    else handle.release();
  }

  private loseAll(isLost: (terminal: Terminal) => boolean): void {
    for (const terminal of this.all().filter(isLost)) terminal.close();
  }
}
