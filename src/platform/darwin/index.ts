import { batched } from '../batched.ts';
import { descriptorOf } from '../direct-io.ts';
import type { Platform } from '../platform.ts';
import { descriptorPassing } from '../posix/descriptor-passing.ts';
import { posix } from '../posix/index.ts';
import { readSocketOption, sessionOf } from '../posix/libc.ts';
import { PosixPty, type PtyTraits } from '../posix/pty.ts';
import { takeStopReportsOf } from '../posix/stop-reports.ts';
import { CONSTANTS, STRUCTS } from './abi.ts';
import { leaveLoginNamespace } from './bootstrap.ts';
import { childPidsOf, executableOf, hasRunningThread, infoOf, openFilesOf, workingDirectoryOf } from './libproc.ts';
import * as processes from './processes.ts';
import { isRunnable } from './run-state.ts';
import { sharedMemory } from './shared-memory.ts';
import { connectedSockets, holdersOf, listeningSockets, socketTable } from './sockets.ts';
import { system } from './system.ts';

const { SOL_SOCKET, SOL_LOCAL, LOCAL_PEERCRED, LOCAL_PEERPID, WSTOPPED, WCONTINUED } = CONSTANTS;
const { termios, xucred, cmsghdr } = STRUCTS;
const WORD_BYTES = 4;

const PTY_TRAITS: PtyTraits = {
  termios: {
    localFlagsAt: termios.c_lflag,
    canonical: CONSTANTS.ICANON,
    endOfFileAt: termios['c_cc[VEOF]'],
    inputQueue: CONSTANTS.TCIFLUSH,
  },
  processName: processes.processName,
  setLimit() {},
  spawnHelper: 'spawn-helper',
};

export const darwin: Platform = {
  ...system,
  ...posix,
  ...processes,
  listProcesses: batched(processes.readAllProcesses),
  processTree: async () => ({ find: processes.readProcess, childrenOf: processes.childrenOf }),
  executableOf,
  workingDirectoryOf,
  filesOpenBy: async (pids) => pids.flatMap(openFilesOf),
  sessionOf,
  isRunnable: (pid) => isRunnable({ infoOf, childPidsOf, hasRunningThread }, pid),
  socketTable,
  listeningSockets,
  connectedSockets,
  holdersOf,

  maxCanonicalLine: 1000,
  canReplaceProgram: true,
  openPty: (source, listener) => new PosixPty(source, listener, PTY_TRAITS),
  takeStopReports: () => takeStopReportsOf(childPidsOf(process.pid), WSTOPPED | WCONTINUED),
  detachedEntryPoints: (entry) => [entry],
  leaveLoginNamespace,

  sharedMemory,
  descriptorPassing: descriptorPassing({ lengthWords: cmsghdr.cmsg_level / WORD_BYTES, socketLevel: SOL_SOCKET }),

  trustedPeer(socket) {
    const fd = descriptorOf(socket);
    const uid = readSocketOption(fd, SOL_LOCAL, LOCAL_PEERCRED, xucred.size / WORD_BYTES)?.[xucred.cr_uid / WORD_BYTES];
    return uid === process.getuid?.() ? readSocketOption(fd, SOL_LOCAL, LOCAL_PEERPID, 1)?.[0] : undefined;
  },

  // macOS does not tell which system call a process is in.
  isReading: () => 'unknown',
  readsTerminal: () => 'unknown',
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
