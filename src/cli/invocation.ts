// What every verb works with: the client, and the way to report.

import { existsSync } from 'node:fs';
import { Client } from '../client/client.ts';
import { LocalTransport } from '../client/local.ts';
import type { Caller } from '../protocol/schemas.ts';
import { printable, toJson } from './text.ts';

export class Invocation {
  readonly transport = new LocalTransport();
  readonly client = new Client(this.transport, (warning) => {
    this.warning = warning;
  });
  exitCode = 0;
  /** With a space after it, once it is known. */
  verb = '';
  private warning: string | undefined;

  constructor(readonly isJson: boolean) {}

  get isInteractive(): boolean {
    return Boolean(process.stdin.isTTY && process.stdout.isTTY);
  }

  /** Prints the value with --json, and otherwise the text, if there is any. */
  report(value: unknown, text = ''): void {
    const output = this.isJson ? toJson(value, 2) : text;
    if (output) process.stdout.write(`${output}\n`);
  }

  /** Passes on the daemon's warning, once, unless it is part of what has just been said. */
  warnUnless(said = ''): void {
    const { warning } = this;
    this.warning = undefined;
    if (!warning || said.includes(warning)) return;
    for (const line of warning.split('\n')) process.stderr.write(`berth: warning: ${printable(line)}\n`);
  }

  caller(cleanEnv?: boolean): Caller {
    const umask = process.umask(0o022);
    process.umask(umask);
    return { callerEnv: process.env as Record<string, string>, cleanEnv, umask };
  }
}

export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** What to type to get back to a terminal, also from a checkout where `berth` is not on the PATH. */
export function attachCommand(name: string): string {
  const isOnPath = process.env.PATH?.split(':').some((folder) => existsSync(`${folder}/berth`));
  return printable(`${isOnPath ? 'berth' : shellWord(process.argv[1] ?? 'berth')} attach ${shellWord(name)}`);
}
