// Behind ssh, a write to the terminal says nothing of the link: ssh takes megabytes at once, and a Ctrl-C would wait behind
// them all. So a query goes along with the output, and that counts as drawn only when the terminal has answered.

import { KiB } from '../../protocol/bytes.ts';
import { CSI } from '../../screen/ansi.ts';

/** Device attributes, the query that most terminals answer. */
const QUERY = Buffer.from(`${CSI}c`);
const REPLY = /^\x1b\[\?[\d;]*c$/;
const BYTES_A_QUERY = KiB;
/** About what the daemon counts for a frame beyond its output. */
const FRAME_OVERHEAD = 64;
/** Too little output to ask about counts as drawn after this. Any sooner, and the daemon would take it for the link's delay. */
const UNASKED_MS = 250;
const FIRST_REPLY_MS = 2000;
const REPLY_MS = 10_000;
/** Anywhere else a query would part a character from its combining marks, or from a request to repeat it. */
const UP_TO_A_GAP = /^.*(?:[\r\n]|\x1b\[[0-?]*[ -/]*[@-ac-~])/s;

/** Undefined if it is better to wait for the next output. */
function placeForQuery(output: Uint8Array): number | undefined {
  const start = Math.max(0, output.length - BYTES_A_QUERY);
  const gap = UP_TO_A_GAP.exec(Buffer.from(output.subarray(start)).toString('latin1'));
  if (gap) return start + gap[0].length;
  return start > 0 ? output.length : undefined;
}

export class Receipts {
  private terminal: 'untried' | 'answers' | 'silent' = 'untried';
  /** For each query on its way, in order: what is to be told of its reply. */
  private readonly asked: (() => void)[][] = [];
  private readonly unasked = new Set<() => void>();
  private unaskedBytes = 0;
  private patience: NodeJS.Timeout | undefined;

  constructor(private readonly write: (bytes: Uint8Array) => Promise<void>) {}

  /** Before any output, so that the first reply is not held up by it. */
  greet(): void {
    this.ask();
    void this.write(QUERY);
  }

  /** Resolves once it has reached the terminal. */
  async deliver(output: Uint8Array): Promise<void> {
    if (this.terminal === 'silent') return this.write(output);
    const received = new Promise<void>((resolve) => {
      this.unasked.add(resolve);
      setTimeout(() => this.unasked.delete(resolve) && resolve(), UNASKED_MS).unref();
    });
    this.unaskedBytes += output.length + FRAME_OVERHEAD;
    const place = this.unaskedBytes < BYTES_A_QUERY ? undefined : placeForQuery(output);
    if (place !== undefined) this.ask();
    await this.write(
      place === undefined ? output : Buffer.concat([output.subarray(0, place), QUERY, output.subarray(place)]),
    );
    await received;
  }

  /** Programs' queries never reach the outer terminal, so any such reply is ours. */
  takeReply(token: string): boolean {
    if (!REPLY.test(token)) return false;
    this.terminal = 'answers';
    for (const tell of this.asked.shift() ?? []) tell();
    this.awaitReply();
    return true;
  }

  /** Leaving any sooner would let replies land at the user's prompt. */
  settled(): Promise<void> {
    return new Promise((resolve) => this.asked.at(-1)?.push(resolve) ?? resolve());
  }

  private ask(): void {
    this.asked.push([...this.unasked]);
    this.unasked.clear();
    this.unaskedBytes = 0;
    if (this.asked.length === 1) this.awaitReply();
  }

  private awaitReply(): void {
    clearTimeout(this.patience);
    if (this.asked.length === 0) return;
    const giveUp = (): void => {
      if (this.terminal === 'untried') this.terminal = 'silent';
      for (const tell of this.asked.splice(0).flat()) tell();
    };
    this.patience = setTimeout(giveUp, this.terminal === 'untried' ? FIRST_REPLY_MS : REPLY_MS);
  }
}
