// A job object for each launch. All that a program starts is in its job, and cannot leave. The keeper holds the job,
// and any other process of the user can open it by its name.

import { randomBytes } from 'node:crypto';
import { CONSTANTS } from './abi.ts';
import { privateAttributes } from './security.ts';
import { apiCall, closeHandle, failure, type Handle, openProcess, withHandle } from './win32.ts';

const createJob = apiCall('kernel32', 'intptr_t CreateJobObjectW(void *attributes, str16 name)');
const assignToJob = apiCall('kernel32', 'int AssignProcessToJobObject(intptr_t job, intptr_t process)');
const terminateJob = apiCall('kernel32', 'int TerminateJobObject(intptr_t job, uint32_t code)');
export const queryJob = apiCall(
  'kernel32',
  'int QueryInformationJobObject(intptr_t job, int kind, void *answer, uint32_t length, void *written)',
);

const PROCESS_TERMINATE = 0x1;
const PROCESS_SET_QUOTA = 0x100;

/** In the namespace that all logins share, since the daemon and the keeper may come from different ones. */
export const JOB_PREFIX = 'berth-launch-';

const held = new Map<number, { name: string; job: Handle }>();

/** The job's name has the marker, and a random part so that no other user can take it first. */
export function putInLaunchJob(marker: number, process: Handle): void {
  const name = `Global\\${JOB_PREFIX}${marker}-${randomBytes(8).toString('hex')}`;
  const job = createJob(privateAttributes(), name);
  if (job === 0) throw failure('CreateJobObject');
  held.set(marker, { name, job });
  if (!assignToJob(job, process)) throw failure('AssignProcessToJobObject');
}

export function launchJobName(marker: number): string | null {
  return held.get(marker)?.name ?? null;
}

/** A job with no name, for a child that is no launch. The caller closes it. */
export function createJobFor(pid: number): Handle {
  const job = createJob(null, null);
  withHandle(openProcess(PROCESS_SET_QUOTA | PROCESS_TERMINATE, 0, pid), (process) => assignToJob(job, process));
  return job;
}

export function endJob(job: Handle): void {
  terminateJob(job, 1);
}

function isEmpty(job: Handle): boolean {
  // The count comes first. It is also set if the list that follows has too little room.
  const answer = new Uint32Array(4).fill(1);
  queryJob(job, CONSTANTS.JobObjectBasicProcessIdList, answer, answer.byteLength, null);
  return answer[0] === 0;
}

/** A job has a name only while it is held, so it is kept as long as anything is in it. */
export function closeEmptyJobs(): void {
  for (const [marker, { job }] of held) {
    if (!isEmpty(job)) continue;
    closeHandle(job);
    held.delete(marker);
  }
}
