// The daemon, as all logs know it.

import { SharedWindow } from './window.ts';

/** A query in deferred output waits this long too, and Codex allows 100 ms for its replies. */
const DEFER_MS = 30;

export class Follower {
  readonly window = new SharedWindow();
  private readonly deferred = new Set<() => void>();

  /** The bytes of a frame are valid only during the call. */
  constructor(readonly send: (frame: Uint8Array) => void) {}

  /** Runs it shortly, along with all others. Waking the daemon costs more than parsing a spinner's frame does. */
  defer(send: () => void): void {
    if (this.deferred.size === 0) setTimeout(() => this.sendDeferred(), DEFER_MS);
    this.deferred.add(send);
  }

  private sendDeferred(): void {
    const sends = [...this.deferred];
    this.deferred.clear();
    for (const send of sends) send();
  }
}
