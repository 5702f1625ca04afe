// The PATH of a login, for a caller who has none. A browser must find the programs that a shell once started.

import { execFile } from 'node:child_process';
import { system } from '../../platform/system.ts';
import type { Environment } from '../base/environment.ts';
import { chooseShell } from './preflight.ts';

const TIMEOUT_MS = 10_000;
/** Long enough for one restore of many terminals. */
const KEPT_MS = 60_000;

async function askShell(env: Environment): Promise<string | undefined> {
  const shell = await chooseShell(env.SHELL);
  const options = { env, timeout: TIMEOUT_MS, killSignal: 'SIGKILL' } as const;
  return new Promise((resolve) => {
    // Version managers add to PATH only in an interactive shell. An rc file may print anything.
    // PowerShell's echo prompts for an argument if it has none.
    const child = execFile(shell, ['-l', '-i', '-c', 'echo ""; /usr/bin/env'], options, (_, output) =>
      resolve(output.match(/(?<=^PATH=).+/gm)?.at(-1)),
    );
    child.stdin?.on('error', () => {}).end();
  });
}

export class LoginPath {
  private answer: Promise<string | undefined> | undefined;

  /** Undefined if the shell does not say. */
  of(env: Environment): Promise<string | undefined> {
    if (system.loginPath) return Promise.resolve(system.loginPath());
    this.answer ??= askShell(env).finally(() => {
      setTimeout(() => {
        this.answer = undefined;
      }, KEPT_MS);
    });
    return this.answer;
  }
}
