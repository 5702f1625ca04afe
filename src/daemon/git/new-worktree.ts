// How a branch gets a worktree: where that goes, and what it is made from.

import { lstat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { isWithin } from '../../common/host-paths.ts';
import { BerthError } from '../../protocol/errors.ts';
import { baseKeyOf } from './branch-base.ts';
import { BRANCH_PREFIX, branchOf, type Worktree } from './checkouts.ts';
import type { Git } from './git.ts';

const REMOTES_PREFIX = 'refs/remotes/';

export interface NewWorktree {
  path: string;
  /** The program and its arguments. */
  command: string[];
  /** For a new branch: the ref or commit that it begins from. */
  base?: string;
}

/** `app.worktrees` for `app`, for `app.git`, and for a bare repository that is hidden in `app`. */
export function worktreesFolderOf(repository: string): string {
  const project = /^\.(bare|git)$/.test(basename(repository)) ? dirname(repository) : repository;
  return `${project.replace(/\.git$/, '')}.worktrees`;
}

export async function assertBranchName(git: Git, branch: string): Promise<void> {
  const isValid =
    !/^(-|refs\/|HEAD$|@$)/.test(branch) &&
    (await git.ask('/', ['check-ref-format', BRANCH_PREFIX + branch])).code === 0;
  if (!isValid)
    throw new BerthError('invalid_request', `"${branch}" is not a name for a branch. Give one such as fix-login.`);
}

/** The usual place may be taken, or be inside a worktree that has since changed its branch. */
async function freePath(folder: string, branch: string, others: Worktree[]): Promise<string> {
  const usual = join(folder, branch);
  const isNested = others.some(({ path }) => isWithin(path, folder) && path !== usual && isWithin(usual, path));
  const first = isNested ? join(folder, branch.replaceAll('/', '-')) : usual;
  for (let number = 1; ; number++) {
    const path = number === 1 ? first : `${first}-${number}`;
    if (!others.some((one) => one.path === path) && !(await lstat(path).catch(() => false))) return path;
  }
}

/** The remote branch to follow, as far as it has been fetched. */
function upstreamAmong(refs: string[], branch: string): string | undefined {
  if (refs.includes(REMOTES_PREFIX + branch))
    throw new BerthError('invalid_request', `${branch} is a remote's branch. Give it without the remote's name.`);
  const remote = refs.filter((ref) => ref.startsWith(REMOTES_PREFIX) && ref.endsWith(`/${branch}`));
  const upstream = remote.length > 1 ? remote.find((ref) => ref === `${REMOTES_PREFIX}origin/${branch}`) : remote[0];
  if (remote.length > 0 && !upstream)
    throw new BerthError(
      'invalid_request',
      `Several remotes have a branch ${branch}. Make a local one from one of them.`,
    );
  return upstream?.slice(REMOTES_PREFIX.length);
}

/** A new branch begins at the HEAD of `directory`. `worktrees` starts with the main one. */
export async function planWorktree(
  git: Git,
  directory: string,
  branch: string,
  worktrees: [Worktree, ...Worktree[]],
): Promise<NewWorktree> {
  const path = await freePath(worktreesFolderOf(worktrees[0].path), branch, worktrees);
  const add = ['git', 'worktree', 'add'];
  const patterns = [BRANCH_PREFIX, REMOTES_PREFIX, `${REMOTES_PREFIX}*/`].map((prefix) => prefix + branch);
  const refs = (await git.run(directory, ['for-each-ref', '--format=%(refname)', ...patterns])).split('\n');
  if (refs.includes(BRANCH_PREFIX + branch)) return { path, command: [...add, path, branch] };
  const upstream = upstreamAmong(refs, branch);
  if (upstream) return { path, command: [...add, '--track', '-b', branch, path, upstream] };
  const head = await git.answer(directory, ['rev-parse', '--quiet', '--verify', 'HEAD']);
  if (!head)
    throw new BerthError('invalid_request', `${directory} has no commit that ${branch} could begin from. Make one.`);
  const current = await branchOf(git, directory);
  return { path, command: [...add, '-b', branch, path], base: current ? BRANCH_PREFIX + current : head };
}

/** It is in git's config from before the checkout until the setup has succeeded, so no crash can skip a step. */
const unpreparedKeyOf = (branch: string): string => `branch.${branch}.berthUnprepared`;

export async function markUnprepared(git: Git, repository: string, branch: string, base?: string): Promise<void> {
  await git.run(repository, ['config', unpreparedKeyOf(branch), 'true']);
  if (base) await git.run(repository, ['config', baseKeyOf(branch), base]);
}

export async function unmarkUnprepared(git: Git, repository: string, branch: string): Promise<void> {
  if ((await unpreparedBranches(git, repository)).includes(branch))
    await git.run(repository, ['config', '--unset-all', unpreparedKeyOf(branch)]);
}

/** After a checkout that has failed. */
export async function unmarkIfUnmade(git: Git, repository: string, branch: string): Promise<void> {
  if (await git.answer(repository, ['rev-parse', '--quiet', '--verify', BRANCH_PREFIX + branch])) return;
  for (const key of [unpreparedKeyOf(branch), baseKeyOf(branch)]) await git.ask(repository, ['config', '--unset', key]);
}

export async function unpreparedBranches(git: Git, repository: string): Promise<string[]> {
  const keys = await git.answer(repository, [
    'config',
    '--name-only',
    '--get-regexp',
    '^branch\\..*\\.berthunprepared$',
  ]);
  return keys?.split('\n').map((key) => key.slice('branch.'.length, key.lastIndexOf('.'))) ?? [];
}
