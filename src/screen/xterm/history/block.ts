// A block of history: some hundreds of rows, packed. A finished block never changes.

import { concat, KiB, NO_BYTES, toBytes, toText, withRoom } from '../../../common/bytes.ts';
import { Compressible } from '../../../common/compressible.ts';
import { MAX_GRID } from '../../../protocol/grid.ts';
import { blankCells, eraseCells } from '../cells.ts';
import type { Cells, Extended } from '../internals.ts';
import { MAX_PACKED_CELL_BYTES, type OpenBlock, packCells, type SideTables, unpackCells } from './packed-cells.ts';
import { IndexCursor, maxEntryBytes, type Piece, setLandmark, setWide, WRAPPED, writeEntry } from './row-index.ts';

/** Larger blocks compress a little better, and take longer to compress and to open. */
const FULL_BYTES = 32 * KiB;
const FULL_ROWS = 512;

export interface Block {
  readonly index: Uint8Array;
  /** The rows' packed cells, and then the strings that they refer to, as JSON. */
  readonly content: Compressible;
  /** About the length of the content before it is compressed. */
  readonly size: number;
}

export function openBlock({ index, content }: Block): OpenBlock {
  const row = new IndexCursor(index);
  while (row.next());
  const bytes = content.read();
  return { bytes, strings: JSON.parse(toText(bytes.subarray(row.end))) };
}

export function withLandmark(block: Block, entry: number): Block {
  const index = new Uint8Array(block.index);
  setLandmark(index, entry);
  return { ...block, index };
}

/** Packs a block's rows again, from the start of the piece `first` up to the start of the piece `last`. */
export function copyRows(block: Block, writer: BlockWriter, template: Extended, first?: Piece, last?: Piece): void {
  const opened = openBlock(block);
  const cells = blankCells(MAX_GRID.cols);
  for (const row = new IndexCursor(block.index); row.next(); ) {
    const from = row.entry === first?.entry ? first.from : 0;
    const to = row.entry === last?.entry ? last.from : MAX_GRID.cols;
    if (row.entry < (first?.entry ?? 0) || row.entry > (last?.entry ?? row.entry) || to === 0) continue;
    const count = unpackCells(opened, { start: row.start, end: row.end, from, to, column: 0 }, cells, template);
    writer.add(cells, count, Math.min(row.length, to) - from, from > 0 ? WRAPPED : row.flags);
    eraseCells(cells, count);
  }
}

export class BlockWriter implements SideTables {
  rows = 0;
  private index = NO_BYTES;
  private indexEnd = 0;
  private cells = NO_BYTES;
  private cellsEnd = 0;
  private readonly strings = new Map<string, number>();
  private stringsLength = 0;

  get isFull(): boolean {
    return this.rows >= FULL_ROWS || this.cellsEnd + this.stringsLength >= FULL_BYTES;
  }

  /** Stores the first `count` cells, of which `length` take part in wrapping. */
  add(row: Cells, count: number, length: number, flags: number): void {
    this.cells = withRoom(this.cells, this.cellsEnd + count * MAX_PACKED_CELL_BYTES);
    this.index = withRoom(this.index, this.indexEnd + maxEntryBytes(length));
    const size = packCells(row, count, this.cells, this.cellsEnd, this) - this.cellsEnd;
    this.indexEnd = writeEntry(this.index, this.indexEnd, length, flags, size);
    this.cellsEnd += size;
    this.rows++;
  }

  /** A copy of the rows so far. */
  toBlock(): Block {
    const content = concat([this.cells.subarray(0, this.cellsEnd), toBytes(JSON.stringify([...this.strings.keys()]))]);
    return { index: this.index.slice(0, this.indexEnd), content: new Compressible(content), size: content.length };
  }

  clear(): void {
    this.rows = this.indexEnd = this.cellsEnd = this.stringsLength = 0;
    this.index.fill(0);
    this.strings.clear();
  }

  addWide(x: number): void {
    setWide(this.index, this.indexEnd, x);
  }

  numberOf(text: string): number {
    if (!this.strings.has(text)) {
      this.strings.set(text, this.strings.size);
      this.stringsLength += text.length;
    }
    return this.strings.get(text) as number;
  }
}
