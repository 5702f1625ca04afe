// Puts a new file in the database's place, so that a crash at any step loses nothing. The new file is `.partial` while it
// is written, and `.whole-TIME` until the old one has become `.damaged-TIME`.

import { closeSync, existsSync, fsyncSync, openSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { type DatabaseSyncInstance as Connection, DatabaseSync } from '@photostructure/sqlite';
import { migrateSchema } from './migrations.ts';

export const damagedFile = (path: string, time: number): string => `${path}.damaged-${time}`;

export function wasInterrupted(path: string): boolean {
  return existsSync(`${path}.partial`);
}

/** Does nothing unless a whole new file is waiting. */
export function finishReplacing(path: string): void {
  const prefix = `${basename(path)}.whole-`;
  const time = readdirSync(dirname(path))
    .find((name) => name.startsWith(prefix))
    ?.slice(prefix.length);
  if (time === undefined) return;
  if (existsSync(path)) renameSync(path, damagedFile(path, Number(time)));
  if (existsSync(`${path}-wal`)) renameSync(`${path}-wal`, `${damagedFile(path, Number(time))}-wal`);
  rmSync(`${path}-shm`, { force: true });
  renameSync(`${path}.whole-${time}`, path);
}

function replaceWith(path: string, time: number, write: (partial: string) => void): void {
  const partial = `${path}.partial`;
  const file = openSync(partial, 'w');
  try {
    write(partial);
    fsyncSync(file);
    renameSync(partial, `${path}.whole-${time}`);
  } finally {
    closeSync(file);
    rmSync(partial, { force: true });
  }
  finishReplacing(path);
}

/**
 * `fill` gets a database that has every table and no rows. It is in memory, since the binding keeps a file open until
 * its statements have been collected, and Windows could not rename that.
 */
export function replaceFile(path: string, time: number, fill: (target: Connection) => void): void {
  replaceWith(path, time, (partial) => {
    const target = new DatabaseSync(':memory:');
    try {
      migrateSchema(target);
      fill(target);
      target.prepare('VACUUM INTO ?').run(partial);
    } finally {
      target.close();
    }
  });
}

/** Writes a new file from `source`, a connection whose own file was deleted. */
export function rewriteFile(path: string, time: number, source: Connection): void {
  replaceWith(path, time, (partial) => source.prepare('VACUUM INTO ?').run(partial));
  rmSync(`${damagedFile(path, time)}-wal`, { force: true });
}
