// Images, as viewers are told of them, and their bounds.

import { MiB } from '../common/bytes.ts';

export const IMAGE_PROTOCOLS = ['kitty', 'sixel', 'iterm'] as const;
export type ImageProtocol = (typeof IMAGE_PROTOCOLS)[number];

// Images are held as they were sent, so these count encoded bytes.
export const MAX_IMAGE_BYTES = 24 * MiB;
export const MAX_TERMINAL_IMAGE_BYTES = 32 * MiB;
/** This bounds what a viewer needs to decode one image. */
export const MAX_IMAGE_PIXELS = 32 * MiB;
export const MAX_IMAGE_SIDE = 16_384;
export const MAX_SIXEL_SIDE = 4096;
/** In one terminal. The same goes for placements. */
export const MAX_IMAGES = 1000;

/** In pixels. */
export interface Size {
  width: number;
  height: number;
}

export type Rectangle = [x: number, y: number, width: number, height: number];

/** A cell's size until a viewer reports its own. */
export const DEFAULT_CELL: Size = { width: 8, height: 16 };

export type ImageFormat = 'rgb' | 'rgba' | 'sixel' | 'png' | 'jpeg' | 'gif' | 'webp';

export interface ImageInfo extends Size {
  /** Each image of a launch has its own. */
  serial: number;
  format: ImageFormat;
  /** The data is in zlib's format. It must not be inflated to more than this many bytes. */
  inflatedBytes?: number;
  /** The data is a TIFF file, which has the raw pixels at this offset. */
  pixelsAt?: number;
}

/** How many bytes its pixels take, or 0 if its format is not raw pixels. */
export function rawLengthOf({ format, width, height }: ImageInfo): number {
  return width * height * (format === 'rgb' ? 3 : format === 'rgba' ? 4 : 0);
}

/** One display of an image. The cells that show it name it by its key. */
export interface Placement {
  key: string;
  serial: number;
  cols: number;
  rows: number;
  /** The part of the image that is shown, in pixels. */
  source: Rectangle;
  /** Where that part goes, in cells from the placement's corner. */
  box: Rectangle;
}

/** What has changed since a viewer's last update. The frame's body is the next part of the data of `image`. */
export interface ImageUpdate {
  /** The viewer first forgets all that it has. */
  isFirst?: boolean;
  droppedImages: number[];
  droppedPlacements: string[];
  image?: ImageInfo;
  /** More parts follow, unless the image is dropped first. */
  more?: boolean;
  placements: Placement[];
}
