// Stores recordings: a database row and an asciicast file for each.

import { existsSync, rmSync, statSync } from 'node:fs';
import type { Logger } from 'pino';
import { joinPath } from '../../common/host-paths.ts';
import type { Recording } from '../../protocol/activity.ts';
import { BerthError, messageOf } from '../../protocol/errors.ts';
import type { EventLog } from '../base/event-log.ts';
import type { WorkspaceRef } from '../base/principal.ts';
import type { Database } from '../base/storage/database.ts';
import { describeOrphan, idsOnDisk, type RecordingRow } from './orphans.ts';

type StoredRecording = Omit<RecordingRow, 'startedAt' | 'endedAt'> & { started_at: string; ended_at: string | null };

const RETRY_DELETE_MS = 60_000;

export class RecordingStore {
  /** The recordings that are being written. Each function flushes its recording and returns the file's length. */
  readonly writers = new Map<string, () => Promise<number>>();
  /** Why an expired recording could not be deleted. */
  problem: string | undefined;
  private retryAt = 0;
  /** The ends of recordings that could not be stored yet, most likely because the disk is full. */
  private readonly unstored = new Map<string, Pick<RecordingRow, 'endedAt' | 'reason'>>();
  /** Cached until the next change, so that an idle daemon does not query every second. */
  private oldestEnd: number | undefined;

  constructor(
    private readonly database: Database,
    readonly folder: string,
    private readonly dependencies: { events: EventLog; log: Logger },
  ) {
    this.adoptOrphans();
  }

  pathOf(id: string): string {
    return joinPath(this.folder, `${id}.cast`);
  }

  /** Newest first. */
  list(): Recording[] {
    // The query may itself find damage and lose rows, so orphans are adopted after it.
    const listed = this.select('true');
    return this.adoptOrphans() ? this.select('true') : listed;
  }

  find(id: string): Recording | undefined {
    const [found] = this.select('id = ?', id);
    return found ?? (this.adoptOrphans() ? this.select('id = ?', id)[0] : undefined);
  }

  /** Returns the length of the file's complete lines, or undefined if the recording is not being written. */
  async wholeBytes(id: string): Promise<number | undefined> {
    return this.writers.get(id)?.();
  }

  add(id: string, subject: WorkspaceRef & { terminal: string }, name: string): void {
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
    this.dependencies.events.publish('recording.started', subject, { id, name });
  }

  /** A reason marks the recording as truncated. */
  end(id: string, reason: string | null): void {
    const recording = this.find(id);
    if (recording?.state !== 'recording') return;
    this.unstored.set(id, { endedAt: new Date().toISOString(), reason });
    this.storeEnds();
    this.dependencies.events.publish('recording.stopped', recording, {
      id,
      name: recording.name,
      truncated: reason !== null,
      reason,
    });
  }

  /** Ends the recordings of a terminal whose log is lost. */
  abandon(terminal: string): void {
    for (const { id } of this.select('terminal = ? AND ended_at IS NULL', terminal))
      this.end(id, 'its terminal was lost');
  }

  /** Run once a second. */
  expire(retentionMs: number): void {
    this.storeEnds();
    this.oldestEnd ??= this.findOldestEnd();
    const cutoff = Date.now() - retentionMs;
    if (this.oldestEnd >= cutoff || performance.now() < this.retryAt) return;
    this.problem = undefined;
    for (const { id, path } of this.select('ended_at < ?', new Date(cutoff).toISOString())) {
      try {
        rmSync(path, { force: true });
        this.database.prepare('DELETE FROM recordings WHERE id = ?').run(id);
      } catch (error) {
        this.problem = `${id} has expired, but cannot be deleted: ${messageOf(error)}`;
        this.retryAt = performance.now() + RETRY_DELETE_MS;
      }
    }
    this.oldestEnd = undefined;
  }

  private findOldestEnd(): number {
    const sql = 'SELECT * FROM recordings WHERE ended_at IS NOT NULL ORDER BY ended_at LIMIT 1';
    const [oldest] = this.database.select<StoredRecording>('recordings', sql);
    return oldest?.ended_at ? Date.parse(oldest.ended_at) : Number.POSITIVE_INFINITY;
  }

  /** Inserts a row for each file that has none. Returns true if there was such a file. */
  private adoptOrphans(): boolean {
    try {
      const known = new Set(
        this.database.select<StoredRecording>('recordings', 'SELECT * FROM recordings').map(({ id }) => id),
      );
      const orphans = idsOnDisk(this.folder).filter((id) => !known.has(id));
      const events = orphans.length > 0 ? this.dependencies.events.aboutRecordings() : [];
      for (const id of orphans) {
        const { terminal, name, startedAt, endedAt, reason, workspace, profile } = describeOrphan(
          id,
          this.pathOf(id),
          events,
        );
        const values = [id, terminal, name, startedAt, endedAt, reason, workspace, profile];
        this.tryRun('INSERT INTO recordings VALUES (?, ?, ?, ?, ?, ?, ?, ?)', ...values);
      }
      return orphans.length > 0;
    } catch (error) {
      this.dependencies.log.warn({ problem: messageOf(error) }, 'the recordings on disk could not be listed');
      return false;
    }
  }

  private storeEnds(): void {
    for (const [id, { endedAt, reason }] of this.unstored) {
      if (this.tryRun('UPDATE recordings SET ended_at = ?, reason = ? WHERE id = ?', endedAt, reason, id))
        this.unstored.delete(id);
    }
  }

  private tryRun(sql: string, ...values: (string | null)[]): boolean {
    try {
      this.database.prepare(sql).run(...values);
      this.oldestEnd = undefined;
      return true;
    } catch (error) {
      this.dependencies.log.warn({ problem: messageOf(error) }, 'a recording could not be updated');
      return false;
    }
  }

  private select(where: string, ...values: string[]): Recording[] {
    const sql = `SELECT * FROM recordings WHERE ${where} ORDER BY rowid DESC`;
    return this.database
      .select<StoredRecording>('recordings', sql, ...values)
      .map(({ started_at, ended_at, ...stored }) => {
        const row = { ...stored, startedAt: started_at, endedAt: ended_at, ...this.unstored.get(stored.id) };
        const path = this.pathOf(row.id);
        const bytes = existsSync(path) ? statSync(path).size : 0;
        return { ...row, path, bytes, state: row.endedAt ? 'stopped' : 'recording', truncated: row.reason !== null };
      });
  }
}
