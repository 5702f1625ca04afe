export interface Grid {
  cols: number;
  rows: number;
}

export const MIN_GRID: Grid = { cols: 2, rows: 1 };
export const MAX_GRID: Grid = { cols: 1000, rows: 500 };

export function sameGrid(a: Grid, b: Grid): boolean {
  return a.cols === b.cols && a.rows === b.rows;
}

export function clamp(value: number, min: number, max: number): number {
  return Math.max(min, Math.min(max, value));
}

/** The nearest grid that a terminal can have. */
export function fitGrid({ cols, rows }: Grid): Grid {
  return { cols: clamp(cols, MIN_GRID.cols, MAX_GRID.cols), rows: clamp(rows, MIN_GRID.rows, MAX_GRID.rows) };
}
