// Removing a worktree: what that would lose, and how it is done in one step.

import { constants } from 'node:fs';
import { access, lstat, readdir, rename, rmdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isWithin } from '../../common/host-paths.ts';
import { plural, printable } from '../../common/text.ts';
import { platform } from '../../platform/index.ts';
import { realPathOf } from '../../platform/real-path.ts';
import { BerthError, codeOf, messageOf } from '../../protocol/errors.ts';
import { newId } from '../base/ids.ts';
import type { Worktree } from './checkouts.ts';
import type { Git } from './git.ts';
import { worktreesFolderOf } from './new-worktree.ts';
import { statusOf } from './status.ts';

const TRASH_PREFIX = '.berth-removed-';
const MAX_NAMED = 5;
/** A program that has just ended, or a virus scanner, lets go of a directory within this time. */
const RELEASE_MS = 3000;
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

/** `callers` are the processes that ask for the removal, which go on running until it is done. */
export async function assertMovable({ path, isMissing }: Worktree, callers: number[]): Promise<void> {
  if (isMissing) return;
  await access(dirname(path), constants.W_OK).catch((error) => Promise.reject(unmovable(path, error)));
  if (platform.movesUsedDirectories) return;
  const directories = callers.flatMap((pid) => platform.workingDirectoryOf(pid) ?? []);
  if (directories.some((directory) => isWithin(realPathOf(directory), path)))
    throw unmovable(path, 'this command or its shell works in it. Run it from a terminal that was opened elsewhere.');
}

async function moveOnceUnused(path: string, to: string): Promise<void> {
  for (const deadline = performance.now() + RELEASE_MS; ; await sleep(100)) {
    try {
      return await rename(path, to);
    } catch (error) {
      if (platform.movesUsedDirectories || !/^(EBUSY|EPERM)$/.test(codeOf(error) ?? '')) throw unmovable(path, error);
      if (performance.now() > deadline)
        throw unmovable(path, 'a program, such as an editor or a shell, has it or a file in it open. Close that.');
    }
  }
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
  await moveOnceUnused(path, trash);
  await forgetWorktree(git, repository, path).catch(async (error) => {
    await rename(trash, path);
    throw error;
  });
}

/** Deletes the trash beside a removed worktree, also any that a crash has left. Returns what would not go. */
export async function emptyTrash(repository: string, removed: string): Promise<string[]> {
  const parent = dirname(removed);
  const left: string[] = [];
  for (const name of await readdir(parent).catch(() => []))
    if (name.startsWith(TRASH_PREFIX))
      await platform.deleteTree(join(parent, name)).catch(() => left.push(join(parent, name)));
  // This fails for a folder that is not empty.
  for (let folder = parent; isWithin(folder, worktreesFolderOf(repository)); folder = dirname(folder))
    await rmdir(folder).catch(() => {});
  return left;
}
