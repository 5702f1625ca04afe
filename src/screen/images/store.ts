// One terminal's images and their placements, within its bounds. The oldest go first.

import { byteLength } from '../../common/bytes.ts';
import { type ImageInfo, MAX_IMAGES, MAX_TERMINAL_IMAGE_BYTES, type Placement } from '../../protocol/images.ts';

export interface Image extends ImageInfo {
  /** They never change, so a checkpoint sends each once. */
  blocks: Uint8Array[];
  /** What a program calls it in kitty's protocol. */
  id?: number;
  number?: number;
  /** When it came, by the log's clock. */
  time?: number;
}

export interface StoredPlacement extends Placement {
  /** Set in kitty's protocol, which deletes no other placements. An id of 0 is none. */
  kitty?: { id: number; z: number; isVirtual: boolean };
  /** How many cells it was drawn on. */
  cells?: number;
}

export interface SavedStore {
  next: number;
  images: (Omit<Image, 'blocks'> & { blockCount: number })[];
  placements: StoredPlacement[];
}

export class ImageStore {
  /** Both are in the order of their arrival. */
  readonly images = new Map<number, Image>();
  readonly placements = new Map<string, StoredPlacement>();
  bytes = 0;
  /** Rises with each change. */
  version = 0;
  /** Rises with each placement. */
  placed = 0;

  constructor(private next: number) {}

  newSerial(): number {
    return this.next++;
  }

  add(given: Omit<Image, 'serial'>): Image {
    const image = { ...given, serial: this.newSerial() };
    this.images.set(image.serial, image);
    this.bytes += byteLength(image.blocks);
    this.version++;
    for (const oldest of this.images.values()) {
      if (this.bytes <= MAX_TERMINAL_IMAGE_BYTES && this.images.size <= MAX_IMAGES) break;
      this.remove(oldest);
    }
    return image;
  }

  remove(image: Image): void {
    if (!this.images.delete(image.serial)) return;
    this.bytes -= byteLength(image.blocks);
    for (const { key } of this.placementsOf(image)) this.placements.delete(key);
    this.version++;
  }

  addPlacement(placement: StoredPlacement): void {
    this.placements.delete(placement.key);
    this.placements.set(placement.key, placement);
    this.version++;
    this.placed++;
    const [oldest] = this.placements.values();
    if (oldest && this.placements.size > MAX_IMAGES) this.removePlacement(oldest, false);
  }

  /** An image goes with its last placement if `frees` is set, or if no program could name it again. */
  removePlacement({ key, serial }: Placement, frees: boolean): void {
    this.placements.delete(key);
    this.version++;
    const image = this.images.get(serial);
    if (image && (frees || !image.id) && this.placementsOf(image).length === 0) this.remove(image);
  }

  placementsOf(image: Image): StoredPlacement[] {
    return [...this.placements.values()].filter(({ serial }) => serial === image.serial);
  }

  newest(matches: (image: Image) => boolean): Image | undefined {
    return [...this.images.values()].findLast(matches);
  }

  /** Adds the images' blocks to `parts`. */
  save(parts: Uint8Array[]): SavedStore {
    const images = Array.from(this.images.values(), ({ blocks, ...image }) => {
      parts.push(...blocks);
      return { ...image, blockCount: blocks.length };
    });
    return { next: this.next, images, placements: [...this.placements.values()] };
  }

  /** Takes the images' blocks from the start of `parts`. */
  restore({ next, images, placements }: SavedStore, parts: Uint8Array[]): void {
    this.next = next;
    for (const { blockCount, ...image } of images) {
      const blocks = parts.splice(0, blockCount);
      this.images.set(image.serial, { ...image, blocks });
      this.bytes += byteLength(blocks);
    }
    for (const placement of placements) this.placements.set(placement.key, placement);
    this.version++;
  }
}
