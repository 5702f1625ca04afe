// The rows that have left the emulator, in packed blocks. A row is stored at the width that it had then, and is wrapped
// anew when it is read. The newest row is -1.

import { MiB } from '../../../common/bytes.ts';
import { Compressible, type Compression } from '../../../common/compressible.ts';
import { eraseCells } from '../cells.ts';
import type { Cells, Extended } from '../internals.ts';
import { type Block, BlockWriter, copyRows, withLandmark } from './block.ts';
import { countLines, LANDMARK, type Piece, WRAPPED } from './row-index.ts';
import { WrappedBlock } from './wrapped-block.ts';

/** Before compression. Only a vast history with a colour in every cell is this large. It loses its older part. */
const MAX_BYTES = 64 * MiB;

export interface SavedHistory {
  /** Where the row before the first block ended. */
  column: number;
  sizes: number[];
  /** Each block's index and content. A finished block gives the same two arrays each time. */
  parts: Uint8Array[];
}

export function savedBlocks({ sizes, parts }: SavedHistory, compression: Compression): Block[] {
  return sizes.map((size, number) => {
    const [index, content] = parts.slice(2 * number, 2 * number + 2) as [Uint8Array, Uint8Array];
    return { index, content: new Compressible(content, compression), size };
  });
}

export class History {
  private finished: WrappedBlock[] = [];
  private finishedBytes = 0;
  private readonly writer = new BlockWriter();
  /** Where the last finished block ends. */
  private start = { row: 0, column: 0 };
  /** The number after the newest row's. */
  private end = 0;
  /** The finished blocks and a copy of the writer's rows, until the next change. */
  private readable: WrappedBlock[] | undefined;
  /** Rows are read in order, so only this block and the next are kept open. */
  private current = 0;

  constructor(
    private cols: number,
    private readonly template: Extended,
  ) {}

  get length(): number {
    return this.end - (this.finished[0]?.firstRow ?? this.start.row);
  }

  private get blocks(): WrappedBlock[] {
    this.readable ??= this.writer.rows > 0 ? [...this.finished, this.wrap(this.writer.toBlock())] : [...this.finished];
    return this.readable;
  }

  /** All the rows, oldest first. Later changes leave these blocks as they are. */
  packed(): Block[] {
    const blocks = this.blocks.map(({ block }) => block);
    this.changed();
    return blocks;
  }

  /** How many lines start after row `y`. Only the oldest rows, up to that one, are wrapped to find out. */
  linesAfter(y: number): number {
    let lines = this.blocks.reduce((sum, { block }) => sum + countLines(block.index), 0);
    for (let row = -this.length; row <= y; row++) if (!this.isWrapped(row)) lines--;
    return lines;
  }

  /** Takes a row of the current width. If it is `WRAPPED`, the newest row must be full. */
  push(row: Cells, count: number, length: number, flags: number): void {
    this.changed();
    this.writer.add(row, count, length, flags);
    this.end++;
    if (this.writer.isFull) this.finishBlock();
  }

  /** Frees the blocks that the newest `rows` rows do not need. */
  trim(rows: number): void {
    const { finished, end } = this;
    while (finished[0] && (end - finished[0].endRow >= rows || this.finishedBytes > MAX_BYTES)) {
      this.changed();
      this.finishedBytes -= finished.shift()?.block.size ?? 0;
    }
  }

  /** Keeps exactly the rows `from` up to `to`. Only the two blocks at the ends are packed anew. */
  keep(from: number, to: number): void {
    if (from >= to) return this.load([]);
    const start = this.firstPiece(from);
    const first = this.current;
    const end = to < 0 ? this.firstPiece(to) : undefined;
    const blocks = this.blocks.slice(first, end ? this.current + 1 : undefined).map(({ block }) => block);
    // The end is cut first, since that leaves the start's entry where it is.
    if (end) blocks.push(this.copyOf(blocks.pop() as Block, undefined, end));
    if (start.entry > 0 || start.from > 0) blocks[0] = this.copyOf(blocks[0] as Block, start);
    this.load(blocks);
  }

  /** Changes the width, and returns the row that then holds the start of row `y`. Call `keep` first. */
  reflow(cols: number, y: number): number {
    const piece = this.firstPiece(y);
    const { blocks, current } = this;
    this.cols = cols;
    this.load(blocks.map(({ block }) => block));
    return (this.blocks[current] as WrappedBlock).rowOf(piece) - this.end;
  }

  isWrapped(y: number): boolean {
    return (this.firstPiece(y).flags & WRAPPED) !== 0;
  }

  isLandmark(y: number): boolean {
    return (this.firstPiece(y).flags & LANDMARK) !== 0;
  }

  landmarks(): number[] {
    return this.blocks.flatMap((block) => block.landmarks()).map((row) => row - this.end);
  }

  /** `y` must start a line. */
  addLandmark(y: number): void {
    const { entry } = this.firstPiece(y);
    const blocks = this.blocks.map(({ block }, number) =>
      number === this.current ? withLandmark(block, entry) : block,
    );
    this.load(blocks, this.blocks[0]?.column);
  }

  /** Fills a row of the current width. */
  read(y: number, row: Cells): void {
    eraseCells(row);
    row._isWrapped = this.isWrapped(y);
    const { blocks, end, template } = this;
    // It may go on in later blocks.
    for (let number = this.current; (blocks[number]?.firstRow ?? Number.POSITIVE_INFINITY) <= end + y + 1; number++)
      blocks[number]?.unpack(end + y, row, template);
  }

  *save(compression: Compression): Generator<void, SavedHistory> {
    const { blocks } = this;
    const saved: SavedHistory = { column: blocks[0]?.column ?? 0, sizes: [], parts: [] };
    this.changed();
    for (const { block } of blocks) {
      saved.sizes.push(block.size);
      saved.parts.push(block.index, block.content.compressed(compression));
      yield;
    }
    return saved;
  }

  restore(saved: SavedHistory, compression: Compression): void {
    this.load(savedBlocks(saved, compression), saved.column);
  }

  /** Starts over with these blocks. The last goes back into the writer, so that no run of small blocks builds up. */
  private load(blocks: Block[], column = 0): void {
    this.changed();
    this.finished = [];
    this.finishedBytes = 0;
    this.start = { row: 0, column };
    this.writer.clear();
    for (const block of blocks.slice(0, -1)) this.append(block);
    for (const block of blocks.slice(-1)) copyRows(block, this.writer, this.template);
    this.end = this.blocks.at(-1)?.endRow ?? 0;
    if (this.writer.isFull) this.finishBlock();
  }

  private copyOf(block: Block, start?: Piece, end?: Piece): Block {
    const writer = new BlockWriter();
    copyRows(block, writer, this.template, start, end);
    return writer.toBlock();
  }

  private finishBlock(): void {
    this.changed();
    this.append(this.writer.toBlock());
    this.writer.clear();
  }

  private append(block: Block): void {
    const wrapped = this.wrap(block);
    this.finished.push(wrapped);
    this.finishedBytes += block.size;
    this.start = { row: wrapped.endRow, column: wrapped.endColumn };
  }

  private wrap(block: Block): WrappedBlock {
    return new WrappedBlock(block, this.cols, this.start.row, this.start.column);
  }

  /** Makes the block in which row `y` starts the current one. */
  private firstPiece(y: number): Piece {
    const { blocks } = this;
    const row = this.end + y;
    const holdsRow = (block?: WrappedBlock): boolean => !!block && block.firstRow <= row && row < block.endRow;
    if (!holdsRow(blocks[this.current])) {
      const next = blocks.findIndex(holdsRow);
      for (const [number, block] of blocks.entries()) if (number !== next) block.close();
      this.current = next;
    }
    return (blocks[this.current] as WrappedBlock).piecesOf(row)[0] as Piece;
  }

  private changed(): void {
    if (this.readable) for (const block of this.readable) block.close();
    this.readable = undefined;
  }
}
