// A block as it reads at one width. It is wrapped and unpacked only when its rows are needed.

import type { Cells, Extended } from '../internals.ts';
import { type Block, openBlock } from './block.ts';
import { type OpenBlock, unpackCells } from './packed-cells.ts';
import { LANDMARK, type Piece, wrapRows } from './row-index.ts';

export class WrappedBlock {
  /** The number after that of the last row which starts here. */
  readonly endRow: number;
  readonly endColumn: number;
  private wrapped: Piece[][] | undefined;
  private opened: OpenBlock | undefined;

  /** `firstRow` and `column` say where the block before it ended. */
  constructor(
    readonly block: Block,
    private readonly cols: number,
    readonly firstRow: number,
    readonly column: number,
  ) {
    const end = wrapRows(block.index, cols, column);
    this.endRow = firstRow + end.rows;
    this.endColumn = end.column;
  }

  /** The pieces that a row has in this block. The row before `firstRow` may have its last ones here. */
  piecesOf(row: number): Piece[] {
    this.wrapped ??= this.wrap();
    return this.wrapped[row - this.firstRow + 1] ?? [];
  }

  /** The row that holds this cell of a stored row. */
  rowOf({ entry, from }: Pick<Piece, 'entry' | 'from'>): number {
    let row = this.endRow - 1;
    const isAfter = (piece?: Piece): boolean => !!piece && (piece.entry - entry || piece.from - from) > 0;
    while (row >= this.firstRow && isAfter(this.piecesOf(row)[0])) row--;
    return row;
  }

  landmarks(): number[] {
    const rows = this.wrap().slice(1);
    return rows.flatMap(([first], row) => (first && first.flags & LANDMARK ? this.firstRow + row : []));
  }

  /** Writes this block's part of a row. */
  unpack(row: number, cells: Cells, template: Extended): void {
    for (const piece of this.piecesOf(row)) {
      this.opened ??= openBlock(this.block);
      unpackCells(this.opened, piece, cells, template);
    }
  }

  /** Frees what reading has made. */
  close(): void {
    this.wrapped = this.opened = undefined;
  }

  private wrap(): Piece[][] {
    const rows: Piece[][] = [[]];
    wrapRows(this.block.index, this.cols, this.column, (piece) => {
      if (piece.column === 0) rows.push([piece]);
      else rows.at(-1)?.push(piece);
    });
    return rows;
  }
}
