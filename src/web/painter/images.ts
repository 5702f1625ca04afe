// A view's copy of its terminal's images. Each is decoded when it first shows, and only so many stay decoded.

import { concat, MiB } from '../../common/bytes.ts';
import { type ImageInfo, type ImageUpdate, type Placement, rawLengthOf } from '../../protocol/images.ts';
import { decodeSixel } from '../../screen/images/sixel.ts';

/** For the images that show now. Any more stay placeholders. */
const MAX_SHOWN_PIXELS = 64 * MiB;
/** For those that have shown before. */
const MAX_KEPT_PIXELS = 8 * MiB;
const SLICE_MS = 8;

interface Held {
  info: ImageInfo;
  data: Uint8Array<ArrayBuffer>;
  bitmap?: ImageBitmap | 'decoding' | 'broken';
}

async function inflate(data: Uint8Array<ArrayBuffer>, maxBytes: number): Promise<Uint8Array<ArrayBuffer>> {
  const reader = new Blob([data]).stream().pipeThrough(new DecompressionStream('deflate')).getReader();
  const bytes = new Uint8Array(maxBytes);
  for (let length = 0; ; ) {
    const { done, value } = await reader.read();
    if (done) return bytes.subarray(0, length);
    if (length + value.length > maxBytes) {
      await reader.cancel();
      throw new Error('the image is larger than it was declared');
    }
    bytes.set(value, length);
    length += value.length;
  }
}

async function inSlices<T>(steps: Generator<void, T>): Promise<T> {
  for (;;) {
    for (const until = performance.now() + SLICE_MS; performance.now() < until; ) {
      const step = steps.next();
      if (step.done) return step.value;
    }
    await new Promise((resolve) => setTimeout(resolve));
  }
}

async function decode({ info, data: stored }: Held): Promise<ImageBitmap> {
  const { format, width, height, inflatedBytes, pixelsAt } = info;
  const data = inflatedBytes ? await inflate(stored, inflatedBytes) : stored.subarray(pixelsAt);
  if (format !== 'sixel' && rawLengthOf(info) === 0) return createImageBitmap(new Blob([data]));
  const image = new ImageData(width, height);
  if (format === 'sixel') image.data.set(new Uint8Array((await inSlices(decodeSixel(data, info))).buffer));
  else if (format === 'rgba') image.data.set(data.subarray(0, image.data.length));
  else for (let to = 0, from = 0; to < image.data.length; to++) image.data[to] = to % 4 < 3 ? (data[from++] ?? 0) : 255;
  return createImageBitmap(image);
}

function release(held: Held | undefined): void {
  if (typeof held?.bitmap !== 'object') return;
  held.bitmap.close();
  held.bitmap = undefined;
}

export class ImageSet {
  /** Called when there is something new to draw. */
  onChange: (() => void) | undefined;
  readonly placements = new Map<string, Placement>();
  private readonly images = new Map<number, Held>();
  private arriving: { serial: number; parts: Uint8Array[] } | undefined;

  update({ isFirst, droppedImages, droppedPlacements, image, more, placements }: ImageUpdate, data: Uint8Array): void {
    if (isFirst) this.clear();
    for (const serial of droppedImages) this.drop(serial);
    for (const key of droppedPlacements) this.placements.delete(key);
    const parts =
      !isFirst && this.arriving?.serial === image?.serial ? [...(this.arriving?.parts ?? []), data] : [data];
    this.arriving = image && more ? { serial: image.serial, parts } : undefined;
    if (image && !more) this.images.set(image.serial, { info: image, data: concat(parts) as Uint8Array<ArrayBuffer> });
    for (const placement of placements) this.placements.set(placement.key, placement);
    this.onChange?.();
  }

  /** Returns those of these images that are decoded, and starts on the others. */
  show(serials: Set<number>): Map<number, ImageBitmap> {
    const bitmaps = new Map<number, ImageBitmap>();
    const room = { shown: MAX_SHOWN_PIXELS, kept: MAX_KEPT_PIXELS };
    for (const [serial, held] of [...this.images].reverse()) {
      const use = serials.has(serial) ? 'shown' : held.bitmap && 'kept';
      if (!use) continue;
      room[use] -= held.info.width * held.info.height;
      if (room[use] < 0) release(held);
      else if (!held.bitmap) void this.decode(held);
      else if (typeof held.bitmap === 'object') bitmaps.set(serial, held.bitmap);
    }
    return bitmaps;
  }

  clear(): void {
    for (const serial of this.images.keys()) this.drop(serial);
    this.placements.clear();
  }

  private drop(serial: number): void {
    release(this.images.get(serial));
    this.images.delete(serial);
  }

  private async decode(held: Held): Promise<void> {
    held.bitmap = 'decoding';
    held.bitmap = await decode(held).catch(() => 'broken' as const);
    if (this.images.get(held.info.serial) !== held) release(held);
    this.onChange?.();
  }
}
