// What every verb works with: the client, and the way to report.

import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { Client } from '../client/client.ts';
import { LocalTransport } from '../client/local.ts';
import { transportFor } from '../client/node-transport.ts';
import { type ConnectOptions, resolveOptions } from '../client/options.ts';
import type { SocketTransport } from '../client/sockets.ts';
import { expandHome, isAbsolutePath, isWithin } from '../common/host-paths.ts';
import { printable, shellWord } from '../common/text.ts';
import type { ScopeQuery } from '../protocol/access.ts';
import { BerthError } from '../protocol/errors.ts';
import type { Placement } from '../protocol/hosts.ts';
import { LOCAL_HOST, referenceTo } from '../protocol/names.ts';
import type { Caller, OpenRequest } from '../protocol/schemas.ts';
import { isOnPath } from './installation.ts';
import { toJson } from './text.ts';

export class Invocation {
  /** These three are set once the flags are known, before any verb runs. */
  options!: ConnectOptions;
  transport!: SocketTransport;
  client!: Client;
  exitCode = 0;
  /** The verb's name with a space after it, once it is known. */
  verb = '';
  private warning: string | undefined;

  constructor(readonly isJson: boolean) {}

  connect({ profile, allProfiles }: ScopeQuery): void {
    const onWarning = (warning: string): void => {
      this.warning = warning;
    };
    this.options = resolveOptions({ profile, allProfiles, onWarning });
    this.transport = transportFor(this.options);
    this.client = new Client(this.transport, this.options);
  }

  /** A client that looks in every profile, unless the user has named one. */
  get inEveryProfile(): Client {
    const { options } = this;
    return options.profile === undefined ? new Client(this.transport, { ...options, allProfiles: true }) : this.client;
  }

  /** The local transport, for verbs that only work on the daemon's own machine. */
  get local(): LocalTransport {
    if (this.transport instanceof LocalTransport) return this.transport;
    throw new BerthError('forbidden', "This needs the daemon's own machine and account, and BERTH_URL is set.");
  }

  /** The caller's directory. It is undefined with BERTH_URL, since the path means nothing to that daemon. */
  get here(): string | undefined {
    return this.options.url === undefined ? absolute('.') : undefined;
  }

  /** Where a new terminal starts. On another host, `cwd` defaults to this workspace there, or else to home. */
  async place(host: string | undefined, cwd: string | undefined): Promise<Pick<OpenRequest, 'host' | 'cwd'>> {
    const { client } = this;
    if (host === undefined || host === LOCAL_HOST) return { host, cwd: cwd === undefined ? this.here : absolute(cwd) };
    if (cwd !== undefined) return { host, cwd: isAbsolutePath(cwd) ? cwd : (await client.launcher({ host, cwd })).cwd };
    return { host, cwd: (await this.placement())?.directories[host] && this.here };
  }

  /** Returns the placement of the caller's workspace, if that is on several hosts. */
  async placement(): Promise<Placement | undefined> {
    const { here } = this;
    const holding = (await this.client.workspaces()).filter(
      ({ directories: { local } }) => here && local && isWithin(here, local),
    );
    return holding.sort((a, b) => `${b.directories.local}`.length - `${a.directories.local}`.length)[0];
  }

  /** What to call a terminal in advice. */
  async referenceTo(id: string): Promise<string> {
    return referenceTo(id, await this.client.list().catch(() => []));
  }

  get isInteractive(): boolean {
    return Boolean(process.stdin.isTTY && process.stdout.isTTY);
  }

  /** Prints the value with --json, and otherwise the text, if there is any. */
  report(value: unknown, text = ''): void {
    const output = this.isJson ? toJson(value, 2) : text;
    if (output) process.stdout.write(`${output}\n`);
  }

  /** The daemon's warning, until it has been printed. */
  get warningLines(): string[] {
    return this.warning?.split('\n').map(printable) ?? [];
  }

  /** Prints the daemon's warning once, unless `said` already includes it. */
  warnUnless(said = ''): void {
    const { warning } = this;
    this.warning = undefined;
    if (!warning || said.includes(warning)) return;
    for (const line of warning.split('\n')) process.stderr.write(`berth: warning: ${printable(line)}\n`);
  }

  /** Guards a decision that a person must make, and a script must not. */
  assertInteractive(): void {
    if (this.isInteractive) return;
    throw new BerthError(
      'invalid_request',
      `${this.verb}needs a terminal for its input and output. Over ssh, give -t.`,
    );
  }

  caller(cleanEnv?: boolean): Caller {
    if (this.options.url !== undefined) return {};
    const umask = process.umask(0o022);
    process.umask(umask);
    return { callerEnv: process.env as Record<string, string>, cleanEnv, umask };
  }
}

/** Neither cmd nor Windows PowerShell expands a `~` for a program. */
export function expanded(path: string): string {
  return path.startsWith('~') && !existsSync('~') ? expandHome(path, homedir()) : path;
}

export function absolute(directory: string): string {
  if (directory === '') throw new BerthError('invalid_request', 'A path is empty. Give one, or . for here.');
  try {
    return resolve(expanded(directory));
  } catch {
    throw new BerthError('bad_directory', 'The current directory no longer exists. Change to another, or give --cwd.');
  }
}

/** What to type to get back to a terminal, also from a checkout where `berth` is not on the PATH. */
export function attachCommand(reference: string): string {
  return printable(
    `${isOnPath('berth') ? 'berth' : shellWord(process.argv[1] ?? 'berth')} attach ${shellWord(reference)}`,
  );
}
