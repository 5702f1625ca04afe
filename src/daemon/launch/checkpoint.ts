// The format of a checkpoint, which a keeper holds in place of the log before it. It has a small summary, which a new
// daemon gets at once, and a body, which is fetched only to wake the terminal. The body is a head, and then the blocks of
// the history, the tail and the images. Blocks never change, so the keeper is sent each of them once.

import { promisify } from 'node:util';
import { deflateRaw, inflateRaw } from 'node:zlib';
import { Codec, frameLengthAt } from '../../protocol/frames.ts';
import type { SavedImages } from '../../screen/images/images.ts';
import type { PackedText } from '../../screen/packed-text.ts';
import type { SavedFacts, SavedScreen } from '../../screen/saved.ts';
import { savedBlocks } from '../../screen/xterm/history/history.ts';
import type { SavedScrollback } from '../../screen/xterm/scrollback.ts';
import { zlib } from './compression.ts';
import type { ReaderState } from './log-reader.ts';
import { type SavedTail, Tail, type TailBounds } from './tail.ts';
import { type TailBlock, TailBlockWriter } from './tail-block.ts';

/** Raise this, and add a migration to `checkpoint-schema.ts`, when a saved key changes its name or meaning. */
export const CHECKPOINT_VERSION = 2;

export interface CheckpointSummary<Observers = object> {
  version: typeof CHECKPOINT_VERSION;
  reader: ReaderState;
  /** Each observer's saved state, by its name. */
  observers: Observers;
}

/** Each observer's `bulk`, by its name. */
type Bulk = Record<string, unknown>;

export interface BodyToPack {
  screen: Required<SavedScreen>;
  tail: { tail: SavedTail; parts: Uint8Array[] };
  bulk: Bulk;
}

export interface UnpackedBody {
  screen: SavedScreen;
  tail: Tail;
  bulk: Bulk;
  /** The id under which the keeper holds each block. */
  ids: Map<Uint8Array, number>;
}

type PartList = [id: number, length: number][];

interface Frames {
  /** Body: the screen's bytes. */
  head: {
    screen: SavedFacts;
    history: Omit<SavedScrollback, 'parts'>;
    tail: SavedTail;
    bulk: Bulk;
    historyParts: PartList;
    tailParts: PartList;
    images?: Omit<SavedImages, 'parts'>;
    imageParts?: PartList;
  };
  /** Body: another frame, deflated. */
  deflated: object;
  /** The whole body in release 1. Body: the screen's bytes with all its history, then those of the tail's pieces. */
  v1: {
    screen: SavedFacts;
    screenBytes: number;
    tail: TailBounds & { pieces: [end: number, x: number, y: number, length: number][] };
  };
}

const codec = new Codec<Frames>({ v1: 1, deflated: 2, head: 3 });

/** Returns the body's parts, the head first. */
export async function packBody(
  { screen, tail, bulk }: BodyToPack,
  idOf: (part: Uint8Array) => number,
): Promise<Uint8Array[]> {
  const { parts, ...history } = screen.history;
  const { parts: imageParts, ...images } = screen.images;
  const list = (some: Uint8Array[]): PartList => some.map((part) => [idOf(part), part.length]);
  const header = {
    screen: screen.facts,
    history,
    tail: tail.tail,
    bulk,
    historyParts: list(parts),
    tailParts: list(tail.parts),
    images,
    imageParts: list(imageParts),
  };
  const head = await promisify(deflateRaw)(codec.encode('head', header, screen.bytes), { level: 1 });
  return [codec.encode('deflated', {}, head), ...parts, ...tail.parts, ...imageParts];
}

async function headOf(bytes: Uint8Array): Promise<ReturnType<typeof codec.decode>> {
  const frame = codec.decode(bytes.subarray(0, frameLengthAt(bytes, 0)));
  return frame?.kind === 'deflated' ? codec.decode(await promisify(inflateRaw)(frame.body)) : frame;
}

/** Returns only the text, which refers to `bytes`. Undefined if the body does not have that ready. */
export async function unpackText(bytes: Uint8Array): Promise<PackedText | undefined> {
  let at = frameLengthAt(bytes, 0);
  const frame = await headOf(bytes);
  if (frame?.kind !== 'head' || !frame.header.screen.text) return undefined;
  const { history, historyParts } = frame.header;
  const parts = historyParts.map(([, length]) => {
    at += length;
    return bytes.subarray(at - length, at);
  });
  return { ...frame.header.screen.text, blocks: savedBlocks({ ...history, parts }, zlib) };
}

export async function unpackBody(bytes: Uint8Array): Promise<UnpackedBody> {
  let at = frameLengthAt(bytes, 0);
  const frame = await headOf(bytes);
  if (frame?.kind === 'v1') return fromV1(frame.header, frame.body);
  if (frame?.kind !== 'head') throw new Error('the checkpoint is from a newer berth');
  const ids = new Map<Uint8Array, number>();
  function take([id, length]: PartList[0]): Uint8Array {
    // A copy, so that one old block does not keep the whole body alive.
    const part = new Uint8Array(bytes.subarray(at, at + length));
    at += length;
    ids.set(part, id);
    return part;
  }
  const { screen, history, tail, bulk, historyParts, tailParts, images, imageParts = [] } = frame.header;
  const [ofHistory = [], ofTail = [], ofImages = []] = [historyParts, tailParts, imageParts].map((list) =>
    list.map(take),
  );
  return {
    screen: {
      facts: screen,
      bytes: frame.body,
      history: { ...history, parts: ofHistory },
      images: images && { ...images, parts: ofImages },
    },
    tail: Tail.restore(tail, ofTail),
    bulk,
    ids,
  };
}

/** Release 1 counted the tail's kept start in pieces. Here that becomes one block. */
function fromV1({ screen, screenBytes, tail: { pieces, ...bounds } }: Frames['v1'], body: Uint8Array): UnpackedBody {
  let at = screenBytes;
  const all = pieces.map(([end, x, y, length]) => {
    at += length;
    return { end, cursor: { x, y }, bytes: body.subarray(at - length, at) };
  });
  const start = new TailBlockWriter();
  for (const piece of all.splice(0, bounds.kept?.count ?? 0)) start.add(piece);
  const blocks: TailBlock[] = bounds.kept?.count ? [start.toBlock()] : [];
  const tail = new Tail({ ...bounds, kept: bounds.kept && { ...bounds.kept, count: blocks.length } }, blocks);
  for (const piece of all) tail.add(piece);
  return { screen: { facts: screen, bytes: body.subarray(0, screenBytes) }, tail, bulk: {}, ids: new Map() };
}
