// What a launch's screen needs from the daemon to take images.

import { createHash } from 'node:crypto';
import { constants, inflateSync } from 'node:zlib';
import type { ImageOptions } from '../../screen/images/images.ts';

function inflateStart(bytes: Uint8Array): Uint8Array | undefined {
  try {
    return inflateSync(bytes, { finishFlush: constants.Z_SYNC_FLUSH });
  } catch {
    return undefined;
  }
}

/** The serials follow from the launch's key, so a replay gives the same ones. */
export function imageOptions(key: string): ImageOptions {
  return { firstSerial: createHash('sha256').update(key).digest().readUInt32BE() >>> 2, inflateStart };
}
