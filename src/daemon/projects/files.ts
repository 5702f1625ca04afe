// Finds and reads a berth.toml, which may be anything, on a file system that may never answer.

import { constants } from 'node:fs';
import { lstat, open, realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { KiB } from '../../common/bytes.ts';
import { isWithin } from '../../common/host-paths.ts';
import { startTimer } from '../../common/timers.ts';
import { BerthError, codeOf, messageOf } from '../../protocol/errors.ts';
import { workspaceWithin } from '../terminals/workspaces.ts';

export const FILE_NAME = 'berth.toml';
const MAX_FILE_BYTES = 64 * KiB;
const TIMEOUT_MS = 5000;
/** A call that hangs keeps one of libuv's four threads. */
const MAX_HANGING = 2;

async function exists(path: string): Promise<boolean> {
  return (await lstat(path).catch(() => undefined)) !== undefined;
}

async function findRoot(directory: string, fence: string | null, known: Set<string>): Promise<string | undefined> {
  await workspaceWithin(directory, fence);
  for (let folder = await realpath(directory).catch(() => join(directory, '.')); ; folder = dirname(folder)) {
    if (known.has(folder) || (await exists(join(folder, FILE_NAME)))) return folder;
    if (folder === fence || folder === dirname(folder) || (await exists(join(folder, '.git')))) return undefined;
  }
}

async function readBytes(path: string, fence: string | null): Promise<Buffer> {
  const real = await realpath(path);
  // An error would quote the file that a link leads to.
  if (fence !== null && !isWithin(real, fence)) throw new Error('it is a link that leads out of your workspace');
  // Opening a FIFO would otherwise wait for a writer.
  const file = await open(real, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOCTTY);
  try {
    const isFile = (await file.stat()).isFile();
    const bytes = isFile && (await buffer(file.createReadStream({ end: MAX_FILE_BYTES, autoClose: false })));
    if (!bytes || bytes.length > MAX_FILE_BYTES) throw new Error('it must be a file of at most 64 KiB');
    return bytes;
  } finally {
    await file.close();
  }
}

/** `fence` is the workspace that the caller is limited to. */
export class ProjectFiles {
  /** The directories whose file system has not answered in time, and still has not. */
  private readonly hanging = new Set<string>();

  /** The nearest directory that has the file or is `known`, from `directory` up to the top of its git checkout. */
  rootOf(directory: string, fence: string | null, known = new Set<string>()): Promise<string | undefined> {
    return this.inTime(directory, () => findRoot(directory, fence, known));
  }

  /** Undefined if there is no such file. */
  read(root: string, fence: string | null): Promise<Buffer | undefined> {
    const path = join(root, FILE_NAME);
    return this.inTime(root, () =>
      readBytes(path, fence).catch((error) => {
        if (codeOf(error) === 'ENOENT') return undefined;
        throw new BerthError('invalid_config', `${path} cannot be read: ${messageOf(error)}.`);
      }),
    );
  }

  private inTime<Result>(directory: string, work: () => Promise<Result>): Promise<Result> {
    const { hanging } = this;
    const silence = (...directories: string[]): BerthError =>
      new BerthError(
        'bad_directory',
        `The file system of ${directories.join(' and ')} does not answer. Is it mounted?`,
      );
    if (hanging.has(directory) || hanging.size >= MAX_HANGING) return Promise.reject(silence(...hanging));
    return new Promise((resolve, reject) => {
      const stopTimer = startTimer(TIMEOUT_MS, () => {
        hanging.add(directory);
        reject(silence(directory));
      });
      work()
        .then(resolve, reject)
        .finally(() => {
          stopTimer();
          hanging.delete(directory);
        });
    });
  }
}
