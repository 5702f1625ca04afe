// Which changed files git is to compare. It would read a file of any size, and fails on one that it cannot read.

import { access, constants, lstat } from 'node:fs/promises';
import type { ChangedFile } from '../../../protocol/diff.ts';
import { DIFF_LIMITS } from '../../../protocol/diff-limits.ts';
import { codeOf } from '../../../protocol/errors.ts';
import { type Git, succeeded } from '../git.ts';
import type { Change } from './output.ts';

const SUBMODULE = '160000';

export type Omission = NonNullable<ChangedFile['omitted']>;

/** NaN if it cannot be read. */
async function sizeOnDisk(root: string, { path, mode }: Change): Promise<number> {
  if (mode === null || mode === SUBMODULE) return 0;
  const file = Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, 'latin1')]);
  try {
    const stats = await lstat(file);
    if (stats.isSymbolicLink()) return stats.size;
    await access(file, constants.R_OK);
    return stats.isFile() ? stats.size : Number.NaN;
  } catch (error) {
    // It has just been removed, or is outside a sparse checkout.
    return codeOf(error) === 'ENOENT' ? 0 : Number.NaN;
  }
}

/** By object. A partial clone may lack one, and its size is then NaN. */
async function sizesInBase(git: Git, root: string, changes: Change[]): Promise<Map<string, number>> {
  const objects = changes.flatMap(({ oldMode, oldObject }) => (oldMode && oldMode !== SUBMODULE ? oldObject : []));
  if (objects.length === 0) return new Map();
  const result = await git.ask(root, ['cat-file', '--batch-check=%(objectsize)'], { input: objects.join('\n') });
  const lines = succeeded(result, root).stdout.toString().split('\n');
  return new Map(objects.map((object, index) => [object, Number(lines[index])]));
}

/** Returns the changes that are not to be compared, each with the reason. */
export async function omissionsAmong(git: Git, root: string, changes: Change[]): Promise<Map<Change, Omission>> {
  const [inBase, onDisk] = await Promise.all([
    sizesInBase(git, root, changes),
    Promise.all(changes.map((change) => sizeOnDisk(root, change))),
  ]);
  const omissions = new Map<Change, Omission>();
  let room = DIFF_LIMITS.readBytes;
  for (const [index, change] of changes.entries()) {
    const [before, after] = [inBase.get(change.oldObject) ?? 0, onDisk[index] ?? 0];
    if (change.path.endsWith('/')) omissions.set(change, 'repository');
    else if (Number.isNaN(before + after)) omissions.set(change, 'unreadable');
    else if (Math.max(before, after) > DIFF_LIMITS.fileBytes) omissions.set(change, 'too_large');
    else if (before + after > room) omissions.set(change, 'over_limit');
    else room -= before + after;
  }
  return omissions;
}
