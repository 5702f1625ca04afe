// Locks that the kernel releases when their holder dies, however it dies.

import { closeSync, fstatSync, ftruncateSync, openSync, statSync, writeSync } from 'node:fs';
import { BerthError, codeOf } from '../../protocol/errors.ts';
import type { Lock } from '../platform.ts';
import { failure, systemCall } from './libc.ts';

const flock = systemCall('int flock(int fd, int operation)');
const LOCK_SH = 1;
const LOCK_EX = 2;
const LOCK_NB = 4;

/** Returns the locked descriptor, or undefined if another process has the lock. Any other failure is thrown. */
function openLocked(path: string, kind: typeof LOCK_SH | typeof LOCK_EX): number | undefined {
  // NFS gives an exclusive lock only to a descriptor that can write, and a shared one only to one that can read.
  const fd = openSync(path, kind === LOCK_EX ? 'a' : 'r', 0o600);
  if (flock(fd, kind | LOCK_NB) === 0) return fd;
  const code = codeOf(failure('flock'));
  closeSync(fd);
  if (code === 'EAGAIN') return undefined;
  throw new BerthError(
    'bad_directory',
    `${path} cannot be locked (${code}). Set BERTH_HOME to a directory on a file system that has locks.`,
  );
}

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
    const fd = openLocked(this.path, LOCK_EX);
    if (fd === undefined) return false;
    this.close();
    this.hold(fd);
    return true;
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
  try {
    const fd = openLocked(path, LOCK_SH);
    if (fd !== undefined) closeSync(fd);
    return fd === undefined;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return false;
    throw error;
  }
}
