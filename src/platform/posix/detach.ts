// Starts berth's own long-lived processes.

import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import type { EntryPoint } from '../../protocol/keeper.ts';

/** In a session of its own, and in no directory that someone may want to unmount. */
export function startDetached({ file, args, env, log }: EntryPoint, inherited: number[] = []): ChildProcess {
  let errors: number | 'ignore' = 'ignore';
  try {
    errors = openSync(log, 'a', 0o600);
  } catch {
    // A full disk must not keep it from starting.
  }
  const stdio = Array<number | 'ignore'>(Math.max(2, ...inherited) + 1).fill('ignore');
  stdio[2] = errors;
  for (const fd of inherited) stdio[fd] = fd;
  try {
    const child = spawn(file, args, { env, cwd: '/', detached: true, stdio });
    child.unref();
    return child;
  } finally {
    if (errors !== 'ignore') closeSync(errors);
  }
}
