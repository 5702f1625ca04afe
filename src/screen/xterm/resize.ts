// Resizes the primary screen. The rules for where the screen and the cursor end up are xterm.js's, as an outer terminal
// may apply them at the same time. The rows are wrapped by the history, so the time does not depend on how much it holds.

import { clamp, type Grid } from '../../protocol/grid.ts';
import type { Core } from './internals.ts';
import type { Scrollback } from './scrollback.ts';

/**
 * `resizeTerminal` makes xterm.js do the rest. The cursor ends up in `wanted.row`, if the text allows that. Returns how many rows further
 * on the screen's top is in the text.
 */
export function resizePrimary(
  core: Core,
  scrollback: Scrollback,
  { cols, rows }: Grid,
  wanted: { row: number; usedRows: number } | undefined,
  resizeTerminal: () => void,
): number {
  const buffer = core.buffers.normal;
  const oldRows = core._bufferService.rows;
  const savedAboveCursor = buffer.ybase + buffer.y - buffer.savedY;
  const oldY = buffer.y;
  const oldBelow = oldRows - 1 - oldY;

  // The height changes below the cursor first. But if that is on the last row, a taller screen shows more history.
  const revealed = oldBelow === 0 ? clamp(rows - oldRows, 0, scrollback.length) : 0;
  const below = Math.max(0, oldBelow + rows - oldRows - revealed);
  const { before, after, above } = scrollback.reflow(buffer.y + 1 + below, cols);
  resizeTerminal();

  // The bottom of the screen stays where it is in the text. But with no history, new rows use up those below the cursor.
  const dropped = before === rows ? clamp(after - before, 0, below) : 0;
  let top = Math.max(0, after - dropped - rows);
  if (wanted) {
    const cursor = after - 1 - below - (core.buffers.active === buffer ? 0 : Math.max(0, savedAboveCursor));
    // Only rows that the screen has gained are filled from the history, and no text is pushed off its bottom.
    const blank = clamp(oldY + 1 + below - wanted.usedRows, 0, Math.max(0, rows - oldRows));
    top = Math.max(0, cursor - wanted.row, Math.min(top, after - blank - rows));
  }
  scrollback.refill(top);
  buffer.x = Math.min(buffer.x, cols - 1);
  buffer.y = Math.max(0, after - 1 - below - top);
  buffer.savedX = Math.min(buffer.savedX, cols - 1);
  // A full-screen program returns to the saved cursor, so that must follow the text as the cursor did.
  buffer.savedY = buffer.ybase + clamp(buffer.y - savedAboveCursor, 0, rows - 1);
  return top - above;
}
