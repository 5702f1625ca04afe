// Puts back the `--` that PowerShell takes out of the arguments of a script, such as npm's berth.ps1. Without it, a
// program's options would be taken for berth's.

import type { Command, Option } from 'commander';

function optionOf(command: Command | null, flag: string): Option | undefined {
  if (!command) return undefined;
  return command.options.find(({ short, long }) => flag === short || flag === long) ?? optionOf(command.parent, flag);
}

/** How many words one of berth's options takes up, or undefined if it is not berth's. */
function lengthOf(command: Command, word: string): number | undefined {
  if (word === '-h' || word === '--help') return 1;
  const flags = word.startsWith('--') ? [word.replace(/=.*/s, '')] : Array.from(word.slice(1), (one) => `-${one}`);
  for (const [index, flag] of flags.entries()) {
    const option = optionOf(command, flag);
    if (!option) return undefined;
    if (option.required) return index === flags.length - 1 && !word.includes('=') ? 2 : 1;
  }
  return 1;
}

/** It goes before the first word that can only be the other program's. Only verbs with a `--` in their usage get one. */
export function withSeparator(program: Command, args: string[]): string[] {
  let command = program;
  let operands = 0;
  for (let at = 0; at < args.length && args[at] !== '--'; ) {
    const word = args[at] ?? '';
    const isOption = /^-./.test(word);
    const length = isOption ? lengthOf(command, word) : undefined;
    const hasOwnOperands = command.usage().includes('-- ') && operands === command.registeredArguments.length - 1;
    // A program's name is no option, so an unknown one in its place is a mistake.
    if (length === undefined && isOption && operands === 0) break;
    if (length === undefined && hasOwnOperands) return [...args.slice(0, at), '--', ...args.slice(at)];
    const subcommand = command.commands.find((one) => [one.name(), ...one.aliases()].includes(word));
    if (subcommand) command = subcommand;
    else if (!isOption) operands++;
    at += length ?? 1;
  }
  return args;
}
