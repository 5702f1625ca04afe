// The `berth` command, with its global flags. `commands/` defines its verbs, in the order that the help lists them.

import { Command } from 'commander';
import { VERSION } from '../protocol/version.ts';
import { defineAccessCommands } from './commands/access.ts';
import { defineAgentCommands } from './commands/agents.ts';
import { definerFor } from './commands/definer.ts';
import { defineHostCommands } from './commands/hosts.ts';
import { defineProjectCommands } from './commands/projects.ts';
import { defineRequestCommands } from './commands/requests.ts';
import { defineScriptingCommands } from './commands/scripting.ts';
import { defineSystemCommands } from './commands/system.ts';
import { defineTerminalCommands } from './commands/terminals.ts';
import { defineViewingCommands } from './commands/viewing.ts';
import { defineWorktreeCommands } from './commands/worktrees.ts';
import type { Invocation } from './invocation.ts';

const OVERVIEW = `
With no command, berth attaches to this workspace's latest shell that nobody is
looking at, or opens one. Press Ctrl-\\ then d to detach, or ? for the other keys.
<terminal> is a name or an id, with host/ before it on another machine.

Examples:
  berth
  berth open --name web -- npm run dev
  berth attach web`;

/** Completion is in the last group, since it needs all the others. */
const GROUPS = [
  defineViewingCommands,
  defineScriptingCommands,
  defineTerminalCommands,
  defineProjectCommands,
  defineAgentCommands,
  defineWorktreeCommands,
  defineRequestCommands,
  defineAccessCommands,
  defineHostCommands,
  defineSystemCommands,
];

/** To save time, the groups after that of `verb` are left out. */
export function defineCommands(invocation: Invocation, verb = ''): Command {
  const program = new Command('berth')
    .description('Terminals that outlive windows, connections, crashes and upgrades.')
    .version(VERSION)
    .option('--json', 'print the result as JSON')
    .option('--profile <profile>', 'work in this profile (default: $BERTH_PROFILE, else the current one)')
    .option('--all-profiles', 'look in every profile')
    .configureOutput({ outputError: () => {} })
    .configureHelp({ showGlobalOptions: true, subcommandTerm: (command) => command.name() })
    .exitOverride()
    .addHelpText('after', OVERVIEW)
    .helpCommand('help [command]', 'show the help of a command')
    .hook('preSubcommand', (_, command) => {
      invocation.verb = `${command.name()} `;
    })
    .hook('preAction', () => invocation.connect(program.opts()));

  const definer = definerFor(program, invocation);
  for (const defineGroup of GROUPS) {
    defineGroup(definer);
    if (program.commands.some((command) => [command.name(), ...command.aliases()].includes(verb))) break;
  }
  return program;
}
