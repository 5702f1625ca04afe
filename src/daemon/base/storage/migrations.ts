// The database's schema, and how an older file is brought up to it.

import type { DatabaseSyncInstance as Connection } from '@photostructure/sqlite';
import { BerthError, messageOf } from '../../../protocol/errors.ts';
import { maskStoredRows } from './mask-rows.ts';

/** Versions 1 to 5. A released one never changes. */
const SCHEMA_STEPS = [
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

/** Version 6 adds these. They are made first, since masking may fail and leave the file at version 5. */
const ADDED_TABLES = ['confirmations', 'push_key', 'push_devices'];

/** From this version on, credentials are masked. */
export const MASKED_VERSION = 6;

export function versionOf(connection: Connection): number {
  return (connection.prepare('PRAGMA user_version').get() as { user_version: number }).user_version;
}

export function assertNotNewer(version: number, path: string): void {
  if (version > MASKED_VERSION)
    throw new BerthError('storage_failed', `${path} was written by a newer berth. Upgrade berth to use it.`);
}

export function migrateSchema(connection: Connection): void {
  const version = versionOf(connection);
  for (const [index, step] of SCHEMA_STEPS.entries()) {
    if (index >= version) connection.exec(`BEGIN; ${step} PRAGMA user_version = ${index + 1}; COMMIT`);
  }
  for (const name of ADDED_TABLES) addTable(connection, name);
}

function addTable(connection: Connection, name: string): void {
  const table = `TABLE IF NOT EXISTS ${name} (id TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT`;
  try {
    connection.exec(`CREATE ${table}`);
  } catch (error) {
    if (!/disk is full|disk I\/O error/.test(messageOf(error))) throw error;
    // A full disk must not keep anyone from the shell that would free it. The next daemon tries again.
    connection.exec(`PRAGMA temp_store = MEMORY; CREATE TEMP ${table}`);
  }
}

/** The version is raised last, so after a crash or on a full disk the whole migration runs again. */
export function migrateToMasked(connection: Connection): void {
  if (versionOf(connection) >= MASKED_VERSION) return;
  try {
    connection.exec('BEGIN IMMEDIATE');
    maskStoredRows(connection);
    connection.exec('COMMIT');
    // The old text is still in free pages, and in the log.
    connection.exec('VACUUM');
  } finally {
    if (connection.isTransaction) connection.exec('ROLLBACK');
  }
  const { busy } = connection.prepare('PRAGMA wal_checkpoint(TRUNCATE)').get() as { busy: number };
  if (busy) throw new Error('another program is reading the database');
  connection.exec(`PRAGMA user_version = ${MASKED_VERSION}`);
}
