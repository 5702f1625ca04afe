// How far a terminal's output may run ahead of what the daemon has parsed. That much waits in both processes, so the
// terminals that are behind share one total.

import { KiB, MiB } from '../common/bytes.ts';

const TOTAL_BYTES = 2 * MiB;
/** This keeps a lone flood at full speed. It is also how much is left to show after a Ctrl-C. */
export const MAX_WINDOW_BYTES = 512 * KiB;
/** A daemon reports its progress only after each 32 KiB, so a window that small would never open again. */
const MIN_WINDOW_BYTES = 48 * KiB;

export class SharedWindow {
  private readonly behind = new Set<object>();

  /** Each terminal's share. One that waits learns of a larger share with the daemon's next report. */
  get bytes(): number {
    return Math.max(MIN_WINDOW_BYTES, Math.min(MAX_WINDOW_BYTES, TOTAL_BYTES / this.behind.size));
  }

  update(log: object, unparsedBytes: number): void {
    if (unparsedBytes >= MIN_WINDOW_BYTES) this.behind.add(log);
    else this.behind.delete(log);
  }
}
