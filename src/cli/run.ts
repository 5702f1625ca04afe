// Runs one command line, and turns its result into an exit code.

import { CommanderError } from 'commander';
import { replaceIfStale } from '../client/daemon-replacement.ts';
import { descriptorLimitError } from '../client/descriptor-limit.ts';
import { LocalTransport } from '../client/local.ts';
import { printable } from '../common/text.ts';
import { system } from '../platform/system.ts';
import { BerthError, codeOf, type ErrorCode } from '../protocol/errors.ts';
import { defineCommands } from './commands.ts';
import { Invocation } from './invocation.ts';
import { guardOutput } from './output.ts';
import { withSeparator } from './separator.ts';
import { toJson } from './text.ts';

const EXIT_CODES: Partial<Record<ErrorCode, number>> = { invalid_request: 2, invalid_pattern: 2, timeout: 124 };

/** These verbs open terminals, or serve clients that will. */
const OPENING_VERBS = ['home', 'open', 'exec', 'restart', 'restore', 'up', 'agent', 'mcp', 'web', 'stdio'];
/** These verbs stop the daemon, replace it themselves, or must not wait for one. */
const VERBS_WITHOUT_DAEMON_CHECK = ['daemon', 'service', 'shutdown', 'completion', 'complete', 'setup', 'hook'];

async function replaceStaleDaemon({ transport, options, verb }: Invocation, action: string): Promise<void> {
  const name = verb.trim();
  if (
    !(transport instanceof LocalTransport) ||
    options.token !== undefined ||
    VERBS_WITHOUT_DAEMON_CHECK.includes(action)
  )
    return;
  await replaceIfStale(transport, OPENING_VERBS.includes(name));
}

function explain(thrown: unknown, { transport }: Invocation): BerthError {
  const isUnanswered = codeOf(thrown) === 'daemon_unreachable' && transport instanceof LocalTransport;
  return (isUnanswered && descriptorLimitError(transport.paths)) || BerthError.from(thrown);
}

/** The first word that is no global flag. */
function verbIn(args: string[]): string | undefined {
  return args.find(
    (arg, index) => !/^--(json|all-profiles|profile(=.*)?)$/.test(arg) && args[index - 1] !== '--profile',
  );
}

function asTyped(args: string[]): string[] {
  if (!system.isRunByPowerShell) return args;
  const restored = withSeparator(defineCommands(new Invocation(false), verbIn(args) ?? 'home'), args);
  return restored !== args && system.isRunByPowerShell() ? restored : args;
}

export async function run(given: string[]): Promise<number> {
  const args = asTyped(given);
  const flags = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  const invocation = new Invocation(flags.includes('--json'));
  guardOutput();
  try {
    const verb = verbIn(args);
    const program = defineCommands(invocation, verb ?? 'home').hook('preAction', (_, action) =>
      replaceStaleDaemon(invocation, action.name()),
    );
    await program.parseAsync(verb === undefined ? ['home', ...args] : args, { from: 'user' });
    return invocation.exitCode;
  } catch (thrown) {
    if (thrown instanceof CommanderError && thrown.exitCode === 0) return 0;
    if (thrown instanceof CommanderError && thrown.code === 'commander.help') return 2;
    const error =
      thrown instanceof CommanderError
        ? new BerthError(
            'invalid_request',
            `${thrown.message.replace(/^error: /, '')}\nSee: berth ${invocation.verb}--help`,
          )
        : explain(thrown, invocation);
    if (invocation.isJson) process.stdout.write(`${toJson({ error })}\n`);
    else process.stderr.write(`berth: ${error.message.split('\n').map(printable).join('\n')}\n`);
    invocation.warnUnless(error.message);
    return EXIT_CODES[error.code] ?? 1;
  } finally {
    invocation.warnUnless();
  }
}
