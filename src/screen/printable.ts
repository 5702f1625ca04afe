// Tells which characters of a program's output can be printed as they are.

import { DEL, SPACE } from './ascii.ts';
import { PLACEHOLDER } from './images/diacritics.ts';
import { decodeAt, utf8Length } from './utf8.ts';

/** xterm.js gives these no cell while other terminals do, so they are dropped to keep all viewers in step. */
export const SOFT_HYPHEN = 0xad;
export const BYTE_ORDER_MARK = 0xfeff;

/** The code point at `start`, or -1 unless it is whole before `limit`, and printable. */
export function printableAt(bytes: Uint8Array, start: number, limit: number): number {
  if (start >= limit) return -1;
  const byte = bytes[start] as number;
  if (byte < DEL) return byte < SPACE ? -1 : byte;
  const length = utf8Length(byte);
  const code = length === 0 || start + length > limit ? -1 : decodeAt(bytes, start, length);
  return code < 0xa0 || code === SOFT_HYPHEN || code === BYTE_ORDER_MARK || code === PLACEHOLDER ? -1 : code;
}
