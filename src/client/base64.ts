// Base64 in Node and in browsers alike.

import { KiB } from '../common/bytes.ts';

export function toBase64(bytes: Uint8Array): string {
  let binary = '';
  for (let start = 0; start < bytes.length; start += 8 * KiB)
    binary += Reflect.apply(String.fromCharCode, undefined, bytes.subarray(start, start + 8 * KiB));
  return btoa(binary);
}
