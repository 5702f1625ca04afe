// The verbs for worktrees, with their flags and their help.

import type { Command } from 'commander';
import type { Definer, Verbs } from './definer.ts';

const worktreeVerbs: Verbs = () => import('../verbs/worktrees.ts');

function withRepository(command: Command): Command {
  return command
    .option('--host <host>', "the host that the repository is on (default: the workspace's host)")
    .option('--cwd <directory>', 'a directory in the repository (default: the current one)');
}

export function defineWorktreeCommands({ program, verbOf }: Definer): void {
  const worktree = program
    .command('worktree')
    .description("list and remove this repository's worktrees")
    .addHelpText(
      'after',
      '\nExamples:\n  berth worktree list\n  berth worktree remove fix-x\n  berth open --worktree fix-x',
    );
  withRepository(
    verbOf(worktree, 'list', worktreeVerbs, 'list the worktrees, with their changes and terminals', [
      'berth worktree list',
    ]),
  ).alias('ls');
  withRepository(
    verbOf(
      worktree,
      'remove <branch>',
      worktreeVerbs,
      "end a worktree's terminals and remove its checkout; the branch is kept",
      ['berth worktree remove fix-x', 'berth worktree remove ../app.worktrees/fix-x --force'],
    ),
  )
    .alias('rm')
    .option('-f, --force', 'remove it even if that loses uncommitted work');
}
