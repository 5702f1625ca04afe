// Which checkout and repository a directory is in. git's own list of worktrees is the only registry.

import { normalize } from 'node:path';
import type { Git } from './git.ts';

export const BRANCH_PREFIX = 'refs/heads/';

export interface Checkout {
  /** The real path of its top directory. */
  root: string;
  /** The repository's main checkout, or the repository itself if it is bare. */
  repository: string;
  /** Null if HEAD is detached. */
  branch: string | null;
}

/** An entry of `git worktree list`. */
export interface Worktree {
  path: string;
  branch: string | null;
  /** Null in a bare repository, and before the first commit. */
  head: string | null;
  isBare: boolean;
  /** Why it is locked, which may be empty. Null if it is not. */
  lock: string | null;
  /** Whether its directory, or the `.git` in that, is gone. */
  isMissing: boolean;
}

function branchOfRef(ref: string | undefined): string | null {
  return ref?.startsWith(BRANCH_PREFIX) ? ref.slice(BRANCH_PREFIX.length) : null;
}

function parseWorktree(record: string): Worktree {
  const field = (name: string): string | undefined => new RegExp(`^${name}(?: |$)(.*)`, 'm').exec(record)?.[1];
  const head = field('HEAD');
  return {
    path: normalize(field('worktree') ?? ''),
    branch: branchOfRef(field('branch')),
    head: head && /[^0]/.test(head) ? head : null,
    isBare: field('bare') !== undefined,
    lock: field('locked') ?? null,
    isMissing: field('prunable') !== undefined,
  };
}

/** For a submodule, git lists its directory under `.git/modules`. That can name any checkout, so this must lead back. */
async function submoduleRootOf(git: Git, gitDirectory: string): Promise<string | undefined> {
  const root = await git.path(gitDirectory, ['rev-parse', '--show-toplevel']);
  return root && (await git.path(root, ['rev-parse', '--absolute-git-dir'])) === gitDirectory ? root : undefined;
}

/** The first is the main checkout, or the bare repository. */
export async function worktreesOf(git: Git, directory: string): Promise<[Worktree, ...Worktree[]]> {
  const [first = '', ...rest] = (await git.run(directory, ['worktree', 'list', '--porcelain'])).split('\n\n');
  const main = parseWorktree(first);
  const path = main.path.includes(normalize('/.git/')) ? await submoduleRootOf(git, main.path) : undefined;
  return [{ ...main, path: path ?? main.path }, ...rest.map(parseWorktree)];
}

export async function branchOf(git: Git, root: string): Promise<string | null> {
  return branchOfRef(await git.answer(root, ['symbolic-ref', '--quiet', 'HEAD']));
}

/** Like `checkoutOf`, but leaves out what changes often. */
export async function locate(git: Git, directory: string): Promise<Omit<Checkout, 'branch'> | undefined> {
  const paths = ['--path-format=absolute', '--show-toplevel', '--git-dir', '--git-common-dir'];
  const [top, own, common, ...rest] = (await git.answer(directory, ['rev-parse', ...paths]))?.split('\n') ?? [];
  if (!top || rest.length > 0) return undefined;
  const root = normalize(top);
  if (own === common) return { root, repository: root };
  // Anyone can write a `.git` file that names a repository. The repository must name the checkout too.
  const [main, ...linked] = await worktreesOf(git, root);
  return { root, repository: linked.some(({ path }) => path === root) ? main.path : root };
}

/** Undefined if the directory is in no checkout. */
export async function checkoutOf(git: Git, directory: string): Promise<Checkout | undefined> {
  const found = await locate(git, directory);
  return found && { ...found, branch: await branchOf(git, found.root) };
}
