// Writes a stream to a file that the user has named.

import { randomBytes } from 'node:crypto';
import { chmodSync, createWriteStream, realpathSync, renameSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { BerthError, messageOf } from '../protocol/errors.ts';

/** An existing file is replaced only after the whole stream has been written. */
export async function save(source: Readable, path: string): Promise<void> {
  let partial: string | undefined;
  try {
    const existing = statSync(path, { throwIfNoEntry: false });
    // A pipe or a device holds nothing to lose, and must not be replaced.
    if (existing && !existing.isFile()) return await pipeline(source, createWriteStream(path));
    const target = existing ? realpathSync(path) : path;
    partial = join(dirname(target), `.berth-${randomBytes(4).toString('hex')}.partial`);
    const mode = existing ? existing.mode & 0o777 : 0o600;
    await pipeline(source, createWriteStream(partial, { flags: 'wx', mode, flush: true }));
    // The umask has taken bits away.
    chmodSync(partial, mode);
    renameSync(partial, target);
  } catch (error) {
    if (partial) rmSync(partial, { force: true });
    if (error instanceof BerthError) throw error;
    throw new BerthError('storage_failed', `${path} was not written: ${messageOf(error)}.`);
  }
}
