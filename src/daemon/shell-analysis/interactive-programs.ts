// Which programs take commands from their standard input: shells, programs that lead to a shell, and interpreters.

import { isGiven, type OptionSyntax, readOptions, valuesOf } from './options.ts';
import { dialectOf, isStandardInput, readInvocation } from './shells.ts';
import { programName, type Word } from './words.ts';
import { unwrap } from './wrappers/index.ts';

export type InteractiveKind = 'shell' | 'interpreter';

interface Interpreter extends OptionSyntax {
  /** Options that supply the code to run, or make the interpreter print something and exit. */
  batch: string;
  /** Options that open a prompt even so. */
  prompts?: string;
}

const OPENS_SHELL =
  /^(ssh|autossh|mosh(-client)?|telnet|rlogin|rsh|nc|ncat|netcat|socat|tmux|screen|zellij|dtach|abduco|script|su|login|newgrp|nix-shell|sftp|ftp|lftp|minicom|picocom|wsl|winrs|plink)$/;
/** These have a prompt whatever their operands are. */
const ALWAYS_PROMPTS =
  /^(ghci|i?pdb|pudb|bpython|ptpython|pry|jshell|iex|erl|utop|gdb|cgdb|lldb|dlv|jdb|mongo(sh)?|pgcli|mycli|litecli|jupyter-console|psysh|ed)$/;
const PROMPTING_MODULE = /^(code|asyncio|i?pdb|pudb|IPython|bpython|ptpython|sqlite3)$/;
const CONSOLE_VERBS: [RegExp, RegExp][] = [
  [/^(rails|jupyter|terraform|tofu|sbt)$/, /^(c|console|dbconsole)$/],
  [/^(manage\.py|django-admin|flask)$/, /^(shell|shell_plus|dbshell)$/],
  [/^(cabal|stack|lein|swift|nix)$/, /^(repl|ghci)$/],
  [/^artisan$/, /^tinker$/],
];

const NODE: Interpreter = {
  short: 'e:p:r:C:',
  long: 'eval= print= require= import= loader= experimental-loader= conditions= env-file= input-type= title= run=',
  batch: 'e p c v h eval print check test run',
  prompts: 'i interactive',
};
const PYTHON: Interpreter = { short: 'c:m:W:X:', batch: 'c m V h', prompts: 'i' };

const INTERPRETERS: [RegExp, Interpreter][] = [
  [/^(python|py|pypy|ipython|micropython)$/, PYTHON],
  [/^(node|nodejs|ts-node|tsx)$/, NODE],
  [/^(j?ruby|irb)$/, { short: 'e:r:I:C:E:', batch: 'e v h c' }],
  [/^perl$/, { short: 'e:E:I:M::m::i::F::V::', batch: 'e E v V h', prompts: 'd' }],
  [/^lua(jit)?$/, { short: 'e:l:', batch: 'e v', prompts: 'i' }],
  [/^php$/, { short: 'r:f:S:d:c:t:', batch: 'r f S v m i l h ini', prompts: 'a interactive' }],
  [
    /^julia$/,
    { short: 'e:E:L:t:p:J:', long: 'eval= print= load= threads=', batch: 'e E v h eval print', prompts: 'i' },
  ],
  [
    /^(tclsh|wish|expect|guile|racket|ocaml|scala|clojure|clj|sbcl|octave)$/,
    { batch: 'c e v eval script', prompts: 'i' },
  ],
];

function isSubcommand(args: Word[], verbs: RegExp): boolean {
  return verbs.test(args.find(({ text }) => !text.startsWith('-'))?.text ?? '');
}

function mentions(args: Word[], pattern: RegExp): boolean {
  return args.some(({ text }) => pattern.test(text));
}

function interprets(syntax: Interpreter, args: Word[]): InteractiveKind | undefined {
  const options = readOptions(args, syntax);
  const batch = ['help', 'version', ...syntax.batch.split(' ')];
  if (syntax === PYTHON) {
    // What follows -c or -m belongs to the code.
    const end = options.given.findIndex(([name]) => name === 'c' || name === 'm');
    if (end >= 0) options.given.length = end + 1;
    if (mentions(valuesOf(options, 'm'), PROMPTING_MODULE)) return 'interpreter';
  }
  if (isGiven(options, ...(syntax.prompts?.split(' ') ?? []))) return 'interpreter';
  if (isGiven(options, ...batch)) return undefined;
  const [script] = options.operands;
  if (!script || isStandardInput(script) || (syntax === NODE && script.text === 'inspect')) return 'interpreter';
  // An installed script shows as the argument of its interpreter.
  return kindOfScript(options.operands);
}

/** A script of the user's own may have any name, so only one that is installed counts. */
function kindOfScript(words: Word[]): InteractiveKind | undefined {
  const path = words[0]?.text ?? '';
  return /(bin|exe)\/[^/]+$|(^|\/)(manage\.py|artisan|pdb\.py)$/.test(path)
    ? interactiveKindOf(words, false)
    : undefined;
}

function opensDatabasePrompt(program: string, args: Word[]): boolean {
  const operands = (syntax: OptionSyntax): number => readOptions(args, { ...syntax, permutes: true }).operands.length;
  if (program === 'psql') return !mentions(args, /^(-[AtqXx]*[cflV]|--(command|file|list)(=|$))/);
  if (program === 'mysql' || program === 'mariadb') return !mentions(args, /^(-[BNs]*[eV]|--execute(=|$))/);
  if (program === 'redis-cli' || program === 'valkey-cli')
    return operands({ short: 'h:p:s:a:u:n:r:i:d:', long: 'user= pass= cacert= cert= key= sni=' }) === 0;
  if (program !== 'sqlite' && program !== 'duckdb') return false;
  const hasValue = (index: number): boolean =>
    /^--?(cmd|init|separator|nullvalue|newline|vfs)$/.test(args[index]?.text ?? '');
  return args.filter(({ text }, index) => !text.startsWith('-') && !hasValue(index - 1)).length < 2;
}

function opensContainer(program: string, args: Word[]): boolean {
  if (/^(lxc|incus|multipass|vagrant|machinectl|nix|distrobox|toolbox)$/.test(program))
    return isSubcommand(args, /^(shell|ssh|console|develop|enter)$/);
  if (program === 'adb') return mentions(args, /^shell$/);
  if (!/^(docker|podman|nerdctl|kubectl|oc)(-compose)?$/.test(program)) return false;
  if (mentions(args, /^(attach|rsh)$/)) return true;
  if (!mentions(args, /^(exec|run|debug|start)$/)) return false;
  // Compose keeps the input open unless it is told to detach.
  const isCompose = program.endsWith('-compose') || mentions(args, /^compose$/);
  if (isCompose) return mentions(args, /^(exec|run)$/) && !isSubcommand(args, /^start$/);
  return mentions(args, /^(-[adtq]*i[adtq]*|--(interactive|stdin)(=true)?)$/);
}

/** Classifies this program alone, not a command that it runs. */
export function interactiveKindOf(words: Word[], followsScript = true): InteractiveKind | undefined {
  const [first, ...args] = words;
  const name = programName(first?.text ?? '').replace(/^-/, '');
  const dialect = dialectOf(name);
  if (dialect) {
    const { readsInput, isInteractive, files } = readInvocation(dialect, args);
    if (readsInput || isInteractive) return 'shell';
    const script = files.at(-1);
    return script && followsScript ? kindOfScript(args.slice(args.indexOf(script))) : undefined;
  }
  if (args.length === 1 && mentions(args, /^--(version|help)$/)) return undefined;
  const program = name.replace(/(?<=[a-z])-?\d[\d.]{0,9}[tdm]?$/, '');
  if (OPENS_SHELL.test(program) || opensContainer(program, args)) return 'shell';
  if (unwrap(words).some(({ kind }) => kind === 'input')) return 'shell';
  if (/^(gdb|lldb)$/.test(program) && mentions(args, /^--?batch$/)) return undefined;
  if (ALWAYS_PROMPTS.test(program) || opensDatabasePrompt(program, args)) return 'interpreter';
  if (CONSOLE_VERBS.some(([programs, verbs]) => programs.test(program) && isSubcommand(args, verbs)))
    return 'interpreter';
  if (program === 'r') return mentions(args, /^(CMD|-e|-f|--file=.*)$/) ? undefined : 'interpreter';
  if (program === 'deno' || program === 'bun') return isSubcommand(args, /^(repl)?$/) ? 'interpreter' : undefined;
  const interpreter = INTERPRETERS.find(([programs]) => programs.test(program))?.[1];
  // Without this, a run of scripts that each name an interpreter would recurse once for each.
  return interpreter && interprets(interpreter, followsScript ? args : args.slice(0, 16));
}
