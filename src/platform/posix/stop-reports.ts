// Asks which children have stopped or been continued. No exit is reaped.

import { systemCall } from './libc.ts';

const waitid = systemCall('int waitid(int kind, int id, void *info, int options)');

const P_ALL = 0;
const P_PID = 1;
const WNOHANG = 1;
const CODE_WORD = 2;
const CLD_CONTINUED = 6;

type StopReport = { pid: number; isStopped: boolean };

function takeInfo(kind: number, id: number, stoppedOrContinued: number): Int32Array {
  const info = new Int32Array(32);
  waitid(kind, id, info, WNOHANG | stoppedOrContinued);
  return info;
}

/** Takes the flags WSTOPPED and WCONTINUED, and the index of `si_pid`. */
export function* takeStopReports(stoppedOrContinued: number, pidWord: number): Generator<StopReport> {
  for (;;) {
    const info = takeInfo(P_ALL, 0, stoppedOrContinued);
    const pid = info[pidWord];
    if (!pid) return;
    yield { pid, isStopped: info[CODE_WORD] !== CLD_CONTINUED };
  }
}

/** Asks about each child in turn. For a continued child that catches SIGCONT, macOS's `si_pid` is 0 or the sender's. */
export function takeStopReportsOf(children: number[], stoppedOrContinued: number): StopReport[] {
  return children.flatMap((pid) => {
    const code = takeInfo(P_PID, pid, stoppedOrContinued)[CODE_WORD];
    return code ? { pid, isStopped: code !== CLD_CONTINUED } : [];
  });
}
