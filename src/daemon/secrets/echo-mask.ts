// Filters a keeper's log before anything reads it, and replaces a literal echo of a secret with stars. Each star
// replaces one byte, so log positions do not change.

import type { HeldSecret, LogEntry } from '../../protocol/keeper.ts';
import { MAX_SECRETS } from '../../protocol/limits.ts';
import type { Note, SecretKeys } from '../keepers/notes.ts';
import type { LogFilter, LogObserver } from '../launch/observer.ts';
import { hasText, possibleLines, splitLines, withUnescaped } from './typed-lines.ts';

const STAR = 0x2a;
/** A shorter secret would match all over ordinary output, escape sequences included. */
const MIN_BYTES = 4;
/** A short secret is masked only for a while: stars in a list of guesses would give it away. */
const SHORT_BYTES = 8;
const SHORT_LIFE_MS = 60_000;
// Output that ends with the start of a secret is held for the rest: for long if an echo is likely, and otherwise
// briefly.
const LIKELY_FOR_MS = 10_000;
const LONG_HOLD_MS = 1000;
const SHORT_HOLD_MS = 15;

/** The most bytes that are kept of one line. A tty takes no longer line. */
export const MAX_TYPED_BYTES = 4096;

/**
 * The typed secrets that the log's notes have revealed. They go into checkpoints, which only the keeper's memory holds.
 */
export interface TypedSecrets {
  entered: HeldSecret[];
  /** The unfinished line, as of the last note. */
  line: SecretKeys & Omit<HeldSecret, 'value'>;
}

type Secret = Omit<HeldSecret, 'value'> & { value: Buffer };
type Output = LogEntry & { type: 'output' };

/** The length of the longest prefix of `value` that is a suffix of `bytes`. */
function overlap(bytes: Buffer, value: Buffer): number {
  for (let length = Math.min(bytes.length, value.length - 1); length > 0; length--) {
    if (value.compare(bytes, bytes.length - length, bytes.length, 0, length) === 0) return length;
  }
  return 0;
}

/**
 * Masks a piece of a pipe's output, which the log holds only in base64. `rest` may be the start of a secret: prepend it
 * to the next piece.
 */
export function maskPiece(piece: Buffer, secrets: Pick<Secret, 'value'>[]): { masked: Buffer; rest: Buffer } {
  const masked = secrets.length > 0 ? Buffer.from(piece) : piece;
  for (const { value } of secrets)
    for (let at = piece.indexOf(value); at >= 0; at = piece.indexOf(value, at + 1))
      masked.fill(STAR, at, at + value.length);
  const end = masked.length - Math.max(0, ...secrets.map(({ value }) => overlap(masked, value)));
  return { masked: masked.subarray(0, end), rest: masked.subarray(end) };
}

function maskable(secrets: HeldSecret[]): HeldSecret[] {
  return secrets.filter(({ value }) => Buffer.byteLength(value) >= MIN_BYTES);
}

function secretsIn({ bytes, position, time }: TypedSecrets['line']): HeldSecret[] {
  return maskable(possibleLines(bytes).map((value) => ({ position, time, value })));
}

export class EchoMask implements LogFilter, LogObserver<TypedSecrets | undefined> {
  /** The position after the last star. */
  private maskedUntil = 0;
  private passOn: (entry: LogEntry, body: Uint8Array) => void = () => {};
  private written: HeldSecret[];
  /** All the secrets that are masked. */
  private secrets: Secret[] = [];
  /** The unmasked end of the output so far, if it may be the start of a secret. */
  private carried: Buffer = Buffer.alloc(0);
  /** The entries that have not been passed on. Their output is the end of `carried`. */
  private held: { entry: LogEntry; body: Uint8Array }[] = [];
  private timer: NodeJS.Timeout | undefined;

  constructor(
    known: HeldSecret[],
    private typed?: TypedSecrets,
  ) {
    this.written = maskable(known);
    this.rebuildSecrets();
  }

  get isActive(): boolean {
    return this.secrets.length > 0;
  }

  /** Whether a person has started typing a secret for this command, and has not entered it. */
  isTyping(command: number): boolean {
    return this.typed?.line.command === command && hasText(this.typed.line.bytes);
  }

  /** Replay from a checkpoint inside an echo would see only the end of the secret, and could not mask it. */
  needsLogBefore(position: number): boolean {
    return position < this.maskedUntil;
  }

  save(): TypedSecrets | undefined {
    return this.typed;
  }

  push(entry: LogEntry, body: Uint8Array, passOn: EchoMask['passOn']): void {
    this.passOn = passOn;
    if (entry.type === 'secret') this.addSecret(entry);
    if (entry.type === 'note') this.addKeys(entry);
    if (this.secrets.length === 0 && this.held.length === 0) return this.passOn(entry, body);
    // A copy, since stars are written into it.
    this.held.push({ entry, body: Uint8Array.from(body) });
    if (entry.type === 'output') this.scan(entry, body);
    else if (entry.type === 'exit' || !this.timer) this.release(Number.POSITIVE_INFINITY);
  }

  /** The secrets that are masked in output at this position and time. */
  liveAt(position: number, time: number): Secret[] {
    return this.secrets.filter(
      (secret) =>
        secret.position < position && (secret.value.length >= SHORT_BYTES || time - secret.time < SHORT_LIFE_MS),
    );
  }

  private addSecret({ position, time, value }: HeldSecret): void {
    if (Buffer.byteLength(value) < MIN_BYTES || this.written.some((secret) => secret.position === position)) return;
    this.written = [...this.written.slice(1 - MAX_SECRETS), { position, time, value }];
    this.rebuildSecrets();
  }

  private addKeys({ note, position, time }: LogEntry & { type: 'note' }): void {
    const { secretKeys: keys } = note as Note;
    const { entered = [], line } = this.typed ?? {};
    // This reads ahead of the screen, so a checkpoint can know of notes that are replayed after it.
    if (!keys || (line && position <= line.position)) return;
    const isSameCommand = line?.command === keys.command;
    const lines = splitLines((isSameCommand ? line.bytes : '') + keys.bytes).map((bytes) => ({
      ...keys,
      position,
      time,
      bytes: bytes.slice(-MAX_TYPED_BYTES),
    }));
    const unfinished = lines.pop() as TypedSecrets['line'];
    const ended = [...(line && !isSameCommand ? [line] : []), ...lines.slice(0, MAX_SECRETS / 2)].flatMap(secretsIn);
    this.typed = { entered: [...entered, ...ended].slice(-MAX_SECRETS), line: unfinished };
    this.rebuildSecrets();
  }

  /** The unfinished line counts too, since a program can take it without Enter. */
  private rebuildSecrets(): void {
    const typed = this.typed ? [...this.typed.entered, ...secretsIn(this.typed.line)] : [];
    const written = this.written.flatMap((secret) =>
      withUnescaped(secret.value).map((value) => ({ ...secret, value })),
    );
    this.secrets = [...maskable(written), ...typed].map((secret) => ({ ...secret, value: Buffer.from(secret.value) }));
  }

  private scan({ position, time }: Output, body: Uint8Array): void {
    const text = Buffer.concat([this.carried, body]);
    const live = this.liveAt(position, time);
    for (const { value } of live) {
      for (let at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + 1))
        this.maskRange(text.length - at, text.length - at - value.length);
    }
    const partialLength = Math.max(0, ...live.map(({ value }) => overlap(text, value)));
    this.carried = Buffer.from(text.subarray(text.length - partialLength));
    this.release(this.positionBefore(partialLength));
    if (this.held.length === 0) return;
    const isLikely = partialLength >= MIN_BYTES || live.some((secret) => time - secret.time < LIKELY_FOR_MS);
    this.timer = setTimeout(() => this.release(Number.POSITIVE_INFINITY), isLikely ? LONG_HOLD_MS : SHORT_HOLD_MS);
  }

  /** Masks a range of the held output. `from` and `to` count back from its end. */
  private maskRange(from: number, to: number): void {
    let behind = 0;
    for (let index = this.held.length - 1; index >= 0 && behind < from; index--) {
      const { entry, body } = this.held[index] as (typeof this.held)[0];
      const end = body.length - Math.max(0, to - behind);
      if (end > 0) {
        body.fill(STAR, Math.max(0, body.length - (from - behind)), end);
        this.maskedUntil = Math.max(this.maskedUntil, entry.position + end);
      }
      behind += body.length;
    }
  }

  /** Where the last `count` bytes of output start. */
  private positionBefore(count: number): number {
    let left = count;
    for (const { entry, body } of this.held.toReversed()) {
      if (left <= body.length) return entry.position + body.length - left;
      left -= body.length;
    }
    return 0;
  }

  private release(until: number): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    for (let [next] = this.held; next && next.entry.position < until; [next] = this.held) {
      const { entry, body } = next;
      const length = Math.min(body.length, until - entry.position);
      if (length < body.length) this.held[0] = { entry: { ...entry, position: until }, body: body.subarray(length) };
      else this.held.shift();
      this.passOn(entry, body.subarray(0, length));
    }
  }
}
