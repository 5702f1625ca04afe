import { openSync } from 'node:fs';
import { codeOf } from '../../protocol/errors.ts';
import type { Locking } from '../file-lock.ts';
import { failure, systemCall } from './libc.ts';

const flock = systemCall('int flock(int fd, int operation)');
const LOCK_SH = 1;
const LOCK_EX = 2;
const LOCK_NB = 4;

export const locking: Locking = {
  // NFS gives an exclusive lock only to a descriptor that can write, and a shared one only to one that can read.
  open: (path, isExclusive) => openSync(path, isExclusive ? 'a' : 'r', 0o600),
  tryLock(fd, isExclusive) {
    if (flock(fd, (isExclusive ? LOCK_EX : LOCK_SH) | LOCK_NB) === 0) return true;
    const error = failure('flock');
    if (codeOf(error) === 'EAGAIN') return false;
    throw error;
  },
};
