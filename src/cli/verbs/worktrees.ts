// The verbs that list and remove a repository's worktrees.

import { win32 } from 'node:path';
import { isWindowsPath } from '../../common/host-paths.ts';
import { printable } from '../../common/text.ts';
import { LOCAL_HOST } from '../../protocol/names.ts';
import type { ListWorktreesRequest, WorktreeInfo } from '../../protocol/worktrees.ts';
import { absolute, type Invocation } from '../invocation.ts';
import { describeBranch, fromHome } from '../summaries.ts';
import { type Column, table } from '../table.ts';

const COLUMNS: Column[] = [
  { title: 'BRANCH', least: 16 },
  { title: 'CHANGED' },
  { title: 'STATE' },
  { title: 'TERMINALS', least: 12 },
  { title: 'PATH', least: 16, keepsEnd: true },
];

function pathOf({ host, path }: Pick<WorktreeInfo, 'host' | 'path'>): string {
  return host === LOCAL_HOST ? fromHome(path) : `${host}:${path}`;
}

function namesOf({ terminals }: Pick<WorktreeInfo, 'terminals'>): string {
  return terminals.map(({ name }) => name).join(', ');
}

export async function list(invocation: Invocation, { host, cwd }: ListWorktreesRequest): Promise<void> {
  const worktrees = await invocation.client.worktrees(await invocation.place(host, cwd));
  const rows = worktrees.map((one) => [
    describeBranch(one),
    `${one.changed ?? '?'}`,
    one.state,
    namesOf(one),
    pathOf(one),
  ]);
  invocation.report(worktrees, table(COLUMNS, rows).join('\n'));
}

export async function remove(
  invocation: Invocation,
  name: string,
  { host, cwd, force }: ListWorktreesRequest & { force?: boolean },
): Promise<void> {
  // No branch's name starts with a dot or a slash.
  const worktree = isWindowsPath(name) ? win32.normalize(name) : /^[./~]/.test(name) ? absolute(name) : name;
  const removed = await invocation.client.removeWorktree({ ...(await invocation.place(host, cwd)), worktree, force });
  const sentences = [
    removed.terminals.length > 0 && `Ended ${namesOf(removed)}.`,
    `Removed ${pathOf(removed)}.`,
    removed.branch && `The branch ${removed.branch} is kept.`,
  ];
  invocation.report(removed, printable(sentences.filter(Boolean).join(' ')));
}
