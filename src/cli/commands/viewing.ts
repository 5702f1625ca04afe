// The verbs that open, show and list terminals, with their flags and their help.

import { Option } from 'commander';
import { assignments, count, grid } from '../arguments.ts';
import type { Definer, Verbs } from './definer.ts';

const attachVerbs: Verbs = () => import('../verbs/attach.ts');
const diffVerbs: Verbs = () => import('../verbs/diff.ts');
const listVerbs: Verbs = () => import('../verbs/lists.ts');

export function defineViewingCommands({ verb }: Definer): void {
  verb('home', attachVerbs, "attach to this workspace's latest unused shell, or open one").option(
    '--welcome',
    'show a link to the web app too',
  );

  verb(
    'open [program...]',
    attachVerbs,
    'start the login shell or a program, and attach',
    'berth open --name notes -- vim notes.md',
    'berth open --detach --name web --env PORT=8080 -- npm run dev',
    'berth open --worktree fix-x',
  )
    .usage('[options] [-- program args...]')
    .option('-n, --name <name>', 'name the terminal; if this workspace already runs one of this name, use that one')
    .option('--host <host>', "the host to open it on (default: the workspace's host)")
    .option('--cwd <directory>', 'the directory to start in (default: the current one)')
    .option('-w, --worktree <branch>', "start in this branch's worktree, and make that if there is none")
    .option('-y, --yes', 'with --worktree: confirm a new or changed berth.toml without being asked')
    .option('--size <size>', "the terminal's first size, such as 120x40", grid)
    .addOption(
      new Option('--size-policy <policy>', "which viewer's window sets the terminal's size").choices([
        'latest',
        'largest',
        'fixed',
      ]),
    )
    .option('-e, --env <name=value>', 'set an environment variable; may be repeated', assignments)
    .option('--clean-env', 'pass on only your basic environment variables, such as HOME and LANG')
    .option(
      '--context <key=value>',
      'set BERTH_CONTEXT_<KEY> to a value that is not secret; may be repeated',
      assignments,
    )
    .option('--agent', 'mark the program as a coding agent, such as Claude Code')
    .option('--resume <line>', 'with --agent: the shell line that resumes the agent after it has stopped')
    .option('-d, --detach', "print the terminal's id, and do not attach");

  verb(
    'attach <terminal>',
    attachVerbs,
    'show a terminal in this window',
    'berth attach web',
    'berth attach web --watch',
  ).option('--watch', 'only watch, without typing or changing the size');

  verb('list', listVerbs, 'list terminals', 'berth list', "berth list --json | jq -r '.[].name'")
    .alias('ls')
    .option('--here', "list only the terminals of this workspace and its repository's worktrees")
    .option('-n, --limit <count>', 'list one page of this many terminals, by host and oldest first; 0 for all', count)
    .option('--cursor <cursor>', 'list the page that starts after this cursor (default limit: 100)')
    .option('--watch', 'keep running, and update the list as it changes');

  verb('get <terminal>', listVerbs, 'describe a terminal', 'berth get web', 'berth get web --json | jq .exit');

  verb(
    'diff <terminal>',
    diffVerbs,
    "show the changes in a terminal's checkout since its branch's base, untracked files included",
    'berth diff fix-x',
    'berth diff fix-x --stat',
    'berth diff box/fix-x | git apply',
  )
    .option('--stat', 'list the files, with how many lines changed in each')
    .option('--no-pager', 'print it without the pager');
}
