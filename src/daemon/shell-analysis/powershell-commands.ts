// Guesses the commands in a PowerShell line, for the deny list and the warning of an irreversible command. Nothing is
// ever allowed on this reading.

import { win32 } from 'node:path';
import { literal, type Word } from './words.ts';

/** PowerShell takes typographic quotes for plain ones. A string that is not closed lasts to the end. */
const SINGLE = /['\u2018-\u201b][^'\u2018-\u201b]*.?/.source;
const DOUBLE = /["\u201c-\u201e](?:`.|[^"\u201c-\u201e])*.?/.source;
const WORD = `(?:${SINGLE}|${DOUBLE}|\`[^\\r\\n]|[^\\s;|&(){},\`])+`;
const COMMENT = /<#.*?(?:#>|$)|#[^\r\n]*/.source;
const TOKEN = new RegExp(`${COMMENT}|\`\\r?\\n|(?<separator>[;|&(){}\\r\\n])|(?<word>${WORD})`, 'gs');
const QUOTED = new RegExp(`(${SINGLE})|(${DOUBLE})|\`(.)`, 'gs');
/** What may come before a command: an assignment, a keyword or the dot. */
const PREFIX = /^(\.|return|throw|exit|in|[-+*/%?]*=)$/i;
const ASSIGNMENT = /^[$[][^=]*=/;
const EXTENSION = /\.(exe|com|cmd|bat|ps1)$/;
const START_OPTION = /^-(f|filepath|args|a|argumentlist|wait|nonewwindow|nnw|passthru)$/i;

/** The names of one cmdlet. The first is that of the POSIX program which it stands in for. */
const SYNONYMS = [
  'rm remove-item ri del erase rd rmdir',
  'mv move-item mi move',
  'cp copy-item cpi copy',
  'cat get-content gc type',
  'kill stop-process spps',
  'curl wget invoke-webrequest iwr invoke-restmethod irm',
].map((names) => names.split(' '));

export interface PowerShellGuess {
  commands: Word[][];
  /** Texts that it would run as lines. */
  scripts: string[];
}

function unquote(word: string): string {
  return word.replace(QUOTED, (_, single, double, escaped) => escaped ?? (single ?? double).slice(1, -1));
}

/** The words of each stretch between two separators, with their quotes. */
function statementsIn(line: string): string[][] {
  const statements: string[][] = [[]];
  for (const { groups } of line.matchAll(TOKEN)) {
    if (groups?.separator) statements.push([]);
    else if (groups?.word) statements.at(-1)?.push(groups.word);
  }
  return statements;
}

function withoutPrefix(words: string[]): string[] {
  const texts = words.map((word, index) => (index === 0 ? word.replace(ASSIGNMENT, '') : word)).filter(Boolean);
  const start = texts.findIndex((word) => !PREFIX.test(word) && !/^[$[]/.test(word));
  return start < 0 ? [] : texts.slice(start);
}

/** Remove-Item takes any start of a switch's name. */
function asOptionOfRm(text: string): string {
  const name = text.toLowerCase().replace(/:\$true$/, '');
  if (name.length > 1 && '-recurse'.startsWith(name)) return '-r';
  if (name.length > 2 && '-force'.startsWith(name)) return '-f';
  // Read as letters, a name such as -Filter would hold both.
  return /^-[A-Z][a-z]+$/.test(text) ? `-${text}` : text;
}

/** Start-Process joins its list of arguments with spaces, and the program splits them again. */
function withoutStarter(words: string[]): string[] {
  if (!/^(start-process|saps|start)$/i.test(words[0] ?? '')) return words;
  const [program = '', ...args] = words.slice(1).filter((text) => !START_OPTION.test(text));
  return [program, ...args.flatMap((text) => text.split(/\s+/))];
}

function commandsFor([path = '', ...args]: string[]): string[][] {
  const program = win32.basename(path).toLowerCase().replace(EXTENSION, '');
  const names = SYNONYMS.find((group) => group.includes(program)) ?? [program];
  return names.map((name) => [name, ...(name === 'rm' ? args.map(asOptionOfRm) : args)]);
}

export function guessCommands(line: string): PowerShellGuess {
  const guess: PowerShellGuess = { commands: [], scripts: [] };
  for (const statement of statementsIn(line).filter((words) => words.length > 0)) {
    for (const word of statement)
      if (/^[^'\u2018-\u201b]*\$\(/.test(word)) guess.scripts.push(word.slice(word.indexOf('$(') + 1));
    const words = withoutStarter(withoutPrefix(statement).map(unquote));
    if (/^(iex|invoke-expression)$/i.test(words[0] ?? '')) guess.scripts.push(...words.slice(1));
    else if (words.length > 0) for (const texts of commandsFor(words)) guess.commands.push(texts.map(literal));
  }
  return guess;
}
