// The rows on which commands were entered. Each is known by its storage, which scrolling and reflow keep.

import { runsToText } from './text.ts';
import type { Emulator } from './xterm/emulator.ts';

const KEPT = 1000;
const CHECKED_COLUMNS = 16;

export class Landmarks {
  /** With how the row began: storage is reused once it leaves the history, and rows are erased. */
  private readonly rows = new Map<object, string>();

  constructor(private readonly emulator: Emulator) {}

  /** Lines have their absolute numbers. */
  add(line: number): void {
    const { emulator, rows } = this;
    let y = line - emulator.top;
    if (y < -emulator.historyLength || y >= emulator.rows) return;
    while (y > -emulator.historyLength && emulator.isWrapped('primary', y)) y--;
    rows.delete(emulator.storageOf(y));
    rows.set(emulator.storageOf(y), this.startOf(y));
    if (rows.size > KEPT) rows.delete(rows.keys().next().value as object);
  }

  lines(): number[] {
    const { emulator, rows } = this;
    const found: number[] = [];
    for (let y = -emulator.historyLength; y < emulator.rows && found.length < rows.size; y++) {
      const then = rows.get(emulator.storageOf(y));
      const now = then && this.startOf(y);
      if (now && (now.startsWith(then) || then.startsWith(now))) found.push(emulator.top + y);
    }
    return found;
  }

  private startOf(y: number): string {
    const { emulator } = this;
    return runsToText(emulator.row('primary', y, 0, Math.min(CHECKED_COLUMNS, emulator.cols)).runs, false).trimEnd();
  }
}
