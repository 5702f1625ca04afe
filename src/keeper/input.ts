// Writes input, and the daemon's replies to queries, to one PTY. Each step is stored before it takes effect.

import { KiB, NO_BYTES } from '../common/bytes.ts';
import type { Pty } from '../platform/platform.ts';
import { BerthError } from '../protocol/errors.ts';
import type { InputOutcome, ToKeeper } from '../protocol/keeper.ts';
import type { InputQueue, InputRecord } from './input-queue.ts';
import { LineLimit } from './line-limit.ts';
import type { InputRecords } from './records.ts';
import { records } from './records.ts';

/** A program that sends queries without reading gets no more bytes of replies than this. */
const MAX_REPLY_BYTES = 256 * KiB;
/** A writer that stops inside a sequence holds replies up for this long. */
const UNFINISHED_MS = 1000;
const MAX_RETRY_MS = 32;

/** Stores a record, and in the same step logs the note if there is one. */
export type Commit = (record: Uint8Array, note?: unknown) => void;

export function interruptedInput(): BerthError {
  return new BerthError(
    'input_lost',
    'The keeper died while it wrote this input, so the program may not have all of it. Check before you send it again.',
  );
}

export class Input {
  private unfinishedUntil: number;
  private readonly line: LineLimit;
  private pendingAnswers: (() => void)[] = [];
  private retry: NodeJS.Timeout | undefined;
  private retryMs = 1;

  constructor(
    private readonly pty: Pty,
    private readonly queue: InputQueue,
    private readonly limitBytes: number,
    private readonly commit: Commit,
  ) {
    this.line = new LineLimit(pty, queue.lineLength);
    this.unfinishedUntil = queue.isUnfinished ? Number.POSITIVE_INFINITY : 0;
  }

  get isIdle(): boolean {
    return this.queue.current.length === 0 && this.queue.inputs.length === 0;
  }

  /** `answer` is held back while the queue is over its limit. The note is logged just before the first byte is written. */
  add(header: ToKeeper['input'], bytes: Uint8Array, answer: (outcome: InputOutcome) => void): void {
    const { writer, number, id: call, generation, continues, note, isResent } = header;
    const { interrupted } = this.queue;
    if (interrupted?.writer === writer && interrupted.number === number) throw interruptedInput();
    const wasAccepted = isResent && this.queue.lastOf(writer)?.call === call;
    const outcome = wasAccepted ? 'accepted' : this.judge(header);
    if (outcome === 'accepted' && !wasAccepted) {
      // Ctrl-C must not wait behind a held line, which the tty would discard anyway.
      if (this.line.isHolding && bytes.length === 1 && bytes[0] === 0x03) this.discard();
      this.record('input', { writer, number, call, generation, continues, note }, bytes);
    }
    this.pendingAnswers.push(() => answer(outcome));
    this.pump();
  }

  /** Replay after a crash brings the same queries up again, at the same positions. */
  addReply(position: number, bytes: Uint8Array): void {
    if (position <= this.queue.replyPosition) return;
    this.record('reply', { position }, this.queue.replyBytes + bytes.length > MAX_REPLY_BYTES ? NO_BYTES : bytes);
    if (!this.retry) this.pump();
  }

  /** Replies are still written. */
  discard(): void {
    this.record('discard', {});
    this.line.reset();
    this.unfinishedUntil = 0;
    this.pump();
  }

  /** Writes what the tty takes now, and comes back for the rest. */
  pump(): void {
    const { queue } = this;
    clearTimeout(this.retry);
    this.retry = undefined;
    while (queue.current.length > 0 ? this.writeCurrent() : this.takeNext());
    if (this.isIdle && this.unfinishedUntil === Number.POSITIVE_INFINITY) {
      this.unfinishedUntil = performance.now() + UNFINISHED_MS;
    }
    if (queue.current.length > 0 || queue.replyBytes > 0) {
      this.retry = setTimeout(() => this.pump(), this.retryMs);
      this.retryMs = Math.min(2 * this.retryMs, MAX_RETRY_MS);
    }
    if (queue.inputBytes <= this.limitBytes) for (const release of this.pendingAnswers.splice(0)) release();
  }

  private judge({ writer, number, generation }: ToKeeper['input']): InputOutcome {
    if (!this.pty.isRunning) return 'closed';
    if (number <= (this.queue.lastOf(writer)?.number ?? -1)) return 'duplicate';
    return generation < this.queue.generation ? 'superseded' : 'accepted';
  }

  /** Returns false if there is nothing to write. */
  private takeNext(): boolean {
    const [input] = this.queue.inputs;
    if (this.queue.replyBytes > 0 && performance.now() >= this.unfinishedUntil) this.record('next', { isReply: true });
    else if (input) {
      this.unfinishedUntil = input.header.continues ? Number.POSITIVE_INFINITY : 0;
      this.record('next', { isReply: false }, NO_BYTES, input.header.note);
    } else return false;
    return true;
  }

  /** Returns false if the tty takes nothing now. */
  private writeCurrent(): boolean {
    const length = this.line.admit(this.queue.current);
    if (length === 0) return false;
    const bytes = this.queue.current.subarray(0, length);
    this.record('writing', { length });
    const written = this.pty.write(bytes);
    this.record('written', { length: written, lineLength: this.line.wrote(bytes.subarray(0, written)) });
    if (written > 0) this.retryMs = 1;
    return written > 0;
  }

  private record<Kind extends keyof InputRecords>(
    kind: Kind,
    header: InputRecords[Kind],
    body = NO_BYTES,
    note?: unknown,
  ): void {
    const record = { kind, header, body } as InputRecord;
    this.commit(records.encode(record.kind, record.header, body), note);
    this.queue.apply(record);
  }
}
