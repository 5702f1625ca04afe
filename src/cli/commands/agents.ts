// The verbs for coding agents, with their flags and their help.

import { assignments, count, duration, grid } from '../arguments.ts';
import type { Definer, DefineSubcommand, Verbs } from './definer.ts';

const setupVerbs: Verbs = () => import('../verbs/setup.ts');
const hookVerbs: Verbs = () => import('../verbs/hook.ts');
const agentVerbs: Verbs = () => import('../verbs/agents.ts');

function defineSubcommands(verb: DefineSubcommand): void {
  verb(
    'start <kind> [args...]',
    'start a coding agent, and print its id once it is ready or blocked',
    "berth agent start claude --name fix --prompt 'Fix the failing test'",
    "berth agent start claude --worktree fix-x --prompt 'Fix the login form'",
    'berth agent start codex --cwd ../api -- --model o3',
  )
    .usage('[options] <kind> [-- args...]')
    .option('-n, --name <name>', 'name the terminal')
    .option('--prompt <text>', 'give it this prompt as soon as it takes one; - reads standard input')
    .option('--host <host>', "the host to start it on (default: the workspace's host)")
    .option('--cwd <directory>', 'the directory to start in (default: the current one)')
    .option('-w, --worktree <branch>', "start in this branch's worktree, and make that if there is none")
    .option('-y, --yes', 'with --worktree: confirm a new or changed berth.toml without being asked')
    .option('--size <size>', "the terminal's first size, such as 120x40", grid)
    .option('-e, --env <name=value>', 'set an environment variable; may be repeated', assignments)
    .option('--timeout <duration>', 'return after this long, ready or not; 0 for no limit (default: 2m)', duration);
  verb(
    'ask <terminal> [text]',
    'prompt a coding agent and print its answer; with - read standard input, and with no text only wait',
    "berth agent ask fix 'Summarise what you changed'",
    'berth agent ask fix --timeout 1h',
  ).option('--timeout <duration>', 'give up waiting after this long; 0 for no limit (default: 10m)', duration);
  verb(
    'transcript <terminal>',
    "print a coding agent's conversation",
    'berth agent transcript fix',
    "berth agent transcript fix --json | jq -r '.entries[-1].text'",
  ).option('-n, --limit <count>', 'print only this many entries from the end (default: all)', count);
}

export function defineAgentCommands({ program, verb, verbOf }: Definer): void {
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
  defineSubcommands((usage, description, ...examples) => verbOf(agent, usage, agentVerbs, description, examples));
  verbOf(agent, 'hook <kind>', hookVerbs, "name an agent's conversation; the hooks of berth setup run this", []).option(
    '--parent <pid>',
    "the agent's process, for a hook that runs in the background",
    count,
  );
}
