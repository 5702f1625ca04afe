// The recordings there are: a row and an asciicast file for each.

import { rmSync, statSync } from 'node:fs';
import type { Logger } from 'pino';
import type { Recording } from '../../protocol/activity.ts';
import { BerthError, messageOf } from '../../protocol/errors.ts';
import type { Place } from '../access/principal.ts';
import type { Database } from '../database.ts';
import type { EventLog } from '../events.ts';

type Row = Pick<Recording, 'id' | 'terminal' | 'name' | 'workspace' | 'profile' | 'startedAt' | 'endedAt' | 'reason'>;

const COLUMNS = 'id, terminal, name, workspace, profile, started_at AS startedAt, ended_at AS endedAt, reason';

export class Library {
  /** Ends that could not be stored yet: a full disk is the likeliest reason for one. */
  private readonly unstored = new Map<string, Pick<Row, 'endedAt' | 'reason'>>();
  /** Known since the last change, so that an idle daemon does not query every second. */
  private oldestEnd: number | undefined;

  constructor(
    private readonly database: Database,
    readonly folder: string,
    private readonly parts: { events: EventLog; log: Logger },
  ) {}

  pathOf(id: string): string {
    return `${this.folder}/${id}.cast`;
  }

  /** Newest first. */
  list(): Recording[] {
    return this.select('true');
  }

  find(id: string): Recording | undefined {
    return this.select('id = ?', id)[0];
  }

  add(id: string, subject: Place & { terminal: string }, name: string): void {
    try {
      this.database
        .prepare('INSERT INTO recordings VALUES (?, ?, ?, ?, NULL, NULL, ?, ?)')
        .run(id, subject.terminal, name, new Date().toISOString(), subject.workspace, subject.profile);
    } catch (error) {
      throw new BerthError(
        'storage_failed',
        `The recording cannot be stored: ${messageOf(error)}. Free some space, and try again.`,
      );
    }
    this.parts.events.publish('recording.started', subject, { id, name });
  }

  /** With a reason, it is truncated. */
  end(id: string, reason: string | null): void {
    const recording = this.find(id);
    if (recording?.state !== 'recording') return;
    this.unstored.set(id, { endedAt: new Date().toISOString(), reason });
    this.storeEnds();
    this.parts.events.publish('recording.stopped', recording, {
      id,
      name: recording.name,
      truncated: reason !== null,
      reason,
    });
  }

  /** For a terminal whose log is gone. */
  abandon(terminal: string): void {
    for (const { id } of this.select('terminal = ? AND ended_at IS NULL', terminal))
      this.end(id, 'its terminal was lost');
  }

  /** Run once a second. */
  expire(retentionMs: number): void {
    this.storeEnds();
    this.oldestEnd ??= this.findOldestEnd();
    const cutoff = Date.now() - retentionMs;
    if (this.oldestEnd >= cutoff) return;
    for (const { id, path } of this.select('ended_at < ?', new Date(cutoff).toISOString())) {
      rmSync(path, { force: true });
      this.tryTo('DELETE FROM recordings WHERE id = ?', id);
    }
  }

  private findOldestEnd(): number {
    const { endedAt } = this.database.prepare('SELECT min(ended_at) AS endedAt FROM recordings').get() as Row;
    return endedAt ? Date.parse(endedAt) : Number.POSITIVE_INFINITY;
  }

  private storeEnds(): void {
    for (const [id, { endedAt, reason }] of this.unstored) {
      if (this.tryTo('UPDATE recordings SET ended_at = ?, reason = ? WHERE id = ?', endedAt, reason, id))
        this.unstored.delete(id);
    }
  }

  private tryTo(sql: string, ...values: (string | null)[]): boolean {
    try {
      this.database.prepare(sql).run(...values);
      this.oldestEnd = undefined;
      return true;
    } catch (error) {
      this.parts.log.warn({ problem: messageOf(error) }, 'a recording could not be updated');
      return false;
    }
  }

  private select(where: string, ...values: string[]): Recording[] {
    const rows = this.database
      .prepare(`SELECT ${COLUMNS} FROM recordings WHERE ${where} ORDER BY rowid DESC`)
      .all(...values) as Row[];
    return rows.map((stored) => {
      const row = { ...stored, ...this.unstored.get(stored.id) };
      const path = this.pathOf(row.id);
      const bytes = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
      return { ...row, path, bytes, state: row.endedAt ? 'stopped' : 'recording', truncated: row.reason !== null };
    });
  }
}
