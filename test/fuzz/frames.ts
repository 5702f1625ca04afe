// Frames arrive as they were sent, wherever the stream is cut, and damaged ones are refused just where the format says.

import assert from 'node:assert';
import fc from 'fast-check';
import { FrameSplitter } from '../../src/protocol/frames.ts';
import { fromKeeper, toKeeper } from '../../src/protocol/keeper.ts';
import { linkCodec } from '../../src/protocol/link.ts';
import { fromViewer, toViewer } from '../../src/protocol/stream.ts';
import { bytes, mutated, one } from './mutations.ts';

const REFUSED = 'refused';
const ROOMY = 65_536;

/** Ends with REFUSED if a frame was. */
function receive(codec, stream, cuts, limit) {
  const ends = [...cuts.map((cut) => cut % (stream.length + 1)).sort((a, b) => a - b), stream.length];
  const received = [];
  const splitter = new FrameSplitter(limit, (encoded) => {
    const frame = codec.decode(encoded);
    if (frame) received.push([frame.kind, frame.header, Uint8Array.from(frame.body)]);
  });
  try {
    for (const [index, end] of ends.entries()) splitter.push(stream.subarray(ends[index - 1] ?? 0, end));
  } catch (error) {
    if (error.code !== 'invalid_frame') throw error;
    received.push(REFUSED);
  }
  return received;
}

function objectIn(json) {
  try {
    const value = JSON.parse(new TextDecoder().decode(json));
    return typeof value === 'object' && value;
  } catch {
    return false;
  }
}

/** The same, from the whole stream and with none of berth's code. */
function read({ tags }, stream, limit) {
  const frames = [];
  for (let rest = stream; rest.length >= 4; ) {
    const end = 4 + rest.readUInt32BE(0);
    if (end > limit) return [...frames, REFUSED];
    if (end > rest.length) break;
    const bodyStart = end < 9 ? Number.POSITIVE_INFINITY : 9 + rest.readUInt32BE(5);
    if (bodyStart > end) return [...frames, REFUSED];
    const kind = Object.keys(tags).find((name) => tags[name] === rest[4]);
    const header = objectIn(rest.subarray(9, bodyStart));
    if (kind && !header) return [...frames, REFUSED];
    if (kind) frames.push([kind, header, Uint8Array.from(rest.subarray(bodyStart, end))]);
    rest = rest.subarray(end);
  }
  return frames;
}

const headers = fc
  .dictionary(fc.string(), fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.string({ unit: 'binary', maxLength: 300 })), {
    maxKeys: 4,
  })
  .map((header) => JSON.parse(JSON.stringify(header)));

const conversations = one([fromViewer, toViewer, toKeeper, fromKeeper, linkCodec]).chain((codec) =>
  fc.array(fc.tuple(one(Object.keys(codec.tags)), headers, bytes), { minLength: 1, maxLength: 5 }).chain((sent) => {
    const encoded = sent.map((frame) => codec.encode(...frame));
    return mutated(fc.constant(Buffer.concat(encoded)), 3000).map((damaged) => ({ codec, sent, encoded, damaged }));
  }),
);

export const frames = fc.property(
  conversations,
  fc.array(fc.nat(), { maxLength: 40, size: 'max' }),
  ({ codec, sent, encoded, damaged }, cuts) => {
    const stream = Buffer.concat(encoded);
    const lengths = encoded.map(({ length }) => length);
    const longest = Math.max(...lengths);
    assert.deepStrictEqual(receive(codec, stream, cuts, longest), sent);
    assert.deepStrictEqual(receive(codec, stream, cuts, longest - 1), [
      ...sent.slice(0, lengths.indexOf(longest)),
      REFUSED,
    ]);
    assert.deepStrictEqual(receive(codec, damaged, cuts, ROOMY), read(codec, damaged, ROOMY));
  },
);
