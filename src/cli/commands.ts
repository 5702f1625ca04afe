// Every verb, with its flags and its help. A verb's code is loaded only when it runs, to keep start-up fast.

import { Argument, Command, Option } from 'commander';
import { VERSION } from '../protocol/version.ts';
import { defineAgentCommands } from './agent-commands.ts';
import { assignments, count, duration, factor, grid, lineRange, size } from './arguments.ts';
import { defineHostCommands } from './host-commands.ts';
import type { Invocation } from './invocation.ts';
import { time } from './times.ts';

/** An action receives the verb's arguments, then its options, then the command. */
type Action = (invocation: Invocation, ...args: never[]) => Promise<void>;
/** Each function is exported under its verb's name. */
type Verbs = () => Promise<Record<string, Action>>;

const attachVerbs: Verbs = () => import('./verbs/attach.ts');
const listVerbs: Verbs = () => import('./verbs/lists.ts');
const scriptVerbs: Verbs = () => import('./verbs/scripts.ts');
const terminalVerbs: Verbs = () => import('./verbs/terminals.ts');
const restoreVerbs: Verbs = () => import('./verbs/restore.ts');
const journalVerbs: Verbs = () => import('./verbs/journal.ts');
const execVerbs: Verbs = () => import('./verbs/exec.ts');
const recordVerbs: Verbs = () => import('./verbs/recordings.ts');
const requestVerbs: Verbs = () => import('./verbs/requests.ts');
const setupVerbs: Verbs = () => import('./verbs/setup.ts');
const hookVerbs: Verbs = () => import('./verbs/hook.ts');
const agentVerbs: Verbs = () => import('./verbs/agents.ts');
const accessVerbs: Verbs = () => import('./verbs/access.ts');
const webVerbs: Verbs = () => import('./verbs/web.ts');
const hostVerbs: Verbs = () => import('./verbs/hosts.ts');
const systemVerbs: Verbs = () => import('./verbs/system.ts');
const completionVerbs: Verbs = () => import('./verbs/completion.ts');

const OVERVIEW = `
With no command, berth attaches to this workspace's latest shell that nobody is
looking at, or opens one. Press Ctrl-\\ then d to detach, or ? for the other keys.
<terminal> is a name or an id, with host/ before it on another machine.

Examples:
  berth
  berth open --name web -- npm run dev
  berth attach web`;

export function defineCommands(invocation: Invocation): Command {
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

  function verbOf(parent: Command, usage: string, verbs: Verbs, description: string, examples: string[]): Command {
    const command = parent.command(usage, {
      hidden: examples.length === 0,
      isDefault: parent !== program && usage === 'list',
    });
    return command
      .description(description)
      .addHelpText('after', `\nExamples:\n${examples.map((example) => `  ${example}`).join('\n')}`)
      .action(async (...args) => (await verbs())[command.name()]?.(invocation, ...(args as never[])));
  }

  function verb(usage: string, verbs: Verbs, description: string, ...examples: string[]): Command {
    return verbOf(program, usage, verbs, description, examples);
  }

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
  )
    .usage('[options] [-- program args...]')
    .option('-n, --name <name>', 'name the terminal; if this workspace already runs one of this name, use that one')
    .option('--host <host>', "the host to open it on (default: the workspace's host)")
    .option('--cwd <directory>', 'the directory to start in (default: the current one)')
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
    .option('--here', "list only this workspace's terminals")
    .option('--watch', 'keep running, and update the list as it changes');

  verb('get <terminal>', listVerbs, 'describe a terminal', 'berth get web', 'berth get web --json | jq .exit');

  verb(
    'read <terminal>',
    scriptVerbs,
    "print a terminal's text",
    'berth read web',
    "berth read web --scrollback --grep 'error|warning'",
  )
    .option('--scrollback', 'include the history, and join wrapped lines')
    .option(
      '--since <sequence>',
      'print only the output after this position, which read, write and get give with --json',
      count,
    )
    .option('--until <sequence>', 'with --since: stop at this position', count)
    .option('--lines <from-to>', 'print only this range of lines, such as 10-20', lineRange)
    .option('--grep <regexp>', 'print only the lines that match')
    .option('--ansi', 'keep colours and links');

  verb(
    'write <terminal> <text>',
    scriptVerbs,
    'type text into a terminal; with - as the text, type standard input',
    "berth write repl '1 + 1' --enter",
    'berth write repl - --paste < script.py',
  )
    .option('--enter', 'press Enter after the text')
    .option('--paste', 'send the text as a paste');

  verb(
    'keys <terminal> <keys...>',
    scriptVerbs,
    'press named keys in a terminal',
    'berth keys web C-c Up Enter',
    'berth keys notes Esc : w q Enter',
  );

  verb(
    'wait <terminal...>',
    scriptVerbs,
    'wait for one condition in a terminal, or in the first of several; exit with 124 on a timeout',
    "berth wait web --text 'listening on \\d+'",
    'berth wait build --exit --timeout 10m',
    'berth wait fix docs --status done,blocked --timeout 1h',
  )
    .option('--text <regexp>', 'wait until matching text is on the screen, or arrives')
    .option('--since <sequence>', 'with --text: match only the output after this position', count)
    .option('--idle <duration>', 'wait until there has been no output for this long', duration)
    .option('--exit', 'wait until the program exits')
    .option('--prompt', 'wait until the shell is at its prompt')
    .option(
      '--status <statuses>',
      'wait for one of these, joined by commas: idle, working, blocked, maybe_blocked, done, error',
    )
    .option('--all', 'wait until each of the terminals has met the condition')
    .option('--timeout <duration>', 'give up after this long; 0 for no limit (default: 30s)', duration);

  verb(
    'exec <line...>',
    execVerbs,
    'run a shell line, print its output and exit with its code',
    "berth exec -- 'make test | tail'",
    'berth exec --in dev --timeout 10m -- make',
    'berth exec --no-tty -- gzip < notes > notes.gz',
  )
    .usage('[options] -- line')
    .option('--in <terminal>', "run the line at this terminal's prompt (default: in a fresh terminal)")
    .option(
      '--timeout <duration>',
      'return after this long, and leave the command running; 0 for no limit (default: 30s)',
      duration,
    )
    .option(
      '--max-output <size>',
      'cut the output to this size, keeping its start and end (default: all; with --json, 16KiB)',
      size,
    )
    .option('--host <host>', "the host of the fresh terminal (default: the workspace's host)")
    .option('--cwd <directory>', 'the directory of the fresh terminal (default: the current one)')
    .option('-e, --env <name=value>', 'set an environment variable in the fresh terminal; may be repeated', assignments)
    .option('--visible', 'keep the fresh terminal in lists after the command has ended')
    .option('--no-tty', 'run the command on pipes, so that standard input, output and error pass byte for byte');

  verb(
    'journal',
    journalVerbs,
    'list the commands that ran, newest first',
    'berth journal --failed --since yesterday',
    'berth journal --format csv > journal.csv',
  )
    .option('-t, --terminal <terminal>', "only this terminal's commands")
    .option('--workspace <directory>', "only the commands of this directory's workspace")
    .option('--host <host>', "only this host's commands")
    .option('--actor <actor>', 'only the commands of this actor: person, agent, or a name')
    .option('--failed', 'only the commands that failed')
    .option('--text <text>', 'only the commands that contain this text')
    .option(
      '--since <time>',
      'only the commands that started since this time, such as 2h, yesterday or 2026-03-31',
      time,
    )
    .option('--until <time>', 'only the commands that started before this time', time)
    .option('-n, --limit <count>', 'how many commands to list; 0 for all (default: 50, or all with --format)', count)
    .option('--before <id>', 'only the commands older than the row with this id, for the next page', count)
    .option('-f, --follow', 'keep running, and print each command as it ends')
    .addOption(new Option('--format <format>', 'export the commands in this format').choices(['jsonl', 'csv']));

  verb(
    'quote <terminal>',
    journalVerbs,
    'print the last command and its output as Markdown',
    'berth quote dev',
    'berth quote dev --lines 120-160',
  ).option('--lines <from-to>', 'quote these lines of read --scrollback instead; -20 is the last 20', lineRange);

  verb(
    'record',
    recordVerbs,
    'record a terminal, and play recordings',
    'berth record start dev',
    'berth record export dev -o demo.cast',
    'berth record play demo.cast --speed 2',
  )
    .addArgument(new Argument('<action>').choices(['start', 'stop', 'list', 'export', 'play']))
    .argument('[target]', "a terminal or a recording's id; play also takes a file")
    .option('-o, --output <file>', 'with export: write the recording to this file (default: standard output)')
    .option('--speed <factor>', 'with play: multiply the speed by this factor', factor)
    .option('--from <duration>', 'with play: start this far into the recording', duration)
    .option('--idle-limit <duration>', 'with play: shorten longer pauses to this (default: 2s)', duration);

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
    'restart <terminal>',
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
    'kill <terminal>',
    terminalVerbs,
    "end a terminal's program and the processes that it started",
    'berth kill web',
    'berth kill web --keep-detached',
  ).option('--keep-detached', 'spare detached processes, such as daemons and nohup jobs');
  verb('remove <terminal>', terminalVerbs, 'remove a terminal that has ended', 'berth remove web').alias('rm');

  verb(
    'take <terminal>',
    terminalVerbs,
    'take control of a terminal, so that only you can type until you yield',
    'berth take web',
  ).option('--from <name>', 'name the person who has control, to skip the confirmation');
  verb('yield <terminal>', terminalVerbs, 'give up control of a terminal', 'berth yield web');
  verb(
    'setup [agents...]',
    setupVerbs,
    'connect the installed coding agents to berth, or disconnect them',
    'berth setup',
    'berth setup claude codex --yes',
    'berth setup --remove',
  )
    .option('-y, --yes', 'make the changes without asking')
    .option('--remove', 'undo the set-up');
  const agent = program
    .command('agent')
    .description('start a coding agent, prompt it, and read its conversation')
    .addHelpText(
      'after',
      "\nExamples:\n  berth agent start claude --name fix\n  berth agent ask fix 'Fix the failing test'",
    );
  defineAgentCommands((usage, description, ...examples) => verbOf(agent, usage, agentVerbs, description, examples));
  verbOf(agent, 'hook <kind>', hookVerbs, "name an agent's conversation; the hooks of berth setup run this", []).option(
    '--parent <pid>',
    "the agent's process, for a hook that runs in the background",
    count,
  );
  verb('approvals', requestVerbs, "list the agents' requests that are waiting for approval", 'berth approvals');
  verb(
    'approve <id>',
    requestVerbs,
    "show an agent's request in full, and ask whether to allow it",
    'berth approve a4kq7mxe',
    "berth approve a4kq7mxe --prefix 'npm run'",
  )
    .option('--always', 'also allow this command from now on, in this workspace')
    .option('--prefix <words>', 'also allow every command that starts with these words from now on, in this workspace')
    .option('--choice <number>', "for a coding agent's own dialog: make this choice", count)
    .option('--text <answer>', "for a coding agent's question: answer in your own words");
  verb(
    'deny <id> [reason...]',
    requestVerbs,
    "deny an agent's request",
    'berth deny a4kq7mxe use the staging database',
  ).option('--reason <text>', 'the reason to give the agent');
  verb(
    'grants',
    requestVerbs,
    'list or revoke grants, which let agents run a command without asking',
    'berth grants',
    'berth grants revoke g8wd3hna',
  )
    .addArgument(new Argument('[action]').choices(['list', 'revoke']).default('list'))
    .argument('[id]', 'with revoke: the id of the grant');
  verb('input-requests', requestVerbs, 'list the prompts that wait for your answer', 'berth input-requests');
  verb(
    'respond <id>',
    requestVerbs,
    'answer a prompt that an agent has asked you about; the agent never sees a secret',
    'berth respond i2vb9rtc',
  ).option('--reject', 'decline to answer');

  verb(
    'web',
    webVerbs,
    'turn the web app on, and sign a browser in',
    'berth web',
    'berth web --host 0.0.0.0 --cert cert.pem --key key.pem',
    'berth web --port 7717 --url https://example.com/berth/',
    'berth web stop',
  )
    .addArgument(new Argument('[action]').choices(['start', 'stop']).default('start'))
    .option('--no-open', 'print the sign-in link, and do not open a browser')
    .option('--qr', 'also show the link as a QR code, for a phone')
    .option('--host <address>', 'the address to listen on (default: 127.0.0.1)')
    .option('--port <port>', 'the port to listen on (default: one that berth picks for this installation)', count)
    .option('--url <url>', 'the URL at which people reach the app, if that is through a proxy')
    .option('--cert <file>', 'serve HTTPS with this certificate')
    .option('--key <file>', 'the private key of the certificate')
    .option('--insecure-http', 'allow plain HTTP on an address that other machines can reach');
  verb(
    'share <terminal>',
    webVerbs,
    'create a link that lets a guest see one terminal',
    'berth share web',
    'berth share web --name reviewer --control --expires 15m',
  )
    .option('--name <name>', 'the name that the guest is shown by (default: guest)')
    .option('--control', 'let the guest type as well as watch')
    .option('--expires <duration>', 'how long the link lasts (default: 1h)', duration)
    .option('--qr', 'also show the link as a QR code');
  verb(
    'mcp',
    accessVerbs,
    'run an MCP server for an agent, on standard input and output',
    'claude mcp add berth -- berth mcp',
  )
    .option(
      '--workspace <directory>',
      'limit the agent to this directory (default: the workspace that the server starts in)',
    )
    .option('--name <name>', "the name that the agent is shown by (default: the MCP client's name)")
    .option(
      '--client-timeout <duration>',
      "how long the client waits for a tool's result, so that each call returns sooner (default: that of a known client, or 60s)",
      duration,
    )
    .option('--skill', 'print the skill file that teaches an agent to use berth, and exit');
  verb(
    'token',
    accessVerbs,
    'create, list and revoke access tokens',
    'berth token create sandbox --agent --scope exec --expires 7d',
    'berth token revoke sandbox',
  )
    .addArgument(new Argument('[action]').choices(['list', 'create', 'revoke']).default('list'))
    .argument('[name]', "the token's name; revoke also takes its id")
    .addOption(
      new Option(
        '--scope <scope>',
        'whether the token may only watch, or also type and run commands (default: observe)',
      ).choices(['observe', 'exec']),
    )
    .option('--agent', "create an agent's token, which is limited to one workspace and whose commands need approval")
    .option('--person <name>', 'create the token for this person (default: for you, on another device)')
    .option('--workspace <directory>', 'limit the token to this directory (default for an agent: the current one)')
    .option('--expires <duration>', 'how long the token lasts (default: 30d)', duration);
  verb(
    'profile',
    accessVerbs,
    'manage profiles, which keep sets of terminals apart',
    'berth profile create work',
    'berth profile use work',
  )
    .addArgument(new Argument('[action]').choices(['list', 'create', 'use', 'archive', 'restore']).default('list'))
    .argument('[name]', "the profile's name")
    .option('--force', 'with archive: do not ask for confirmation');

  const host = program
    .command('host')
    .description('add other machines, and switch a workspace to one')
    .addHelpText(
      'after',
      '\nExamples:\n  berth host add box user@box\n  berth open --host box\n  berth attach box/web',
    );
  defineHostCommands((usage, description, ...examples) => verbOf(host, usage, hostVerbs, description, examples));
  verb('stdio', hostVerbs, "carry a gateway's link on standard input and output; host add runs this over ssh").option(
    '--no-start',
    'do not start the daemon',
  );

  verb('status', systemVerbs, 'describe the daemon and its keepers', 'berth status');
  verb('events', listVerbs, 'print events as they happen', 'berth events', 'berth events --json --after 0').option(
    '--after <id>',
    'first print the stored events after this id',
    count,
  );
  verb(
    'daemon',
    systemVerbs,
    'start or stop the daemon; no terminal ends',
    'berth daemon restart',
    'berth daemon run',
  ).addArgument(
    new Argument('<action>', 'what to do; run keeps the daemon in the foreground').choices([
      'start',
      'stop',
      'restart',
      'run',
    ]),
  );
  verb('shutdown', systemVerbs, 'end every terminal, and berth itself', 'berth shutdown --force').option(
    '--force',
    'do not ask for confirmation, and give programs no time to clean up',
  );
  verb(
    'config',
    systemVerbs,
    'show or check the settings',
    'berth config',
    'berth config get limits.viewers',
    '$EDITOR "$(berth config path)"',
  )
    .addArgument(new Argument('[action]').choices(['show', 'get', 'path', 'check']).default('show'))
    .argument('[key]', 'with get: the setting to print, such as limits.viewers');
  verb(
    'doctor',
    systemVerbs,
    'check the installation, or one terminal',
    'berth doctor',
    'berth doctor --terminal web',
  ).option(
    '-t, --terminal <terminal>',
    'diagnose this terminal, from its program to its viewers, without any screen content',
  );
  verb(
    'completion',
    completionVerbs,
    'print a shell completion script',
    'source <(berth completion bash)',
    'berth completion fish | source',
  ).addArgument(new Argument('<shell>').choices(['bash', 'zsh', 'fish']));
  verb('complete [words...]', completionVerbs, 'print the completions of a command line, for the completion scripts');
  return program;
}
