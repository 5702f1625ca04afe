// How a verb is defined. Its code is loaded only when it runs, to keep start-up fast.

import type { Command } from 'commander';
import type { Invocation } from '../invocation.ts';

/** An action receives the verb's arguments, then its options, then the command. */
type Action = (invocation: Invocation, ...args: never[]) => Promise<void>;
/** Each function is exported under its verb's name. */
export type Verbs = () => Promise<Record<string, Action>>;

export type DefineSubcommand = (usage: string, description: string, ...examples: string[]) => Command;

/** A verb without examples is hidden from the help. */
export interface Definer {
  program: Command;
  verb(usage: string, verbs: Verbs, description: string, ...examples: string[]): Command;
  verbOf(parent: Command, usage: string, verbs: Verbs, description: string, examples: string[]): Command;
}

export function definerFor(program: Command, invocation: Invocation): Definer {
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

  return { program, verb, verbOf };
}
