// Returns memory to the system. Left alone, an idle process never collects its garbage, and malloc keeps what is freed.

import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { MiB } from '../common/bytes.ts';
import { platform } from './index.ts';
import { setHeapGrowth } from './v8-flags.ts';

/** A collection stops everything for some milliseconds, so it waits until the freeing has settled. */
const QUIET_TICKS = 5;
/** Less than this in a second is the usual turnover, which the usual collections see to. */
const BURST_BYTES = MiB;

let gc: (() => void) | undefined;

function collect(): void {
  setFlagsFromString('--expose-gc');
  gc ??= runInNewContext('gc');
  gc?.();
}

export class Memory {
  private quietTicks = Number.POSITIVE_INFINITY;
  private freedBytes = 0;
  private isShort = false;

  /** This much is no longer needed. Leave it out for something large. */
  freed(bytes = BURST_BYTES): void {
    this.freedBytes += bytes;
  }

  /** So much is in use that garbage must not add to it. V8 then collects more often, until the freeing has settled. */
  runsShort(): void {
    this.quietTicks = 0;
    if (this.isShort) return;
    this.isShort = true;
    setHeapGrowth('tight');
    // V8 sets the next limit only in a collection.
    collect();
  }

  /** Run once a second. Buffers are freed on another thread, a moment after their collection. */
  tick(): void {
    this.quietTicks = this.freedBytes >= BURST_BYTES ? 0 : this.quietTicks + 1;
    this.freedBytes = 0;
    if (this.quietTicks === QUIET_TICKS) {
      this.isShort = false;
      setHeapGrowth('loose');
      collect();
    } else if (this.quietTicks === QUIET_TICKS + 1) platform.trimHeap();
  }
}
