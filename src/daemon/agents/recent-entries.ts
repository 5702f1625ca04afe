// The latest entries of a transcript, which can tell a reader what has changed since its last look.

import { randomUUID } from 'node:crypto';
import type { TranscriptEntry } from '../../protocol/agents.ts';

const KEPT_ENTRIES = 32;

export class RecentEntries {
  /** A cursor from another conversation, or from another daemon, does not have this. */
  private readonly series = randomUUID();
  private readonly kept = new Map<string, { entry: TranscriptEntry; revision: number }>();
  private revision = 0;
  /** The newest change that is no longer kept. */
  private dropped = 0;

  /** Oldest first. */
  get all(): TranscriptEntry[] {
    return [...this.kept.values()].map(({ entry }) => entry);
  }

  get cursor(): string {
    return `${this.series} ${this.revision}`;
  }

  /** An entry with the id of an earlier one takes its place. */
  add(entry: TranscriptEntry): void {
    const [oldest] = this.kept.set(entry.id, { entry, revision: ++this.revision }).values();
    if (!oldest || this.kept.size <= KEPT_ENTRIES) return;
    this.kept.delete(oldest.entry.id);
    this.dropped = Math.max(this.dropped, oldest.revision);
  }

  /** Undefined if some of the changes are not known. */
  changesSince(cursor: string): TranscriptEntry[] | undefined {
    const [series, seen] = cursor.split(' ');
    if (series !== this.series || !(Number(seen) >= this.dropped)) return undefined;
    return [...this.kept.values()].flatMap(({ entry, revision }) => (revision > Number(seen) ? entry : []));
  }
}
