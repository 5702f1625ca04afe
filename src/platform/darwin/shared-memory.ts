import { constants, fstatSync, ftruncateSync } from 'node:fs';
import { MiB } from '../../common/bytes.ts';
import type { SharedMemory } from '../platform.ts';
import { failure, systemCall } from '../posix/libc.ts';
import { madvise, mapShared } from '../posix/shared-memory.ts';
import { CONSTANTS } from './abi.ts';

const shmOpen = systemCall('int shm_open(const char *name, int flags, ...)');
const shmUnlink = systemCall('int shm_unlink(const char *name)');
/** macOS sets an object's size only once. Pages cost nothing until they are written. */
const SIZE = 1024 * MiB;

/** The global loads Node's crypto at its first use. An import would load it into every keeper, on Linux too. */
const randomHex = (bytes: number): string => Buffer.from(crypto.getRandomValues(new Uint8Array(bytes))).toString('hex');

export const sharedMemory: SharedMemory = {
  create() {
    // A name has at most 31 characters. The descriptor closes on exec.
    const name = `/berth-${randomHex(8)}`;
    const fd = shmOpen(name, constants.O_RDWR | constants.O_CREAT | constants.O_EXCL, 'int', 0o600);
    if (fd < 0) throw failure('shm_open');
    shmUnlink(name);
    return fd;
  },
  map(fd, length) {
    if (fstatSync(fd).size === 0) ftruncateSync(fd, SIZE);
    return mapShared(fd, length);
  },
  discard: (pages) => void madvise(pages, pages.length, CONSTANTS.MADV_FREE_REUSABLE),
};
