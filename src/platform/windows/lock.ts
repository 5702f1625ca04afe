import { constants, openSync } from 'node:fs';
import type { Locking } from '../file-lock.ts';
import { apiCall, failure, handleOf, lastError } from './win32.ts';

const lockFile = apiCall(
  'kernel32',
  'int LockFileEx(intptr_t file, uint32_t flags, uint32_t reserved, uint32_t lengthLow, uint32_t lengthHigh, void *overlapped)',
);
const LOCKFILE_FAIL_IMMEDIATELY = 0x1;
const LOCKFILE_EXCLUSIVE_LOCK = 0x2;
const ERROR_LOCK_VIOLATION = 33;
/** Nobody can read a byte that is locked, so this one is far past the end of the file. */
const LOCKED_BYTE = 2n ** 30n;

export const locking: Locking = {
  // A descriptor that only appends cannot lock.
  open: (path, isExclusive) => openSync(path, isExclusive ? constants.O_RDWR | constants.O_CREAT : 'r'),
  tryLock(fd, isExclusive) {
    const flags = LOCKFILE_FAIL_IMMEDIATELY | (isExclusive ? LOCKFILE_EXCLUSIVE_LOCK : 0);
    if (lockFile(handleOf(fd), flags, 0, 1, 0, BigUint64Array.of(0n, 0n, LOCKED_BYTE, 0n))) return true;
    if (lastError() === ERROR_LOCK_VIOLATION) return false;
    throw failure('LockFileEx');
  },
};
