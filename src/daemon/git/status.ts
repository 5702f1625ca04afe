// What is uncommitted in a checkout.

import { type Git, succeeded } from './git.ts';
import type { GitOptions } from './processes.ts';

export interface CheckoutStatus {
  /** Null if HEAD is detached. */
  branch: string | null;
  /** The files that differ from HEAD or are untracked, as far as 8 MiB of git's output go. Odd names are quoted. */
  paths: string[];
}

export async function statusOf(git: Git, root: string, options?: GitOptions): Promise<CheckoutStatus> {
  const flags = ['--porcelain', '--branch', '--no-ahead-behind', '--untracked-files=all'];
  const { stdout } = succeeded(await git.ask(root, ['status', ...flags], options), root);
  const [header = '', ...entries] = stdout.toString().split('\n').slice(0, -1);
  // A branch's name has neither a space nor two dots in a row.
  const branch = /^## (?:No commits yet on )?(\S+?)(?:\.\.\..*)?$/.exec(header)?.[1] ?? null;
  return { branch, paths: entries.map((entry) => entry.slice('XY '.length)) };
}
