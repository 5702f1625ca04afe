// Whether a grant, an allow entry or a deny entry matches an action. When unsure, only a deny entry matches.

import { posix } from 'node:path';
import type { Action } from './actions.ts';
import { fits, isLiteral, literalPrefix, mayBe, mayHideOption, programName, type Word } from './words.ts';

/** A stored grant. */
export interface GrantRule {
  words: string[];
  isPrefix: boolean;
  /** The words that the shell expands, by position, so that a grant for `rm '*'` does not cover `rm *`. */
  patterns?: Record<number, string>;
}

export function isGranted({ words }: Action, rule: GrantRule): boolean {
  if (rule.words.length === 0 || (!rule.isPrefix && rule.words.length !== words.length)) return false;
  return rule.words.every((text, index) => {
    const word = words[index];
    return word?.isResolved && word.text === text && word.pattern === rule.patterns?.[index];
  });
}

function hasParentSegment(path: string): boolean {
  return path.split(/[\\/]/).includes('..');
}

export function isAllowed({ words }: Action, entry: string[]): boolean {
  const matches = (pattern: string, word?: Word): boolean => {
    if (!word?.isResolved || !fits(pattern.split('*'), word.text)) return false;
    // Whoever allows `build/*` does not mean `build/../.ssh`.
    return pattern === word.text || !/[\\/]/.test(pattern) || !hasParentSegment(word.text.slice(pattern.indexOf('*')));
  };
  return entry.length > 0 && entry.every((pattern, index) => matches(pattern, words[index]));
}

/** Whether some text fits both a pattern and a word that is known only in part. */
function mayFit(pattern: string[], word: Word): boolean {
  if (isLiteral(word)) return false;
  const [start = '', end = '', tail = ''] = [pattern[0], pattern.at(-1), word.pieces.at(-1)];
  if (pattern.length === 1) return mayBe(word, start);
  const prefix = literalPrefix(word);
  return (prefix.startsWith(start) || start.startsWith(prefix)) && (tail.endsWith(end) || end.endsWith(tail));
}

function namesProgram({ kind, words }: Action, pattern: string): boolean {
  const first = words[0]?.text ?? '';
  if (kind === 'command') return !pattern.includes('=') && fits(programName(pattern).split('*'), programName(first));
  // Whoever denies writing a file denies appending to it.
  return fits(pattern.split('*'), first) || (pattern === '>' && first === '>>');
}

function matchesText(pattern: string[], { text }: Word): boolean {
  return fits(pattern, text) || (text.includes('/') && fits(pattern, posix.normalize(text)));
}

/** Finds an option in any position, with or without a value. `-rf` also matches `-fr` and `-r -f`. */
function hasOption(args: Word[], option: string): boolean {
  const pattern = option.split('*');
  if (args.some(({ text }) => fits(pattern, text) || text.startsWith(`${option}=`))) return true;
  // More letters than this are taken for a name, like `-delete`.
  if (!/^-[a-zA-Z]{1,3}$/.test(option)) return false;
  const clusters = args.filter(({ text }) => /^-[a-zA-Z\d]+$/.test(text));
  return [...option.slice(1)].every((letter) => clusters.some(({ text }) => text.includes(letter)));
}

/** Operands match in order, with any words between. `maybe` if it depends on an unresolved word or a glob. */
export function isDenied(action: Action, [program, ...rest]: string[]): 'yes' | 'maybe' | 'no' {
  if (program === undefined || !namesProgram(action, program)) return 'no';
  const args = action.words.slice(1);
  const isOption = (text: string): boolean => /^-./.test(text);
  const missing = rest.filter((text) => isOption(text) && !hasOption(args, text));
  const patterns = rest.filter((text) => !isOption(text)).map((pattern) => pattern.split('*'));
  let [written, possible] = [0, 0];
  for (const word of args) {
    const [next, nextPossible] = [patterns[written], patterns[possible]];
    if (next && matchesText(next, word)) written++;
    if (word.splits) possible = patterns.length;
    else if (nextPossible && (matchesText(nextPossible, word) || mayFit(nextPossible, word))) possible++;
  }
  if (written === patterns.length && missing.length === 0) return 'yes';
  return possible === patterns.length && (missing.length === 0 || args.some(mayHideOption)) ? 'maybe' : 'no';
}
