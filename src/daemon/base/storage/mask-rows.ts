// Masks the credentials in rows that were stored before version 6. Doing it twice changes nothing.

import type { DatabaseSyncInstance as Connection } from '@photostructure/sqlite';
import { maskArguments, maskCredentials, maskValues } from '../../../common/credentials.ts';
import { isValidRow, type Table, type TableRow } from './tables.ts';

/** The keys, at any depth of a record or an event, whose text may hold a command. */
const TEXT_KEYS = new Set(['command', 'line', 'resume', 'reason', 'denial', 'covers', 'always', 'scope', 'lines']);
const ARGV_KEYS = new Set(['command', 'words']);
/**
 * A reason that quotes a command's first 60 characters. The cut may have left part of a credential, which no pattern
 * matches.
 */
const CUT_COMMAND = /^(nothing allows `)(.*)…(`(?: and \d+ more)?)$/s;
const MAX_REMEMBERED_LINES = 100_000;

const isSame = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

/** Keeps a cut command only if the masked command contains it too. Otherwise only the program's name is kept. */
function maskReason(reason: string, command: unknown): string {
  const [, before, brief, after] = CUT_COMMAND.exec(reason) ?? [];
  if (brief === undefined) return maskCredentials(reason);
  const line = maskCredentials(`${command}`);
  if (!line.includes('***') || line.includes(brief)) return maskCredentials(reason);
  return `${before}${/^[\w./-]+ /.exec(brief)?.[0] ?? ''}…${after}`;
}

function maskValue(value: unknown, key = '', owner: TableRow = {}): unknown {
  if (typeof value === 'string') {
    if (key === 'reason') return maskReason(value, owner.command);
    return TEXT_KEYS.has(key) ? maskCredentials(value) : value;
  }
  if (Array.isArray(value))
    return ARGV_KEYS.has(key) ? maskArguments(value.map(String)) : value.map((item) => maskValue(item, key));
  if (value === null || typeof value !== 'object') return value;
  if (key === 'context') return maskValues(value as Record<string, string>);
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [name, maskValue(item, name, value as TableRow)]),
  );
}

/** Each takes a record before and after masking, and returns what to store. Undefined deletes the row. */
const AMENDMENTS: Partial<Record<Table, (before: TableRow, after: TableRow) => TableRow | undefined>> = {
  terminals: (before, after) => ({
    ...after,
    ...(!isSame([before.command, before.harness], [after.command, after.harness]) && { isMasked: true }),
    ...(!isSame(before.context, after.context) && { isContextMasked: true }),
  }),
  approvals: (before, after) =>
    isSame([before.command, before.rules], [after.command, after.rules])
      ? after
      : { ...after, isAbridged: true, rules: undefined },
  // A masked rule would allow another command than the one that was granted.
  grants: (before, after) => (isSame(before.rule, after.rule) ? after : undefined),
};

function maskJson(connection: Connection, table: Table, column: string): void {
  const read = connection.prepare(`SELECT * FROM ${table} WHERE rowid = ?`);
  const update = connection.prepare(`UPDATE ${table} SET ${column} = ? WHERE rowid = ?`);
  const remove = connection.prepare(`DELETE FROM ${table} WHERE rowid = ?`);
  for (const { at } of connection.prepare(`SELECT rowid AS at FROM ${table}`).all() as { at: number }[]) {
    const row = read.get(at) as TableRow;
    const stored = row[column] as string;
    // An invalid row is set aside when it is read. Until then it is masked as plain text.
    if (!isValidRow(table, row)) {
      update.run(maskCredentials(stored), at);
      continue;
    }
    const before = JSON.parse(stored);
    const after = maskValue(before) as TableRow;
    if (isSame(before, after)) continue;
    const amend = AMENDMENTS[table];
    const amended = amend ? amend(before, after) : after;
    if (amended) update.run(JSON.stringify(amended), at);
    else remove.run(at);
  }
}

function maskJournal(connection: Connection): void {
  // People run the same lines again and again.
  const known = new Map<string, string>();
  connection.function('masked', { deterministic: true }, (line: string): string => {
    if (known.size >= MAX_REMEMBERED_LINES) known.clear();
    const masked = known.get(line) ?? maskCredentials(line);
    known.set(line, masked);
    return masked;
  });
  connection.exec(`
    CREATE TEMP TABLE changed AS SELECT id FROM journal WHERE masked(command) != command;
    INSERT INTO journal_text (journal_text, rowid, command)
      SELECT 'delete', id, command || char(1, 1) FROM journal WHERE id IN changed;
    UPDATE journal SET command = masked(command) WHERE id IN changed;
    INSERT INTO journal_text (rowid, command) SELECT id, command || char(1, 1) FROM journal WHERE id IN changed;
    -- The index only marks what is deleted, until its parts are merged.
    INSERT INTO journal_text (journal_text) SELECT 'optimize' FROM changed LIMIT 1;
    DROP TABLE changed`);
}

export function maskStoredRows(connection: Connection): void {
  maskJournal(connection);
  maskJson(connection, 'events', 'data');
  for (const table of ['terminals', 'approvals', 'input_requests', 'grants', 'hosts'] as const)
    maskJson(connection, table, 'record');
}
