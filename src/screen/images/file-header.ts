// Reads an image file's format and size from its header. Nothing is decoded.

import {
  type ImageFormat,
  type ImageInfo,
  MAX_IMAGE_PIXELS,
  MAX_IMAGE_SIDE,
  type Size,
} from '../../protocol/images.ts';

type FileHeader = Omit<ImageInfo, 'serial'>;

export function isWithinBounds({ width, height }: Size): boolean {
  return Math.max(width, height) <= MAX_IMAGE_SIDE && width * height <= MAX_IMAGE_PIXELS;
}

function hasText(view: DataView, at: number, text: string): boolean {
  return [...text].every((character, i) => view.getUint8(at + i) === character.charCodeAt(0));
}

/** The fields of a TIFF file or of Exif data, as far as each is one number. */
function tiffFields(view: DataView, start: number): Record<number, number | undefined> {
  const fields: Record<number, number> = {};
  const isLittle = hasText(view, start, 'II');
  const directory = start + view.getUint32(start + 4, isLittle);
  for (let i = 0; i < view.getUint16(directory, isLittle); i++) {
    const entry = directory + 2 + 12 * i;
    const isShort = view.getUint16(entry + 2, isLittle) === 3;
    if (view.getUint32(entry + 4, isLittle) === 1)
      fields[view.getUint16(entry, isLittle)] = view[isShort ? 'getUint16' : 'getUint32'](entry + 8, isLittle);
  }
  return fields;
}

/** Only a TIFF that is one strip of raw pixels, as chafa sends it. */
function readTiff(view: DataView): FileHeader | undefined {
  const {
    256: width,
    257: height,
    259: compression = 1,
    273: pixelsAt,
    277: samples,
    279: length,
  } = tiffFields(view, 0);
  if (!width || !height || !pixelsAt || compression !== 1 || (samples !== 3 && samples !== 4)) return undefined;
  const isWhole = length === width * height * samples && pixelsAt + length <= view.byteLength;
  return isWhole ? { format: samples === 3 ? 'rgb' : 'rgba', width, height, pixelsAt } : undefined;
}

function jpegSize(view: DataView): number[] {
  let exif: number | undefined;
  for (let at = 2; ; at += view.getUint8(at + 1) === 0xff ? 1 : 2 + view.getUint16(at + 2)) {
    const marker = view.getUint8(at + 1);
    if (marker === 0xe1 && hasText(view, at + 4, 'Exif')) exif ??= at + 10;
    if (marker >> 4 !== 0xc || [0xc4, 0xc8, 0xcc].includes(marker)) continue;
    const size = [view.getUint16(at + 7), view.getUint16(at + 5)];
    // These orientations turn the photo by a quarter.
    return exif && (tiffFields(view, exif)[0x112] ?? 0) >= 5 ? size.reverse() : size;
  }
}

function webpSize(view: DataView): number[] {
  if (hasText(view, 12, 'VP8X')) return [23, 26].map((at) => 1 + (view.getUint32(at, true) >>> 8));
  if (hasText(view, 12, 'VP8L')) return [0, 14].map((shift) => 1 + ((view.getUint32(21, true) >> shift) & 0x3fff));
  return [26, 28].map((at) => view.getUint16(at, true) & 0x3fff);
}

const FORMATS: [format: ImageFormat, at: number, signature: string, size: (view: DataView) => number[]][] = [
  ['png', 0, '\x89PNG', (view) => [view.getUint32(16), view.getUint32(20)]],
  ['jpeg', 0, '\xff\xd8', jpegSize],
  ['gif', 0, 'GIF8', (view) => [view.getUint16(6, true), view.getUint16(8, true)]],
  ['webp', 8, 'WEBP', webpSize],
];

export function readFileHeader(head: Uint8Array): FileHeader | undefined {
  const view = new DataView(head.buffer, head.byteOffset, head.length);
  try {
    if (hasText(view, 0, 'II*') || hasText(view, 0, 'MM\0*')) return readTiff(view);
    const [format, , , sizeOf] = FORMATS.find(([, at, signature]) => hasText(view, at, signature)) ?? [];
    const [width, height] = sizeOf?.(view) ?? [];
    return format && width && height ? { format, width, height } : undefined;
  } catch {
    // The file ends within its header.
    return undefined;
  }
}
