// The one binary framing, for the keeper's socket, viewers' streams and checkpoints. Big-endian:
//
//   u32 length of what follows | u8 tag | u32 length of the header | header, a JSON object | body, raw bytes
//
// A reader skips tags and header keys that it does not know, which is how a frozen protocol still grows.

import { concat, NO_BYTES, toBytes, toText } from '../common/bytes.ts';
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

function parseHeader(bytes: Uint8Array): unknown {
  try {
    const header: unknown = JSON.parse(toText(bytes));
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
    const json = JSON.stringify(header);
    const encoded = json.length > SHORT_HEADER || NOT_ASCII.test(json) ? toBytes(json) : undefined;
    const { length } = encoded ?? json;
    const frame = new Uint8Array(PREFIX_BYTES + length + body.length);
    writeLength(frame, 0, frame.length - LENGTH_BYTES);
    frame[LENGTH_BYTES] = this.tags[kind];
    writeLength(frame, LENGTH_BYTES + 1, length);
    if (encoded) frame.set(encoded, PREFIX_BYTES);
    else for (let index = 0; index < length; index++) frame[PREFIX_BYTES + index] = json.charCodeAt(index);
    frame.set(body, PREFIX_BYTES + length);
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

/** Cuts a byte stream into whole frames. */
export class FrameSplitter {
  private held: Uint8Array[] = [];
  private heldBytes = 0;
  private needed = LENGTH_BYTES;

  constructor(private readonly maxFrameBytes: number) {}

  *push(chunk: Uint8Array): Generator<Uint8Array> {
    this.held.push(chunk);
    this.heldBytes += chunk.length;
    if (this.heldBytes < this.needed) return;
    let rest = concat(this.held);
    for (;;) {
      this.needed = LENGTH_BYTES + (rest.length < LENGTH_BYTES ? 0 : readLength(rest, 0));
      if (this.needed > this.maxFrameBytes) throw malformed(`it is larger than ${this.maxFrameBytes} bytes`);
      if (rest.length < this.needed) break;
      yield rest.subarray(0, this.needed);
      rest = rest.subarray(this.needed);
    }
    this.held = rest.length > 0 ? [rest] : [];
    this.heldBytes = rest.length;
  }
}
