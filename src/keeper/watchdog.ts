// Brings a daemon back when one dies without saying goodbye, or stops its heartbeat.

import { platform } from '../platform/index.ts';
import type { DetachedProcess } from '../platform/platform.ts';
import { type EntryPoint, HEARTBEATS_MISSED_LIMIT } from '../protocol/keeper.ts';

/** The longest wait, in ticks, between attempts to start a daemon. */
const MAX_WAIT = 30;

export class Watchdog {
  private daemonPid: number | undefined;
  private readonly children = new Set<DetachedProcess>();
  private missed = 0;
  private attempts = 0;
  private wait = 0;

  constructor(
    private readonly isWanted: () => boolean,
    private entry?: EntryPoint,
  ) {}

  isChild(pid: number): boolean {
    return [...this.children].some((child) => child.pid === pid);
  }

  connected(pid: number, entry: EntryPoint): void {
    this.daemonPid = pid;
    this.entry = entry;
    this.missed = this.attempts = this.wait = 0;
  }

  heard(): void {
    this.missed = 0;
  }

  goodbye(): void {
    this.entry = undefined;
  }

  disconnected(): void {
    this.daemonPid = undefined;
    this.startDaemon();
  }

  /** Time is counted in ticks, not read from a clock, so a machine that slept has missed no heartbeat. */
  tick(): void {
    if (this.daemonPid === undefined) {
      if (--this.wait <= 0) this.startDaemon();
    } else if (++this.missed > HEARTBEATS_MISSED_LIMIT && this.daemonPid > 0) {
      // A hung daemon still holds the lock. Its connection is open, so the pid is still its own.
      process.kill(this.daemonPid, 'SIGKILL');
    }
  }

  /** A daemon takes the lock itself, so no harm is done if a client or another keeper starts one too. */
  private startDaemon(): void {
    if (!this.entry || !this.isWanted()) return;
    this.wait = Math.min(2 ** ++this.attempts, MAX_WAIT);
    const child = platform.startDetached(this.entry);
    const forget = (): boolean => this.children.delete(child);
    this.children.add(child.once('error', forget).once('exit', forget));
  }
}
