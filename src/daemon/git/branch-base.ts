// Where a branch's own work begins.

import { devNull } from 'node:os';
import { BRANCH_PREFIX, type Checkout } from './checkouts.ts';
import type { Git } from './git.ts';

const ORIGIN_PREFIX = 'refs/remotes/origin/';
const USUAL_DEFAULTS = ['main', 'master', 'trunk'];

export interface BranchBase {
  /** As a person would say it: `main`, `origin/main`, a commit, or `HEAD`. */
  name: string;
  /** What to compare with. Before the first commit, it is the empty tree. */
  commit: string;
}

/** The key in git's config for the ref or commit that a branch began from. git moves and deletes it with the branch. */
export function baseKeyOf(branch: string): string {
  return `branch.${branch}.berthBase`;
}

/** The default branch's local and remote ref, as far as they exist. Either may be ahead of the other. */
async function defaultRefs(git: Git, root: string): Promise<string[]> {
  const remoteHead = await git.answer(root, ['symbolic-ref', '--quiet', `${ORIGIN_PREFIX}HEAD`]);
  const names = [...(remoteHead ? [remoteHead.slice(ORIGIN_PREFIX.length)] : []), ...USUAL_DEFAULTS];
  const pairs = names.map((name) => [BRANCH_PREFIX + name, ORIGIN_PREFIX + name]);
  const existing = (await git.answer(root, ['for-each-ref', '--format=%(refname)', ...pairs.flat()]))?.split('\n');
  return pairs.map((pair) => pair.filter((ref) => existing?.includes(ref))).find((refs) => refs.length > 0) ?? [];
}

async function mergeBase(git: Git, root: string, refs: string[]): Promise<BranchBase | undefined> {
  const [first] = refs;
  const commit = first && (await git.answer(root, ['merge-base', '--end-of-options', 'HEAD', ...refs]));
  if (!commit) return undefined;
  return { name: first.startsWith('refs/') ? first.replace(/^refs\/\w+\//, '') : first.slice(0, 7), commit };
}

/**
 * The merge base with the ref that berth began the branch from, or else with the default branch.
 * On the default branch itself, and where there is none, it is HEAD.
 */
export async function baseOf(git: Git, { root, branch }: Pick<Checkout, 'root' | 'branch'>): Promise<BranchBase> {
  const start = branch && (await git.answer(root, ['config', '--get', baseKeyOf(branch)]));
  const remembered = start && (await mergeBase(git, root, [start]));
  if (remembered) return remembered;
  const defaults = await defaultRefs(git, root);
  const forked = !defaults.includes(BRANCH_PREFIX + branch) && (await mergeBase(git, root, defaults));
  if (forked) return forked;
  const head = await git.answer(root, ['rev-parse', '--quiet', '--verify', 'HEAD']);
  if (head) return { name: 'HEAD', commit: head };
  return { name: 'HEAD', commit: await git.run(root, ['hash-object', '-t', 'tree', devNull]) };
}
