// The journal's table. A row's id is its start in microseconds, so order, paging and time ranges all use the primary key.

import type { JournalQuery, JournalRow } from '../../protocol/activity.ts';
import type { Database } from '../base/storage/database.ts';
import type { Statement } from '../base/storage/statement.ts';

export const DEFAULT_PAGE = 50;
/** The index knows runs of three characters. Shorter text is the start of such a run. */
const TRIGRAM = 3;
/** Reading this many rows one by one is quicker than intersecting them with another index. */
const RARE_ROWS = 20_000;

export type JournalEntry = Omit<JournalRow, 'id'> & {
  /** Its position in a terminal's log, so that replay finds the same row. */
  key: string;
};

export type JournalFilter = Omit<JournalQuery, 'workspaceOf'> & {
  workspace?: string;
  /** Terminals that count as the workspace's too. */
  admitted?: string[];
  profile?: string;
  name?: string;
};

const COLUMNS = `journal.id, terminal, name, workspace, profile, journal.command, cwd, actor_kind, actor_name, approval,
  started_at, ended_at, outcome, exit_code AS exitCode, signal, detected_by, recording`;

type StoredRow = Omit<JournalRow, 'actor' | 'recording' | 'startedAt' | 'endedAt' | 'detectedBy'> & {
  started_at: string;
  ended_at: string | null;
  detected_by: JournalRow['detectedBy'];
  actor_kind: 'person' | 'agent';
  actor_name: string;
  recording: string | null;
};

const microseconds = (time: string): number => Date.parse(time) * 1000;

type Condition = [sql: string, value: string | number | undefined];

const given = (conditions: Condition[]): Condition[] => conditions.filter(([, value]) => value !== undefined);
/** As a float, a number could not be looked up among the ids. */
const parameterOf = ([, value = '']: Condition): string | bigint => (typeof value === 'number' ? BigInt(value) : value);

export class JournalStore {
  private readonly upsert: Statement;

  constructor(private readonly database: Database) {
    // Replay brings a row's start up again, which must not undo its end.
    this.upsert = database.prepare(`
      INSERT INTO journal VALUES (
        (SELECT coalesce(max(id) + 1, :id) FROM journal WHERE id BETWEEN :id AND :id + 999),
        :key, :terminal, :name, :workspace, :profile, :command, :cwd, :actorKind, :actorName, :approval,
        :startedAt, :endedAt, :outcome, :exitCode, :signal, :detectedBy, :recording)
      ON CONFLICT (key) DO UPDATE SET ended_at = :endedAt, outcome = :outcome, exit_code = :exitCode, signal = :signal
      WHERE :outcome != 'running'`);
  }

  /** Returns the row's id. */
  write({ actor, recording, ...entry }: JournalEntry): number {
    const id = BigInt(microseconds(entry.startedAt));
    this.upsert.run({
      ...entry,
      id,
      actorKind: actor.kind,
      actorName: actor.name,
      recording: recording && JSON.stringify(recording),
    });
    return (this.database.prepare('SELECT id FROM journal WHERE key = ?').get(entry.key) as { id: number }).id;
  }

  has(key: string): boolean {
    return this.database.prepare('SELECT 1 FROM journal WHERE key = ?').get(key) !== undefined;
  }

  commandOf(key: string): string | undefined {
    const row = this.database.prepare('SELECT command FROM journal WHERE key = ?').get(key);
    return (row as Pick<JournalRow, 'command'> | undefined)?.command;
  }

  /** Sets the outcome of a lost terminal's running command to `unknown`. */
  markLost(terminal: string): void {
    this.database
      .prepare("UPDATE journal SET outcome = 'unknown' WHERE terminal = ? AND outcome = 'running'")
      .run(terminal);
  }

  /** Newest first. */
  query({ text, since, until, before, limit = DEFAULT_PAGE, ...filter }: JournalFilter): JournalRow[] {
    const { actor } = filter;
    const narrowing = given([
      ['terminal = ?', filter.terminal],
      ['name = ?', filter.name],
      filter.admitted?.length
        ? [
            'EXISTS (SELECT 1 FROM json_each(?) WHERE value IN (workspace, terminal))',
            JSON.stringify([filter.workspace, ...filter.admitted]),
          ]
        : ['workspace = ?', filter.workspace],
      ['profile = ?', filter.profile],
      [actor === 'person' || actor === 'agent' ? 'actor_kind = ?' : 'actor_name = ?', actor],
      ['(exit_code != 0 OR signal IS NOT NULL) AND ?', filter.failed ? 1 : undefined],
      ['journal.id = ?', filter.id],
    ]);
    // SQLite keeps no statistics here, so the index is chosen by probing each condition.
    const narrowest = narrowing.find((condition) => this.isRare(condition));
    const matchingIds =
      !narrowest && text !== undefined && [...text].length < TRIGRAM ? this.rowsWithRarePrefix(text) : undefined;
    const usesText = !narrowest && text !== undefined && [...text].length >= TRIGRAM;
    const id = usesText ? 'journal_text.rowid' : 'journal.id';
    const conditions = given([
      // A plus before a column keeps its index out of the plan.
      ...narrowing.map(
        (one): Condition => (matchingIds || (narrowest && one !== narrowest) ? [`+${one[0]}`, one[1]] : one),
      ),
      [`${id} >= ?`, since && microseconds(since)],
      [`${id} < ?`, until && microseconds(until)],
      [`${id} < ?`, before],
      ['journal.id IN (SELECT value FROM json_each(?))', matchingIds && JSON.stringify(matchingIds)],
      usesText
        ? ['journal_text MATCH ?', `"${text.replaceAll('"', '""')}"`]
        : ["journal.command LIKE ? ESCAPE '\\'", text && `%${text.replace(/[%_\\]/g, '\\$&')}%`],
    ]);
    const from = usesText ? 'journal_text CROSS JOIN journal ON journal.id = journal_text.rowid' : 'journal';
    const where = conditions.map(([sql]) => sql).join(' AND ') || 'true';
    const sql = `SELECT ${COLUMNS} FROM ${from} WHERE ${where} ORDER BY ${id} DESC LIMIT ${limit}`;
    const rows = this.database.select<StoredRow>('journal', sql, ...conditions.map(parameterOf));
    return rows.map(({ actor_kind: kind, actor_name: name, started_at, ended_at, detected_by, recording, ...row }) => ({
      ...row,
      startedAt: started_at,
      endedAt: ended_at,
      detectedBy: detected_by,
      actor: { kind, name },
      recording: recording ? JSON.parse(recording) : null,
    }));
  }

  /** Where a row's command starts in its launch's log, and where the next one does. A row of berth's own has no start. */
  logRangeOf(id: number): { launch: string; start?: number; nextStart?: number } {
    const { key, terminal } = this.database
      .prepare('SELECT key, terminal FROM journal WHERE id = ?')
      .get(BigInt(id)) as JournalEntry;
    const [launch = '', position = ''] = key.split('@');
    const next = this.database
      .prepare('SELECT key FROM journal WHERE terminal = ? AND id > ? AND +key GLOB ? ORDER BY id LIMIT 1')
      .get(terminal, BigInt(id), `${launch}@[0-9]*`) as JournalEntry | undefined;
    return {
      launch,
      start: /^\d+$/.test(position) ? Number(position) : undefined,
      nextStart: next && Number(next.key.split('@')[1]),
    };
  }

  /** For each workspace and profile, the last terminal that ran something under this name. Oldest first. */
  lastNamed(name: string, { workspace, profile }: JournalFilter): { id: string; workspace: string; profile: string }[] {
    const statement = this.database.prepare(`
      SELECT terminal AS id, workspace, profile, max(journal.id) AS latest FROM journal
      WHERE name = :name AND workspace = coalesce(:workspace, workspace) AND profile = coalesce(:profile, profile)
      GROUP BY +workspace, +profile ORDER BY latest`);
    return statement.all({ name, workspace: workspace ?? null, profile: profile ?? null }) as never;
  }

  /** Returns the ids of the rows with a trigram that has this prefix. If there are many, a plain scan fills a page quickly. */
  private rowsWithRarePrefix(start: string): number[] | undefined {
    const from = start.toLowerCase();
    const found = this.database.prepare(
      `SELECT doc FROM journal_trigrams WHERE term >= ? AND term < ? LIMIT ${RARE_ROWS / 10}`,
    );
    const ids = (found.all(from, `${from}\u{10ffff}`) as { doc: number }[]).map(({ doc }) => doc);
    return ids.length < RARE_ROWS / 10 ? ids : undefined;
  }

  private isRare(condition: Condition): boolean {
    const beyond = this.database.prepare(`SELECT 1 FROM journal WHERE ${condition[0]} LIMIT 1 OFFSET ${RARE_ROWS}`);
    return beyond.get(parameterOf(condition)) === undefined;
  }
}
