// What Linux and macOS do alike.

import { mkdirSync } from 'node:fs';
import { FileLock, isLocked } from '../file-lock.ts';
import type { Platform } from '../platform.ts';
import { children } from './children.ts';
import { startDetached } from './detach.ts';
import { closeInheritedDescriptors, closeOnExec, openPipe } from './libc.ts';
import { locking } from './lock.ts';
import { accessProblemOf, ensurePrivateDirectory, listenPrivately } from './sockets.ts';
import { deleteTree } from './trees.ts';

export const posix = {
  ...children,
  signalProcess(pid, signal) {
    process.kill(pid, signal);
    // A stopped process acts on nothing until it is continued.
    process.kill(pid, 'SIGCONT');
  },
  startDetached,
  closeInheritedDescriptors,
  deleteTree,
  movesUsedDirectories: true,
  gitCtime: 'ctimeNs',
  closeOnExec,
  lockAt: (path, inherited) => new FileLock(locking, path, inherited),
  isLocked: (path) => isLocked(locking, path),
  openPipe,
  listenPrivately,
  ensurePrivateDirectory,
  ensureStateDirectory(path) {
    // The directory may hold other things, so it is each file that is private.
    process.umask(0o077);
    mkdirSync(path, { recursive: true });
  },
  accessProblemOf,
} satisfies Partial<Platform>;
