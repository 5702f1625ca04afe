const encoder = new TextEncoder();
const decoder = new TextDecoder();

export const NO_BYTES: Uint8Array = new Uint8Array(0);
export const KiB = 1024;
export const MiB = 1024 * KiB;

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
