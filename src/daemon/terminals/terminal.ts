// A terminal through all its launches: its record, its current launch, and who may type into it.
// Features keep their own objects in `features`, and follow the terminal by its events.

import { EventEmitter } from 'node:events';
import { BerthError } from '../../protocol/errors.ts';
import type { Grid } from '../../protocol/grid.ts';
import type { TtyFacts } from '../../protocol/keeper.ts';
import type { Exit } from '../../protocol/schemas.ts';
import type { EventLog } from '../base/event-log.ts';
import { FeatureSet } from '../base/feature-set.ts';
import { OWNER } from '../base/owner.ts';
import type { KnownActor, WorkspaceRef } from '../base/principal.ts';
import { SerialQueue } from '../base/serial-queue.ts';
import { launchKey } from '../keepers/label.ts';
import type { LaunchHandle } from '../keepers/launch-handle.ts';
import type { Launch } from '../launch/launch.ts';
import { UNKNOWN_EXIT } from '../launch/log-reader.ts';
import type { ControlDependencies } from './control.ts';
import { Control } from './control.ts';
import type { AuditCheck } from './input.ts';
import { TerminalInput } from './input.ts';
import type { Records, TerminalRecord } from './records.ts';
import { Resizer } from './resizer.ts';

interface TerminalEvents {
  /** It has a launch: a new one after a restart, or its old one once the keeper has answered. */
  launch: [launch: Launch, isRelaunch: boolean];
  /** Its keeper died while the program ran, and was not replaced. `ended` follows. */
  lost: [];
  ended: [];
  /** Its screen can no longer be read. */
  closed: [];
  /** A resize or a restart is over, whether or not it worked. */
  settled: [];
}

export interface TerminalDependencies {
  records: Records;
  events: EventLog;
  control: ControlDependencies;
  audit: AuditCheck;
  createLaunch(terminal: Terminal, handle: LaunchHandle): Launch;
}

export class Terminal extends EventEmitter<TerminalEvents> {
  /** Undefined while its keeper has not answered, and once that is dead. */
  launch: Launch | undefined;
  readonly features = new FeatureSet();
  readonly control: Control;
  readonly input: TerminalInput;
  readonly resizer = new Resizer(this);
  /** Kills, restarts and removals run one at a time. */
  readonly lifecycle = new SerialQueue();
  /** While this is set, an exit is not the end for viewers. */
  isRestarting = false;

  constructor(
    public record: TerminalRecord,
    private readonly dependencies: TerminalDependencies,
  ) {
    super();
    this.setMaxListeners(0);
    this.control = new Control(this, dependencies.control);
    this.input = new TerminalInput(this, this.control, dependencies.audit);
  }

  /** The subject of its events, which decides who may receive them. */
  get subject(): WorkspaceRef & { terminal: string } {
    const { id: terminal, workspace, profile } = this.record;
    return { terminal, workspace, profile };
  }

  get opener(): KnownActor {
    return this.record.opener ?? OWNER;
  }

  get isRunning(): boolean {
    return this.record.state === 'running';
  }

  get grid(): Grid {
    return this.launch?.state.grid ?? this.record.grid;
  }

  get activeAt(): number {
    const outputAt = this.launch?.state.activeAt ?? Date.parse(this.record.endedAt ?? this.record.createdAt);
    return Math.max(this.input.lastTyped.time, outputAt);
  }

  /** Since the last typing, or the last output that has been parsed. */
  get quietMs(): number {
    return Math.min(this.input.sinceTypedMs, this.launch?.sinceOutputMs ?? 0);
  }

  update(changes: Partial<TerminalRecord>): void {
    this.record = { ...this.record, ...changes };
    this.dependencies.records.save(this.record);
  }

  /** Undefined unless the keeper confirms that the program runs. */
  async probe(): Promise<TtyFacts | undefined> {
    return this.isRunning ? this.launch?.handle.probe() : undefined;
  }

  /** The launch, if its screen can still be read. */
  readable(): Launch {
    if (this.launch) return this.launch;
    if (!this.isRunning) throw this.lostError();
    throw new BerthError(
      'keeper_unreachable',
      `The keeper of ${this.record.name} is alive but not answering. Try again shortly.`,
    );
  }

  /** The launch, if its program still runs. */
  running(): Launch {
    if (this.record.state === 'exited') throw this.exitedError();
    return this.readable();
  }

  lostError(): BerthError {
    const { name, id } = this.record;
    const cause = 'its keeper died and could not be replaced, or the machine restarted';
    return new BerthError(
      'terminal_lost',
      `The screen of ${name} is lost: ${this.record.isShutDown ? 'berth was shut down' : cause}. Use berth restore, or start it anew with: berth restart ${id}`,
    );
  }

  exitedError(): BerthError {
    const { name, id } = this.record;
    return new BerthError(
      'terminal_exited',
      `${name} has exited. It can still be read; start it anew with: berth restart ${id}`,
    );
  }

  /** Makes a keeper's launch the current one. If it already is, this only resumes reading. */
  bind(handle: LaunchHandle): void {
    const previous = this.launch;
    this.publishHandOver(handle);
    if (previous?.handle.key === handle.key) return previous.follow();
    previous?.close();
    const launch = this.dependencies.createLaunch(this, handle);
    this.launch = launch;
    launch.on('repaint', (cause) => this.publishRepaint(launch, cause));
    launch.on('exit', (exit) => launch === this.launch && this.end('exited', exit));
    launch.follow();
    if (launch.exit) this.end('exited', launch.exit);
    this.emit('launch', launch, previous !== undefined || this.isRestarting);
  }

  /** Runs a job that ends the current launch and starts the next. Viewers stay attached through it. */
  async restart(job: () => Promise<unknown>): Promise<void> {
    this.isRestarting = true;
    try {
      await job();
    } finally {
      this.isRestarting = false;
      this.emit('settled');
    }
  }

  /** Gives up its launch, because the keeper is dead or the terminal is being removed. */
  close(): void {
    this.launch?.close();
    this.launch = undefined;
    if (this.isRunning) this.emit('lost');
    this.end('lost', UNKNOWN_EXIT);
    this.emit('closed');
  }

  private publishHandOver({ key, held: { handOvers } }: LaunchHandle): void {
    const { name, epoch, handOvers: before } = this.record;
    if (!handOvers || handOvers.count === before?.count) return;
    const inputInterrupted = handOvers.interruptedWrites > (before?.interruptedWrites ?? 0);
    const data = { name, epoch, inputInterrupted };
    this.dependencies.events.publish('terminal.handed_over', this.subject, data, `hand-over ${key} ${handOvers.count}`);
    this.update({ handOvers });
  }

  private publishRepaint({ handle, position, state: { grid } }: Launch, cause: 'resize' | 'reset'): void {
    const type = cause === 'resize' ? 'terminal.resized' : 'terminal.screen_reset';
    this.update({ grid });
    this.dependencies.events.publish(type, this.subject, { ...grid }, `${type} ${handle.key}@${position}`);
  }

  private end(state: 'exited' | 'lost', exit: Exit): void {
    if (!this.isRunning) return;
    const { name, epoch } = this.record;
    const key = `end ${launchKey(this.record)}`;
    this.dependencies.events.publish(`terminal.${state}`, this.subject, { name, epoch, exit }, key);
    this.update({ state, exit, endedAt: new Date().toISOString() });
    if (!this.isRestarting) this.control.ended();
    this.emit('ended');
  }
}
