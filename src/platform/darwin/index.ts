import { batched } from '../batched.ts';
import type { Platform } from '../platform.ts';
import { descriptorPassing } from '../posix/descriptor-passing.ts';
import { closeInheritedDescriptors, closeOnExec, openPipe, readSocketOption, sessionOf } from '../posix/libc.ts';
import { FileLock, isLocked } from '../posix/lock.ts';
import { PosixPty } from '../posix/pty.ts';
import { takeStopReports } from '../posix/stop-reports.ts';
import { connectedSockets, filesOpenBy, holdersOf, listeningSockets, readLsof } from './lsof.ts';
import { processName, readPs } from './ps.ts';
import { sharedMemory } from './shared-memory.ts';
import { system } from './system.ts';

const SOL_SOCKET = 0xffff;
const SOL_LOCAL = 0;
const LOCAL_PEERCRED = 1;
const LOCAL_PEERPID = 2;
const XUCRED_WORDS = 19;
const WSTOPPED_OR_CONTINUED = 8 | 0x10;
const SI_PID_WORD = 3;
const TERMIOS = { localFlagsAt: 24, canonical: 0x100, endOfFileAt: 32, inputQueue: 1 };

const listProcesses = batched(readPs);

export const darwin: Platform = {
  ...system,
  listProcesses,
  async processTree() {
    const table = await listProcesses();
    return {
      find: (pid) => table.find((entry) => entry.pid === pid),
      childrenOf: (pid) => table.filter(({ parent }) => parent === pid),
    };
  },
  processClock: () => Math.floor(Date.now() / 1000) * 1000,
  startOf: ({ startTime }) => Date.parse(startTime),
  processName,
  sessionOf,
  socketTable: readLsof,
  listeningSockets,
  connectedSockets,
  holdersOf,

  maxCanonicalLine: 1000,
  openPty: (source, listener) => new PosixPty(source, listener, { termios: TERMIOS, processName, setLimit() {} }),
  takeStopReports: () => takeStopReports(WSTOPPED_OR_CONTINUED, SI_PID_WORD),
  detachedEntryPoints: (entry) => [entry],
  closeInheritedDescriptors,

  closeOnExec,
  sharedMemory,
  descriptorPassing: descriptorPassing({ lengthWords: 1, socketLevel: SOL_SOCKET }),

  lockAt: (path, inherited) => new FileLock(path, inherited),
  isLocked,
  openPipe,
  peerOf: (fd) => ({
    pid: readSocketOption(fd, SOL_LOCAL, LOCAL_PEERPID, 1)?.[0],
    uid: readSocketOption(fd, SOL_LOCAL, LOCAL_PEERCRED, XUCRED_WORDS)?.[1],
  }),

  // berth does not yet ask macOS for these.
  readProcess: () => undefined,
  executableOf: () => undefined,
  argumentsOf: () => undefined,
  workingDirectoryOf: () => undefined,
  foregroundOf: () => undefined,
  filesOpenIn: () => [],
  filesOpenBy,
  isRunnable: () => false,
  isReading: () => 'unknown',
  readsTerminal: () => 'unknown',
  jobControlOf: () => ({ isStopped: false, catchesContinue: true }),
  hasStoppedItself: () => undefined,
  findSelfStopped: () => undefined,
  liftSoftLimits() {},
  shortenTimeSlice() {},
  trimHeap() {},

  // macOS has no cgroups and no subreaper. A launch's processes are found by their environment and session.
  forkMarked: (_marker, fork) => ({ child: fork(), cgroup: null }),
  cgroupMembers: () => [],
  removeCgroup() {},
  adoptOrphans() {},
};
