// Follows how much image data a launch holds, also while it is parked, and drops some when a note says so.

import type { Screen } from '../../screen/screen.ts';
import type { ImageEviction, Note } from '../keepers/notes.ts';
import type { LogObserver, Moment } from '../launch/observer.ts';

export interface ImageUse {
  bytes: number;
  /** When the oldest of it came. */
  since: number;
}

export class ImageObserver implements LogObserver<ImageUse | undefined> {
  private version: number | undefined;

  constructor(
    public use: ImageUse | undefined,
    private readonly onGrowth: () => void,
  ) {}

  output(_drawn: Uint8Array, { screen, logTime }: Moment): void {
    const before = this.use?.bytes ?? 0;
    if (screen.images.bytes === before && screen.images.store.version === this.version) return;
    this.count(screen, logTime);
    if (screen.images.bytes > before) this.onGrowth();
  }

  note({ evictImages }: Note, { screen }: Moment): void {
    if (evictImages) this.evict(screen, evictImages);
  }

  /** An image that is still arriving goes last. */
  evict(screen: Screen, { bytes, until }: ImageEviction): void {
    const { images } = screen;
    const target = images.bytes - bytes;
    if (images.store.images.size === 0) images.transfer?.refuse('ENOSPC:the memory for images is full');
    for (const image of images.store.images.values()) {
      if (images.bytes <= target || (image.time ?? 0) > until) break;
      images.store.remove(image);
    }
    this.count(screen, this.use?.since ?? 0);
  }

  save(): ImageUse | undefined {
    return this.use;
  }

  private count({ images: { store, bytes } }: Screen, now: number): void {
    if (store.version !== this.version) for (const image of store.images.values()) image.time ??= now;
    this.version = store.version;
    const [oldest] = store.images.values();
    this.use = bytes > 0 ? { bytes, since: oldest?.time ?? now } : undefined;
  }
}
