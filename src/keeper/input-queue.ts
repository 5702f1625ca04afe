// What waits to be written to one PTY, and what has been. It changes only by records, so a keeper that adopts the
// launch gets the same queue by applying the same records.

import { concat, NO_BYTES } from '../common/bytes.ts';
import type { Frame } from '../protocol/frames.ts';
import type { InputId, InputRecords, QueuedInput } from './records.ts';

const MAX_WRITERS = 4096;

export type InputRecord = Frame<InputRecords>;

const idOf = ({ writer, number, call }: InputId): InputId => ({ writer, number, call });

export class InputQueue {
  generation = 0;
  inputs: { header: QueuedInput; body: Uint8Array }[] = [];
  inputBytes = 0;
  replyBytes = 0;
  /** Where the last query that was answered ended. */
  replyPosition = -1;
  /** What is left of the input or reply being written. Nothing may come between. */
  current: Uint8Array = NO_BYTES;
  /** How many of those bytes are being written at this moment. */
  writing = 0;
  /** The last input that was taken ends inside a sequence or a paste. */
  isUnfinished = false;
  /** The length of the tty's unfinished line. */
  lineLength = 0;
  /** The last input that a keeper died while writing. */
  interrupted: InputId | undefined;
  private currentId: InputId | undefined;
  private replies: Uint8Array[] = [];
  /** The last input of each writer, the most recent writer last. */
  private numbers = new Map<string, InputId>();

  lastOf(writer: string): InputId | undefined {
    return this.numbers.get(writer);
  }

  apply(record: InputRecord): void {
    switch (record.kind) {
      case 'input':
        return this.add(record.header, record.body);
      case 'reply':
        this.replyPosition = record.header.position;
        this.replies.push(record.body);
        this.replyBytes += record.body.length;
        return;
      case 'next':
        return record.header.isReply ? this.takeReplies() : this.takeInput();
      case 'writing':
        this.writing = record.header.length;
        return;
      case 'written':
        this.advance(record.header.length);
        this.lineLength = record.header.lineLength;
        return;
      case 'discard':
        this.keepOnly(() => false);
        this.advance(this.current.length);
        this.lineLength = 0;
        this.isUnfinished = false;
        return;
      case 'inputState': {
        const { numbers, current, ...rest } = record.header;
        Object.assign(this, rest, { current: record.body, currentId: current });
        this.numbers = new Map(numbers.map((id) => [id.writer, id]));
        return;
      }
    }
  }

  /** Nobody can tell how much of an unfinished write the tty took, so none of it is written again. */
  dropUnfinishedWrite(): void {
    if (this.writing === 0) return;
    this.interrupted = this.currentId ?? this.interrupted;
    this.advance(this.writing);
  }

  /** The records that make a new queue equal to this one. */
  snapshot(): InputRecord[] {
    const { generation, replyPosition, lineLength, isUnfinished, interrupted, currentId: current } = this;
    const numbers = [...this.numbers.values()];
    const state = { generation, numbers, replyPosition, lineLength, isUnfinished, current, interrupted };
    return [
      ...this.inputs.map((input): InputRecord => ({ kind: 'input', ...input })),
      { kind: 'reply', header: { position: replyPosition }, body: concat(this.replies) },
      { kind: 'inputState', header: state, body: this.current },
    ];
  }

  private add(header: QueuedInput, body: Uint8Array): void {
    const { writer, generation } = header;
    if (generation > this.generation) this.keepOnly((queued) => queued.generation >= generation);
    this.generation = generation;
    this.numbers.delete(writer);
    this.numbers.set(writer, idOf(header));
    if (this.numbers.size > MAX_WRITERS) this.numbers.delete(this.numbers.keys().next().value ?? '');
    this.inputs.push({ header, body });
    this.inputBytes += body.length;
  }

  private keepOnly(isKept: (queued: QueuedInput) => boolean): void {
    this.inputs = this.inputs.filter(({ header }) => isKept(header));
    this.inputBytes = this.inputs.reduce((sum, { body }) => sum + body.length, 0);
  }

  private takeReplies(): void {
    this.current = concat(this.replies);
    this.currentId = undefined;
    this.replies = [];
    this.replyBytes = 0;
  }

  private takeInput(): void {
    const input = this.inputs.shift();
    this.current = input?.body ?? NO_BYTES;
    this.currentId = input && idOf(input.header);
    this.isUnfinished = input?.header.continues ?? false;
    this.inputBytes -= this.current.length;
  }

  private advance(length: number): void {
    this.current = length < this.current.length ? this.current.subarray(length) : NO_BYTES;
    this.writing = 0;
  }
}
