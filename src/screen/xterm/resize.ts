// Resizes the primary screen. The rules for where the screen and the cursor end up are xterm.js's, as an outer terminal
// may apply them at the same time. The rows are wrapped by the history, so the time does not depend on how much it holds.

import { clamp, type Grid } from '../../protocol/grid.ts';
import type { Core } from './internals.ts';
import type { Scrollback } from './scrollback.ts';

/** `resizeTerminal` makes xterm.js do the rest. Returns how many rows further on the screen's top is in the text. */
export function resizePrimary(
  core: Core,
  scrollback: Scrollback,
  { cols, rows }: Grid,
  resizeTerminal: () => void,
): number {
  const buffer = core.buffers.normal;
  const oldRows = core._bufferService.rows;
  const savedAboveCursor = buffer.ybase + buffer.y - buffer.savedY;
  const oldBelow = oldRows - 1 - buffer.y;

  // The height changes below the cursor first. But if that is on the last row, a taller screen shows more history.
  const revealed = oldBelow === 0 ? clamp(rows - oldRows, 0, scrollback.length) : 0;
  const below = Math.max(0, oldBelow + rows - oldRows - revealed);
  const { before, after, above } = scrollback.reflow(buffer.y + 1 + below, cols);
  resizeTerminal();

  // The bottom of the screen stays where it is in the text. But with no history, new rows use up those below the cursor.
  const dropped = before === rows ? clamp(after - before, 0, below) : 0;
  const top = Math.max(0, after - dropped - rows);
  scrollback.refill(top);
  buffer.x = Math.min(buffer.x, cols - 1);
  buffer.y = Math.max(0, after - 1 - below - top);
  buffer.savedX = Math.min(buffer.savedX, cols - 1);
  // A full-screen program returns to the saved cursor, so that must follow the text as the cursor did.
  buffer.savedY = buffer.ybase + clamp(buffer.y - savedAboveCursor, 0, rows - 1);
  return top - above;
}
