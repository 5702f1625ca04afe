// Starts berth's own long-lived processes.

import { type ChildProcess, spawn } from 'node:child_process';
import type { EntryPoint } from '../../protocol/keeper.ts';
import { withLogFile } from '../log-file.ts';

/** In a session of its own, and in no directory that someone may want to unmount. */
export function startDetached({ file, args, env, log }: EntryPoint, inherited: number[] = []): ChildProcess {
  const stdio = Array<number | 'ignore'>(Math.max(2, ...inherited) + 1).fill('ignore');
  for (const fd of inherited) stdio[fd] = fd;
  return withLogFile(log, (errors) => {
    stdio[2] = errors ?? 'ignore';
    const child = spawn(file, args, { env, cwd: '/', detached: true, stdio });
    child.unref();
    return child;
  });
}
