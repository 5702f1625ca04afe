// Asks the outer terminal, and takes its replies out of the input. Programs' queries never reach it, so every reply is
// ours. A terminal skips the queries that it does not know, so each batch ends with one that all terminals answer.
// Strings here are latin1.

import { CSI } from '../../screen/ansi.ts';

/** A request for device attributes. Its reply says that all that was written before it has been read. */
export const LAST_QUERY = `${CSI}c`;
const LAST_REPLY = /^\x1b\[\?[\d;]*c$/;
/** No key has one of these forms. */
const REPLY = /^\x1b(\[([?>][\d;]*(\$y|[cnmuRS])|[\d;:]+(\$y|[nt]))$|\]\d|[P_].)/s;
/** What never answers is no terminal, but a script. */
const FIRST_REPLY_MS = 3000;
const REPLY_MS = 10_000;

/** Is shown each sequence that arrives, and returns whether it was a reply that it had asked for. */
export type ReplyReader = (token: string) => boolean;

export class OuterQueries {
  private terminal: 'untried' | 'answers' | 'silent' = 'untried';
  private readonly readers = new Set<ReplyReader>();
  /** For each unanswered batch, in order: what waits for it. A batch that is given up keeps its place. */
  private readonly batches: (() => void)[][] = [];
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly write: (queries: string) => unknown) {}

  /** Whether the terminal has ever replied. */
  get answers(): boolean {
    return this.terminal === 'answers';
  }

  get isSilent(): boolean {
    return this.terminal === 'silent';
  }

  /** Whether replies are on their way. */
  get isAwaited(): boolean {
    return this.batches.length > 0 && !this.isSilent;
  }

  /** Whether replies could still come, however late. */
  get isUnanswered(): boolean {
    return this.batches.length > 0;
  }

  /** Returns a function that removes the reader. */
  read(reader: ReplyReader): () => void {
    this.readers.add(reader);
    return () => void this.readers.delete(reader);
  }

  /** Resolves once the readers have seen all the replies, or the terminal has taken too long. */
  ask(queries = ''): Promise<void> {
    this.write(queries + LAST_QUERY);
    return this.expect();
  }

  /** Like `ask`, for a caller that writes `LAST_QUERY` itself, at once. */
  expect(): Promise<void> {
    if (this.batches.push([]) === 1) this.awaitReply();
    return this.settled();
  }

  /** Resolves when no reply is on its way. Giving up the tty sooner would let replies land at the user's prompt. */
  settled(): Promise<void> {
    return new Promise((resolve) => (this.isAwaited ? this.batches.at(-1)?.push(resolve) : resolve()));
  }

  /** Returns whether the token is a reply. */
  take(token: string): boolean {
    if (!token.startsWith('\x1b')) return false;
    const wasRead = [...this.readers].map((reader) => reader(token)).includes(true);
    if (!wasRead && !REPLY.test(token)) return false;
    this.terminal = 'answers';
    if (LAST_REPLY.test(token)) for (const resolve of this.batches.shift() ?? []) resolve();
    this.awaitReply();
    return true;
  }

  /** The terminal is gone. */
  hungUp(): void {
    clearTimeout(this.timer);
    this.terminal = 'silent';
    this.giveUp();
  }

  private awaitReply(): void {
    clearTimeout(this.timer);
    if (!this.isAwaited) return;
    this.timer = setTimeout(() => this.giveUp(), this.answers ? REPLY_MS : FIRST_REPLY_MS).unref();
  }

  private giveUp(): void {
    for (const waiting of this.batches) for (const resolve of waiting.splice(0)) resolve();
    // A terminal that has answered before has lost these, and later replies must not be counted for them.
    if (this.answers) this.batches.length = 0;
    else this.terminal = 'silent';
  }
}
