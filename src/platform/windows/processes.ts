// Describes processes and their sockets.

import { batched } from '../batched.ts';
import type { ProcessEntry, Processes } from '../platform.ts';
import { readInSteps } from '../process-steps.ts';
import { toMilliseconds } from './decoding.ts';
import { readLaunchJobs } from './launch-jobs.ts';
import * as queries from './process-queries.ts';
import { ProcessSnapshot } from './process-snapshot.ts';
import { connectedSockets, holdersOf, listeningSockets, socketTable } from './sockets.ts';
import { apiCall } from './win32.ts';

const getSystemTime = apiCall<void>('kernel32', 'void GetSystemTimeAsFileTime(void *time)');

/** The time of the clock's last tick. `Date.now` is finer, and so can be later than the start noted for a newer process. */
function now(): bigint {
  const time = new BigInt64Array(1);
  getSystemTime(time);
  return time[0] ?? 0n;
}

const snapshot = (): ProcessSnapshot => new ProcessSnapshot({ ...queries, readLaunchJobs, now });

function readAllProcesses(): Promise<ProcessEntry[]> {
  const all = snapshot();
  return readInSteps(all.pids(), (pid) => all.entryOf(pid) ?? []);
}

export const processes: Processes = {
  listProcesses: batched(readAllProcesses),
  async processTree() {
    const tree = snapshot();
    return { find: (pid) => tree.find(pid), childrenOf: (pid) => tree.childrenOf(pid) };
  },
  readProcess: (pid) => snapshot().find(pid),
  processClock: () => toMilliseconds(now()),
  startOf: ({ startTime }) => toMilliseconds(BigInt(startTime)),
  processName: (pid) => snapshot().factsOf(pid)?.name,
  executableOf: (pid) => snapshot().factsOf(pid)?.executable,
  argumentsOf: queries.argumentsOf,
  workingDirectoryOf: queries.workingDirectoryOf,
  sessionOf(pid) {
    const one = snapshot();
    return one.factsOf(pid) ? (one.jobControlOf(pid)?.session ?? pid) : -1;
  },
  foregroundOf(pid) {
    const leader = snapshot().jobControlOf(pid)?.foreground;
    return leader && { pid: leader.pid, name: leader.name };
  },
  isRunnable: (pid) => queries.readProcessTable().some((row) => row.pid === pid && row.isRunnable),
  socketTable,
  listeningSockets,
  connectedSockets,
  holdersOf,

  // To ask for the name of another process's handle can block for good, if that is a pipe.
  filesOpenIn: () => [],
  filesOpenBy: async () => [],

  // Windows does not tell which call a process is in, and has no signal that stops one.
  isReading: () => 'unknown',
  readsTerminal: () => 'unknown',
  jobControlOf: () => ({ isStopped: false, catchesContinue: true }),
  hasStoppedItself: () => undefined,
  findSelfStopped: () => undefined,
};
