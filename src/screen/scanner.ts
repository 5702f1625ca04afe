// Cuts a program's output into plain spans and single sequences, and holds back whatever is not whole yet.
// It stands in front of the emulator, so wherever it stops is a safe point for a snapshot.
// It knows the syntax, after the DEC parser that xterm.js follows, and leaves all meaning to its sink.

import { concat, toBytes, toText } from '../common/bytes.ts';
import { BEL, CAN, DEL, ENQ, ESC, LEFT_BRACKET, SUB } from './ascii.ts';
import { widthIfAgreed } from './code-points.ts';
import { DIACRITICS, PLACEHOLDER } from './images/diacritics.ts';
import { imageDataEnd, isImageHeader, mayEndImageHeader } from './images/syntax.ts';
import { BYTE_ORDER_MARK, printableAt, SOFT_HYPHEN } from './printable.ts';
import { continuesCharacter, decodeAt, utf8Length } from './utf8.ts';

export interface ControlSequence {
  /** The private marker, intermediates and final byte, such as `?h` or `$p`. */
  name: string;
  /** As written: digits, `;` and `:`. */
  parameters: string;
}

export interface ScannerSink {
  /** Text, and sequences that are harmless whatever the state. */
  plain(bytes: Uint8Array): void;
  /** Text that is not plain, since it may change the last cell by more than a few marks, or has a disputed width. */
  cluster(text: string): void;
  /** Is offered such text first, with all that follows it. Returns the end of what it has taken, which may be nothing. */
  clusterSpan(bytes: Uint8Array, start: number, limit: number): number;
  /** Whether the last cell may take in a character that would otherwise be plain. */
  isClusterOpen(): boolean;
  bell(): void;
  /** The intermediates and the final byte. */
  escape(name: string): void;
  control(sequence: ControlSequence): void;
  command(payload: string, terminator: string): void;
  deviceControl(payload: string): void;
  /** A sequence of an image protocol, whose data comes in pieces. `header` starts with the byte after ESC. */
  image: { start(header: string): void; data(bytes: Uint8Array): void; end(isAborted: boolean): void };
  /** One of kitty's Unicode placeholders, with the marks on it. */
  placeholder(marks: string): void;
}

const REPLACEMENT = 0xfffd;
const REPLACEMENT_BYTES = 3;

const MAX_SEQUENCE_LENGTH = 256;
const MAX_PLAIN_DIGITS = 4;
const MAX_PLAIN_MARKS = 3;
const MAX_PLACEHOLDER_MARKS = 3;
/** Bounds the work of one step. It is room for nearly every emoji. */
const MAX_CLUSTER_BYTES = 32;
/** Replaces a body that grew too long. No sequence starts like this, so it is dropped when it ends. */
const OVERFLOWED = '??';

/** Finals of sequences that cost at most a row's work, ask nothing and set no mode. */
const PLAIN_FINALS = new Uint8Array(128);
for (const final of 'mHfABCDEFGda`eKXPrsu') PLAIN_FINALS[final.charCodeAt(0)] = 1;

const INTRODUCERS = {
  ground: '',
  escape: '\x1b',
  control: '\x1b[',
  command: '\x1b]',
  device: '\x1bP',
  application: '\x1b_',
  ignored: '\x1bX',
  // The body is the header.
  image: '\x1b',
  placeholder: String.fromCodePoint(PLACEHOLDER),
};
type State = keyof typeof INTRODUCERS;
const OPENED_BY: Record<string, State> = {
  '[': 'control',
  ']': 'command',
  P: 'device',
  X: 'ignored',
  '^': 'ignored',
  _: 'application',
};

/** The length of the plain sequence whose ESC is at `start`, or 0. */
function plainSequenceLength(bytes: Uint8Array, start: number, limit: number, finals: Uint8Array): number {
  const second = bytes[start + 1];
  // ESC ( B is part of every sgr0.
  if (second === 0x28) return start + 2 < limit && bytes[start + 2] === 0x42 ? 3 : 0;
  if (second !== LEFT_BRACKET) return 0;
  const end = Math.min(limit, start + MAX_SEQUENCE_LENGTH);
  let digits = 0;
  for (let i = start + 2; i < end; i++) {
    const byte = bytes[i] as number;
    if (byte < 0x30 || byte > 0x3b) return finals[byte] === 1 ? i + 1 - start : 0;
    digits = byte <= 0x39 ? digits + 1 : 0;
    if (digits > MAX_PLAIN_DIGITS) return 0;
  }
  return 0;
}

/** Where the plain span that starts at `start` ends. All output passes through this loop. */
function plainEnd(bytes: Uint8Array, start: number, limit: number, finals: Uint8Array): number {
  let marksAllowed = 0;
  let i = start;
  while (i < limit) {
    const byte = bytes[i] as number;
    if (byte >= 0x20 && byte < DEL) {
      marksAllowed = MAX_PLAIN_MARKS;
      do i++;
      while (i < limit && ((bytes[i] as number) - 0x20) >>> 0 < DEL - 0x20);
    } else if (byte < 0x20) {
      const length = byte === ESC ? plainSequenceLength(bytes, i, limit, finals) : byte === BEL || byte === ENQ ? 0 : 1;
      if (length === 0) break;
      marksAllowed = 0;
      i += length;
    } else {
      const length = utf8Length(byte);
      if (length === 0 || i + length > limit) break;
      const code = decodeAt(bytes, i, length);
      if (code < 0xa0 || code === SOFT_HYPHEN || code === BYTE_ORDER_MARK || code === PLACEHOLDER) break;
      const width = widthIfAgreed(code);
      if (width > 2) break;
      if (width > 0) marksAllowed = MAX_PLAIN_MARKS;
      else if (marksAllowed-- === 0) break;
      i += length;
    }
  }
  return i;
}

/** Where the whole, printable characters beyond ASCII that start at `start` end. */
function clusterEnd(bytes: Uint8Array, start: number, limit: number): number {
  let i = start;
  while (i - start < MAX_CLUSTER_BYTES && printableAt(bytes, i, limit) > DEL) i += utf8Length(bytes[i] as number);
  return i;
}

export class Scanner {
  private state: State = 'ground';
  private body = '';
  private bodyBytes = 0;
  private partialCharacter: number[] = [];
  private readonly plainFinals: Uint8Array;

  /** Control sequences that end in one of `watchedFinals` are never part of a plain span. */
  constructor(
    private readonly sink: ScannerSink,
    private readonly maxStringBytes: number,
    watchedFinals = '',
  ) {
    this.plainFinals = PLAIN_FINALS.slice();
    for (const final of watchedFinals) this.plainFinals[final.charCodeAt(0)] = 0;
  }

  /** Hands the sink one plain span or one sequence from `bytes[start..limit)`. Returns where it stopped. */
  scan(bytes: Uint8Array, start: number, limit: number): number {
    if (this.isIdle()) {
      const mayJoin = (bytes[start] as number) > DEL && this.sink.isClusterOpen();
      const end = mayJoin ? start : plainEnd(bytes, start, limit, this.plainFinals);
      if (end > start) {
        this.sink.plain(bytes.subarray(start, end));
        return end;
      }
      if (printableAt(bytes, start, limit) > DEL) {
        const spanEnd = this.sink.clusterSpan(bytes, start, limit);
        if (spanEnd > start) return spanEnd;
        const textEnd = clusterEnd(bytes, start, limit);
        this.sink.cluster(toText(bytes.subarray(start, textEnd)));
        return textEnd;
      }
    } else if (this.state === 'image' && this.partialCharacter.length === 0) {
      const end = imageDataEnd(bytes, start, limit);
      this.sink.image.data(bytes.subarray(start, end));
      if (end > start) return end;
    }
    let i = start;
    while (i < limit) {
      const wasString =
        this.state === 'command' || this.state === 'device' || this.state === 'application' || this.state === 'image';
      this.takeByte(bytes[i++] as number);
      if (this.isIdle() || this.state === 'image' || (wasString && this.body === '')) break;
    }
    return i;
  }

  /** What is held back. A new scanner that is fed these bytes goes on as this one would. */
  remainder(): Uint8Array {
    return concat([toBytes(INTRODUCERS[this.state] + this.body), Uint8Array.from(this.partialCharacter)]);
  }

  private isIdle(): boolean {
    return this.state === 'ground' && this.partialCharacter.length === 0;
  }

  /** As the Unicode standard advises, one U+FFFD replaces the longest start of a character, or else a single byte. */
  private takeByte(byte: number): void {
    const partial = this.partialCharacter;
    if (partial.length > 0 && !continuesCharacter(partial, byte)) {
      partial.length = 0;
      this.take(REPLACEMENT, REPLACEMENT_BYTES);
    }
    if (byte < 0x80) this.take(byte, 1);
    else if (partial.length === 0 && utf8Length(byte) === 0) this.take(REPLACEMENT, REPLACEMENT_BYTES);
    else if (partial.push(byte) === utf8Length(partial[0] as number)) {
      const { length } = partial;
      const code = decodeAt(partial, 0, length);
      partial.length = 0;
      if (code !== BYTE_ORDER_MARK) this.take(code, length);
    }
  }

  private take(code: number, length: number): void {
    if (this.state === 'placeholder' && this.takeInPlaceholder(code)) return;
    if (code === ESC) {
      this.endString('\x1b\\');
      this.enter('escape');
    } else if (code >= 0x80 && code < 0xa0) {
      // A C1 control stands for ESC and a letter. Only ST completes a string; the others abort it.
      if (code === 0x9c) this.endString('\x1b\\');
      this.enter('escape');
      this.takeInSequence(code - 0x40);
    } else if (code === CAN || code === SUB) this.enter('ground');
    else if (this.state === 'ground') this.takeInGround(code);
    else if (this.state === 'escape' || this.state === 'control') this.takeInSequence(code);
    else if (this.state === 'image') {
      if (code === BEL && this.body.startsWith(']')) this.endString('\x07');
    } else if (code === BEL && this.state === 'command') this.endString('\x07');
    else if (code >= 0x20 && this.state !== 'ignored') {
      this.collect(code, length, this.maxStringBytes);
      if (mayEndImageHeader(code)) this.startImage(this.body);
    }
  }

  /** Does nothing unless this is the whole header of an image's sequence. */
  private startImage(body: string): void {
    const introducer = INTRODUCERS[this.state];
    if (!isImageHeader(introducer, body)) return;
    this.enter('image');
    this.body = introducer.slice(1) + body;
    this.sink.image.start(this.body);
  }

  /** A placeholder is held back until its marks have come. Returns false for what follows them. */
  private takeInPlaceholder(code: number): boolean {
    const { body } = this;
    const isMark = DIACRITICS.has(code) && [...body].length < MAX_PLACEHOLDER_MARKS;
    if (isMark) this.body += String.fromCodePoint(code);
    else {
      this.enter('ground');
      this.sink.placeholder(body);
    }
    return isMark;
  }

  private takeInGround(code: number): void {
    if (code === BEL) this.sink.bell();
    else if (code === PLACEHOLDER) this.enter('placeholder');
    else if (code === ENQ || code === DEL || code === SOFT_HYPHEN) return;
    else if (code > DEL) this.sink.cluster(String.fromCodePoint(code));
    else this.sink.plain(toBytes(String.fromCodePoint(code)));
  }

  private takeInSequence(code: number): void {
    const isControl = this.state === 'control';
    if (code < 0x20 || code === DEL) this.takeInGround(code);
    else if (code > DEL) this.enter('ground');
    else if (code < (isControl ? 0x40 : 0x30)) this.collect(code, 1, MAX_SEQUENCE_LENGTH);
    else {
      const { body } = this;
      const final = String.fromCharCode(code);
      const opened = !isControl && body === '' ? OPENED_BY[final] : undefined;
      this.enter(opened ?? 'ground');
      if (isControl) this.endControl(body, final);
      else if (!opened) this.sink.escape(body + final);
    }
  }

  private collect(code: number, length: number, maxBytes: number): void {
    this.body += String.fromCodePoint(code);
    this.bodyBytes += length;
    if (this.bodyBytes <= maxBytes) return;
    // An escape sequence has no body but intermediates, and none has more than one.
    this.body = this.state === 'escape' ? '!!' : OVERFLOWED;
    this.bodyBytes = this.body.length;
  }

  private endControl(body: string, final: string): void {
    const [, marker, parameters, intermediates] = /^([<-?]?)([0-;]*)([ -/]*)$/.exec(body) ?? [];
    if (parameters !== undefined) this.sink.control({ name: `${marker}${intermediates}${final}`, parameters });
  }

  private endString(terminator: string): void {
    // A command of kitty's needs no data.
    if (this.state === 'application') this.startImage(`${this.body};`);
    const { state, body } = this;
    this.state = 'ground';
    this.enter('ground');
    if (state === 'image') this.sink.image.end(false);
    else if (state === 'command') this.sink.command(body, terminator);
    else if (state === 'device') this.sink.deviceControl(body);
  }

  private enter(state: State): void {
    if (this.state === 'image') this.sink.image.end(true);
    this.state = state;
    this.body = '';
    this.bodyBytes = 0;
  }
}
