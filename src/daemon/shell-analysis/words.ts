// A word of a command, as far as it is known before the shell expands it.

import type { Word as ParsedWord, WordPart } from 'unbash';
import { quoteWord } from './quotes.ts';

export interface Word {
  /** Without its quotes. Expansions stay as they are written. */
  text: string;
  /** The parts of the text that are certain. Anything may come between two pieces. */
  pieces: string[];
  /** Whether a rule may name it by its text: true of globs, false of variables and substitutions. */
  isResolved: boolean;
  /** Whether it may become any number of words, of any text. */
  splits: boolean;
  /** The word as shell text, if it has a glob or a `~` that the shell expands. This tells `*` from `'*'`. */
  pattern?: string;
}

/** Past these, braces count as unresolved rather than being multiplied out. */
const MAX_BRACE_WORDS = 64;
const MAX_BRACE_TEXT = 256;
const PLAIN_ALTERNATIVES = /^\{([\w./:=+@%-]*,[\w./:=+@%,-]*)\}$/;
const NUMBER_RANGE = /^\{\d+\.\.\d+(\.\.\d+)?\}$/;

export function literal(text: string): Word {
  return { text, pieces: [text], isResolved: true, splits: false };
}

/** One word of which nothing is known. */
export function unknown(text: string): Word {
  return { text, pieces: ['', ''], isResolved: false, splits: false };
}

/** Any number of words of which nothing is known. */
export function unknownWords(text: string): Word {
  return { ...unknown(text), splits: true };
}

export function isLiteral(word: Word): boolean {
  return word.pieces.length === 1;
}

/** The text that the word is sure to start with. */
export function literalPrefix(word: Word): string {
  return word.pieces[0] ?? '';
}

/** The word without its first `length` characters, which must be literal. */
export function after(word: Word, length: number): Word {
  return { ...word, text: word.text.slice(length), pieces: word.pieces.with(0, literalPrefix(word).slice(length)) };
}

export function concatenate(words: Word[], separator = ''): Word {
  const pieces = [''];
  for (const [index, word] of words.entries()) {
    pieces[pieces.length - 1] += (index > 0 ? separator : '') + literalPrefix(word);
    for (const piece of word.pieces.slice(1)) pieces.push(piece);
  }
  return {
    text: words.map(({ text }) => text).join(separator),
    pieces,
    isResolved: words.every(({ isResolved }) => isResolved),
    splits: words.some(({ splits }) => splits),
  };
}

/** Whether a text is these pieces in order with anything between them. It never backtracks. */
export function fits(pieces: string[], text: string): boolean {
  const [first = '', last = ''] = [pieces[0], pieces.at(-1)];
  if (pieces.length === 1) return text === first;
  if (!text.startsWith(first) || !text.endsWith(last)) return false;
  let position = first.length;
  for (const piece of pieces.slice(1, -1)) {
    const found = text.indexOf(piece, position);
    if (found < 0) return false;
    position = found + piece.length;
  }
  return position <= text.length - last.length;
}

export function mayBe(word: Word, text: string): boolean {
  return word.splits || fits(word.pieces, text);
}

export function mayStartWith(word: Word, start: string): boolean {
  const prefix = literalPrefix(word);
  return word.splits || prefix.startsWith(start) || (!isLiteral(word) && start.startsWith(prefix));
}

/** Whether it may become an option that its text does not name. `"$dir"/x` cannot, and nor can `--name="$x"`. */
export function mayHideOption(word: Word): boolean {
  if (word.splits) return true;
  if (isLiteral(word) || literalPrefix(word).includes('=')) return false;
  // A glob is taken to name files, unless it is written as an option.
  if (word.isResolved) return word.text.startsWith('-');
  return mayStartWith(word, '-') && /^[\w-]*(=|$)/.test(word.pieces.join(''));
}

/**
 * In lower case, since macOS finds `RM` too, and without the `=` by which zsh looks a program up. Windows' spellings,
 * such as `C:\bin\rm.exe`, give the same name.
 */
export function programName(path: string): string {
  return path
    .slice(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1)
    .toLowerCase()
    .replace(/^(=|[a-z]:)|\.(exe|com)[. ]*$/g, '');
}

function fromPart(part: WordPart, isQuoted: boolean): Word {
  switch (part.type) {
    case 'Literal':
    case 'SingleQuoted':
    case 'AnsiCQuoted':
      return literal(part.value);
    case 'DoubleQuoted':
    case 'LocaleString':
      return fromParts(part.parts, true);
    case 'Glob':
    case 'ExtendedGlob':
      return { ...unknown(part.text), isResolved: !/[$`]/.test(part.text), splits: /[$`]/.test(part.text) };
    case 'BraceExpansion':
      return { ...unknown(part.text), splits: !NUMBER_RANGE.test(part.text) };
    case 'ProcessSubstitution':
      return { ...unknown(part.text), pieces: ['/dev/fd/', ''] };
    case 'ArithmeticExpansion':
      return unknown(part.text);
    default:
      // Even in quotes, "$@" and "${list[@]}" are a word for each element.
      return { ...unknown(part.text), splits: !isQuoted || /^\$(@|\{.*@)/s.test(part.text) };
  }
}

export function fromParts(parts: readonly WordPart[], isQuoted: boolean): Word {
  return concatenate(parts.map((part) => fromPart(part, isQuoted)));
}

/** For the places where the shell makes one word, such as the value of an assignment. */
export function readWord(word: ParsedWord): Word {
  return word.parts ? { ...fromParts(word.parts, false), splits: false } : literal(word.value);
}

function joinParts(parts: Word[], hasTilde: boolean): Word {
  const word = concatenate(parts);
  if (!word.isResolved || (isLiteral(word) && !hasTilde)) return word;
  const spelled = parts.map((part, index) => {
    if (!isLiteral(part)) return part.text;
    const home = (hasTilde && index === 0 && /^~[\w.+-]*\/?/.exec(part.text)?.[0]) || '';
    return home + (part.text === home ? '' : quoteWord(part.text.slice(home.length)));
  });
  return { ...word, pattern: spelled.join('') };
}

/** For a command's arguments, where `-{r,f}` is two words. */
export function readWords(word: ParsedWord): Word[] {
  const hasTilde = word.text.startsWith('~');
  if (!word.parts) return [joinParts([literal(word.value)], hasTilde)];
  const isShort = word.text.length <= MAX_BRACE_TEXT;
  let variants: Word[][] = [[]];
  for (const part of word.parts) {
    const listed = part.type === 'BraceExpansion' && isShort && PLAIN_ALTERNATIVES.exec(part.text);
    const choices = listed ? listed[1]?.split(',').map(literal) : undefined;
    if (choices && choices.length * variants.length <= MAX_BRACE_WORDS)
      variants = variants.flatMap((variant) => choices.map((choice) => [...variant, choice]));
    else for (const variant of variants) variant.push(fromPart(part, false));
  }
  const words = variants.map((variant) => joinParts(variant, hasTilde));
  // Shells disagree on whether an empty alternative is a word.
  return words.length > 1 && words.some(({ text }) => !text) ? [unknownWords(word.text)] : words;
}
