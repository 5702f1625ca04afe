import { BerthError } from '../../protocol/errors.ts';
import { FileLock, isLocked } from '../file-lock.ts';
import type { Platform } from '../platform.ts';
import { requireFromCopy } from './addons.ts';
import { children } from './children.ts';
import { ConPty } from './conpty.ts';
import { startDetached } from './detach.ts';
import { closeEmptyJobs, launchJobName } from './jobs.ts';
import { locking } from './lock.ts';
import { listenPrivately } from './pipe-server.ts';
import { trustedPeer } from './pipes.ts';
import { accessProblemOf, ensurePrivateDirectory } from './private-directory.ts';
import { processes } from './processes.ts';
import { system } from './system.ts';
import { deleteTree } from './trees.ts';

export const windows: Platform = {
  ...system,
  ...processes,
  ...children,

  maxCanonicalLine: Number.POSITIVE_INFINITY,
  canReplaceProgram: false,
  openPty(source, listener) {
    if ('descriptors' in source) throw new BerthError('unsupported', 'Windows cannot pass a console on.');
    return new ConPty(source, listener, processes);
  },
  forkMarked: (marker, fork) => ({ child: fork(), cgroup: launchJobName(marker) }),
  // A job's list includes those of nested launches. Each process's markers name its own job.
  cgroupMembers: () => [],
  removeCgroup: closeEmptyJobs,
  signalProcess(pid, signal) {
    // A hang-up goes to the console, and not to a process.
    if (signal !== 'SIGHUP') process.kill(pid, signal);
  },
  adoptOrphans() {},
  takeStopReports: () => [],

  startDetached,
  detachedEntryPoints: (entry) => [entry],
  leaveLoginNamespace() {},
  liftSoftLimits() {},
  shortenTimeSlice() {},
  closeInheritedDescriptors() {},
  trimHeap() {},
  preloadAddon: requireFromCopy,
  deleteTree,
  movesUsedDirectories: false,
  gitCtime: 'birthtimeNs',
  closeOnExec() {},

  lockAt: (path) => new FileLock(locking, path),
  isLocked: (path) => isLocked(locking, path),
  openPipe() {
    throw new BerthError('unsupported', 'Windows has no pipe that can be opened by name.');
  },

  listenPrivately,
  trustedPeer,
  ensurePrivateDirectory,
  ensureStateDirectory: ensurePrivateDirectory,
  accessProblemOf: ({ state }) => accessProblemOf(state),
};
