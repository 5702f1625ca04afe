// Locks that the kernel releases when their holder dies, however it dies.

import { closeSync, openSync } from 'node:fs';
import { codeOf } from '../protocol/errors.ts';
import { systemCall } from './libc.ts';

const flock = systemCall('int flock(int fd, int operation)');
const EXCLUSIVE_WITHOUT_WAITING = 2 | 4;

/** Takes the lock for the rest of this process's life, unless another process has it. */
export function tryLock(path: string): boolean {
  const fd = openSync(path, 'a', 0o600);
  if (flock(fd, EXCLUSIVE_WITHOUT_WAITING) === 0) return true;
  closeSync(fd);
  return false;
}

export function isLocked(path: string): boolean {
  let fd: number;
  try {
    fd = openSync(path, 'r');
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return false;
    throw error;
  }
  const isHeld = flock(fd, EXCLUSIVE_WITHOUT_WAITING) !== 0;
  closeSync(fd);
  return isHeld;
}
