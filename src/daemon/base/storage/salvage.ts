// Copies every row that can still be read from a damaged file into a new, empty database.

import type { DatabaseSyncInstance as Connection } from '@photostructure/sqlite';
import { maskCredentials } from '../../../common/credentials.ts';
import { type BtreeCell, TreeReader } from './btree.ts';
import { MASKED_VERSION } from './migrations.ts';
import type { Pages } from './pages.ts';
import type { Statement, StatementSource } from './statement.ts';
import { isValidRow, type Table } from './tables.ts';

/** A deleted row of these tables must never come back: it would undo a revocation. */
const ACCESS_TABLES: Table[] = ['tokens', 'grants', 'approvals', 'site', 'hosts', 'broker'];

/** The tables that the daemon has in memory. These copies are complete, whatever happened to the file. */
export type CachedTables = Map<Table, () => { id: string }[]>;

/** Returns a function that stores a cell, and returns whether the cell was a valid row of this table. */
function inserter(target: StatementSource, table: Table, isMasked: boolean): (cell: BtreeCell) => boolean {
  const columns = target.prepare(`PRAGMA table_info(${table})`).all() as { name: string; type: string }[];
  const names = columns.map(({ name }) => name);
  const isKeyedByRowid = columns[0]?.type === 'INTEGER';
  const statements = new Map<number, Statement>();
  return ({ rowid, values }) => {
    // A row that is older than a column has no value for it.
    const given = names.slice(0, values.length);
    const row = Object.fromEntries(given.map((name, at) => [name, at === 0 && isKeyedByRowid ? rowid : values[at]]));
    if (values.length > names.length || !isValidRow(table, row)) return false;
    if (!isMasked && typeof row.command === 'string') row.command = maskCredentials(row.command);
    const statement =
      statements.get(given.length) ??
      target.prepare(
        `INSERT OR IGNORE INTO ${table} (${isKeyedByRowid ? '' : 'rowid,'} ${given})
         VALUES (${isKeyedByRowid ? '' : '?,'} ${given.map(() => '?')})`,
      );
    statements.set(given.length, statement);
    try {
      statement.run(...(isKeyedByRowid ? [] : [rowid]), ...Object.values(row));
      return true;
    } catch (error) {
      if (/cannot store/.test(`${error}`)) return false;
      throw error;
    }
  };
}

/** Finds each table's root page. If the schema table is damaged itself, orphaned pages are searched too. */
function findRoots(pages: Pages, free: Set<number>): { roots: Map<unknown, number>; isWhole: boolean } {
  const reader = new TreeReader(pages);
  const roots = new Map<unknown, number>();
  const take = ([type, name, , root]: BtreeCell['values']): void => {
    if (type === 'table' && typeof root === 'number') roots.set(name, root);
  };
  let isWhole = true;
  for (const cell of reader.rows(1)) {
    if (cell) take(cell.values);
    else isWhole = false;
  }
  if (!isWhole) for (const { values } of reader.orphans(free)) take(values);
  return { roots, isWhole };
}

/** Copies one row at each step, and keeps existing rows. Returns the tables that may have lost rows. */
export function* copyRows(
  pages: Pages,
  target: StatementSource,
  tables: Table[],
  cached: CachedTables,
): Generator<void, Table[]> {
  const free = pages.free();
  const { roots, isWhole } = findRoots(pages, free.pages);
  const reader = new TreeReader(pages);
  const damaged = new Map<Table, (cell: BtreeCell) => boolean>();
  for (const table of tables) {
    const insert = inserter(target, table, pages.version === MASKED_VERSION);
    const items = cached.get(table)?.();
    const root = roots.get(table);
    if (items) {
      for (const [index, item] of items.entries())
        insert({ rowid: index + 1, values: [item.id, JSON.stringify(item)] });
    } else if (root !== undefined) {
      for (const cell of reader.rows(root)) {
        if (!cell || !insert(cell)) damaged.set(table, insert);
        yield;
      }
    } else if (!isWhole) damaged.set(table, insert);
  }
  // Leaves under a damaged page are matched to a table by the shape of their rows. A free page would match too.
  const candidates = [...damaged].filter(([table]) => free.isWhole || !ACCESS_TABLES.includes(table));
  for (const cell of candidates.length > 0 ? reader.orphans(free.pages) : []) {
    candidates.some(([, insert]) => insert(cell));
    yield;
  }
  return [...damaged.keys()];
}

/** Returns the tables that may have lost rows. */
export function salvage(pages: Pages, target: Connection, cached: CachedTables, tables: Table[]): Table[] {
  // Building the indexes at the end is far quicker than updating them row by row.
  const derived = target
    .prepare("SELECT type, name, sql FROM sqlite_schema WHERE type IN ('index', 'trigger') AND sql IS NOT NULL")
    .all() as { type: string; name: string; sql: string }[];
  target.exec('BEGIN');
  for (const { type, name } of derived) target.exec(`DROP ${type} ${name}`);
  const steps = copyRows(pages, target, tables, cached);
  let step = steps.next();
  while (!step.done) step = steps.next();
  for (const { sql } of derived) target.exec(sql);
  target.exec('INSERT INTO journal_text (rowid, command) SELECT id, command || char(1, 1) FROM journal; COMMIT');
  return step.value;
}
