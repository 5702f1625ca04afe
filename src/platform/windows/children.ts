// The commands that run outside any terminal. Each has a job, by which all that it starts can be ended.

import { type ChildProcess, type SpawnOptions, type StdioOptions, spawn } from 'node:child_process';
import { win32 } from 'node:path';
import type { Platform, Variables } from '../platform.ts';
import { CMD, WINDOWS_FOLDER, withLoginVariables } from './account.ts';
import { commandLineOf, isBatchFile, pathsOfProgram } from './command-line.ts';
import { createJobFor, endJob } from './jobs.ts';
import { isInstalled } from './programs.ts';
import { closeHandle, type Handle } from './win32.ts';

const jobs = new WeakMap<ChildProcess, Handle>();

/** Node alone would look for the program in the current directory first, and cannot start a batch file. */
export function spawnInJob(
  [program = '', ...args]: string[],
  options: SpawnOptions & { cwd: string; env: Variables },
): ChildProcess {
  const file = pathsOfProgram(program, options.cwd, options.env).find(isInstalled);
  // No file can have this name, so Node reports ENOENT in its usual way.
  if (!file) return spawn(win32.join(WINDOWS_FOLDER, '*', win32.basename(program)), options);
  const argv0 = commandLineOf(file, args);
  const child = spawn(isBatchFile(file) ? CMD : file, { ...options, argv0, windowsVerbatimArguments: true });
  if (child.pid === undefined) return child;
  const job = createJobFor(child.pid);
  jobs.set(child, job);
  return child.once('exit', () => {
    jobs.delete(child);
    closeHandle(job);
  });
}

export function endChild(child: ChildProcess): void {
  const job = jobs.get(child);
  if (job) endJob(job);
  child.kill();
}

export const children = {
  /**
   * It gets a console with no window. A detached child would have none, and then each program that it starts would open
   * a window. Many programs fail without the account's variables: ssh needs ProgramData.
   */
  spawnChild(command: string[], given: NodeJS.ProcessEnv, stdio?: StdioOptions): ChildProcess {
    const defined = Object.entries(given).filter((entry): entry is [string, string] => entry[1] !== undefined);
    const env = withLoginVariables(Object.fromEntries(defined));
    return spawnInJob(command, { env, cwd: WINDOWS_FOLDER, windowsHide: true, stdio });
  },
  endChild,
} as Pick<Platform, 'spawnChild' | 'endChild'>;
