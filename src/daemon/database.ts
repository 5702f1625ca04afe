// The daemon's SQLite file. It never holds output, input or a terminal's environment.

import { existsSync, renameSync } from 'node:fs';
import { DatabaseSync, type DatabaseSyncInstance } from '@photostructure/sqlite';
import type { Logger } from 'pino';
import { BerthError, messageOf } from '../protocol/errors.ts';

export type Database = DatabaseSyncInstance;

/** The schema's version is the number of these that have run. A released one never changes. */
const MIGRATIONS = [
  `CREATE TABLE terminals (id TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;
   CREATE TABLE events (
     id INTEGER PRIMARY KEY, key TEXT UNIQUE, type TEXT NOT NULL, time TEXT NOT NULL, terminal TEXT, data TEXT NOT NULL
   ) STRICT;`,
  `CREATE TABLE journal (
     id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, terminal TEXT NOT NULL, name TEXT NOT NULL, workspace TEXT NOT NULL,
     profile TEXT NOT NULL, command TEXT NOT NULL, cwd TEXT NOT NULL, actor_kind TEXT NOT NULL, actor_name TEXT NOT NULL,
     approval TEXT, started_at TEXT NOT NULL, ended_at TEXT, outcome TEXT NOT NULL, exit_code INTEGER, signal TEXT,
     detected_by TEXT NOT NULL, recording TEXT
   ) STRICT;
   CREATE INDEX journal_by_actor_kind ON journal (actor_kind);
   CREATE INDEX journal_by_actor_name ON journal (actor_name);
   CREATE INDEX journal_by_workspace ON journal (workspace);
   CREATE INDEX journal_by_name ON journal (name);
   CREATE INDEX journal_by_terminal ON journal (terminal);
   CREATE INDEX journal_failed ON journal (id) WHERE exit_code != 0 OR signal IS NOT NULL;
   CREATE VIRTUAL TABLE journal_text USING fts5 (command, content = '', tokenize = trigram);
   CREATE VIRTUAL TABLE journal_trigrams USING fts5vocab (journal_text, instance);
   CREATE TRIGGER journal_added AFTER INSERT ON journal BEGIN
     -- Padded, so that the last characters start a trigram too.
     INSERT INTO journal_text (rowid, command) VALUES (new.id, new.command || char(1, 1));
   END;
   CREATE TABLE recordings (
     id TEXT PRIMARY KEY, terminal TEXT NOT NULL, name TEXT NOT NULL, started_at TEXT NOT NULL, ended_at TEXT, reason TEXT
   ) STRICT;
   CREATE INDEX recordings_by_end ON recordings (ended_at);
   CREATE TABLE hooks (key TEXT PRIMARY KEY, event INTEGER NOT NULL) STRICT;`,
  `ALTER TABLE events ADD COLUMN workspace TEXT;
   ALTER TABLE events ADD COLUMN profile TEXT;
   ALTER TABLE recordings ADD COLUMN workspace TEXT NOT NULL DEFAULT '';
   ALTER TABLE recordings ADD COLUMN profile TEXT NOT NULL DEFAULT 'default';
   CREATE INDEX journal_by_profile ON journal (profile);
   CREATE TABLE profiles (id TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;
   CREATE TABLE tokens (id TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;
   CREATE TABLE turns (id TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;
   CREATE TABLE approvals (id TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;
   CREATE TABLE grants (id TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;
   CREATE TABLE input_requests (id TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;`,
  'CREATE TABLE site (id TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;',
  `ALTER TABLE events ADD COLUMN host TEXT NOT NULL DEFAULT 'local';
   CREATE TABLE hosts (id TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;
   CREATE TABLE broker (id TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;
   CREATE TABLE gateway_key (id TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;
   CREATE TABLE placements (id TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;`,
];

function migrate(database: Database, path: string): void {
  const { user_version: version } = database.prepare('PRAGMA user_version').get() as { user_version: number };
  if (version > MIGRATIONS.length) {
    throw new BerthError('storage_failed', `${path} was written by a newer berth. Upgrade berth to use it.`);
  }
  database.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL');
  for (const [index, migration] of MIGRATIONS.entries()) {
    if (index >= version) database.exec(`BEGIN; ${migration} PRAGMA user_version = ${index + 1}; COMMIT`);
  }
  // Damage is better found now than by the first request.
  database.exec('SELECT count(record) FROM terminals; SELECT max(id) FROM events');
}

function open(path: string): Database {
  const database = new DatabaseSync(path);
  try {
    migrate(database, path);
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

/** A damaged file is set aside, not deleted. It must not keep people from their terminals, which the keepers describe. */
export function openDatabase(path: string, log: Logger): Database {
  try {
    return open(path);
  } catch (error) {
    if (error instanceof BerthError) throw error;
    if (!/malformed|not a database/.test(messageOf(error))) {
      throw new BerthError(
        'storage_failed',
        `Cannot open ${path}: ${messageOf(error)}. Check its permissions and the free space.`,
      );
    }
    const aside = `${path}.damaged-${Date.now()}`;
    for (const suffix of ['', '-wal', '-shm']) if (existsSync(path + suffix)) renameSync(path + suffix, aside + suffix);
    log.error({ err: error, aside }, 'the database is damaged, and was set aside');
    return open(path);
  }
}
