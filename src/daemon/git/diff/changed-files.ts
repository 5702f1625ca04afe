// How a checkout's files differ from a commit, whether the changes are committed, staged, unstaged or untracked.

import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import type { ChangedFile, Diff, DiffRequest } from '../../../protocol/diff.ts';
import { DIFF_LIMITS } from '../../../protocol/diff-limits.ts';
import { BerthError } from '../../../protocol/errors.ts';
import type { Git } from '../git.ts';
import { type Change, headerOf, parseDiff, pathAsText } from './output.ts';
import { ScratchIndex } from './scratch-index.ts';
import { omissionsAmong } from './selection.ts';

const DIGEST_LENGTH = 16;

export interface Comparison {
  root: string;
  base: string;
  /** Only the files below this, which is relative to `root`. */
  folder: string;
}

type PatchFields = Pick<ChangedFile, 'digest' | 'patch' | 'encoding'>;

function statusOf({ path, oldPath, mode, oldMode }: Change): ChangedFile['status'] {
  if (path !== oldPath) return 'renamed';
  return oldMode === null ? 'added' : mode === null ? 'deleted' : 'modified';
}

function describe(change: Change, untracked: boolean): ChangedFile {
  const { path, oldPath, mode, oldMode } = change;
  return {
    path: pathAsText(path),
    oldPath: path === oldPath ? null : pathAsText(oldPath),
    status: statusOf(change),
    ...{ untracked, mode, oldMode, binary: false, additions: 0, deletions: 0, omitted: null },
    ...{ digest: null, patch: null, encoding: 'utf8' },
  };
}

function patchFields(patch: Buffer, known: Set<string>, maxBytes = Number.POSITIVE_INFINITY): PatchFields {
  const digest = createHash('sha256').update(patch).digest('base64url').slice(0, DIGEST_LENGTH);
  const encoding = isUtf8(patch) ? 'utf8' : 'base64';
  return { digest, encoding, patch: known.has(digest) || patch.length > maxBytes ? null : patch.toString(encoding) };
}

/** The files that may have changed, the tracked ones first. No file is read for this. */
async function candidatesIn(
  index: ScratchIndex,
  { root, base }: Comparison,
  paths: string[],
): Promise<{ tracked: Change[]; untracked: Change[] }> {
  const [raw, others] = await Promise.all([
    index.ask(['diff-index', '-z', '--raw', '--no-renames', base, ...paths]),
    index.ask(['ls-files', '-z', '--others', '--exclude-standard', ...paths]),
  ]);
  if (raw.isTruncated) throw new BerthError('limit_reached', `Too many files have changed in ${root}. Use git there.`);
  const tracked = new Map(parseDiff(raw.stdout).changes.map((change) => [change.path, change]));
  const untracked = others.stdout
    .toString('latin1')
    .split('\0')
    .slice(0, -1)
    .map((path): Change => {
      // After `git rm --cached`, a file is in both lists.
      const { oldMode = null, oldObject = '0'.repeat(base.length) } = tracked.get(path) ?? {};
      tracked.delete(path);
      return { path, oldPath: path, mode: path.endsWith('/') ? '160000' : '100644', oldMode, oldObject };
    });
  return { tracked: [...tracked.values()], untracked };
}

export function changedFiles(
  git: Git,
  comparison: Comparison,
  { binary, known, maxPatchBytes }: DiffRequest,
): Promise<Pick<Diff, 'files' | 'unlisted'>> {
  const { root, base, folder } = comparison;
  const paths = ['--', ...(folder ? [`:(literal)${folder}`] : [])];
  return ScratchIndex.during(git, root, async (index) => {
    const { tracked, untracked } = await candidatesIn(index, comparison, paths);
    const candidates = [...tracked, ...untracked];
    const listed = candidates.slice(0, DIFF_LIMITS.files);
    const omissions = await omissionsAmong(git, root, listed);
    const compared = new Set(listed.filter((change) => !omissions.has(change)));
    const isHidden = (change: Change): boolean => !compared.has(change);
    await index.hide([...tracked, ...untracked.filter(({ oldMode }) => oldMode)].filter(isHidden));
    await index.add(
      untracked.filter((change) => compared.has(change)),
      '1'.repeat(base.length),
    );

    const format = ['-z', '--raw', '--numstat', '--patch', '--find-renames', ...(binary ? ['--binary'] : [])];
    const { stdout, isTruncated } = await index.ask(['diff-index', ...format, base, ...paths], {
      maxBytes: DIFF_LIMITS.patchBytes,
    });
    const { changes, counts, patches } = parseDiff(stdout, isTruncated);
    const untrackedPaths = new Set(untracked.slice(0, DIFF_LIMITS.files).map(({ path }) => path));
    const digests = new Set(known);
    const files = changes.flatMap((change): ChangedFile[] => {
      const [count, patch] = [counts.get(change.path), patches.get(headerOf(change))];
      // Without either, its content has turned out to be the same.
      if (!patch && !(isTruncated && count !== undefined)) return [];
      const rest = patch ? patchFields(patch, digests, maxPatchBytes) : { omitted: 'over_limit' as const };
      return [{ ...describe(change, untrackedPaths.has(change.path)), ...count, binary: count === null, ...rest }];
    });
    for (const [change, omitted] of omissions)
      files.push({ ...describe(change, untrackedPaths.has(change.path)), omitted });
    return { files: files.sort((a, b) => (a.path < b.path ? -1 : 1)), unlisted: candidates.length - listed.length };
  });
}
