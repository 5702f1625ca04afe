// Since Linux 6.12 a thread may ask for shorter time slices. It gets no more of the processor, but it gets it sooner when
// it wakes, and gives it up sooner to others. Earlier kernels ignore the request.

import { getPriority } from 'node:os';
import { systemCall } from '../posix/libc.ts';

const schedGetscheduler = systemCall('int sched_getscheduler(int pid)');
const schedSetattr = systemCall('long syscall(long number, long pid, void *attributes, long flags)');

const SYS_SCHED_SETATTR = process.arch === 'x64' ? 314 : 274;
const SCHED_OTHER = 0;
/** Children get the usual slice. */
const SCHED_FLAG_RESET_ON_FORK = 1;
const SLICE_NS = 300_000;
/** `struct sched_attr` as 32-bit words. */
const [SIZE, FLAGS, NICE, RUNTIME, ATTRIBUTE_WORDS] = [0, 2, 4, 6, 12];

export function shortenTimeSlice(): void {
  const nice = getPriority();
  // Someone has chosen these, and the request would undo that: for this process, or for its children.
  if (schedGetscheduler(0) !== SCHED_OTHER || nice < 0) return;
  const attributes = new Int32Array(ATTRIBUTE_WORDS);
  attributes[SIZE] = attributes.byteLength;
  attributes[FLAGS] = SCHED_FLAG_RESET_ON_FORK;
  attributes[NICE] = nice;
  attributes[RUNTIME] = SLICE_NS;
  schedSetattr(SYS_SCHED_SETATTR, 0, attributes, 0);
}
