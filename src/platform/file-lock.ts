// Locks that the kernel releases when their holder dies, however it dies.

import { closeSync, fstatSync, ftruncateSync, statSync, writeSync } from 'node:fs';
import { BerthError, codeOf } from '../protocol/errors.ts';
import type { Lock } from './platform.ts';

export interface Locking {
  open(path: string, isExclusive: boolean): number;
  /** Returns false if another process has the lock. Any other failure is thrown. */
  tryLock(fd: number, isExclusive: boolean): boolean;
}

/** Returns the locked descriptor, or undefined if another process has the lock. */
function openLocked({ open, tryLock }: Locking, path: string, isExclusive: boolean): number | undefined {
  const fd = open(path, isExclusive);
  let isTaken = false;
  try {
    isTaken = tryLock(fd, isExclusive);
    return isTaken ? fd : undefined;
  } catch (error) {
    throw new BerthError(
      'bad_directory',
      `${path} cannot be locked (${codeOf(error)}). Set BERTH_HOME to a directory on a file system that has locks.`,
    );
  } finally {
    if (!isTaken) closeSync(fd);
  }
}

export class FileLock implements Lock {
  private fd: number | undefined;

  constructor(
    private readonly locking: Locking,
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
    const fd = openLocked(this.locking, this.path, true);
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

export function isLocked(locking: Locking, path: string): boolean {
  try {
    const fd = openLocked(locking, path, false);
    if (fd !== undefined) closeSync(fd);
    return fd === undefined;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return false;
    throw error;
  }
}
