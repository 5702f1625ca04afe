import { batched } from '../batched.ts';
import { descriptorOf } from '../direct-io.ts';
import type { Platform } from '../platform.ts';
import { descriptorPassing } from '../posix/descriptor-passing.ts';
import { posix } from '../posix/index.ts';
import { readSocketOption, sessionOf, systemCall } from '../posix/libc.ts';
import { PosixPty } from '../posix/pty.ts';
import { takeStopReports } from '../posix/stop-reports.ts';
import { cLibraryProblem } from './c-library.ts';
import { findSelfStopped, hasStoppedItself, jobControlOf } from './job-control.ts';
import { cgroupMembers, forkMarked, removeCgroup } from './launch-marks.ts';
import { liftSoftLimits, setLimit } from './limits.ts';
import { noteMachine } from './network-home.ts';
import { processHandles } from './pidfd.ts';
import * as procfs from './procfs.ts';
import { adoptOrphans } from './reaper.ts';
import { isRunnable } from './run-state.ts';
import { sharedMemory } from './shared-memory.ts';
import { socketTable } from './sockets.ts';
import { system } from './system.ts';
import { Systemd } from './systemd.ts';
import { connectedSockets, holdersOf, listeningSockets } from './tcp.ts';
import { shortenTimeSlice } from './time-slice.ts';
import { isReading, readsTerminal } from './tty-readers.ts';

const systemd = new Systemd();
const mallocTrim = systemCall('int malloc_trim(size_t keep)');
const SOL_SOCKET = 1;
const SO_PEERCRED = 17;
const WSTOPPED_OR_CONTINUED = 2 | 8;
const SI_PID_WORD = 4;
const TERMIOS = { localFlagsAt: 12, canonical: 0x2, endOfFileAt: 17 + 4, inputQueue: 0 };

export const linux: Platform = {
  ...system,
  ...posix,
  ...procfs,
  listProcesses: batched(procfs.readAllProc),
  processTree: async () => ({ find: procfs.readProcOrThrow, childrenOf: procfs.childrenOf }),
  readProcess: procfs.readProcOrThrow,
  filesOpenBy: async (pids) => pids.flatMap(procfs.openFilesOf),
  sessionOf,
  isRunnable,
  jobControlOf,
  hasStoppedItself,
  findSelfStopped,
  isReading,
  readsTerminal,
  socketTable: async () => socketTable,
  listeningSockets,
  connectedSockets,
  holdersOf,

  maxCanonicalLine: 4000,
  canReplaceProgram: true,
  openPty: (source, listener) =>
    new PosixPty(source, listener, { termios: TERMIOS, processName: procfs.processName, setLimit, processHandles }),
  forkMarked,
  cgroupMembers,
  removeCgroup,
  adoptOrphans,
  takeStopReports: () => takeStopReports(WSTOPPED_OR_CONTINUED, SI_PID_WORD),

  leaveLoginNamespace() {},
  detachedEntryPoints: (entry, name) => systemd.entryPoints(entry, name),
  logout: systemd,
  liftSoftLimits,
  shortenTimeSlice,
  trimHeap() {
    try {
      mallocTrim(0);
    } catch {
      // Only glibc has it.
    }
  },

  cLibraryProblem,
  noteMachine,

  sharedMemory,
  descriptorPassing: descriptorPassing({ lengthWords: 2, socketLevel: SOL_SOCKET }),

  trustedPeer(socket) {
    const [pid, uid] = readSocketOption(descriptorOf(socket), SOL_SOCKET, SO_PEERCRED, 3) ?? [];
    return uid === process.getuid?.() ? pid : undefined;
  },
};
