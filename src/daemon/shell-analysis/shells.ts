// Which programs are shells, whose syntax each reads, and where one takes its commands from.

import { posix } from 'node:path';
import { isGiven, readOptions, valuesOf } from './options.ts';
import { commandWordsOf, isCmd, isPowerShell, mayReadCommands } from './powershell.ts';
import { concatenate, isLiteral, literalPrefix, mayHideOption, type Word } from './words.ts';

/** Of a `foreign` shell's lines, only plain words are understood. Of an `opaque` one's, nothing is. */
export type Dialect = 'bash' | 'posix' | 'zsh' | 'fish' | 'foreign' | 'opaque';

const DIALECTS: [RegExp, Dialect][] = [
  [/^(r?bash|[mo]?ksh)$/, 'bash'],
  [/^(sh|dash|ash|hush|yash|posh)$/, 'posix'],
  [/^zsh$/, 'zsh'],
  [/^fish$/, 'fish'],
  [/^(t?csh|nu|xonsh|elvish)$/, 'foreign'],
];

/** Undefined for a program that is no shell. A version may follow the name, as in `zsh-5.9` and `ksh93`. */
export function dialectOf(program: string): Dialect | undefined {
  if (isPowerShell(program) || isCmd(program)) return 'opaque';
  const name = /^([a-z]+)(-?\d[\d.]*|-static)?$/.exec(program)?.[1] ?? '';
  return DIALECTS.find(([names]) => names.test(name))?.[1];
}

export const OPAQUE_LINE = 'berth cannot judge PowerShell or cmd syntax';

export interface Invocation {
  /** Text given with -c. */
  scripts: Word[];
  /** Script and start-up files. */
  files: Word[];
  readsInput: boolean;
  isInteractive: boolean;
  isCertain: boolean;
}

/** Whether a file name stands for the standard input. */
export function isStandardInput(file: Word): boolean {
  return /^(-|\/dev\/stdin|\/dev\/fd\/0|\/proc\/self\/fd\/0)$/.test(posix.normalize(file.text));
}

/** Whether a file name stands for a descriptor or a connection, whose text another program supplies. */
export function isStream(file: Word): boolean {
  return /^\/(dev\/(stdin|tty|fd\/|tcp\/|udp\/)|proc\/[^/]+\/fd\/)/.test(posix.normalize(literalPrefix(file)));
}

function invokeFish(args: Word[]): Invocation {
  const options = readOptions(args, {
    short: 'hilnNPvc:C:d:o:p:f:',
    long: 'command= init-command= interactive login no-config no-execute private debug= features= profile=',
  });
  const files = isGiven(options, 'c', 'command') ? [] : options.operands.slice(0, 1);
  return {
    scripts: valuesOf(options, 'c', 'command', 'C', 'init-command'),
    files,
    readsInput: files.length === 0 && !isGiven(options, 'c', 'command', 'v', 'version', 'h', 'help'),
    isInteractive: isGiven(options, 'i', 'interactive'),
    isCertain: options.isCertain,
  };
}

function invokeOpaque(args: Word[]): Invocation {
  const words = commandWordsOf(args);
  const scripts = words.length > 0 ? [concatenate(words, ' ')] : [];
  return { scripts, files: [], readsInput: mayReadCommands(args), isInteractive: false, isCertain: false };
}

/** Shells do not use getopt: `+x` is an option, and `-oc pipefail TEXT` takes its values in turn. */
export function readInvocation(dialect: Dialect, args: Word[]): Invocation {
  if (dialect === 'fish') return invokeFish(args);
  if (dialect === 'opaque') return invokeOpaque(args);
  const files: Word[] = [];
  let letters = '';
  let index = 0;
  let onlyPrints = false;
  for (let word = args[0]; word && /^[-+]/.test(literalPrefix(word)); word = args[index]) {
    index++;
    if (word.text === '-' || word.text === '--') break;
    if (/^--(rcfile|init-file)$/.test(word.text)) files.push(...args.slice(index, ++index));
    else if (word.text === '--emulate') index++;
    else if (word.text.startsWith('--')) onlyPrints ||= /^--(version|help)$/.test(word.text);
    else {
      letters += word.text;
      index += word.text.match(dialect === 'zsh' ? /o$/ : /o/gi)?.length ?? 0;
    }
  }
  const operand = args.slice(index, index + 1);
  const hasText = letters.includes('c');
  const readsInput = letters.includes('s') || (!hasText && operand.every(isStandardInput));
  // `bash "$script"` is safe alone: were it -c, no text would follow.
  const mayBeOption = operand.some((word) => word.splits || (mayHideOption(word) && index + 1 < args.length));
  // Of a foreign shell's options, only -c and -l are known to mean the same as in bash.
  const isKnown = (word: Word): boolean =>
    dialect === 'foreign' ? /^(-[cl]+|--version|--help)$/.test(word.text) : isLiteral(word);
  return {
    scripts: hasText ? operand : [],
    files: hasText || readsInput ? files : [...files, ...operand],
    readsInput: readsInput && !onlyPrints,
    isInteractive: letters.includes('i'),
    isCertain: args.slice(0, index).every(isKnown) && !mayBeOption,
  };
}
