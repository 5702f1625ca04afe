// Locks that the kernel releases when their holder dies, however it dies.

import { closeSync, fstatSync, ftruncateSync, openSync, statSync, writeSync } from 'node:fs';
import { codeOf } from '../../protocol/errors.ts';
import type { Lock } from '../platform.ts';
import { systemCall } from './libc.ts';

const flock = systemCall('int flock(int fd, int operation)');
const EXCLUSIVE_WITHOUT_WAITING = 2 | 4;

export class FileLock implements Lock {
  private fd: number | undefined;

  constructor(
    private readonly path: string,
    inherited?: number,
  ) {
    if (inherited !== undefined) this.hold(inherited);
  }

  get descriptor(): number | undefined {
    return this.fd;
  }

  close(): void {
    if (this.fd !== undefined) closeSync(this.fd);
    this.fd = undefined;
  }

  take(): boolean {
    if (this.fd !== undefined && statSync(this.path, { throwIfNoEntry: false })?.ino === fstatSync(this.fd).ino)
      return true;
    const fd = openSync(this.path, 'a', 0o600);
    const isTaken = flock(fd, EXCLUSIVE_WITHOUT_WAITING) === 0;
    const unneeded = isTaken ? this.fd : fd;
    if (unneeded !== undefined) closeSync(unneeded);
    if (isTaken) this.hold(fd);
    return isTaken;
  }

  /** The file names its holder, for diagnosis only. */
  private hold(fd: number): void {
    this.fd = fd;
    try {
      ftruncateSync(fd);
      writeSync(fd, `${process.pid}\n`);
    } catch {
      // A full disk must not keep anything from starting.
    }
  }

  renew(): void {
    try {
      this.take();
    } catch {
      // The whole directory is gone, or the next try will do.
    }
  }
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
