import { fstatSync, ftruncateSync } from 'node:fs';
import type { SharedMemory } from '../platform.ts';
import { failure, systemCall } from '../posix/libc.ts';
import { madvise, mapShared } from '../posix/shared-memory.ts';

const memfdCreate = systemCall('int memfd_create(const char *name, unsigned int flags)');
const MFD_CLOEXEC = 1;
const MADV_REMOVE = 9;

export const sharedMemory: SharedMemory = {
  create() {
    const fd = memfdCreate('berth', MFD_CLOEXEC);
    if (fd < 0) throw failure('memfd_create');
    return fd;
  },
  map(fd, length) {
    if (fstatSync(fd).size < length) ftruncateSync(fd, length);
    return mapShared(fd, length);
  },
  discard: (pages) => void madvise(pages, pages.length, MADV_REMOVE),
};
