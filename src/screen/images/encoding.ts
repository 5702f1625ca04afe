// Writes a patch of an image for an outer terminal, in a protocol that it speaks.

import { byteLength, concat, toBytes } from '../../common/bytes.ts';
import {
  type ImageFormat,
  type ImageProtocol,
  type Placement,
  type Rectangle,
  rawLengthOf,
  type Size,
} from '../../protocol/images.ts';
import { ST } from '../ansi.ts';
import type { Patch } from './patches.ts';
import { decodeSixel, encodeSixel } from './sixel.ts';
import type { Image } from './store.ts';

type Steps = Generator<void, Uint8Array[]>;

/** In the order of preference. Only sixel is ever decoded here, so only that can be turned into another format. */
const PROTOCOLS: Record<ImageFormat, ImageProtocol[]> = {
  rgb: ['kitty'],
  rgba: ['kitty'],
  sixel: ['sixel', 'kitty'],
  png: ['kitty', 'iterm'],
  jpeg: ['iterm'],
  gif: ['iterm'],
  webp: ['iterm'],
};
const DIGITS = toBytes('ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/');
/** As base64, this is the largest chunk that kitty's protocol allows. */
const CHUNK_BYTES = 3072;
const STEP_CHUNKS = 64;

export function protocolFor(
  { format, inflatedBytes, pixelsAt }: Image,
  spoken: ImageProtocol[],
): ImageProtocol | undefined {
  if (pixelsAt && spoken.includes('iterm') && !spoken.includes('kitty')) return 'iterm';
  return PROTOCOLS[format].find((protocol) => spoken.includes(protocol) && (protocol === 'kitty' || !inflatedBytes));
}

function toBase64(bytes: Uint8Array): Uint8Array {
  const text = new Uint8Array(4 * Math.ceil(bytes.length / 3));
  for (let i = 0, at = 0; i < bytes.length; i += 3) {
    const group = ((bytes[i] as number) << 16) | ((bytes[i + 1] ?? 0) << 8) | (bytes[i + 2] ?? 0);
    for (let shift = 18; shift >= 0; shift -= 6) text[at++] = DIGITS[(group >> shift) & 63] as number;
  }
  return text.fill(0x3d, Math.ceil((4 * bytes.length) / 3));
}

function* chunksOf(data: Uint8Array): Steps {
  const chunks: Uint8Array[] = [];
  for (let at = 0; at < data.length; at += CHUNK_BYTES)
    if (chunks.push(toBase64(data.subarray(at, at + CHUNK_BYTES))) % STEP_CHUNKS === 0) yield;
  return chunks;
}

/** The part of the image that a patch shows, and where that goes, in pixels from the patch's corner. */
export function cropTo({ source, box }: Placement, patch: Patch, cell: Size): { source: Rectangle; area: Rectangle } {
  function along(axis: 0 | 1, first: number, count: number, pixels: number): [number, number, number, number] {
    const [start, length] = [box[axis], box[axis + 2] as number];
    const [from, to] = [Math.max(first, start), Math.min(first + count, start + length)];
    const inSource = (at: number): number => Math.round(((at - start) / length) * (source[axis + 2] as number));
    const inArea = (at: number): number => Math.round((at - first) * pixels);
    return [source[axis] + inSource(from), inSource(to) - inSource(from), inArea(from), inArea(to) - inArea(from)];
  }
  const [x, width, left, across] = along(0, patch.from.x, patch.cols, cell.width);
  const [y, height, top, down] = along(1, patch.from.y, patch.rows, cell.height);
  return { source: [x, y, width, height], area: [left, top, across, down] };
}

type Crop = ReturnType<typeof cropTo>;

/** It asks for no reply, which would reach the program as input. */
export function kittyCommand(keys: string): string {
  return `\x1b_G${keys},q=2${ST}`;
}

export function* transmitToKitty(image: Image, id: number): Steps {
  const { format, width, height, inflatedBytes, pixelsAt = 0 } = image;
  // What follows the pixels would be refused.
  const rawLength = (!inflatedBytes && rawLengthOf(image)) || Number.POSITIVE_INFINITY;
  const stored = concat(image.blocks).subarray(pixelsAt, pixelsAt + rawLength);
  const data = format === 'sixel' ? new Uint8Array((yield* decodeSixel(stored, image)).buffer) : stored;
  const kind = format === 'png' ? 'f=100' : `f=${format === 'rgb' ? 24 : 32},s=${width},v=${height}`;
  const compression = inflatedBytes ? `,o=z${format === 'png' ? `,S=${inflatedBytes}` : ''}` : '';
  const chunks = yield* chunksOf(data);
  const end = toBytes(ST);
  return chunks.flatMap((chunk, i) => {
    const keys = i === 0 ? `a=t,i=${id},${kind}${compression},` : '';
    return [toBytes(`\x1b_G${keys}q=2,m=${Number(i < chunks.length - 1)};`), chunk, end];
  });
}

/** The protocol scales only to whole cells, so an image that needs no scaling is placed by its pixels. */
export function placeInKitty(ids: string, { source, area }: Crop, cell: Size): string {
  const [x, y, width, height] = source;
  const [left, top, across, down] = area;
  const cells = (pixels: number, each: number): number => Math.max(1, Math.round(pixels / each));
  const size =
    across === width && down === height
      ? `X=${left % cell.width},Y=${top % cell.height}`
      : `c=${cells(across, cell.width)},r=${cells(down, cell.height)}`;
  return kittyCommand(`a=p,${ids},x=${x},y=${y},w=${width},h=${height},${size},C=1`);
}

/** It is written anew, so that it is cropped and scaled, and cannot reach beyond its cells. */
export function* asSixel(image: Image, { source, area }: Crop): Steps {
  const [x, y, width, height] = source;
  const [, , across, down] = area;
  const pixels = yield* decodeSixel(concat(image.blocks), image);
  const pixelAt = (left: number, top: number): number =>
    pixels[(y + Math.floor((top * height) / down)) * image.width + x + Math.floor((left * width) / across)] ?? 0;
  return [toBytes(`\x1bP0;1q${yield* encodeSixel(pixelAt, { width: across, height: down })}${ST}`)];
}

export function* asFile({ blocks }: Image, { cols, rows, box }: Placement): Steps {
  // Cells, unlike pixels, mean the same on every display.
  const isStretched = box[2] === cols && box[3] === rows;
  const size = `width=${cols};height=${rows};preserveAspectRatio=${Number(!isStretched)}`;
  const header = `\x1b]1337;File=inline=1;size=${byteLength(blocks)};${size};doNotMoveCursor=1:`;
  return [toBytes(header), ...(yield* chunksOf(concat(blocks))), toBytes('\x07')];
}
