// Behind ssh, a finished write says nothing about the link: ssh buffers megabytes, and a Ctrl-C would wait behind them.
// So a query is sent along with the output, and the output counts as drawn only when the terminal has replied.

import { KiB } from '../../common/bytes.ts';
import { LAST_QUERY, type OuterQueries } from './outer-queries.ts';

const QUERY = Buffer.from(LAST_QUERY);
const BYTES_PER_QUERY = KiB;
/** About what the daemon counts for a frame beyond its output. */
const FRAME_OVERHEAD = 64;
/** Output that is too short for a query counts as drawn after this. The daemon would take a shorter time for latency. */
const UNASKED_MS = 250;
/** A query anywhere else could separate a character from its combining marks, or from a request to repeat it. */
const UP_TO_A_GAP = /^.*(?:[\r\n]|\x1b\[[0-?]*[ -/]*[@-ac-~])/s;

/** Returns undefined if it is better to wait for the next output. */
function placeForQuery(output: Uint8Array): number | undefined {
  const start = Math.max(0, output.length - BYTES_PER_QUERY);
  const gap = UP_TO_A_GAP.exec(Buffer.from(output.subarray(start)).toString('latin1'));
  if (gap) return start + gap[0].length;
  return start > 0 ? output.length : undefined;
}

export class OutputAcks {
  private readonly unasked = new Set<() => void>();
  private unaskedBytes = 0;

  constructor(
    private readonly queries: OuterQueries,
    private readonly write: (bytes: Uint8Array) => Promise<void>,
  ) {}

  /** Resolves once the output has reached the terminal. */
  async deliver(output: Uint8Array): Promise<void> {
    if (this.queries.isSilent) return this.write(output);
    const received = new Promise<void>((resolve) => {
      this.unasked.add(resolve);
      setTimeout(() => this.unasked.delete(resolve) && resolve(), UNASKED_MS).unref();
    });
    this.unaskedBytes += output.length + FRAME_OVERHEAD;
    const place = this.unaskedBytes < BYTES_PER_QUERY ? undefined : placeForQuery(output);
    if (place !== undefined) this.ask();
    await this.write(
      place === undefined ? output : Buffer.concat([output.subarray(0, place), QUERY, output.subarray(place)]),
    );
    await received;
  }

  private ask(): void {
    const asked = [...this.unasked];
    this.unasked.clear();
    this.unaskedBytes = 0;
    void this.queries.expect().then(() => {
      for (const resolve of asked) resolve();
    });
  }
}
