// Resizes an emulator in short steps. xterm.js reflows all history in one call, which takes seconds for a long one.
// But lines reflow independently, so the older ones are taken out, reflowed a batch at a time, and put back.

import type { Grid } from '../../protocol/grid.ts';
import { isWrapped } from './cells.ts';
import { Emulator } from './emulator.ts';
import type { Line } from './internals.ts';

/** Cells in a batch: about two milliseconds of work. */
const BATCH_CELLS = 30_000;

/**
 * Where the batch that ends at `end` starts: at the start of a line, if there is one near.
 * A line too long for that is cut after a number of rows that fills whole rows of the new width too.
 */
function batchStart(end: number, size: number, cols: number, continues: (index: number) => boolean): number {
  const nearest = Math.max(0, end - size);
  let start = nearest;
  while (start > 0 && continues(start)) start--;
  return start + Math.floor((nearest - start) / cols) * cols;
}

export function* resizeInSteps(emulator: Emulator, grid: Grid): Generator<void, void> {
  const { cols, rows, historyLength, scrollback } = emulator;
  const batchRows = Math.ceil(BATCH_CELLS / cols);
  // Enough stays for the screen to refill from, however many rows the new width saves.
  const staying = batchRows + Math.ceil(grid.cols / cols) * (grid.rows + rows);
  if (grid.cols === cols || historyLength <= staying) return emulator.resize(grid);

  const cut = batchStart(historyLength, staying, grid.cols, (i) => emulator.isWrapped('primary', i - historyLength));
  const old = emulator.spliceHistory(cut);
  emulator.resize(grid);

  const scratch = new Emulator({ cols, rows: 1 }, (batchRows + grid.cols) * Math.ceil(cols / (grid.cols - 1)));
  const batches: Line[][] = [];
  let room = scrollback - emulator.historyLength;
  for (let end = old.length; end > 0 && room > 0; ) {
    yield;
    const start = batchStart(end, batchRows, grid.cols, (i) => isWrapped(old[i]));
    scratch.spliceHistory(0, old.slice(start, end));
    scratch.resize({ cols: grid.cols, rows: 1 });
    const batch = scratch.spliceHistory(scratch.historyLength);
    scratch.resize({ cols, rows: 1 });
    batches.push(batch);
    room -= batch.length;
    end = start;
  }
  scratch.dispose();
  emulator.spliceHistory(0, batches.reverse().flat());
}
