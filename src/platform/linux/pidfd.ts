// Follows a process that is not our child. A pidfd names one process, whatever becomes of its pid.

import type { ProgramExit } from '../../protocol/keeper.ts';
import { readOrEmpty } from '../files.ts';
import type { ProcessHandles } from '../posix/adopted-program.ts';
import { blockingCall, systemCall } from '../posix/libc.ts';

const POLL = 'int poll(void *fds, unsigned long count, int timeout)';
const poll = systemCall(POLL);
const pollOnThread = blockingCall(POLL);
const ioctl = systemCall('int ioctl(int fd, unsigned long request, ...)');
// glibc names these calls only from 2.36 on. Their numbers are the same on every architecture.
const syscall = systemCall('long syscall(long number, ...)');
const PIDFD_SEND_SIGNAL = 424;
const PIDFD_OPEN = 434;

const POLLIN = 1;
/** `_IOWR(0xff, 11, struct pidfd_info)`, for the first 64 bytes of that. */
const PIDFD_GET_INFO = 0xc040ff0b;
const PIDFD_INFO_EXIT = 8;
const INFO_WORDS = 16;
const EXIT_CODE_WORD = 15;
/** Among the fields of /proc/PID/stat, from the state on. */
const [WCHAN, EXIT_CODE] = [32, 49];
/** A process cannot exit while one of its threads waits. */
const WAIT_MS = 1000;

const pollRequest = (handles: number[]): Int32Array => Int32Array.from(handles.flatMap((fd) => [fd, POLLIN]));

/** From Linux 6.15 on, the kernel keeps the status for every pidfd that was open when the process was reaped. */
function statusOfReaped(handle: number): number | undefined {
  const info = new Int32Array(INFO_WORDS).fill(PIDFD_INFO_EXIT, 0, 1);
  const isKnown = ioctl(handle, PIDFD_GET_INFO, 'void *', info) === 0 && (info[0] as number) & PIDFD_INFO_EXIT;
  return isKnown ? info[EXIT_CODE_WORD] : undefined;
}

function statusOfZombie(handle: number, pid: number): number | undefined {
  const fields =
    /.*\) (Z .*)/s
      .exec(readOrEmpty(`/proc/${pid}/stat`))?.[1]
      ?.split(' ')
      .map(Number) ?? [];
  // Both fields are 0 for someone who may not see them.
  const isShown = fields[EXIT_CODE] || fields[WCHAN];
  // Until it is reaped, the pid is its own.
  const isUnreaped = syscall(PIDFD_SEND_SIGNAL, 'int', handle, 'int', 0, 'void *', null, 'int', 0) === 0;
  return isShown && isUnreaped ? fields[EXIT_CODE] : undefined;
}

export const processHandles: ProcessHandles = {
  open(pid) {
    const handle = syscall(PIDFD_OPEN, 'int', pid, 'int', 0);
    return handle < 0 ? undefined : handle;
  },
  hasExited: (handle) => poll(pollRequest([handle]), 1, 0) > 0,
  waitForAny: (handles) => pollOnThread(pollRequest(handles), handles.length, WAIT_MS),
  exitOf(handle, pid): ProgramExit | undefined {
    const status = statusOfZombie(handle, pid) ?? statusOfReaped(handle);
    return status === undefined ? undefined : { code: (status >> 8) & 0xff, signal: status & 0x7f };
  },
};
