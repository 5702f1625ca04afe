// What the daemon would send a painter for some output, and the screen that it has itself.

import { concat } from '../../src/common/bytes.ts';
import { Screen } from '../../src/screen/screen.ts';
import { snapshot } from '../../src/screen/snapshot.ts';
import { readLines, trimBlanks } from '../../src/screen/text.ts';

function finish(steps) {
  for (;;) {
    const { done, value } = steps.next();
    if (done) return value;
  }
}

/** The painter attaches between `before` and `after`. */
export function attachBetween(grid, before, after, aligns = false) {
  const screen = new Screen(grid, { scrollback: 5000 });
  const parts = [];
  finish(screen.feed(Buffer.from(before)));
  const first = finish(snapshot(screen, undefined, aligns));
  screen.listener = {
    output: (bytes, kind) => kind !== (aligns ? 'cluster' : 'alignment') && parts.push(bytes.slice()),
    reply() {},
    theme: () => ({}),
    allowsClipboard: () => true,
  };
  finish(screen.feed(Buffer.from(after)));
  const { emulator } = screen;
  const rows = finish(readLines(emulator, emulator.active, 0, grid.rows, {})).map(trimBlanks);
  const cursor = { x: Math.min(emulator.x, grid.cols - 1), y: emulator.y };
  emulator.dispose();
  return { snapshot: first, output: concat(parts), rows, cursor };
}
