// Every verb, with its flags and its help. What a verb does is loaded only when it runs: start-up time is felt.

import { Argument, Command, Option } from 'commander';
import { VERSION } from '../protocol/version.ts';
import { assignments, count, duration, grid } from './arguments.ts';
import type { Invocation } from './invocation.ts';

/** It is given the verb's arguments, then its options, then the command. */
type Action = (invocation: Invocation, ...args: never[]) => Promise<void>;
/** Each function is named after its verb. */
type Verbs = () => Promise<Record<string, Action>>;

const opening: Verbs = () => import('./verbs/opening.ts');
const listing: Verbs = () => import('./verbs/listing.ts');
const driving: Verbs = () => import('./verbs/driving.ts');
const managing: Verbs = () => import('./verbs/managing.ts');
const system: Verbs = () => import('./verbs/system.ts');
const completing: Verbs = () => import('./verbs/completing.ts');

const OVERVIEW = `
With no command, berth attaches to this workspace's latest shell that nobody is
looking at, or opens one. Press Ctrl-\\ then d to detach, or ? for the other keys.
<terminal> is a name or an id.

Examples:
  berth
  berth open --name web -- npm run dev
  berth attach web`;

export function defineCommands(invocation: Invocation): Command {
  const program = new Command('berth')
    .description('Terminals that outlive windows, connections, crashes and upgrades.')
    .version(VERSION)
    .option('--json', 'report as JSON')
    .configureOutput({ outputError: () => {} })
    .configureHelp({ showGlobalOptions: true, subcommandTerm: (command) => command.name() })
    .exitOverride()
    .addHelpText('after', OVERVIEW)
    .helpCommand('help [command]', 'show the help of a command')
    .hook('preSubcommand', (_, command) => {
      invocation.verb = `${command.name()} `;
    });

  function verb(usage: string, verbs: Verbs, description: string, ...examples: string[]): Command {
    const command = program.command(usage, { hidden: examples.length === 0 }).description(description);
    return command
      .addHelpText('after', `\nExamples:\n${examples.map((example) => `  ${example}`).join('\n')}`)
      .action(async (...args) => (await verbs())[command.name()]?.(invocation, ...(args as never[])));
  }

  verb('home', opening, 'what berth does with no command');

  verb(
    'open [program...]',
    opening,
    'start the login shell or a program, and attach',
    'berth open --name notes -- vim notes.md',
    'berth open --detach --name web --env PORT=8080 -- npm run dev',
  )
    .usage('[options] [-- program args...]')
    .option('-n, --name <name>', 'its name; if one of this name is running, that one is used')
    .option('--cwd <directory>', 'where it starts (default: here)')
    .option('--size <size>', 'its first size, such as 120x40', grid)
    .addOption(
      new Option('--size-policy <policy>', 'whose window its size follows').choices(['latest', 'largest', 'fixed']),
    )
    .option('-e, --env <name=value>', 'set a variable; may be repeated', assignments)
    .option('--clean-env', 'start from an allow-list, not from your whole environment')
    .option('--context <key=value>', 'a public fact, set as BERTH_CONTEXT_<KEY>; may be repeated', assignments)
    .option('--profile <profile>', 'the profile that it belongs to')
    .option('-d, --detach', 'do not attach; print its id');

  verb(
    'attach <terminal>',
    opening,
    'show a terminal in this window',
    'berth attach web',
    'berth attach web --watch',
  ).option('--watch', 'only look: neither type nor resize');

  verb('list', listing, 'list terminals', 'berth list', "berth list --json | jq -r '.[].name'")
    .alias('ls')
    .option('--here', "only this workspace's");

  verb('get <terminal>', listing, 'describe a terminal', 'berth get web', 'berth get web --json | jq .exit');

  verb(
    'read <terminal>',
    driving,
    "print a terminal's text",
    'berth read web',
    "berth read web --scrollback --grep 'error|warning'",
  )
    .option('--scrollback', 'with its history, and wrapped lines joined')
    .option('--since <sequence>', 'only what came after this sequence, from read, write or get --json', count)
    .option('--grep <regexp>', 'only lines that match')
    .option('--ansi', 'keep colours and links');

  verb(
    'write <terminal> <text>',
    driving,
    'type text; - reads standard input',
    "berth write repl '1 + 1' --enter",
    'berth write repl - --paste < script.py',
  )
    .option('--enter', 'press Enter after it')
    .option('--paste', 'send it as a paste');

  verb(
    'keys <terminal> <keys...>',
    driving,
    'press keys',
    'berth keys web C-c Up Enter',
    'berth keys notes Esc : w q Enter',
  );

  verb(
    'wait <terminal>',
    driving,
    'wait for one thing to happen; exit with 124 if it does not',
    "berth wait web --text 'listening on \\d+'",
    'berth wait build --exit --timeout 10m',
  )
    .option('--text <regexp>', 'text that is on screen or arrives')
    .option('--since <sequence>', 'with --text: only what came after this sequence', count)
    .option('--idle <duration>', 'no output for this long', duration)
    .option('--exit', 'the end of the program')
    .option('--prompt', 'the shell being in the foreground, and quiet')
    .option('--status <status>', 'idle, working, done or error')
    .option('--timeout <duration>', 'give up after this long; 0 never does (default: 30s)', duration);

  verb('resize <terminal>', managing, "set a terminal's size", 'berth resize web 120x40').argument(
    '<size>',
    'COLUMNSxROWS',
    grid,
  );
  verb('signal <terminal> <signal>', managing, 'signal the foreground job', 'berth signal web INT');
  verb('rename <terminal> <name>', managing, 'rename a terminal', 'berth rename web frontend');
  verb('restart <terminal>', managing, 'start a terminal anew, with its name and directory', 'berth restart web');
  verb(
    'kill <terminal>',
    managing,
    'end a terminal and what it started',
    'berth kill web',
    'berth kill web --keep-detached',
  ).option('--keep-detached', 'spare what has detached from it');
  verb('remove <terminal>', managing, 'forget a terminal that has ended', 'berth remove web').alias('rm');

  verb('status', system, 'describe the daemon and its keepers', 'berth status');
  verb('events', listing, 'follow events', 'berth events', 'berth events --json --after 0').option(
    '--after <id>',
    'start with the stored events after this one',
    count,
  );
  verb(
    'daemon',
    system,
    'start or stop the daemon; no terminal ends',
    'berth daemon restart',
    'berth daemon run',
  ).addArgument(
    new Argument('<action>', 'run keeps it in the foreground').choices(['start', 'stop', 'restart', 'run']),
  );
  verb('shutdown', system, 'end every terminal, and berth itself', 'berth shutdown --force').option(
    '--force',
    'do not ask, and give programs no time to end',
  );
  verb(
    'config',
    system,
    'show or check the settings',
    'berth config',
    'berth config get limits.viewers',
    '$EDITOR "$(berth config path)"',
  )
    .addArgument(new Argument('[action]').choices(['show', 'get', 'path', 'check']).default('show'))
    .argument('[key]');
  verb('doctor', system, 'check the installation', 'berth doctor');
  verb(
    'completion',
    completing,
    'print a completion script',
    'source <(berth completion bash)',
    'berth completion fish | source',
  ).addArgument(new Argument('<shell>').choices(['bash', 'zsh', 'fish']));
  verb('complete [words...]', completing, 'what completion scripts call');
  return program;
}
