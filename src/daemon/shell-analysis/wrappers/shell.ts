// Shells, and the builtins and reserved words that run a command or a text.

import { readOptions, valuesOf } from '../options.ts';
import { TOUCHES_HOOKS } from '../shell-state.ts';
import { type Dialect, isStandardInput, isStream, OPAQUE_LINE, readInvocation } from '../shells.ts';
import { fits, isLiteral, type Word } from '../words.ts';
import {
  command,
  FROM_STREAM,
  joined,
  precommand,
  prefix,
  scripts,
  UNCERTAIN,
  type Wrapped,
  type Wrappers,
  withOptions,
} from './wrapped.ts';

function mayBeStandardInput(file: Word): boolean {
  return isStandardInput(file) || fits(file.pieces, '/dev/stdin');
}

export function shell(dialect: Dialect, args: Word[]): Wrapped[] {
  const invocation = readInvocation(dialect, args);
  return [
    ...(dialect === 'opaque' ? [{ kind: 'doubt', reason: OPAQUE_LINE } as const] : []),
    ...scripts(invocation.scripts, dialect),
    ...(invocation.readsInput || invocation.files.some(mayBeStandardInput)
      ? [{ kind: 'input', dialect } as const]
      : []),
    ...(invocation.files.some(isStream) ? [FROM_STREAM] : []),
    ...(invocation.isCertain ? [] : [UNCERTAIN]),
  ];
}

function source(args: Word[]): Wrapped[] {
  const file = args[args[0]?.text === '--' ? 1 : 0];
  if (!file || mayBeStandardInput(file)) return [{ kind: 'input' }];
  return isStream(file) ? [FROM_STREAM] : [];
}

const trap = withOptions({ short: 'lpP' }, ({ operands: [text, ...signals] }) => {
  if (!text || signals.length === 0 || text.text === '-') return [];
  // This one runs before every later command, whoever types it.
  const isHook = signals.some((signal) => !isLiteral(signal) || /^(sig)?debug$/i.test(signal.text));
  return [...joined([text]), ...(isHook ? [{ kind: 'doubt', reason: TOUCHES_HOOKS } as const] : [])];
});

export const BUILTINS: Wrappers = {
  'builtin noglob nocorrect - and or not begin': precommand,
  repeat: (args) => command(args.slice(1)),
  command: withOptions({ short: 'apqsvV', long: 'all query search' }, (options) =>
    options.given.some(([name]) => name !== 'p') ? [] : command(options.operands),
  ),
  exec: prefix('cla:'),
  eval: (args) => joined(args.slice(args[0]?.text === '--' ? 1 : 0)),
  'source .': source,
  trap,
  emulate: (args) => scripts(valuesOf(readOptions(args, { short: 'c:', permutes: true }), 'c'), 'zsh'),
};
