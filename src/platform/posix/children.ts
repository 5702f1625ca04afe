// The commands that the daemon runs outside any terminal. Each leads a session, and so a process group.

import { type ChildProcess, spawn } from 'node:child_process';
import type { Platform } from '../platform.ts';

export const children = {
  spawnChild: ([file = '', ...args], env, stdio) => spawn(file, args, { env, cwd: '/', detached: true, stdio }),
  endChild({ pid, exitCode, signalCode }: ChildProcess, signal): void {
    // Until the child is reaped, its process group id cannot be reused.
    if (pid && exitCode === null && signalCode === null) process.kill(-pid, signal);
  },
} as Pick<Platform, 'spawnChild' | 'endChild'>;
