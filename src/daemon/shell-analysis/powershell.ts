// What can be told of PowerShell and cmd from outside: their names, their arguments and their quotes.

import { literal, type Word } from './words.ts';

const POWERSHELL = /(^-?|[\\/])(pwsh(-preview|-lts|-?\d[\d.]*)?|powershell(_ise)?)(\.exe)?$/i;
/** cmd also reads the arguments of a batch file, and takes `cmd/c` for two words. */
const CMD = /(^|[\\/])cmd(\.exe)?(\/[a-z])*$|\.(bat|cmd)[. ]*$/i;
/** PowerShell takes typographic quotes for plain ones. */
const SINGLE_QUOTE = /['\u2018-\u201b]/g;

/** Takes a name or a path. */
export function isPowerShell(program: string): boolean {
  return POWERSHELL.test(program);
}

export function startsPowerShell([program = '']: string[]): boolean {
  return isPowerShell(program);
}

export function isCmd(program: string): boolean {
  return CMD.test(program);
}

export function quoteForPowerShell(text: string): string {
  return `'${text.replace(SINGLE_QUOTE, '$&$&')}'`;
}

/**
 * `pwsh -c` turns every failure into 1, so this passes on a program's code. `exit` would drop a table that is still
 * being laid out. The ignored error sets `$?` back to false.
 */
export function keepingExitCode(line: string): string {
  // Nothing can follow named blocks, and a last backtick must stay an error.
  if (/^\s*(param\s*\(.*\)\s*)?(begin|process|end|dynamicparam)\s*\{/is.test(line) || line.endsWith('`')) return line;
  const passing = 'try { if ($LASTEXITCODE) { $Host.SetShouldExit($LASTEXITCODE) } } catch {}';
  return `${line}\n\n; if (-not $?) { ${passing}; Write-Error 1 -ErrorAction Ignore }`;
}

/** Whether a simple command of bash is one command in PowerShell too, with its quotes in the same places. */
export function readsAlikeInPowerShell(line: string): boolean {
  return !/[`;|&(){}\n\u2018-\u201e]|\\['"]/.test(line);
}

/** Whether a word is this option. PowerShell takes any start of a name, from `shortest` on, in any case. */
function isOption({ text }: Word, shortest: string, name: string): boolean {
  const given = /^(?:--?|[/\u2013-\u2015])(\w+)$/.exec(text)?.[1]?.toLowerCase() ?? '';
  return given.startsWith(shortest) && name.startsWith(given);
}

/** The words that PowerShell or cmd runs as a line. */
export function commandWordsOf(args: Word[]): Word[] {
  const index = args.findIndex((word) => isOption(word, 'c', 'command') || /^\/{1,2}[ck]$/i.test(word.text));
  if (index >= 0) return args.slice(index + 1);
  const option = args.findIndex((word) => isOption(word, 'e', 'encodedcommand') || isOption(word, 'ec', 'ec'));
  const encoded = option < 0 ? undefined : args[option + 1];
  return encoded ? [literal(Buffer.from(encoded.text, 'base64').toString('utf16le'))] : [];
}

/** Whether PowerShell or cmd may take commands from its input. When unsure, it does. */
export function mayReadCommands(args: Word[]): boolean {
  if (args.some((word) => isOption(word, 'noe', 'noexit') || /^(-|\/{1,2}k[^/]*)$/i.test(word.text))) return true;
  return !args.some(
    (word) =>
      isOption(word, 'c', 'command') ||
      // To cmd, `/f` and `/e` are settings.
      (!word.text.startsWith('/') && (isOption(word, 'f', 'file') || isOption(word, 'e', 'encodedcommand'))) ||
      /^(\/\/c|--version|--help)$|\.ps1$/i.test(word.text),
  );
}
