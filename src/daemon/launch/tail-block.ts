// Pieces of output, packed one after the other. Checkpoints hold this format. Big-endian:
//
//   f64 the position after it | u16 the cursor's column | u16 its row | u32 length | the bytes

import { KiB, NO_BYTES, withRoom } from '../../common/bytes.ts';
import { Compressible } from '../../common/compressible.ts';
import type { Point } from '../../screen/state.ts';

const [END, COLUMN, ROW, LENGTH, HEADER_BYTES] = [0, 8, 10, 12, 16];
const FULL_BYTES = 32 * KiB;

export interface Piece {
  /** The log position after it. */
  end: number;
  /** Where the cursor was before it. */
  cursor: Point;
  bytes: Uint8Array;
}

export interface TailBlock {
  /** The log position after its last piece. */
  end: number;
  // How much it holds.
  pieces: number;
  bytes: number;
  content: Compressible;
}

export function readPieces({ content }: TailBlock): Piece[] {
  const packed = content.read();
  const view = new DataView(packed.buffer, packed.byteOffset, packed.length);
  const pieces: Piece[] = [];
  for (let at = 0; at < packed.length; ) {
    const next = at + HEADER_BYTES + view.getUint32(at + LENGTH);
    const cursor = { x: view.getUint16(at + COLUMN), y: view.getUint16(at + ROW) };
    pieces.push({ end: view.getFloat64(at + END), cursor, bytes: packed.subarray(at + HEADER_BYTES, next) });
    at = next;
  }
  return pieces;
}

export class TailBlockWriter {
  private packed = NO_BYTES;
  private view = new DataView(NO_BYTES.buffer);
  private size = 0;
  private pieces = 0;
  private end = 0;

  get isFull(): boolean {
    return this.size >= FULL_BYTES;
  }

  add({ end, cursor, bytes }: Piece): void {
    const at = this.size;
    this.size += HEADER_BYTES + bytes.length;
    if (this.size > this.packed.length) {
      // Nothing is added to a full block, so it needs no room to spare.
      this.packed = withRoom(this.packed, this.size, this.isFull ? 1 : 2);
      this.view = new DataView(this.packed.buffer);
    }
    this.view.setFloat64(at + END, end);
    this.view.setUint16(at + COLUMN, cursor.x);
    this.view.setUint16(at + ROW, cursor.y);
    this.view.setUint32(at + LENGTH, bytes.length);
    this.packed.set(bytes, at + HEADER_BYTES);
    this.pieces++;
    this.end = end;
  }

  /** The pieces so far. */
  toBlock(): TailBlock {
    const { end, pieces, size } = this;
    return {
      end,
      pieces,
      bytes: size - pieces * HEADER_BYTES,
      content: new Compressible(this.packed.subarray(0, size)),
    };
  }
}
