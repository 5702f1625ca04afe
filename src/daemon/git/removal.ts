// Removing a worktree: what that would lose, and how it is done in one step.

import { execFile } from 'node:child_process';
import { constants } from 'node:fs';
import { access, lstat, readdir, rename, rmdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { plural, printable } from '../../common/text.ts';
import { BerthError, messageOf } from '../../protocol/errors.ts';
import { isWithin } from '../base/directories.ts';
import { accountEnvironment } from '../base/environment.ts';
import { newId } from '../base/ids.ts';
import type { Worktree } from './checkouts.ts';
import type { Git } from './git.ts';
import { worktreesFolderOf } from './new-worktree.ts';
import { statusOf } from './status.ts';

const TRASH_PREFIX = '.berth-removed-';
const MAX_NAMED = 5;
const PATIENT = { timeoutMs: 60_000, maxBytes: Number.POSITIVE_INFINITY };

/** A submodule's work cannot be checked without running git under its own config. git itself refuses such a worktree. */
async function hasSubmodules(git: Git, root: string): Promise<boolean> {
  const modules = await git.run(root, ['rev-parse', '--path-format=absolute', '--git-path', 'modules']);
  const links = (await git.run(root, ['ls-files', '-z', '--stage'], PATIENT)).matchAll(
    /(?:^|\0)160000 [^\t]*\t([^\0]*)/g,
  );
  for (const path of [modules, ...Array.from(links, ([, link = '']) => join(root, link, '.git'))])
    if (await lstat(path).catch(() => false)) return true;
  return false;
}

/** Says what removing it would lose, apart from files that git ignores. */
export async function workAtRisk(git: Git, repository: string, worktree: Worktree): Promise<string | undefined> {
  const { path, branch, head, isMissing } = worktree;
  if (head && !branch) {
    const elsewhere = ['--not', '--branches', '--tags', '--remotes'];
    const count = Number(await git.run(repository, ['rev-list', '--count', head, ...elsewhere], PATIENT));
    if (count > 0) return `${plural(count, 'commit')} that no branch holds`;
  }
  if (isMissing) return undefined;
  const { paths } = await statusOf(git, path, { timeoutMs: PATIENT.timeoutMs });
  const named = paths.slice(0, MAX_NAMED).map(printable).join(', ') + (paths.length > MAX_NAMED ? ', …' : '');
  if (paths.length > 0) return `${plural(paths.length, 'uncommitted file')} (${named})`;
  return (await hasSubmodules(git, path)) ? 'submodules, which may hold work of their own' : undefined;
}

function unmovable(path: string, error: unknown): BerthError {
  return new BerthError('worktree_unremovable', `${path} cannot be removed, and is as it was: ${messageOf(error)}`);
}

export async function assertMovable({ path, isMissing }: Worktree): Promise<void> {
  if (!isMissing) await access(dirname(path), constants.W_OK).catch((error) => Promise.reject(unmovable(path, error)));
}

/** Removes git's record of a worktree whose directory is gone. The second flag overrides a lock. */
export async function forgetWorktree(git: Git, repository: string, path: string): Promise<void> {
  await git.run(repository, ['worktree', 'remove', '--force', '--force', path]);
}

/**
 * git deletes file by file, and may stop halfway. Here one rename takes the whole checkout away. After a crash, the
 * worktree is therefore whole or missing.
 */
export async function moveToTrash(git: Git, repository: string, { path, isMissing }: Worktree): Promise<void> {
  if (isMissing) return forgetWorktree(git, repository, path);
  const trash = join(dirname(path), TRASH_PREFIX + newId('w'));
  await rename(path, trash).catch((error) => Promise.reject(unmovable(path, error)));
  await forgetWorktree(git, repository, path).catch(async (error) => {
    await rename(trash, path);
    throw error;
  });
}

/** Node's own `rm` would keep all of libuv's threads busy with a large tree. */
async function deleteTree(path: string): Promise<void> {
  const run = (file: string, ...args: string[]): Promise<unknown> =>
    promisify(execFile)(file, args, { env: accountEnvironment(), cwd: '/' });
  await run('rm', '-rf', path).catch(async () => {
    // Some tools make their folders read-only.
    await run('find', path, '-type', 'd', '!', '-perm', '-700', '-exec', 'chmod', 'u+rwx', '{}', ';').catch(() => {});
    await run('rm', '-rf', path);
  });
}

/** Deletes the trash beside a removed worktree, also any that a crash has left. Returns what would not go. */
export async function emptyTrash(repository: string, removed: string): Promise<string[]> {
  const parent = dirname(removed);
  const left: string[] = [];
  for (const name of await readdir(parent).catch(() => []))
    if (name.startsWith(TRASH_PREFIX)) await deleteTree(join(parent, name)).catch(() => left.push(join(parent, name)));
  // This fails for a folder that is not empty.
  for (let folder = parent; isWithin(folder, worktreesFolderOf(repository)); folder = dirname(folder))
    await rmdir(folder).catch(() => {});
  return left;
}
