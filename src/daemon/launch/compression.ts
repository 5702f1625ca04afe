// How a checkpoint's parts are compressed. Each is small, so doing it at once costs less than a trip to another thread.

import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { Compression } from '../../common/compressible.ts';

export const zlib: Compression = {
  // zlib's result is part of a larger buffer, which it would keep alive.
  deflate: (bytes) => new Uint8Array(deflateRawSync(bytes, { level: 1 })),
  inflate: (bytes) => inflateRawSync(bytes),
};
