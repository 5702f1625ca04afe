// The data of an image that is still arriving. It is taken piece by piece, and can be saved between any two bytes.

import { KiB, NO_BYTES, withRoom } from '../../common/bytes.ts';
import { type ImageProtocol, MAX_IMAGE_BYTES } from '../../protocol/images.ts';
import { isSixelTooLarge, newSixelState, readSixels, type SixelState } from './sixel.ts';

const BLOCK_BYTES = 256 * KiB;
const PADDING = 0x3d;
const BASE64 = new Int8Array(256).fill(-1);
for (const [value, digit] of [...'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/'].entries())
  BASE64[digit.charCodeAt(0)] = value;
// Digits that spell a secret by chance arrive as stars. Skipping those would shift all the data after them.
BASE64['*'.charCodeAt(0)] = 0;

export interface TransferState {
  protocol: ImageProtocol;
  /** The keys or arguments that came before the data. */
  header: string;
  maxBytes: number;
  /** The error, in the form of kitty's protocol. No data is kept once there is one. */
  refusal?: string;
  length: number;
  /** Bits of base64 that are not yet a byte. */
  bits: number;
  bitCount: number;
  sixel?: SixelState;
}

export class Transfer {
  private last = NO_BYTES;
  private lastLength = 0;

  constructor(
    readonly state: TransferState,
    private finished: Uint8Array[] = [],
  ) {
    this.last = finished.pop() ?? NO_BYTES;
    this.lastLength = this.last.length;
  }

  static start(protocol: ImageProtocol, header: string, maxBytes = MAX_IMAGE_BYTES): Transfer {
    const sixel = protocol === 'sixel' ? newSixelState() : undefined;
    return new Transfer({ protocol, header, maxBytes, length: 0, bits: 0, bitCount: 0, sixel });
  }

  /** All but the last are the same arrays each time. */
  get blocks(): Uint8Array[] {
    return [...this.finished, this.last.slice(0, this.lastLength)];
  }

  refuse(error: string): void {
    this.state.refusal ??= error;
    this.state.length = this.lastLength = 0;
    this.finished = [];
    this.last = NO_BYTES;
  }

  add(bytes: Uint8Array): void {
    const { state } = this;
    if (state.refusal) return;
    if (this.lastLength >= BLOCK_BYTES) {
      this.finished = this.blocks;
      this.lastLength = 0;
    }
    const before = this.lastLength;
    this.last = withRoom(this.last, before + bytes.length, 2);
    if (state.sixel) {
      readSixels(state.sixel, bytes);
      this.last.set(bytes, before);
      this.lastLength += bytes.length;
    } else this.decode(bytes);
    state.length += this.lastLength - before;
    if (state.length > state.maxBytes || (state.sixel && isSixelTooLarge(state.sixel)))
      this.refuse('EFBIG:too much data');
  }

  /** Padding may come anywhere, since some programs encode each chunk by itself. */
  private decode(text: Uint8Array): void {
    const { state, last } = this;
    let { bits, bitCount } = state;
    let at = this.lastLength;
    for (let i = 0; i < text.length; i++) {
      const value = BASE64[text[i] as number] as number;
      if (text[i] === PADDING) bitCount = 0;
      if (value < 0) continue;
      bits = ((bits << 6) | value) & 0xfff;
      bitCount += 6;
      if (bitCount < 8) continue;
      bitCount -= 8;
      last[at++] = bits >> bitCount;
    }
    Object.assign(state, { bits, bitCount });
    this.lastLength = at;
  }
}
