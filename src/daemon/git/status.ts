// What is uncommitted in a checkout.

import { untouchedFilteredFiles } from './filtered-files.ts';
import { type Git, succeeded } from './git.ts';
import type { GitOptions } from './processes.ts';

export interface CheckoutStatus {
  /** Null if HEAD is detached. */
  branch: string | null;
  /** The files that differ from HEAD or are untracked, as far as 8 MiB of git's output go. */
  paths: string[];
}

interface Entry {
  /** The two letters of `git status --porcelain`. */
  state: string;
  path: string;
}

const isUnstaged = ({ state }: Entry): boolean => state === ' M';

function parseEntries(records: string[]): Entry[] {
  const entries: Entry[] = [];
  const rest = records.values();
  for (const record of rest) {
    entries.push({ state: record.slice(0, 2), path: record.slice('XY '.length) });
    // The old path of a renamed or copied file follows.
    if (/^.?[RC]/.test(record)) rest.next();
  }
  return entries;
}

export async function statusOf(git: Git, root: string, options?: GitOptions): Promise<CheckoutStatus> {
  const flags = ['--porcelain', '-z', '--branch', '--no-ahead-behind', '--untracked-files=all'];
  const { stdout } = succeeded(await git.ask(root, ['status', ...flags], options), root);
  const [header = '', ...records] = stdout.toString().split('\0').slice(0, -1);
  // A branch's name has neither a space nor two dots in a row.
  const branch = /^## (?:No commits yet on )?(\S+?)(?:\.\.\..*)?$/.exec(header)?.[1] ?? null;
  const entries = parseEntries(records);
  const filtered = entries.some(isUnstaged) ? await untouchedFilteredFiles(git, root, options) : [];
  const untouched = new Set(filtered.map((path) => Buffer.from(path, 'latin1').toString()));
  return {
    branch,
    paths: entries.filter((one) => !(isUnstaged(one) && untouched.has(one.path))).map(({ path }) => path),
  };
}
