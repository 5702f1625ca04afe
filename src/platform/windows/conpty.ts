// A program on a pseudo-console.

import type { Socket } from 'node:net';
import { constants } from 'node:os';
import { KiB, MiB } from '../../common/bytes.ts';
import { BerthError, messageOf } from '../../protocol/errors.ts';
import type { LaunchSpec, TtyFacts } from '../../protocol/keeper.ts';
import type { Processes, Pty, PtyListener } from '../platform.ts';
import { withoutUnixVariables } from './account.ts';
import { commandLineOf, pathsOfProgram } from './command-line.ts';
import type { CreatedProcess } from './creation.ts';
import { putInLaunchJob } from './jobs.ts';
import { createInstance, FILE_FLAG_FIRST_PIPE_INSTANCE, newPipeName } from './pipe-instances.ts';
import { openPipeNamed, socketOn } from './pipes.ts';
import { isInstalled } from './programs.ts';
import { PseudoConsole } from './pseudo-console.ts';
import { whenSignalled } from './waits.ts';
import { apiCall, closeHandle, type Handle, output } from './win32.ts';

const getExitCode = apiCall('kernel32', 'int GetExitCodeProcess(intptr_t process, void *code)');

/** A console draws on a thread of its own, so output may follow the exit. It has ended after this much silence. */
const QUIET_MS = 250;
/** Far more than a console holds, so only a job that outlives the program can reach either. */
const MAX_DRAIN_BYTES = MiB;
const MAX_DRAIN_MS = 2000;
const MAX_QUEUED_INPUT_BYTES = 4 * KiB;
const CTRL_C = Uint8Array.of(0x03);

const commonBuffer = Buffer.allocUnsafe(64 * KiB);

interface Console {
  pseudoConsole: PseudoConsole;
  input: Socket;
  output: Socket;
}

/** The host's ends of the pipes block, since older hosts take no others. */
function openConsole(cols: number, rows: number, onread: unknown): Console {
  const [hostEnds, sockets]: [Handle[], Socket[]] = [[], []];
  const pipe = (options: Parameters<typeof socketOn>[1]): [Handle, Socket] => {
    const name = newPipeName();
    const hostEnd = createInstance(name, FILE_FLAG_FIRST_PIPE_INSTANCE);
    hostEnds.push(hostEnd);
    const socket = socketOn(openPipeNamed(name), options).on('error', () => {});
    sockets.push(socket);
    return [hostEnd, socket];
  };
  try {
    const [[reads, input], [writes, output]] = [pipe({ readable: false }), pipe({ onread })];
    return { pseudoConsole: PseudoConsole.open(cols, rows, reads, writes), input, output };
  } catch (error) {
    for (const socket of sockets) socket.destroy();
    throw error;
  } finally {
    for (const hostEnd of hostEnds) closeHandle(hostEnd);
  }
}

export class ConPty implements Pty {
  readonly pid: number;
  readonly path = '';
  readonly descriptors = [];
  readonly started = Promise.resolve();
  private readonly console: PseudoConsole;
  private readonly input: Socket;
  private readonly output: Socket;
  private isPaused = false;
  private hasExited = false;
  /** The signal that has terminated the program. Its exit code is then 1, as if it had failed. */
  private endedBy = 0;
  /** Set from the exit until it is reported. */
  private draining: { quiet: NodeJS.Timeout; bytes: number } | undefined;

  constructor(
    { file, args, cwd, env, cols, rows, marker }: LaunchSpec,
    private readonly listener: PtyListener,
    private readonly processes: Pick<Processes, 'foregroundOf'>,
  ) {
    const line = commandLineOf(pathsOfProgram(file, cwd, env).find(isInstalled) ?? file, args);
    const buffer = listener.buffer ?? commonBuffer;
    const callback = (length: number): boolean => this.receive(buffer.subarray(0, length));
    const opened = openConsole(cols, rows, { buffer, callback });
    [this.console, this.input, this.output] = [opened.pseudoConsole, opened.input, opened.output];
    let program: CreatedProcess;
    try {
      const prepare = (process: Handle): void => putInLaunchJob(marker, process);
      program = this.console.start({ line, cwd, env: withoutUnixVariables(env), prepare });
    } catch (error) {
      this.close();
      throw new BerthError('program_not_executable', `Windows could not start ${file}: ${messageOf(error)}.`);
    }
    this.pid = program.pid;
    whenSignalled(program.handle, () => {
      const code = output((target) => getExitCode(program.handle, target));
      closeHandle(program.handle);
      this.finish(code);
    });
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
    this.console.resize(cols, rows);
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
    this.console.close();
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
      this.listener.exit({ code, signal: this.endedBy });
    };
    if (this.output.closed) report();
    else this.output.once('close', report);
  }
}
