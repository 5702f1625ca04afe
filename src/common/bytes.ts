const encoder = new TextEncoder();
const decoder = new TextDecoder();

export const NO_BYTES: Uint8Array = new Uint8Array(0);
export const KiB = 1024;
export const MiB = 1024 * KiB;

const POOL_BYTES = 8 * KiB;
const MAX_POOLED_BYTES = KiB;
let pool = new ArrayBuffer(0);
let poolUsed = 0;

/** Small arrays are cut from a pool, since a buffer of their own would cost more than all else that is done with them. */
export function allocate(length: number): Uint8Array {
  if (length > MAX_POOLED_BYTES) return new Uint8Array(length);
  if (poolUsed + length > pool.byteLength) {
    pool = new ArrayBuffer(POOL_BYTES);
    poolUsed = 0;
  }
  poolUsed += length;
  return new Uint8Array(pool, poolUsed - length, length);
}

/** Whether all of it is printable ASCII, as most keys are. */
export function isPrintableAscii(bytes: Uint8Array): boolean {
  for (let index = 0; index < bytes.length; index++) {
    const byte = bytes[index] as number;
    if (byte < 0x20 || byte > 0x7e) return false;
  }
  return bytes.length > 0;
}

export function toBytes(text: string): Uint8Array {
  return encoder.encode(text);
}

export function toText(bytes: Uint8Array): string {
  return decoder.decode(bytes);
}

export function byteLength(parts: readonly Uint8Array[]): number {
  return parts.reduce((sum, part) => sum + part.length, 0);
}

/** Joins parts. A lone part is returned as it is, not copied. */
export function concat(parts: readonly Uint8Array[]): Uint8Array {
  if (parts.length <= 1) return parts[0] ?? NO_BYTES;
  const joined = new Uint8Array(byteLength(parts));
  let offset = 0;
  for (const part of parts) {
    joined.set(part, offset);
    offset += part.length;
  }
  return joined;
}

/** Returns the bytes if they have this length at least, or else a copy that is `growth` times as long as needed. */
export function withRoom(bytes: Uint8Array, length: number, growth = 1.5): Uint8Array {
  if (length <= bytes.length) return bytes;
  const larger = new Uint8Array(Math.ceil(growth * length));
  larger.set(bytes);
  return larger;
}
