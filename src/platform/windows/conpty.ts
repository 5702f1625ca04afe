// A program on a pseudo-console. Only node-pty's native calls are used: its stream layer takes a thread for each
// terminal, and its kill cannot wait for a program to end by itself.

import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import { constants } from 'node:os';
import { dirname, join } from 'node:path';
import { KiB, MiB } from '../../common/bytes.ts';
import { BerthError, messageOf } from '../../protocol/errors.ts';
import type { LaunchSpec, TtyFacts } from '../../protocol/keeper.ts';
import type { Processes, Pty, PtyListener } from '../platform.ts';
import { CMD, withoutUnixVariables } from './account.ts';
import { commandLineOf, pathsOfProgram } from './command-line.ts';
import { openPipeNamed, socketOn } from './pipes.ts';
import { variableList } from './variables.ts';

interface Console {
  pty: number;
  conin: string;
  conout: string;
}

interface NativeConpty {
  startProcess(
    file: string,
    cols: number,
    rows: number,
    debugs: boolean,
    pipeName: string,
    inheritsCursor: boolean,
    isBundled: boolean,
  ): Console;
  connect(
    id: number,
    commandLine: string,
    cwd: string,
    env: string[],
    isBundled: boolean,
    onExit: (code: number) => void,
  ): { pid: number };
  resize(id: number, cols: number, rows: number, isBundled: boolean): void;
  kill(id: number, isBundled: boolean): void;
}

/** A console draws on a thread of its own, so output may follow the exit. It has ended after this much silence. */
const QUIET_MS = 250;
/** Far more than a console holds, so only a job that outlives the program can reach either. */
const MAX_DRAIN_BYTES = MiB;
const MAX_DRAIN_MS = 2000;
const MAX_QUEUED_INPUT_BYTES = 4 * KiB;
const CTRL_C = Uint8Array.of(0x03);

const commonBuffer = Buffer.allocUnsafe(64 * KiB);
let native: NativeConpty;

function loadNative(): NativeConpty {
  const require = createRequire(import.meta.filename);
  const target = `win32-${process.arch}`;
  const entry = createRequire(require.resolve('@lydell/node-pty')).resolve(`@lydell/node-pty-${target}`);
  return require(join(dirname(entry), '../prebuilds', target, 'conpty.node'));
}

/**
 * The library's own console host passes sequences on as they come. Windows' own redraws them, and may move the marks.
 * It is used only where the other cannot start, as under a policy against programs in the user's folders.
 */
function createConsole(cols: number, rows: number): Console & { isBundled: boolean } {
  const create = (isBundled: boolean): Console & { isBundled: boolean } => ({
    ...native.startProcess(CMD, cols, rows, false, `berth-${randomBytes(16).toString('hex')}`, false, isBundled),
    isBundled,
  });
  try {
    return create(true);
  } catch {
    return create(false);
  }
}

export class ConPty implements Pty {
  readonly pid: number;
  readonly path = '';
  readonly descriptors = [];
  readonly started = Promise.resolve();
  private readonly console: ReturnType<typeof createConsole>;
  private readonly input: Socket;
  private readonly output: Socket;
  private isPaused = false;
  private hasExited = false;
  /** The signal that has terminated the program. Its exit code is then 1, as if it had failed. */
  private endedBy = 0;
  /** Set from the exit until it is reported. */
  private draining: { quiet: NodeJS.Timeout; bytes: number } | undefined;

  constructor(
    { file, args, cwd, env, cols, rows }: LaunchSpec,
    private readonly listener: PtyListener,
    private readonly processes: Pick<Processes, 'foregroundOf'>,
  ) {
    const commandLine = commandLineOf(pathsOfProgram(file, cwd, env).find(existsSync) ?? file, args);
    const variables = variableList(withoutUnixVariables(env));
    native ??= loadNative();
    this.console = createConsole(cols, rows);
    const { pty, conin, conout, isBundled } = this.console;
    const buffer = listener.buffer ?? commonBuffer;
    const callback = (length: number): boolean => this.receive(buffer.subarray(0, length));
    this.input = socketOn(openPipeNamed(conin), { readable: false }).on('error', () => {});
    this.output = socketOn(openPipeNamed(conout), { onread: { buffer, callback } }).on('error', () => {});
    try {
      this.pid = native.connect(pty, commandLine, cwd, variables, isBundled, (code) => this.finish(code)).pid;
    } catch (error) {
      this.close();
      native.kill(pty, isBundled);
      throw new BerthError('program_not_executable', `Windows could not start ${file}: ${messageOf(error)}.`);
    }
    this.output.resume();
  }

  get isRunning(): boolean {
    return !this.hasExited;
  }

  setPaused(paused: boolean): void {
    this.isPaused = paused && !this.hasExited;
    if (this.isPaused) this.output.pause();
    else this.output.resume();
  }

  write(bytes: Uint8Array): number {
    if (!this.input.writable) return bytes.length;
    const taken = bytes.subarray(0, Math.max(0, MAX_QUEUED_INPUT_BYTES - this.input.writableLength));
    if (taken.length > 0) this.input.write(Buffer.from(taken));
    return taken.length;
  }

  resize(cols: number, rows: number): void {
    native.resize(this.console.pty, cols, rows, this.console.isBundled);
  }

  /** A console has no signals. These are the ones that have a counterpart. */
  signal(name: string, group: number | undefined): void {
    if (name === 'SIGINT') this.write(CTRL_C);
    // A console whose input has ended tells its programs to close, as when its window is closed.
    else if (name === 'SIGHUP') this.input.destroy();
    else this.terminate(group ?? this.pid, name as NodeJS.Signals);
  }

  mode(): undefined {}

  /** Nothing tells whether the program hides what is typed. See `Capabilities.ttyModes`. */
  facts(): TtyFacts | undefined {
    if (this.hasExited) return undefined;
    return { foregroundGroup: this.processes.foregroundOf(this.pid)?.pid ?? this.pid };
  }

  setCellSize(): void {}

  flushInput(): void {}

  /** The console holds output of its own, so no read could tell that all has come. */
  drain(): boolean {
    return this.output.destroyed;
  }

  close(): void {
    this.input.destroy();
    this.output.destroy();
  }

  private terminate(pid: number, name: NodeJS.Signals): void {
    process.kill(pid, name);
    if (pid === this.pid) this.endedBy = constants.signals[name];
  }

  private receive(bytes: Uint8Array): boolean {
    this.listener.output(bytes);
    if (this.draining) {
      this.draining.bytes += bytes.length;
      if (this.draining.bytes > MAX_DRAIN_BYTES) this.close();
      else this.draining.quiet.refresh();
    }
    return !this.isPaused;
  }

  private finish(code: number): void {
    this.hasExited = true;
    this.setPaused(false);
    // A keeper that was held up reads what has come before it acts on a timer.
    const closeSoon = (): unknown => setImmediate(() => this.close());
    const [quiet, limit] = [setTimeout(closeSoon, QUIET_MS), setTimeout(closeSoon, MAX_DRAIN_MS)];
    this.draining = { quiet, bytes: 0 };
    const report = (): void => {
      clearTimeout(quiet);
      clearTimeout(limit);
      this.draining = undefined;
      this.close();
      this.listener.exit({ code: code >>> 0, signal: this.endedBy });
    };
    if (this.output.closed) report();
    else this.output.once('close', report);
  }
}
