// Which of a terminal's viewers have a person in front of them. A window that was left with the focus has none.

import { EventEmitter } from 'node:events';
import type { ConfigFile } from '../base/config/file.ts';
import { milliseconds } from '../base/config/file.ts';
import type { Viewer } from './viewer.ts';

/** So that a changed setting applies soon. */
const MAX_TIMER_MS = 60_000;
/** How long a key counts that comes from a viewer without the focus. */
const TYPING_MS = 5000;

interface PresenceEvents {
  /** A person has turned to the terminal, or has used it. */
  used: [];
  /** A person no longer looks. `isAway` says that their window has only gone unused for too long. */
  left: [isAway: boolean];
}

export class ViewerPresence extends EventEmitter<PresenceEvents> {
  /** When each was last used, by `performance.now()`. */
  private readonly present = new Map<Viewer, number>();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly config: ConfigFile) {
    super();
  }

  get isInView(): boolean {
    return this.present.size > 0;
  }

  /** The people who are looking, each once. */
  get names(): string[] {
    return [...new Set(Array.from(this.present.keys(), ({ actor }) => actor.name))];
  }

  /** A viewer says again that it is looked at when its person moves the pointer. */
  setLooking(viewer: Viewer, isLooking: boolean): void {
    viewer.isLooking = isLooking;
    if (isLooking) this.used(viewer);
    else this.remove(viewer, false);
  }

  /** A guest's looking must not hide news from the owner. */
  used(viewer: Viewer): void {
    if (viewer.actor.kind !== 'person' || viewer.isGuest) return;
    const isNew = !this.present.has(viewer);
    this.present.set(viewer, performance.now());
    if (isNew) this.review();
    this.emit('used');
  }

  private remove(viewer: Viewer, isAway: boolean): void {
    if (this.present.delete(viewer)) this.emit('left', isAway);
  }

  private review(): void {
    const awayMs = milliseconds(this.config.settings.notify.away_after);
    let nextMs = MAX_TIMER_MS;
    for (const [viewer, usedAt] of this.present) {
      const leftMs = usedAt + (viewer.isLooking ? awayMs : TYPING_MS) - performance.now();
      if (leftMs > 0) nextMs = Math.min(nextMs, leftMs);
      else this.remove(viewer, viewer.isLooking);
    }
    clearTimeout(this.timer);
    if (this.isInView) this.timer = setTimeout(() => this.review(), nextMs).unref();
  }
}
