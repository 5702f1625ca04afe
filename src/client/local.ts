// The transport to the daemon of this machine and user: its Unix socket.

import { closeSync, lstatSync, mkdirSync, openSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { homedir } from 'node:os';
import { BerthError, codeOf, messageOf } from '../protocol/errors.ts';
import { EXIT_ALREADY_RUNNING, type Paths, resolvePaths } from '../protocol/paths.ts';
import { SocketTransport } from './sockets.ts';

/** Beside this file once it is built. */
export const DAEMON_FILE = `${import.meta.dirname}/daemon.js`;

const START_MS = 30_000;
const POLL_MS = 10;
/** How soon to try again when another daemon had the lock: it may have been on its way out. */
const RESPAWN_MS = 400;

export class LocalTransport extends SocketTransport {
  readonly paths: Paths;
  private starting: Promise<void> | undefined;

  constructor(home?: string, token?: string) {
    super(token);
    const env = home === undefined ? process.env : { BERTH_HOME: home };
    this.paths = resolvePaths({
      env,
      homeDirectory: homedir(),
      workingDirectory: process.cwd,
      uid: process.getuid?.() ?? 0,
    });
  }

  startDaemon(): Promise<void> {
    this.starting ??= this.start().finally(() => {
      this.starting = undefined;
    });
    return this.starting;
  }

  /** The sockets may be in /tmp, where another user could have put a directory of that name first. */
  protected connect(): ReturnType<typeof connect> {
    const { run, socket } = this.paths;
    let owner: number | undefined;
    try {
      owner = lstatSync(run).uid;
    } catch {
      // Then connecting fails too, and starting a daemon says why.
    }
    if (owner === undefined || owner === process.getuid?.()) return connect(socket);
    throw new BerthError(
      'unsafe_directory',
      `${run} belongs to another user. Use an installation of your own: set BERTH_HOME.`,
    );
  }

  private async start(): Promise<void> {
    let exit: Promise<number | null> | undefined;
    let spawnAt = 0;
    for (const deadline = Date.now() + START_MS; Date.now() < deadline; ) {
      if (await this.isListening()) return;
      if (Date.now() >= spawnAt) exit ??= this.spawn();
      const code = await Promise.race([
        new Promise<'waiting'>((resolve) => setTimeout(resolve, POLL_MS, 'waiting')),
        ...(exit ? [exit] : []),
      ]);
      if (code === 'waiting') continue;
      if (code && code !== EXIT_ALREADY_RUNNING)
        throw new BerthError('daemon_unreachable', `The daemon could not start: ${this.lastLogLine()}`);
      exit = undefined;
      spawnAt = Date.now() + RESPAWN_MS;
    }
    throw new BerthError('daemon_unreachable', `No daemon answered at ${this.paths.socket}. See ${this.paths.log}.`);
  }

  /** It gets none of the caller's environment, so there is none for it to leak. */
  private async spawn(): Promise<number | null> {
    const { spawn } = await import('node:child_process');
    const { state, log, env } = this.paths;
    let errors: number;
    try {
      mkdirSync(state, { recursive: true, mode: 0o700 });
      errors = openSync(log, 'a', 0o600);
    } catch (error) {
      const advice =
        codeOf(error) === 'ENOSPC' ? 'Free some space.' : 'Set BERTH_HOME to a directory that you can write to.';
      throw new BerthError('daemon_unreachable', `The daemon could not start: ${messageOf(error)}. ${advice}`);
    }
    const child = spawn(process.execPath, [DAEMON_FILE], {
      env,
      cwd: '/',
      detached: true,
      stdio: ['ignore', 'ignore', errors],
    });
    closeSync(errors);
    child.unref();
    return new Promise((resolve, reject) => child.once('exit', resolve).once('error', reject));
  }

  private lastLogLine(): string {
    return `${readFileSync(this.paths.log, 'utf8').trim().split('\n').at(-1)} (see ${this.paths.log})`;
  }
}
