// Asks the outer terminal where a resize has left its cursor. Terminals differ in how many rows they then move into their
// scrollback, and berth cannot take one back out. So the daemon moves as many.

import { setTimeout as sleep } from 'node:timers/promises';
import { type Grid, sameGrid } from '../../protocol/grid.ts';
import { CSI, setMode } from '../../screen/ansi.ts';
import { Mode, type Point } from '../../screen/state.ts';
import { type OuterTerminal, windowSize } from './outer.ts';
import type { OuterQueries } from './outer-queries.ts';

/** A window that is being dragged would have another size by the time that a snapshot arrives. */
const STILL_MS = 100;
/** tmux tells the tty of a new size up to 250 ms late. */
const MAX_TRIES = 4;
const REPLY_MS = 1000;

const ASK_SIZE = `${CSI}18t`;
const ASK_CURSOR = `${CSI}6n`;
/** This empties the alternate screen, which the snapshot then draws again. */
const ASK_PRIMARY_CURSOR = setMode(Mode.synchronized, true) + setMode(1049, false) + ASK_CURSOR + setMode(1049, true);

async function ask(queries: OuterQueries, sequences: string): Promise<{ size?: Grid; cursor?: Point }> {
  const replies: { size?: Grid; cursor?: Point } = {};
  const stopReading = queries.read((token) => {
    const [, rows, cols] = /^\x1b\[8;(\d+);(\d+)t$/.exec(token)?.map(Number) ?? [];
    const [, row, column] = /^\x1b\[(\d{1,5});(\d{1,5})R$/.exec(token)?.map(Number) ?? [];
    if (rows && cols) replies.size = { cols, rows };
    if (row && column) replies.cursor = { x: column - 1, y: row - 1 };
    return Boolean(rows || row);
  });
  await Promise.race([queries.ask(sequences).then(stopReading), sleep(REPLY_MS, undefined, { ref: false })]);
  return { ...replies };
}

/** Resolves once the window is still, with the cursor of its primary screen if the terminal tells that. */
export async function probeWindow(outer: OuterTerminal, signal: AbortSignal): Promise<Point | undefined> {
  for (let tries = 1; ; tries++) {
    await sleep(STILL_MS, undefined, { ref: false });
    if (signal.aborted || !outer.queries.answers) return undefined;
    const { isAlternate } = outer;
    const { size, cursor } = await ask(outer.queries, ASK_SIZE + (isAlternate ? '' : ASK_CURSOR));
    if (size && !sameGrid(size, windowSize()) && tries < MAX_TRIES) continue;
    if (!isAlternate) return cursor;
    if (signal.aborted || !outer.isAlternate) return undefined;
    return (await ask(outer.queries, ASK_PRIMARY_CURSOR)).cursor;
  }
}
