// Keeps the images of all terminals within one bound. The oldest go first, whichever terminal has them.

import { bytes, type ConfigFile } from '../base/config/file.ts';
import type { ImageEviction } from '../keepers/notes.ts';
import type { Launch } from '../launch/launch.ts';
import { ImageObserver, type ImageUse } from './image-observer.ts';

/** Says who has to drop how much. It stops where another's image is older, so it may have to be asked again. */
export function chooseEviction<Holder extends ImageUse>(
  holders: Holder[],
  bound: number,
): [Holder, ImageEviction] | undefined {
  const excess = holders.reduce((sum, holder) => sum + holder.bytes, 0) - bound;
  const [oldest, next] = holders.toSorted((a, b) => a.since - b.since);
  return oldest && excess > 0 ? [oldest, { bytes: excess, until: next?.since ?? Number.MAX_SAFE_INTEGER }] : undefined;
}

export class ImageBudget {
  private isWorking = false;

  constructor(
    private readonly config: ConfigFile,
    private readonly launches: () => Launch[],
  ) {}

  /** Call this when a launch holds more. What fails, as with a keeper that is slow, is made up for by the next call. */
  review(): void {
    if (this.isWorking) return;
    this.isWorking = true;
    void this.work()
      .catch(() => {})
      .finally(() => {
        this.isWorking = false;
      });
  }

  private async work(): Promise<void> {
    for (;;) {
      const holders = this.launches().flatMap((launch) => {
        const { use } = launch.observer(ImageObserver);
        return use && !launch.isClosed ? [{ ...use, launch }] : [];
      });
      const [holder, eviction] = chooseEviction(holders, bytes(this.config.settings.limits.images)) ?? [];
      if (!holder || !eviction) return;
      await this.evict(holder.launch, eviction);
      // A launch that no longer reads its log would be asked for ever.
      if (holder.launch.observer(ImageObserver).use?.bytes === holder.bytes) return;
    }
  }

  /** It goes through the log, so that a replay drops the same images at the same byte. After the exit there is no replay. */
  private async evict(launch: Launch, evictImages: ImageEviction): Promise<void> {
    if (!launch.exit) {
      await launch.handle.note({ evictImages });
      await launch.catchUp();
    } else await launch.readScreen((screen) => launch.observer(ImageObserver).evict(screen, evictImages));
    await launch.evicted();
  }
}
