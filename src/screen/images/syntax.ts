// Tells the scanner where an image's data starts and ends. That data is passed on as it comes, and never collected.

import { BEL, CAN, DEL, ESC, SUB } from '../ascii.ts';

/** Sixel, kitty's protocol, and iTerm2's in one part or many. Each starts with the byte after ESC. */
const HEADER = /^(?:P[\d;]*q|_G[^;]*;|\]1337;(?:File=[^:]*:|FilePart=))$/;
const MAX_HEADER_LENGTH = 4096;

export function isImageHeader(introducer: string, body: string): boolean {
  return body.length <= MAX_HEADER_LENGTH && HEADER.test(introducer.slice(1) + body);
}

export function mayEndImageHeader(code: number): boolean {
  return code === 0x71 || code === 0x3a || code === 0x3b || code === 0x3d;
}

/** Where the data that starts at `start` is interrupted by a byte that may end the sequence. */
export function imageDataEnd(bytes: Uint8Array, start: number, limit: number): number {
  for (let i = start; i < limit; i++) {
    const byte = bytes[i] as number;
    if (byte > DEL || (byte <= ESC && (byte === ESC || byte === BEL || byte === CAN || byte === SUB))) return i;
  }
  return limit;
}
