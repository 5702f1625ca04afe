// Memory that has a descriptor and no name. It lasts while any process holds it, and is never written to a file.

import koffi from 'koffi';
import { failure, systemCall } from './libc.ts';

const mmap = systemCall<bigint>('void *mmap(void *at, size_t length, int access, int flags, int fd, int64_t offset)');
const munmap = systemCall('int munmap(void *at, size_t length)');
export const madvise = systemCall('int madvise(void *at, size_t length, int advice)');

const PROT_READ_WRITE = 1 | 2;
const MAP_SHARED = 1;
const MAP_FAILED = 2n ** 64n - 1n;

/** A mapping lasts as long as any view of it, so no view can point at unmapped memory. */
const mappings = new FinalizationRegistry<[address: bigint, length: number]>((mapping) => munmap(...mapping));

export function mapShared(fd: number, length: number): Uint8Array {
  const address = mmap(null, length, PROT_READ_WRITE, MAP_SHARED, fd, 0);
  if (address === MAP_FAILED) throw failure('mmap');
  const memory = koffi.view(address, length);
  mappings.register(memory, [address, length]);
  return new Uint8Array(memory);
}
