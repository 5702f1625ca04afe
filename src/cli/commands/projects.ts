// The verbs for a project's berth.toml, with their flags and their help.

import type { Definer, Verbs } from './definer.ts';

const projectVerbs: Verbs = () => import('../verbs/projects.ts');

export function defineProjectCommands({ verb }: Definer): void {
  const up = verb(
    'up [entry...]',
    projectVerbs,
    "start the terminals that the project's berth.toml lists, if they do not run",
    'berth up',
    'berth up web',
  ).option('-y, --yes', 'confirm a file that is new or has changed, without being asked');
  const down = verb(
    'down [entry...]',
    projectVerbs,
    'end the terminals that berth up has started',
    'berth down',
    'berth down web',
  );
  for (const command of [up, down])
    command
      .option('--host <host>', "the project's host (default: the workspace's host)")
      .option('--cwd <directory>', 'a directory in the project (default: the current one)');
}
