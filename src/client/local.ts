// The transport to the daemon of this machine and user: its Unix socket or named pipe.

import type { ChildProcess } from 'node:child_process';
import { closeSync, mkdirSync, openSync, readFileSync } from 'node:fs';
import type { Socket as NetSocket } from 'node:net';
import { sep } from 'node:path';
import { system } from '../platform/system.ts';
import { BerthError, codeOf, isOutOfDescriptors, messageOf } from '../protocol/errors.ts';
import { EXIT_ALREADY_RUNNING, type Paths } from '../protocol/paths.ts';
import { openBare } from './bare-socket.ts';
import { SocketTransport } from './sockets.ts';
import type { Socket, SocketListener } from './transport.ts';

/** The daemon's entry point, which the build puts beside this file. `join` would throw in a user's CommonJS bundle. */
export const DAEMON_FILE = `${import.meta.dirname}${sep}daemon.js`;

const START_MS = 30_000;
/** A live daemon that holds the lock may be migrating a large database. */
const MIGRATION_MS = 10 * 60_000;
const POLL_MS = 10;
/** How soon to try again when another daemon held the lock, since that one may have been exiting. */
const RESPAWN_MS = 400;

/** A new daemon that has loaded, and waits for the running one to exit. */
export interface Successor {
  /** Throws if the successor has failed. */
  assertAlive(): void;
  /** Lets go of the successor, which exits unless it has taken over. */
  release(): void;
}

function exitOf(child: ChildProcess): Promise<number | null> {
  return new Promise((resolve, reject) =>
    child.once('exit', resolve).once('error', (error) => reject(BerthError.from(error))),
  );
}

export class LocalTransport extends SocketTransport {
  readonly paths: Paths;
  private starting: Promise<void> | undefined;

  constructor(home?: string, token?: string) {
    super(token);
    this.paths = system.pathsOf(home === undefined ? process.env : { BERTH_HOME: home });
  }

  startDaemon(): Promise<void> {
    this.starting ??= this.start().finally(() => {
      this.starting = undefined;
    });
    return this.starting;
  }

  openBare(path: string, listener: SocketListener): Promise<Socket | undefined> {
    return openBare(() => this.connect(), path, this.credentials, listener);
  }

  async startSuccessor(): Promise<Successor> {
    const child = await this.spawn(true);
    const loaded = new Promise((resolve) => child.once('message', resolve));
    if ((await Promise.race([loaded, exitOf(child)])) !== 'loaded') throw this.startFailure();
    return {
      assertAlive: () => {
        if (child.exitCode || child.signalCode) throw this.startFailure();
      },
      release() {
        if (child.connected) child.disconnect();
        child.unref();
      },
    };
  }

  protected connect(): NetSocket {
    const { run, socket } = this.paths;
    if (!system.isForeign(run)) return system.connect(socket);
    throw new BerthError(
      'unsafe_directory',
      `${run} belongs to another user. Use an installation of your own: set BERTH_HOME.`,
    );
  }

  private async start(): Promise<void> {
    let exit: Promise<number | null> | undefined;
    let spawnAt = 0;
    for (const deadline = performance.now() + START_MS; performance.now() < deadline + (exit ? MIGRATION_MS : 0); ) {
      if (await this.isListening()) return;
      if (performance.now() >= spawnAt) exit ??= this.spawn().then(exitOf);
      const code = await Promise.race([
        new Promise<'waiting'>((resolve) => setTimeout(resolve, POLL_MS, 'waiting')),
        ...(exit ? [exit] : []),
      ]);
      if (code === 'waiting') continue;
      if (code && code !== EXIT_ALREADY_RUNNING) throw this.startFailure();
      exit = undefined;
      spawnAt = performance.now() + RESPAWN_MS;
    }
    throw new BerthError('daemon_unreachable', `No daemon answered at ${this.paths.socket}. See ${this.paths.log}.`);
  }

  /** The daemon gets none of the caller's environment, so it cannot leak any. */
  private async spawn(isSuccessor = false): Promise<ChildProcess> {
    const { spawn } = await import('node:child_process');
    const { state, log, env } = this.paths;
    let errors: number;
    try {
      mkdirSync(state, { recursive: true, mode: 0o700 });
      errors = openSync(log, 'a', 0o600);
    } catch (error) {
      if (isOutOfDescriptors(error)) throw BerthError.from(error);
      const advice =
        codeOf(error) === 'ENOSPC' ? 'Free some space.' : 'Set BERTH_HOME to a directory that you can write to.';
      throw new BerthError('daemon_unreachable', `The daemon could not start: ${messageOf(error)}. ${advice}`);
    }
    const child = spawn(process.execPath, [DAEMON_FILE, ...(isSuccessor ? ['--successor'] : [])], {
      ...system.detachedOptions('berth-daemon'),
      env,
      stdio: ['ignore', 'ignore', errors, ...(isSuccessor ? ['ipc' as const] : [])],
    });
    closeSync(errors);
    if (!isSuccessor) child.unref();
    return child;
  }

  private startFailure(): BerthError {
    const line = readFileSync(this.paths.log, 'utf8').trim().split('\n').at(-1);
    return new BerthError('daemon_unreachable', `The daemon could not start: ${line} (see ${this.paths.log})`);
  }
}
