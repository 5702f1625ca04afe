// The one binary framing, for the keeper's socket, viewers' streams and checkpoints. Big-endian:
//
//   u32 length of what follows | u8 tag | u32 length of the header | header, a JSON object | body, raw bytes
//
// A reader skips tags and header keys that it does not know, which is how a frozen protocol still grows.

import { allocate, NO_BYTES, toBytes, toText } from '../common/bytes.ts';
import { BerthError } from './errors.ts';

const LENGTH_BYTES = 4;
const PREFIX_BYTES = LENGTH_BYTES + 1 + 4;
const SHORT_HEADER = 256;
const NOT_ASCII = /[^\0-\x7f]/;

/** One message out of `Headers`, a map from each kind of message to its header. */
export type Frame<Headers> = {
  [Kind in keyof Headers]: { kind: Kind; header: Headers[Kind]; body: Uint8Array };
}[keyof Headers];

// These avoid a DataView and an encoder where they can, since those would be most of the cost of a keystroke's frame.
function readLength(bytes: Uint8Array, at: number): number {
  let length = 0;
  for (let index = at; index < at + LENGTH_BYTES; index++) length = length * 256 + (bytes[index] as number);
  return length;
}

function writeLength(bytes: Uint8Array, at: number, length: number): void {
  for (let index = 0; index < LENGTH_BYTES; index++) bytes[at + index] = length >>> (24 - 8 * index);
}

/** The length of the whole frame that starts there. */
export function frameLengthAt(bytes: Uint8Array, at: number): number {
  return LENGTH_BYTES + readLength(bytes, at);
}

function malformed(reason: string): BerthError {
  return new BerthError('invalid_frame', `Malformed frame: ${reason}. The format is in docs/reference/stream.md.`);
}

function headerText(bytes: Uint8Array): string {
  const text = bytes.length > SHORT_HEADER ? undefined : Reflect.apply(String.fromCharCode, undefined, bytes);
  return text === undefined || NOT_ASCII.test(text) ? toText(bytes) : text;
}

function parseHeader(bytes: Uint8Array): unknown {
  try {
    const header: unknown = JSON.parse(headerText(bytes));
    if (typeof header === 'object' && header !== null) return header;
  } catch {}
  throw malformed('its header is not a JSON object');
}

export class Codec<Headers> {
  private readonly kinds: Map<number, keyof Headers>;

  constructor(readonly tags: Record<keyof Headers, number>) {
    this.kinds = new Map(Object.entries<number>(tags).map(([kind, tag]) => [tag, kind as keyof Headers]));
  }

  encode<Kind extends keyof Headers>(kind: Kind, header: Headers[Kind], body: Uint8Array = NO_BYTES): Uint8Array {
    const frame = this.encodeHead(kind, header, body.length, body.length);
    if (body.length > 0) frame.set(body, frame.length - body.length);
    return frame;
  }

  /** All of a frame but its body, for a caller who puts the two together elsewhere. `room` is left free after it. */
  encodeHead<Kind extends keyof Headers>(kind: Kind, header: Headers[Kind], bodyLength: number, room = 0): Uint8Array {
    const json = JSON.stringify(header);
    const encoded = json.length > SHORT_HEADER || NOT_ASCII.test(json) ? toBytes(json) : undefined;
    const { length } = encoded ?? json;
    const frame = allocate(PREFIX_BYTES + length + room);
    writeLength(frame, 0, PREFIX_BYTES - LENGTH_BYTES + length + bodyLength);
    frame[LENGTH_BYTES] = this.tags[kind];
    writeLength(frame, LENGTH_BYTES + 1, length);
    if (encoded) frame.set(encoded, PREFIX_BYTES);
    else for (let index = 0; index < length; index++) frame[PREFIX_BYTES + index] = json.charCodeAt(index);
    return frame;
  }

  /** Returns undefined for an unknown tag. The header's keys are not checked. */
  decode(frame: Uint8Array): Frame<Headers> | undefined {
    if (frame.length < PREFIX_BYTES) throw malformed(`it is only ${frame.length} bytes long`);
    if (readLength(frame, 0) !== frame.length - LENGTH_BYTES) throw malformed('its length field is wrong');
    const bodyStart = PREFIX_BYTES + readLength(frame, LENGTH_BYTES + 1);
    if (bodyStart > frame.length) throw malformed('its header runs past its end');
    const kind = this.kinds.get(frame[LENGTH_BYTES] as number);
    if (kind === undefined) return undefined;
    const header = parseHeader(frame.subarray(PREFIX_BYTES, bodyStart));
    return { kind, header, body: frame.subarray(bodyStart) } as Frame<Headers>;
  }
}

/** Cuts a byte stream into whole frames. Each is a copy, so a chunk's buffer may be used again. */
export class FrameSplitter {
  private readonly lengthField: Uint8Array = new Uint8Array(LENGTH_BYTES);
  /** What is being filled: a frame, or the length field of one that came in pieces. */
  private target = this.lengthField;
  private filled = 0;

  constructor(
    private readonly maxFrameBytes: number,
    private readonly receive: (frame: Uint8Array) => void,
  ) {}

  push(chunk: Uint8Array): void {
    for (let at = 0; at < chunk.length; ) {
      if (this.filled === 0 && at + LENGTH_BYTES <= chunk.length) this.begin(frameLengthAt(chunk, at));
      const length = Math.min(this.target.length - this.filled, chunk.length - at);
      this.target.set(length === chunk.length ? chunk : chunk.subarray(at, at + length), this.filled);
      this.filled += length;
      at += length;
      if (this.target === this.lengthField && this.filled === LENGTH_BYTES)
        this.begin(frameLengthAt(this.lengthField, 0)).set(this.lengthField);
      if (this.filled < this.target.length) continue;
      const frame = this.target;
      this.target = this.lengthField;
      this.filled = 0;
      this.receive(frame);
    }
  }

  private begin(length: number): Uint8Array {
    if (length > this.maxFrameBytes) throw malformed(`it is larger than ${this.maxFrameBytes} bytes`);
    this.target = allocate(length);
    return this.target;
  }
}
