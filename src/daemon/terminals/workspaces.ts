// Which workspace a directory belongs to, and which repository a workspace does.

import { realpath, stat } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { isWithin } from '../../common/host-paths.ts';
import { system } from '../../platform/system.ts';
import { BerthError } from '../../protocol/errors.ts';
import { assertOwnPath, isOnOtherShare } from '../base/directories.ts';
import type { AccessScope } from '../base/principal.ts';
import { locate } from '../git/checkouts.ts';
import type { Git } from '../git/git.ts';

export interface Workspace {
  workspace: string;
  /** The repository, if the workspace is one of its linked worktrees. */
  worktreeOf?: string;
}

type Reach = Pick<AccessScope, 'workspace' | 'repository'>;

/** Returns the workspace of a directory, which need not exist. Undefined if it is another system's, or outside the caller's `fence`. */
export async function workspaceAt(path: string, fence: string | null): Promise<string | undefined> {
  if (!system.isAbsolute(path) || isOnOtherShare(path, fence)) return undefined;
  const directory = await realpath(path).catch(() => resolve(path));
  if (fence === null) return workspaceOf(directory);
  return isWithin(directory, fence) ? fence : undefined;
}

/** The git root that a directory is in, or the directory itself. */
async function workspaceOf(directory: string): Promise<string> {
  for (let folder = directory; ; folder = dirname(folder)) {
    if (await stat(join(folder, '.git')).catch(() => false)) return folder;
    if (folder === dirname(folder)) return directory;
  }
}

/** It does not say whether the directory exists. */
export function outsideError(path: string, fence: string | null): BerthError {
  return new BerthError('forbidden', `${path} is outside your workspace, ${fence}. Use a directory in that.`);
}

/** Like `workspaceAt`, but throws for a directory outside `fence`. */
export async function workspaceWithin(path: string, fence: string | null): Promise<string> {
  assertOwnPath(path);
  const workspace = await workspaceAt(path, fence);
  if (workspace === undefined) throw outsideError(path, fence);
  return workspace;
}

/** git is asked only where `.git` is a file. If it cannot tell, the workspace stands alone. */
async function withRepository(git: Git, workspace: string): Promise<Workspace> {
  const mayBeLinked = (await stat(join(workspace, '.git')).catch(() => undefined))?.isFile();
  const checkout = mayBeLinked ? await locate(git, workspace).catch(() => undefined) : undefined;
  const isLinked = checkout?.root === workspace && checkout.repository !== workspace;
  return isLinked ? { workspace, worktreeOf: checkout.repository } : { workspace };
}

/** Like `workspaceAt`, but a caller who has a repository also reaches its other checkouts. */
export async function reachableWorkspace(git: Git, path: string, reach: Reach): Promise<Workspace | undefined> {
  const fenced = await workspaceAt(path, reach.workspace);
  if (fenced !== undefined) return withRepository(git, fenced);
  if (reach.repository === undefined || !system.isAbsolute(path) || isOnOtherShare(path, reach.workspace))
    return undefined;
  const other = await withRepository(git, await workspaceWithin(path, null));
  return (other.worktreeOf ?? other.workspace) === reach.repository ? other : undefined;
}

/** Like `reachableWorkspace`, but throws for a directory that is out of reach. */
export async function workspaceInReach(git: Git, path: string, reach: Reach): Promise<Workspace> {
  assertOwnPath(path);
  const found = await reachableWorkspace(git, path, reach);
  if (!found) throw outsideError(path, reach.workspace);
  return found;
}
