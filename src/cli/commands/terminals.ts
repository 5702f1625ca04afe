// The verbs that change, end and restore terminals, with their flags and their help.

import { assignments, grid } from '../arguments.ts';
import type { Definer, Verbs } from './definer.ts';

const terminalVerbs: Verbs = () => import('../verbs/terminals.ts');
const restoreVerbs: Verbs = () => import('../verbs/restore.ts');

export function defineTerminalCommands({ verb }: Definer): void {
  verb('resize <terminal>', terminalVerbs, "set a terminal's size", 'berth resize web 120x40').argument(
    '<size>',
    'the new size in columns and rows, such as 120x40',
    grid,
  );
  verb(
    'signal <terminal> <signal>',
    terminalVerbs,
    "send a signal to a terminal's foreground job",
    'berth signal web INT',
  );
  verb('rename <terminal> <name>', terminalVerbs, 'rename a terminal', 'berth rename web frontend');
  verb(
    'restart <terminal...>',
    terminalVerbs,
    "start a terminal's program again, with the same name and directory",
    'berth restart web',
  ).option('-e, --env <name=value>', 'set or change an environment variable; may be repeated', assignments);
  verb(
    'restore [terminal...]',
    restoreVerbs,
    'bring back the terminals that a reboot or a shutdown has ended',
    'berth restore',
    'berth restore web --env PORT=8080 --yes',
  )
    .option('-y, --yes', 'do not ask for confirmation')
    .option('--dry-run', 'only show the plan')
    .option('--host <host>', "restore this host's terminals (default: this machine's)")
    .option(
      '-e, --env <name=value>',
      'give the value of a variable that a terminal was opened with; may be repeated',
      assignments,
    )
    .option('--dismiss', 'remove the terminals, and do not restore them');
  verb(
    'kill <terminal...>',
    terminalVerbs,
    "end a terminal's program and the processes that it started",
    'berth kill web worker',
    'berth kill web --keep-detached',
  ).option('--keep-detached', 'spare detached processes, such as daemons and nohup jobs');
  verb('remove <terminal...>', terminalVerbs, 'remove a terminal that has ended', 'berth remove web').alias('rm');

  verb(
    'take <terminal>',
    terminalVerbs,
    'take control of a terminal, so that only you can type until you yield',
    'berth take web',
  ).option('--from <name>', 'name the person who has control, to skip the confirmation');
  verb('yield <terminal>', terminalVerbs, 'give up control of a terminal', 'berth yield web');
}
