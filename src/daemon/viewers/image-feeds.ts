// Sends a viewer the images that it can draw. They follow the text, one at a time and only when the link has room.
// So a slow viewer skips those that are gone by then.

import { randomInt } from 'node:crypto';
import { concat, NO_BYTES, toBytes } from '../../common/bytes.ts';
import type { ImageUpdate } from '../../protocol/images.ts';
import type { Theme } from '../../protocol/stream-schemas.ts';
import { OuterImages, type OuterView } from '../../screen/images/outer-images.ts';
import type { Image, ImageStore } from '../../screen/images/store.ts';
import type { Screen } from '../../screen/screen.ts';
import type { Steps } from '../base/scheduler.ts';
import type { OuterSurface } from './surfaces.ts';

export interface ImageFeed {
  isBehind(screen: Screen, theme: Theme): boolean;
  next(screen: Screen, theme: Theme): Steps<{ images?: ImageUpdate; bytes: Uint8Array }>;
  /** Whether a viewer that has reconnected needs one, even though it has missed no output. */
  needsSnapshot(screen: Screen): boolean;
  /** Each snapshot and all output pass through these on their way. */
  snapshot(bytes: Uint8Array, screen: Screen, theme: Theme): Uint8Array;
  output(bytes: Uint8Array, screen: Screen): Uint8Array;
}

/** A painter keeps a copy of the store, which outlasts snapshots. It is sent a block at a time. */
export class PainterImageFeed implements ImageFeed {
  private store: ImageStore | undefined;
  private version: number | undefined;
  private unfinished: { image: Image; part: number } | undefined;
  private readonly images = new Set<number>();
  private readonly placements = new Map<string, object>();

  /** `mayHoldOld` is set for a viewer that has reconnected. */
  constructor(private readonly mayHoldOld: boolean) {}

  isBehind({ images: { store } }: Screen, theme: Theme): boolean {
    const isUnused = !this.store && store.images.size === 0 && !this.mayHoldOld;
    return Boolean(theme.images?.length) && !isUnused && (store !== this.store || store.version !== this.version);
  }

  *next({ images: { store } }: Screen): Steps<{ images: ImageUpdate; bytes: Uint8Array }> {
    const { images, placements } = this;
    const isFirst = store !== this.store;
    if (isFirst) for (const sent of [images, placements]) sent.clear();
    const droppedImages = [...images].filter((serial) => !store.images.has(serial) && images.delete(serial));
    const droppedPlacements = [...placements.keys()].filter(
      (key) => !store.placements.has(key) && placements.delete(key),
    );
    const placed = new Set(Array.from(store.placements.values(), ({ serial }) => serial));
    const isLacking = ({ serial }: Image): boolean => placed.has(serial) && !images.has(serial);
    const unfinished = !isFirst && this.unfinished && isLacking(this.unfinished.image) ? this.unfinished : undefined;
    // The newest is the likeliest to be on the screen.
    const { image = store.newest(isLacking), part = 0 } = unfinished ?? {};
    const more = image !== undefined && part + 1 < image.blocks.length;
    this.unfinished = more ? { image, part: part + 1 } : undefined;
    if (image && !more) images.add(image.serial);
    const added = [...store.placements.values()].filter(
      (one) => images.has(one.serial) && placements.get(one.key) !== one,
    );
    for (const placement of added) placements.set(placement.key, placement);
    this.store = store;
    this.version = [...placed].every((serial) => images.has(serial)) ? store.version : undefined;
    yield;
    const { blocks = [], id, number, time, ...info } = image ?? {};
    return {
      images: {
        ...{ isFirst, droppedImages, droppedPlacements, more, image: image && (info as ImageUpdate['image']) },
        placements: added.map(({ kitty, cells, ...placement }) => placement),
      },
      bytes: blocks[part] ?? NO_BYTES,
    };
  }

  needsSnapshot(): boolean {
    return false;
  }

  snapshot(bytes: Uint8Array): Uint8Array {
    return bytes;
  }

  output(bytes: Uint8Array): Uint8Array {
    return bytes;
  }
}

/** An outer terminal is sent the sequences that draw what is on its screen. */
export class OuterImageFeed implements ImageFeed {
  private readonly images = new OuterImages(randomInt(2 ** 24, 2 ** 31));

  constructor(private readonly surface: OuterSurface) {}

  isBehind(screen: Screen, theme: Theme): boolean {
    const view = screen.images.hasTiles && this.viewWith(theme);
    return view ? this.images.isBehind(screen, view) : false;
  }

  *next(screen: Screen, theme: Theme): Steps<{ bytes: Uint8Array }> {
    const view = this.viewWith(theme);
    return { bytes: view ? yield* this.images.update(screen, view) : NO_BYTES };
  }

  /** Nobody knows any more which images it has. */
  needsSnapshot({ images }: Screen): boolean {
    return images.store.placements.size > 0;
  }

  snapshot(bytes: Uint8Array, screen: Screen, theme: Theme): Uint8Array {
    const clearing = this.images.clear(theme.images ?? [], screen);
    const filtered = this.output(bytes, screen);
    return this.surface.ownsScreen && clearing ? concat([toBytes(clearing), filtered]) : filtered;
  }

  output(bytes: Uint8Array, screen: Screen): Uint8Array {
    return this.images.filter(bytes, screen);
  }

  private viewWith({ images: protocols = [], cell }: Theme): OuterView | undefined {
    const { imageWindow: window, origin } = this.surface;
    return window && { window, origin, protocols, cell };
  }
}
