// The daemon's SQLite file. It never holds output, input or a terminal's environment. Any statement that finds damage
// repairs it: the readable rows go into a new file, and the statement runs again.

import { appendFileSync, existsSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { type DatabaseSyncInstance as Connection, DatabaseSync } from '@photostructure/sqlite';
import type { Logger } from 'pino';
import { MiB } from '../../../common/bytes.ts';
import { system } from '../../../platform/system.ts';
import { BerthError, codeOf, messageOf } from '../../../protocol/errors.ts';
import { EXIT_ALREADY_RUNNING } from '../../../protocol/paths.ts';
import { restrictAfterLoss } from './after-loss.ts';
import { DamageNotice } from './damage-notice.ts';
import { damagedFile, finishReplacing, replaceFile, rewriteFile, wasInterrupted } from './file-replacement.ts';
import { deferJournal, deferredJournals, restoreJournal } from './journal-restore.ts';
import { assertNotNewer, MASKED_VERSION, migrateSchema, migrateToMasked, versionOf } from './migrations.ts';
import { isTruncated, Pages } from './pages.ts';
import { type CachedTables, salvage } from './salvage.ts';
import { hasExisted, writeStamp } from './stamp.ts';
import type { Statement } from './statement.ts';
import { DOCUMENT_TABLES, type DocumentTable, isValidRow, TABLES, type Table, type TableRow } from './tables.ts';

/** A larger file takes too long to check at each start. Damage in it is found when its page is needed. */
const MAX_CHECKED_BYTES = 4 * MiB;
/** The journal of a larger file is salvaged in the background, so that terminals are not unavailable for long. */
const MAX_SALVAGED_AT_ONCE_BYTES = 8 * MiB;
const SMALL_TABLES = TABLES.filter((table) => table !== 'journal');
const RETRY_REPAIR_MS = 15_000;
/** Damage is recognised by SQLite's messages, since the binding gives only some of its errors a code. */
const DAMAGE_MESSAGES =
  /disk image is malformed|malformed database schema|file is not a database|fts5: corrupt|(invalid fts5|unsupported) file format|vtable constructor failed/;

type Prepared = ReturnType<Connection['prepare']>;

class Damage extends Error {}

function isDamage(error: unknown): boolean {
  return error instanceof Damage || DAMAGE_MESSAGES.test(messageOf(error));
}

export class Database {
  private connection!: Connection;
  private readonly notice: DamageNotice;
  private readonly cached: CachedTables = new Map();
  private readonly loaded = new Map<DocumentTable, Map<string, { id: string }>>();
  /** Set while no new file can be written. Reads then come from a copy in memory, and every write fails. */
  private unrepaired: { problem: string; at: number } | undefined;
  /** The tables that had lost rows when that copy was made. Their cached records are incomplete too. */
  private readonly lossyInFallback = new Set<Table>();
  /** The damaged files whose journals are still to be restored, and when that is next tried. */
  private deferred: string[];
  private restoreAt = 0;
  private rewriteAt = 0;

  constructor(
    private readonly path: string,
    private readonly log: Logger,
  ) {
    finishReplacing(path);
    this.notice = new DamageNotice(path);
    this.deferred = deferredJournals(path);
    try {
      // A deleted file is repaired like an empty one, so that the loss is reported and widens nobody's access.
      if (!existsSync(path) && hasExisted(path)) writeFileSync(path, '');
      if (!existsSync(path)) replaceFile(path, Date.now(), (target) => migrateToMasked(target));
      if (wasInterrupted(path)) throw new Damage('a repair was interrupted');
      this.open();
    } catch (error) {
      if (error instanceof BerthError) throw error;
      const advice = 'Check its permissions and the free space.';
      if (!isDamage(error))
        throw new BerthError('storage_failed', `Cannot open ${path}: ${messageOf(error)}. ${advice}`);
      this.repair(error);
    }
    writeStamp(path);
    // All tables are checked before any is loaded, since setting one row aside can delete others.
    for (const table of DOCUMENT_TABLES) this.select(table, `SELECT * FROM ${table}`);
  }

  /** A message for the owner about damage and lost data. */
  get damage(): string | undefined {
    if (!this.unrepaired && this.deferred.length > 0)
      return `The database was found damaged. The journal lacks its older rows until they have been restored from ${this.deferred[0]}, which must stay there.`;
    if (!this.unrepaired) return this.notice.text;
    return `${this.path} is damaged, and a repaired copy cannot be written (${this.unrepaired.problem}). Until then nothing is stored, and the journal cannot be read. Free some space; it recovers by itself.`;
  }

  /** The statement stays valid after a repair. */
  prepare(sql: string): Statement {
    let prepared: { on: Connection; statement: Prepared } | undefined;
    const call =
      <Method extends keyof Statement>(method: Method) =>
      (...values: unknown[]): ReturnType<Statement[Method]> =>
        this.withRepair(() => {
          const on = this.connection;
          if (prepared?.on !== on) prepared = { on, statement: on.prepare(sql) };
          return prepared.statement[method](...values) as ReturnType<Statement[Method]>;
        });
    return { get: call('get'), all: call('all'), run: call('run') };
  }

  /** Runs a query that returns whole rows of one table. Invalid rows are set aside, and the query runs again. */
  select<Stored>(table: Table, sql: string, ...values: unknown[]): Stored[] {
    for (;;) {
      const rows = this.prepare(sql).all(...values) as TableRow[];
      const invalid = new Set(rows.filter((row) => !isValidRow(table, row)));
      if (invalid.size === 0 || !this.setAside(table, [...invalid]))
        return rows.filter((row) => !invalid.has(row)) as Stored[];
    }
  }

  /** Returns a table's records by id. The map is shared, and code that writes to the table must keep it up to date. */
  documents<Item extends { id: string }>(table: DocumentTable): Map<string, Item> {
    if (!this.loaded.has(table)) {
      const rows = this.select<{ id: string; record: string }>(table, `SELECT * FROM ${table} ORDER BY rowid`);
      const items = new Map(rows.map(({ id, record }) => [id, JSON.parse(record)]));
      this.loaded.set(table, items);
      this.registerCache(table, () => [...items.values()]);
    }
    return this.loaded.get(table) as Map<string, Item>;
  }

  /** Registers a complete in-memory copy of a table, so that damage while the daemon runs loses none of it. */
  registerCache(table: DocumentTable, items: () => { id: string }[]): void {
    this.cached.set(table, items);
  }

  /** Looks for damage that no query has found yet. */
  check(): void {
    this.rewriteIfRemoved();
    this.withRepair(() => {
      this.connection.exec('PRAGMA shrink_memory');
      this.assertIntact();
    });
  }

  /** Run once a second. */
  async tick(): Promise<void> {
    if (this.unrepaired && performance.now() - this.unrepaired.at > RETRY_REPAIR_MS) this.repair(undefined);
    if (performance.now() >= this.rewriteAt) this.rewriteIfRemoved();
    const [file] = this.deferred;
    if (file === undefined || performance.now() < this.restoreAt) return;
    this.restoreAt = Number.POSITIVE_INFINITY;
    try {
      await restoreJournal(this, file, (losses) => this.notice.add(file, losses));
      this.deferred = deferredJournals(this.path);
    } finally {
      this.restoreAt = performance.now() + RETRY_REPAIR_MS;
    }
  }

  /** Afterwards the file is whole without its write-ahead log. */
  close(): void {
    this.rewriteIfRemoved();
    try {
      this.connection.exec('PRAGMA busy_timeout = 1000; PRAGMA wal_checkpoint(TRUNCATE)');
    } catch (error) {
      this.log.warn({ err: error }, 'the write-ahead log could not be merged');
    }
    this.connection.close();
  }

  private open(): void {
    const { path } = this;
    if (isTruncated(path)) throw new Damage('the file is cut short');
    this.connection = new DatabaseSync(path);
    // A write-ahead log's index is in shared memory, which a network file system lacks. In this mode it is on the heap.
    if (system.isOnNetwork(path)) this.connection.exec('PRAGMA locking_mode = EXCLUSIVE');
    assertNotNewer(versionOf(this.connection), path);
    this.connection.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL');
    this.assertIntact();
    migrateSchema(this.connection);
    try {
      migrateToMasked(this.connection);
    } catch (error) {
      if (isDamage(error)) throw error;
      // A full disk must not keep anyone from the shell that would free it.
      this.log.error({ err: error }, 'stored credentials could not be masked; the next daemon tries again');
    }
  }

  /**
   * If the file was deleted, writes it again from the open connection. Otherwise its data would end with this process.
   */
  private rewriteIfRemoved(): void {
    const { path, connection: old } = this;
    if (this.unrepaired || existsSync(path) || !existsSync(dirname(path))) return;
    const time = this.unusedTimestamp();
    try {
      rewriteFile(path, time, old);
      this.open();
      old.close();
      this.notice.addRemoval(damagedFile(path, time));
    } catch (error) {
      this.log.error({ err: error }, 'the database was removed, and could not be written again');
      this.rewriteAt = performance.now() + RETRY_REPAIR_MS;
    }
  }

  private assertIntact(): void {
    if ((statSync(this.path, { throwIfNoEntry: false })?.size ?? 0) > MAX_CHECKED_BYTES) return;
    const { quick_check: verdict } = this.connection.prepare('PRAGMA quick_check(1)').get() as { quick_check: string };
    if (verdict !== 'ok') throw new Damage(verdict);
  }

  private withRepair<T>(job: () => T): T {
    try {
      return job();
    } catch (error) {
      if (!isDamage(error)) throw error;
      this.repair(error);
      return job();
    }
  }

  private repair(cause: unknown): void {
    const { path, log } = this;
    if (cause) log.error({ err: cause }, 'the database is damaged');
    const pages = new Pages(path);
    try {
      assertNotNewer(pages.version ?? 0, path);
      const time = this.unusedTimestamp();
      // The old connection is closed only once its file has moved. Then SQLite leaves the file and its log as they are.
      const old = this.connection as Connection | undefined;
      try {
        replaceFile(path, time, (target) => this.fill(target, pages, damagedFile(path, time)));
        this.deferred = deferredJournals(path);
        this.open();
        this.unrepaired = undefined;
        this.lossyInFallback.clear();
        log.info({ aside: damagedFile(path, time) }, 'the database was repaired');
      } catch (error) {
        // Windows cannot move a file that this process has open. The new one is whole, and the next daemon puts it in place.
        if (codeOf(error) === 'EBUSY') process.exit(EXIT_ALREADY_RUNNING);
        log.error({ err: error }, 'the database could not be repaired');
        this.unrepaired = { problem: messageOf(error), at: performance.now() };
        this.connection = this.openFallback(pages);
      }
      old?.close();
    } finally {
      pages.close();
    }
  }

  private fill(target: Connection, pages: Pages, damaged: string): void {
    const isLarge = pages.count * pages.pageBytes > MAX_SALVAGED_AT_ONCE_BYTES;
    const lossy = [...this.lossyInFallback, ...salvage(pages, target, this.cached, isLarge ? SMALL_TABLES : TABLES)];
    if (isLarge) deferJournal(damaged, restrictAfterLoss(target, [...lossy, 'journal']));
    else this.notice.add(damaged, restrictAfterLoss(target, lossy), statSync(this.path).size === 0);
    if (pages.version === MASKED_VERSION) target.exec(`PRAGMA user_version = ${MASKED_VERSION}`);
  }

  private openFallback(pages: Pages): Connection {
    const memory = new DatabaseSync(':memory:');
    migrateSchema(memory);
    const lossy = salvage(pages, memory, this.cached, SMALL_TABLES);
    for (const table of lossy) this.lossyInFallback.add(table);
    restrictAfterLoss(memory, [...lossy, 'journal']);
    migrateToMasked(memory);
    memory.exec('PRAGMA query_only = true');
    return memory;
  }

  /** Moves rows to a file of JSON lines. Returns false if they cannot be moved. */
  private setAside(table: Table, rows: TableRow[]): boolean {
    const file = `${damagedFile(this.path, this.unusedTimestamp())}.jsonl`;
    const { connection } = this;
    try {
      connection.exec('BEGIN IMMEDIATE');
      for (const { id } of rows) connection.prepare(`DELETE FROM ${table} WHERE id = ?`).run(id);
      appendFileSync(file, rows.map((row) => `${JSON.stringify({ table, row })}\n`).join(''));
      this.notice.add(file, restrictAfterLoss(connection, [table]));
      connection.exec('COMMIT');
      this.log.error({ table, rows: rows.length, aside: file }, 'damaged rows were set aside');
    } catch (error) {
      if (connection.isTransaction) connection.exec('ROLLBACK');
      this.repair(error);
    }
    return !this.unrepaired;
  }

  /** Returns a timestamp that no earlier damaged file has in its name. */
  private unusedTimestamp(): number {
    let time = Date.now();
    while (['', '.jsonl'].some((end) => existsSync(damagedFile(this.path, time) + end))) time++;
    return time;
  }
}
