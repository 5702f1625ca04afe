// One launch, as the keeper holds it: the PTY, the log, the newest checkpoint and the input still to be written.
// All but the PTY is in the launch's store, from where another keeper can take it up.

import { KiB } from '../common/bytes.ts';
import { platform } from '../platform/index.ts';
import type { Pty, PtyListener } from '../platform/platform.ts';
import { BerthError, isOutOfDescriptors, messageOf } from '../protocol/errors.ts';
import type { CallId, LaunchSpec, ProgramExit, ToKeeper, TtyFacts } from '../protocol/keeper.ts';
import { Input, interruptedInput } from './input.ts';
import type { Log } from './log.ts';
import type { SpawnRequest } from './records.ts';
import { Resumer } from './resumer.ts';
import { Store } from './store.ts';
import { StoredLaunch } from './stored-launch.ts';

/** More than a PTY buffers, so any output after this much was written after the sync. */
const SYNC_BYTES = 128 * KiB;

function startProgram(launch: LaunchSpec, listener: PtyListener): { child: Pty; cgroup: string | null } {
  const ownUmask = process.umask(launch.umask);
  try {
    return platform.forkMarked(launch.marker, () => platform.openPty(launch, listener));
  } catch (error) {
    if (error instanceof BerthError || isOutOfDescriptors(error)) throw error;
    const advice = 'End terminals you no longer need, or raise the limits on PTYs, open files and processes.';
    throw new BerthError('no_pty', `The system has no pseudo-terminal to give (${messageOf(error)}). ${advice}`);
  } finally {
    process.umask(ownUmask);
  }
}

export class Terminal {
  readonly pty: Pty;
  readonly input: Input;
  readonly resumer: Resumer;
  private isPaused = false;
  private isReleased = false;

  private constructor(
    readonly stored: StoredLaunch,
    openPty: (listener: PtyListener) => Pty,
    private readonly onExit: (terminal: Terminal) => void,
  ) {
    const { log, queue, request } = stored;
    this.pty = openPty({
      buffer: log.batch.readBuffer,
      output: ({ length }) => log.addOutput(length),
      exit: (exit) => this.finish(exit),
    });
    this.input = new Input(this.pty, queue, request.limits.inputBytes, (record, note) => stored.commit(record, note));
    this.resumer = new Resumer(this.pty, () => stored.state.isHeld);
    log.onChange = (): void => this.applyBackpressure();
  }

  static spawn({ key, launch, label, limits }: SpawnRequest, onExit: Terminal['onExit']): Terminal {
    const store = Store.create(platform.sharedMemory);
    try {
      const stored = new StoredLaunch(store, { key, launch, label, limits });
      const start = (listener: PtyListener): Pty => {
        const { child, cgroup } = startProgram(launch, listener);
        stored.started({ pid: child.pid, path: child.path, cgroup });
        return child;
      };
      return new Terminal(stored, start, onExit);
    } catch (error) {
      store.close();
      throw error;
    }
  }

  /** Goes on where a dead keeper stopped. `descriptors` are those of its PTY. */
  static adopt(store: Store, descriptors: number[], onExit: Terminal['onExit']): Terminal {
    const stored = StoredLaunch.recover(store);
    const open = (listener: PtyListener): Pty => platform.openPty({ ...stored.program, descriptors }, listener);
    const terminal = new Terminal(stored, open, onExit);
    if (stored.state.exit) terminal.pty.close();
    terminal.applyBackpressure();
    terminal.input.pump();
    return terminal;
  }

  get key(): string {
    return this.stored.request.key;
  }

  get log(): Log {
    return this.stored.log;
  }

  get descriptors(): number[] {
    return [...this.stored.store.descriptors, ...this.pty.descriptors];
  }

  sync(): number {
    if (this.pty.isRunning) this.pty.drain(SYNC_BYTES);
    this.log.flush();
    return this.log.end;
  }

  facts(): TtyFacts | null {
    const facts = this.pty.facts();
    return facts ? { foregroundGroup: facts.foregroundGroup, echo: facts.echo, canonical: facts.canonical } : null;
  }

  note(call: ToKeeper['note']): void {
    this.once(call, call.note);
    if (call.cell && this.pty.isRunning) this.pty.setCellSize(call.cell);
  }

  resize(cols: number, rows: number): void {
    if (!this.pty.isRunning) return;
    this.log.add({ type: 'resize', cols, rows });
    this.pty.resize(cols, rows);
  }

  flushInput(call: CallId): void {
    if (this.hasRun(call)) return;
    this.input.discard();
    this.pty.flushInput();
    this.once(call);
  }

  /** The check and the write are one step here, so a prompt that has timed out cannot pass a password to the shell. */
  guardedWrite(call: ToKeeper['guardedWrite'], bytes: Uint8Array): 'written' | 'refused' {
    const { expect, secret, note } = call;
    if (this.hasRun(call)) throw interruptedInput();
    const facts = this.facts();
    const isAsExpected = Object.entries(expect).every(([name, value]) => facts?.[name as keyof TtyFacts] === value);
    if (!facts || !isAsExpected || !this.input.isIdle) return 'refused';
    // Both are logged before the write, so that no death of the keeper leaves an echo unmasked.
    this.once(call, note);
    if (secret !== undefined) this.stored.addSecret(secret);
    if (this.pty.write(bytes) === bytes.length) return 'written';
    // A guarded write is never queued, and a partial one must not stay in the tty.
    this.pty.flushInput();
    return 'refused';
  }

  /** Only the keeper follows the program, so only here is it certain that the pid is still the program's. */
  signal(call: ToKeeper['signal']): void {
    const { signal, target } = call;
    if (!this.once(call)) return;
    const group = target === 'foreground' ? (this.facts()?.foregroundGroup ?? 0) : 0;
    const isForProgram = group <= 1 || group === this.pty.pid;
    if (isForProgram && (signal === 'SIGSTOP' || signal === 'SIGCONT'))
      this.stored.update({ isHeld: signal === 'SIGSTOP' });
    this.resumer.watch();
    if (this.pty.isRunning) this.pty.signal(signal, group > 1 ? group : undefined);
  }

  stopReported(isStopped: boolean): void {
    if (isStopped) this.resumer.stopped();
    else if (this.stored.state.isHeld) this.stored.update({ isHeld: false });
  }

  release(): void {
    this.isReleased = true;
    this.pty.close();
    this.input.discard();
    this.log.unfollow();
    this.stored.close();
    this.removeCgroup();
  }

  private hasRun({ id = 0, isResent }: CallId): boolean {
    return Boolean(isResent) && id <= this.stored.state.lastCall;
  }

  /** Stores that the call has run, and logs its note in the same step. Returns false if it had run before. */
  private once(call: CallId, note?: unknown): boolean {
    if (this.hasRun(call)) return false;
    this.stored.update({ lastCall: call.id ?? this.stored.state.lastCall }, note);
    return true;
  }

  private applyBackpressure(): void {
    if (this.log.isFull === this.isPaused) return;
    this.isPaused = !this.isPaused;
    this.pty.setPaused(this.isPaused);
  }

  private finish(exit: ProgramExit): void {
    if (!this.isReleased && !this.stored.state.exit) {
      this.stored.exited(exit);
      this.input.discard();
    }
    this.removeCgroup();
    this.onExit(this);
  }

  private removeCgroup(): void {
    const { cgroup } = this.stored.program;
    if (cgroup) platform.removeCgroup(cgroup);
  }
}
