// Finds the rectangles of a window in which images show.

import type { Grid } from '../../protocol/grid.ts';
import type { Size } from '../../protocol/images.ts';
import type { Point } from '../state.ts';
import type { Strip } from '../xterm/tiles.ts';

/** Adjacent cells that show adjacent parts of one placement. */
export interface Patch extends Point, Grid {
  key: string;
  /** The placement's cell that is in the patch's corner. */
  from: Point;
  /** The image's, as the cells have it. */
  size: Size;
}

/** Returns patches of one row each, from the top down. `origin` is the cell of the grid in the window's corner. */
export function rowPatches(stripsAt: (y: number) => Strip[], window: Grid, origin: Point): Patch[] {
  const patches: Patch[] = [];
  for (let y = 0; y < window.rows; y++) {
    for (const { x, width, tile } of stripsAt(origin.y + y)) {
      const start = Math.max(x, origin.x, tile.left);
      const cols = Math.min(x + width, origin.x + window.cols) - start;
      const from = { x: start - tile.left, y: tile.row };
      if (cols > 0) patches.push({ key: tile.key, x: start - origin.x, y, cols, rows: 1, from, size: tile });
    }
  }
  return patches;
}

/** Names one row of a patch. `top` is added to its place on the screen. */
export function nameOfRow({ key, x, y, cols, from }: Patch, row: number, top: number): string {
  return `${key} ${x} ${cols} ${top + y + row} ${from.x} ${from.y + row}`;
}

export function joinRows(rows: Patch[]): Patch[] {
  const byNextRow = new Map<string, Patch>();
  for (const row of rows) {
    const name = nameOfRow(row, 0, 0);
    const patch = byNextRow.get(name) ?? { ...row, rows: 0 };
    byNextRow.delete(name);
    byNextRow.set(nameOfRow(patch, ++patch.rows, 0), patch);
  }
  return [...byNextRow.values()];
}
