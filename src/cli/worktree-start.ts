// What `open` and `agent start` do about `--worktree`: have berth.toml confirmed, and say that the setup runs.

import type { OpenOptions } from '../client/worktree-wait.ts';
import { printable } from '../common/text.ts';
import type { Invocation } from './invocation.ts';

export interface WorktreeOptions {
  worktree?: string;
  yes?: boolean;
}

export async function startInWorktree<Answer>(
  invocation: Invocation,
  { worktree, yes }: WorktreeOptions,
  start: (options?: OpenOptions) => Promise<Answer>,
): Promise<Answer> {
  if (worktree === undefined) return start();
  const { withConfirmedProject } = await import('./project-confirmation.ts');
  return withConfirmedProject(invocation, yes, () =>
    start({ onPreparing: ({ message }) => invocation.isJson || process.stderr.write(`${printable(message)}\n`) }),
  );
}
