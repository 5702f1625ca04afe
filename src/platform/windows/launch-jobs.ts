// Finds the jobs of all of this user's launches, whichever keeper holds them, by their names in the object directory.

import { CONSTANTS, STRUCTS } from './abi.ts';
import { addressOf, growingAnswer, statusFailure } from './answers.ts';
import { decodeJobMembers, decodeObjectNames } from './decoding.ts';
import { JOB_PREFIX, queryJob } from './jobs.ts';
import type { LaunchJob } from './process-snapshot.ts';
import { ownAccount, ownerOf } from './security.ts';
import { apiCall, failure, type Handle, lastError, withHandle } from './win32.ts';

const openDirectory = apiCall('ntdll', 'uint32_t NtOpenDirectoryObject(void *handle, uint32_t access, void *object)');
const queryDirectory = apiCall(
  'ntdll',
  'uint32_t NtQueryDirectoryObject(intptr_t directory, void *answer, uint32_t length, uint8_t single, uint8_t restart, void *position, void *written)',
);
const openJob = apiCall('kernel32', 'intptr_t OpenJobObjectW(uint32_t access, int inherit, str16 name)');

/** What `Global\` stands for. */
const DIRECTORY = '\\BaseNamedObjects';
const JOB_NAME = new RegExp(`^${JOB_PREFIX}(\\d+)-`);
/** The job has just been closed, is another user's, or is some other kind of object. */
const NOT_OURS: number[] = [
  CONSTANTS.ERROR_FILE_NOT_FOUND,
  CONSTANTS.ERROR_ACCESS_DENIED,
  CONSTANTS.ERROR_INVALID_HANDLE,
];

const withDirectoryAnswer = growingAnswer();
const withJobAnswer = growingAnswer();

/** An OBJECT_ATTRIBUTES, followed by the name that it points to and by that name's text. */
function attributesFor(path: string): Buffer {
  const { OBJECT_ATTRIBUTES: object, UNICODE_STRING: name } = STRUCTS;
  const [nameAt, textAt] = [object.size, object.size + name.size];
  const bytes = Buffer.allocUnsafeSlow(textAt + 2 * path.length).fill(0);
  const length = bytes.write(path, textAt, 'utf16le');
  bytes.writeUInt32LE(object.size, object.Length);
  bytes.writeBigInt64LE(BigInt(addressOf(bytes) + nameAt), object.ObjectName);
  bytes.writeUInt16LE(length, nameAt + name.Length);
  bytes.writeUInt16LE(length, nameAt + name.MaximumLength);
  bytes.writeBigInt64LE(BigInt(addressOf(bytes) + textAt), nameAt + name.Buffer);
  return bytes;
}

/** Wine gives one name for each call. */
function namesOneByOne(directory: Handle, answer: Buffer): string[] {
  const names: string[] = [];
  const position = new Uint32Array(1);
  for (;;) {
    const status = queryDirectory(directory, answer.fill(0), answer.length, 1, 0, position, null);
    if (status === CONSTANTS.STATUS_NO_MORE_ENTRIES) return names;
    if (status !== 0) throw statusFailure('NtQueryDirectoryObject', status);
    names.push(...decodeObjectNames(answer, addressOf(answer)));
  }
}

/** They are read in one call, since a name would be skipped if another went away between two. */
function namesIn(directory: Handle): string[] {
  return withDirectoryAnswer((answer) => {
    const status = queryDirectory(directory, answer, answer.length, 0, 1, new Uint32Array(1), null);
    if (status === CONSTANTS.STATUS_MORE_ENTRIES) return undefined;
    if (status === CONSTANTS.STATUS_NO_MORE_ENTRIES) return [];
    if (status === CONSTANTS.STATUS_NOT_IMPLEMENTED) return namesOneByOne(directory, answer);
    if (status !== 0) throw statusFailure('NtQueryDirectoryObject', status);
    return decodeObjectNames(answer, addressOf(answer));
  });
}

function globalNames(): string[] {
  const handle = new BigInt64Array(1);
  const status = openDirectory(handle, CONSTANTS.DIRECTORY_QUERY, attributesFor(DIRECTORY));
  if (status !== 0) throw statusFailure('NtOpenDirectoryObject', status);
  return withHandle(Number(handle[0]), namesIn) ?? [];
}

function membersOf(job: Handle): number[] {
  return withJobAnswer((answer) => {
    if (queryJob(job, CONSTANTS.JobObjectBasicProcessIdList, answer, answer.length, null))
      return decodeJobMembers(answer);
    const error = lastError();
    if (error !== CONSTANTS.ERROR_MORE_DATA) throw failure('QueryInformationJobObject', error);
    return undefined;
  });
}

/** Another user can give a job such a name too, and let anyone open it. */
function membersIfOwn(name: string): number[] | undefined {
  const job = openJob(CONSTANTS.JOB_OBJECT_QUERY | CONSTANTS.READ_CONTROL, 0, `Global\\${name}`);
  const error = job === 0 ? lastError() : 0;
  if (error !== 0 && !NOT_OURS.includes(error)) throw failure('OpenJobObject', error);
  return withHandle(job, () => (ownerOf(job) === ownAccount().user ? membersOf(job) : undefined));
}

/** It throws if they cannot be listed, since a process would then seem to come from no launch. */
export function readLaunchJobs(): LaunchJob[] {
  return globalNames().flatMap((name) => {
    const [, marker] = JOB_NAME.exec(name) ?? [];
    const members = marker && membersIfOwn(name);
    return members ? { marker: Number(marker), members: new Set(members) } : [];
  });
}
