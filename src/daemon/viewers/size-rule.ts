// One grid, one writer: whose window a terminal's grid follows.

import { fitGrid, type Grid } from '../../protocol/grid.ts';
import type { SizePolicy } from '../../protocol/schemas.ts';

export interface Candidate {
  /** Undefined for a viewer that may not size. */
  readonly offeredWindow: Grid | undefined;
}

/** The first viewer that may size does, until it leaves or another that may types. */
export function chooseSizer<T extends Candidate>(
  viewers: readonly T[],
  sizer: T | undefined,
  typist?: T,
): T | undefined {
  if (typist?.offeredWindow) return typist;
  return sizer?.offeredWindow && viewers.includes(sizer) ? sizer : viewers.find((viewer) => viewer.offeredWindow);
}

/** Undefined leaves the grid as it is. */
export function chooseGrid(
  policy: SizePolicy,
  viewers: readonly Candidate[],
  sizer: Candidate | undefined,
): Grid | undefined {
  if (policy === 'fixed' || !sizer?.offeredWindow) return undefined;
  if (policy === 'latest') return fitGrid(sizer.offeredWindow);
  const windows = viewers.flatMap((viewer) => viewer.offeredWindow ?? []);
  return fitGrid({
    cols: Math.max(...windows.map(({ cols }) => cols)),
    rows: Math.max(...windows.map(({ rows }) => rows)),
  });
}
