// How terminals are grouped by repository. Every front end uses these rules.

import { byAttention, needsAttention } from './attention.ts';
import type { TerminalInfo } from './schemas.ts';

/** The same for each checkout of a repository. Any other workspace stands for itself. */
export function repositoryOf({ workspace, worktreeOf }: { workspace: string; worktreeOf?: string }): string {
  return worktreeOf ?? workspace;
}

/**
 * Like `byAttention`, but the rest of a repository that has worktrees stand together, where the first of them would:
 * the main checkout's terminals, and then each worktree's.
 */
export function byAttentionAndRepository(terminals: TerminalInfo[]): TerminalInfo[] {
  const keyOf = (one: TerminalInfo): string => `${one.host} ${repositoryOf(one)}`;
  const withWorktrees = new Set(terminals.filter(({ worktreeOf }) => worktreeOf).map(keyOf));
  const groups = new Map<string, TerminalInfo[]>();
  for (const one of byAttention(terminals)) {
    const key = withWorktrees.has(keyOf(one)) && !needsAttention(one) ? keyOf(one) : one.id;
    groups.get(key)?.push(one) ?? groups.set(key, [one]);
  }
  const placeOf = ({ workspace, worktreeOf }: TerminalInfo): string => (worktreeOf ? workspace : '');
  return [...groups.values()].flatMap((group) => group.sort((a, b) => placeOf(a).localeCompare(placeOf(b))));
}
