// The files that a new worktree gets from another checkout: those that `.worktreeinclude` names and git ignores.

import { constants } from 'node:fs';
import { chmod, copyFile, lstat, mkdir, readFile, readlink, rename, rm, stat, symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { KiB, MiB } from '../../common/bytes.ts';
import { BerthError, codeOf, messageOf } from '../../protocol/errors.ts';
import { decode } from '../base/config/parse.ts';
import { type Git, succeeded } from './git.ts';

const LIST_NAME = '.worktreeinclude';
const MAX_LIST_BYTES = 64 * KiB;
const MAX_FILES = 10_000;
const MAX_BYTES = 1024 * MiB;
/** git walks all of the checkout, its ignored folders too. */
const TIMEOUT_MS = 60_000;

function tooMuch(source: string): BerthError {
  return new BerthError(
    'limit_reached',
    `${join(source, LIST_NAME)} names more than ${MAX_FILES} files or 1 GiB. Name fewer, and let the setup command make the rest.`,
  );
}

/** The lines of a file in the format of `.gitignore`. git itself would read one in UTF-16 as naming nothing. */
async function patternsIn(path: string): Promise<string[]> {
  const found = await stat(path).catch(() => undefined);
  if (!found?.isFile()) return [];
  if (found.size > MAX_LIST_BYTES) throw new BerthError('limit_reached', `${path} is larger than 64 KiB. Shorten it.`);
  const text = decode(await readFile(path));
  if (/[\0\uFFFD]/.test(text.replace(/^#.*/gm, '')))
    throw new BerthError('invalid_request', `${path} is not UTF-8 text. Save it as that.`);
  return text.split('\n').flatMap((line) => (line.startsWith('#') ? [] : line.replace(/(?<!\\)[ \t]+$/, '') || []));
}

/** Their paths from `source`, which is the top of a checkout. It throws if they are too many. */
export async function includedFiles(git: Git, source: string): Promise<string[]> {
  const patterns = await patternsIn(join(source, LIST_NAME));
  if (patterns.length === 0) return [];
  const options = { timeoutMs: TIMEOUT_MS };
  const flags = ['-z', '--others', '--ignored', ...patterns.map((pattern) => `--exclude=${pattern}`)];
  const named = succeeded(await git.ask(source, ['ls-files', ...flags], options), source);
  if (named.isTruncated) throw tooMuch(source);
  const ignored = await git.ask(source, ['check-ignore', '-z', '--stdin'], { ...options, input: named.stdout });
  // It exits with 1 if none is ignored.
  if (ignored.code === 1) return [];
  const paths = succeeded(ignored, source).stdout.toString().split('\0').filter(Boolean);
  let bytes = 0;
  for (const path of paths.slice(0, MAX_FILES))
    bytes += (await lstat(join(source, path)).catch(() => undefined))?.size ?? 0;
  if (paths.length > MAX_FILES || bytes > MAX_BYTES) throw tooMuch(source);
  return paths;
}

/** Returns false if a link or a file is in the way. A link in the branch could lead out of the worktree. */
async function makeFolder(source: string, target: string, folder: string): Promise<boolean> {
  if (folder === '.') return true;
  if (!(await makeFolder(source, target, dirname(folder)))) return false;
  const existing = await lstat(join(target, folder)).catch(() => undefined);
  if (existing) return existing.isDirectory();
  await mkdir(join(target, folder));
  await chmod(join(target, folder), (await lstat(join(source, folder))).mode | constants.S_IRWXU);
  return true;
}

async function copy(source: string, target: string, path: string): Promise<void> {
  const [from, to] = [join(source, path), join(target, path)];
  const original = await lstat(from);
  // git lists a repository within the checkout as a directory.
  if (original.isDirectory() || !(await makeFolder(source, target, dirname(path)))) return;
  if (await lstat(to).catch(() => false)) return;
  if (original.isSymbolicLink()) return symlink(await readlink(from), to);
  // Half a file must not be taken for one that is already there.
  const partial = join(dirname(to), '.berth-partial');
  await rm(partial, { force: true });
  await copyFile(from, partial, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
  await rename(partial, to);
}

/** It overwrites nothing, keeps modes, and copies a link as a link. */
export async function copyIncluded(source: string, target: string, paths: string[]): Promise<void> {
  for (const path of paths)
    await copy(source, target, path).catch((error) => {
      if (codeOf(error) === 'ENOENT') return;
      throw new BerthError('setup_failed', `${path} could not be copied to ${target}: ${messageOf(error)}`);
    });
}
