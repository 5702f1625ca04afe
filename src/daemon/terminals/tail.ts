// The newest output, as viewers got it. It answers "what is new since this sequence", which a screen cannot.

import { concat, KiB } from '../../protocol/bytes.ts';
import type { Point } from '../../screen/state.ts';

const MAX_BYTES = 512 * KiB;
const MAX_PIECES = 16_384;

export interface Piece {
  /** The log position after it. */
  end: number;
  /** Where the cursor was before it. */
  cursor: Point;
  bytes: Uint8Array;
}

export interface SavedTail {
  start: number;
  /** End, cursor column, cursor row and length of each piece. */
  pieces: [number, number, number, number][];
}

export class Tail {
  private pieces: Piece[] = [];
  private size = 0;

  /** Output before `start` is gone. */
  constructor(private start = 0) {}

  static restore({ start, pieces }: SavedTail, bytes: Uint8Array): Tail {
    const tail = new Tail(start);
    let offset = 0;
    for (const [end, x, y, length] of pieces) {
      tail.add({ end, cursor: { x, y }, bytes: bytes.subarray(offset, offset + length) });
      offset += length;
    }
    return tail;
  }

  add(piece: Piece): void {
    // A copy, or a few bytes would keep alive all that was read together with them.
    this.pieces.push(piece.bytes.length < KiB ? { ...piece, bytes: new Uint8Array(piece.bytes) } : piece);
    this.size += piece.bytes.length;
    while (this.pieces.length > MAX_PIECES || (this.size > MAX_BYTES && this.pieces.length > 1)) {
      const oldest = this.pieces.shift() as Piece;
      this.size -= oldest.bytes.length;
      this.start = oldest.end;
    }
  }

  since(sequence: number): { pieces: Piece[]; isTruncated: boolean } {
    return { pieces: this.pieces.filter(({ end }) => end > sequence), isTruncated: sequence < this.start };
  }

  save(): { tail: SavedTail; bytes: Uint8Array } {
    const pieces = this.pieces.map(({ end, cursor, bytes }): SavedTail['pieces'][0] => [
      end,
      cursor.x,
      cursor.y,
      bytes.length,
    ]);
    return { tail: { start: this.start, pieces }, bytes: concat(this.pieces.map(({ bytes }) => bytes)) };
  }
}
