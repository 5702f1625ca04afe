// The uploaded files. All that is known of them is on the disk, so an upload goes on, and expires, under the next daemon.

import { appendFile, lstat, mkdir, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { platform } from '../../platform/index.ts';
import { BerthError, codeOf, messageOf } from '../../protocol/errors.ts';
import type { UploadPart } from '../../protocol/uploads.ts';
import { bytes, type ConfigFile } from '../base/config/file.ts';
import type { Call } from '../base/principal.ts';
import { SerialQueue } from '../base/serial-queue.ts';
import { FOLDER_NAME, fileNameOf, folderNameOf, pathIn } from './upload-paths.ts';

const RETENTION_MS = 24 * 3_600_000;
/** How long an unfinished upload waits for its next part. */
const ABANDONED_MS = 5 * 60_000;
const SWEEP_MS = 60_000;
const MAX_UPLOADS = 1000;
/** An unfinished file's name says how much room it has reserved. No finished file has a space in its name. */
const UNFINISHED = 'unfinished ';

interface StoredUpload {
  folder: string;
  size: number;
  expiresAt: number;
}

async function namesIn(directory: string): Promise<string[]> {
  return readdir(directory).catch((error) => (codeOf(error) === 'ENOENT' ? [] : Promise.reject(error)));
}

async function inspect(folder: string): Promise<StoredUpload> {
  const names = await namesIn(folder);
  const unfinished = names.find((name) => name.startsWith(UNFINISHED));
  if (unfinished) {
    const { mtimeMs } = await lstat(join(folder, unfinished));
    return { folder, size: Number(unfinished.slice(UNFINISHED.length)), expiresAt: mtimeMs + ABANDONED_MS };
  }
  const files = await Promise.all(names.map((name) => lstat(join(folder, name))));
  const size = files.reduce((sum, file) => sum + file.size, 0);
  return { folder, size, expiresAt: (await lstat(folder)).mtimeMs + RETENTION_MS };
}

const remove = (folder: string): Promise<void> => rm(folder, { recursive: true, force: true });

export class UploadStore {
  private readonly changes = new SerialQueue();
  private sweptAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly directory: string,
    private readonly config: ConfigFile,
  ) {}

  /** Returns the file's path once it is whole. A part that is sent again adds nothing. */
  add(part: UploadPart, call: Call): Promise<string | undefined> {
    const folder = this.folderOf(part.id, call);
    return this.changes.run(async () => {
      call.cancelled.throwIfAborted();
      try {
        return await this.append(folder, part);
      } catch (error) {
        if (error instanceof BerthError) throw error;
        await remove(folder).catch(() => {});
        const cause = /^(ENOSPC|EDQUOT)$/.test(codeOf(error) ?? '') ? 'the disk is full' : messageOf(error);
        throw new BerthError('storage_failed', `${fileNameOf(part.name)} cannot be stored: ${cause}.`);
      }
    });
  }

  cancel(id: string, call: Call): Promise<void> {
    return this.changes.run(() => remove(this.folderOf(id, call)));
  }

  /** Run once a second. */
  async tick(): Promise<void> {
    if (performance.now() - this.sweptAt < SWEEP_MS) return;
    this.sweptAt = performance.now();
    await this.changes.run(() => this.sweep());
  }

  private folderOf(id: string, { actor }: Call): string {
    return join(this.directory, folderNameOf(actor.id, id));
  }

  private async append(folder: string, part: UploadPart): Promise<string | undefined> {
    const { size, offset } = part;
    const data = Buffer.from(part.data, 'base64');
    const name = fileNameOf(part.name);
    const [path, unfinished] = [pathIn(folder, name), join(folder, UNFINISHED + size)];
    if (offset + data.length > size)
      throw new BerthError('invalid_request', `This part ends past the size of ${name}.`);
    const present = (await namesIn(folder)).map((one) => join(folder, one));
    if (present.includes(path)) return path;
    if (present.length > 0 && !present.includes(unfinished))
      throw new BerthError('invalid_request', 'This id is that of another upload. Choose a new one for each file.');
    const stored = present.length > 0 ? (await lstat(unfinished)).size : 0;
    if (offset > stored)
      throw new BerthError('input_lost', `The earlier parts of ${name} are not here. Upload it again.`);
    if (present.length === 0) {
      await this.assertRoomFor(name, size);
      platform.ensurePrivateDirectory(this.directory);
      await mkdir(folder, { recursive: true, mode: 0o700 });
      await writeFile(unfinished, '', { flag: 'wx', mode: 0o600 });
    }
    await appendFile(unfinished, data.subarray(stored - offset), { mode: 0o600 });
    if (offset + data.length < size) return undefined;
    await rename(unfinished, path);
    return path;
  }

  private async assertRoomFor(name: string, size: number): Promise<void> {
    const { upload_size: largest, upload_total: total } = this.config.settings.limits;
    if (size > bytes(largest))
      throw new BerthError(
        'request_too_large',
        `${name} is too large: a file may be ${largest} at most (limits.upload_size).`,
      );
    const kept = await this.sweep();
    const refusal = (limit: string): BerthError =>
      new BerthError(
        'limit_reached',
        `There is no room for ${name}: a day's uploads may be ${limit}. Delete some in ${this.directory}`,
      );
    if (kept.length >= MAX_UPLOADS) throw refusal(`${MAX_UPLOADS} files`);
    if (kept.reduce((sum, one) => sum + one.size, size) > bytes(total))
      throw refusal(`${total} in all (limits.upload_total)`);
  }

  /** Removes what has expired, and returns the rest. */
  private async sweep(): Promise<StoredUpload[]> {
    const names = (await namesIn(this.directory)).filter((name) => FOLDER_NAME.test(name));
    // A file's owner may move or delete it at any moment.
    const found = await Promise.allSettled(names.map((name) => inspect(join(this.directory, name))));
    const all = found.flatMap((one) => (one.status === 'fulfilled' ? one.value : []));
    const now = Date.now();
    await Promise.allSettled(all.filter(({ expiresAt }) => expiresAt <= now).map(({ folder }) => remove(folder)));
    return all.filter(({ expiresAt }) => expiresAt > now);
  }
}
