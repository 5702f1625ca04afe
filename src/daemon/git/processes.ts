// Runs git processes, so that one that hangs holds up nothing else.
// The daemon never touches the directory itself. On a dead mount, a `cwd` for `spawn` would stop its thread, and a
// `stat` one of libuv's four.

import type { ChildProcess } from 'node:child_process';
import { KiB, MiB } from '../../common/bytes.ts';
import { startTimer } from '../../common/timers.ts';
import { platform } from '../../platform/index.ts';
import { BerthError, codeOf } from '../../protocol/errors.ts';
import type { Environment } from '../base/environment.ts';
import { Semaphore } from '../base/semaphore.ts';

const DEFAULT_TIMEOUT_MS = 10_000;
const DEFAULT_MAX_BYTES = 8 * MiB;
const MAX_STDERR_LENGTH = 4 * KiB;
/** A process counts against this only at first, so that slow ones leave room for the rest. */
const MAX_STARTING = 4;
const STARTING_MS = 200;
/** A process counts against these until it is gone, even if it cannot be killed. */
const MAX_PER_DIRECTORY = 2;
const MAX_PROCESSES = 128;
/** The time that git gets to remove its lock files. */
const KILL_GRACE_MS = 1000;

export interface GitOptions {
  /** It includes the wait for a turn. */
  timeoutMs?: number;
  /** git is ended once it has printed more, and the result is `isTruncated`. */
  maxBytes?: number;
  input?: string | Uint8Array;
}

export interface GitResult {
  /** Null if git was ended by a signal, as it is when its output is cut. */
  code: number | null;
  stdout: Buffer;
  /** Its last 4 KiB. */
  stderr: string;
  isTruncated: boolean;
}

function endGroup(child: ChildProcess): void {
  const send = (signal: 'SIGTERM' | 'SIGKILL'): void => {
    try {
      platform.endChild(child, signal);
    } catch {
      // It has just ended.
    }
  };
  send('SIGTERM');
  setTimeout(send, KILL_GRACE_MS, 'SIGKILL').unref();
}

/** Resolves once the process is gone. */
function execute(args: string[], env: Environment, options: GitOptions, overdue: AbortSignal): Promise<GitResult> {
  const { maxBytes = DEFAULT_MAX_BYTES, input } = options;
  return new Promise((resolve, reject) => {
    // git has no terminal to ask questions on.
    const child = platform.spawnChild(['git', ...args], env);
    child.on('error', (error) =>
      reject(codeOf(error) === 'ENOENT' ? new BerthError('git_failed', 'git is not installed on this host.') : error),
    );
    if (child.pid === undefined) return;
    const chunks: Buffer[] = [];
    let bytes = 0;
    let stderr = '';
    const end = (): void => {
      endGroup(child);
      child.stdout.destroy();
      child.stderr.destroy();
    };
    overdue.addEventListener('abort', end);
    child.stdin.on('error', () => {}).end(input);
    child.stdout.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes > maxBytes) end();
    });
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      stderr = (stderr + text).slice(-MAX_STDERR_LENGTH);
    });
    // A hook may leave a process behind that keeps this open.
    child.on('exit', () => setTimeout(() => child.stderr.destroy(), KILL_GRACE_MS).unref());
    child.on('close', (code) =>
      resolve({
        code,
        stdout: Buffer.concat(chunks, Math.min(bytes, maxBytes)),
        stderr,
        isTruncated: bytes > maxBytes,
      }),
    );
  });
}

export class GitProcesses {
  private readonly starting = new Semaphore<object>(MAX_STARTING);
  private readonly all = new Semaphore<object>(MAX_PROCESSES);
  private readonly directories = new Map<string, { turns: Semaphore<object>; users: number }>();

  /** Throws `timeout` at the deadline, whether or not the process can be ended. */
  run(directory: string, args: string[], env: Environment, options: GitOptions): Promise<GitResult> {
    const { timeoutMs = DEFAULT_TIMEOUT_MS } = options;
    const overdue = new AbortController();
    return new Promise((resolve, reject) => {
      const cancel = startTimer(timeoutMs, () => {
        reject(new BerthError('timeout', `git did not finish within ${timeoutMs / 1000} s in ${directory}.`));
        overdue.abort();
      });
      this.inTurn(directory, overdue.signal, () => execute(['-C', directory, ...args], env, options, overdue.signal))
        .then((result) => result && resolve(result), reject)
        .finally(cancel);
    });
  }

  /** Resolves to undefined if the turn does not come in time. */
  private async inTurn<T>(directory: string, overdue: AbortSignal, job: () => Promise<T>): Promise<T | undefined> {
    const lane = this.directories.get(directory) ?? { turns: new Semaphore<object>(MAX_PER_DIRECTORY), users: 0 };
    this.directories.set(directory, lane);
    lane.users++;
    const limits = [lane.turns, this.all, this.starting];
    const release = (): void => {
      for (const limit of limits) limit.release(overdue);
    };
    overdue.addEventListener('abort', release);
    let timer: NodeJS.Timeout | undefined;
    try {
      for (const limit of limits) if (!(await limit.acquire(overdue))) return undefined;
      overdue.removeEventListener('abort', release);
      timer = setTimeout(() => this.starting.release(overdue), STARTING_MS);
      return await job();
    } finally {
      clearTimeout(timer);
      release();
      if (--lane.users === 0) this.directories.delete(directory);
    }
  }
}
