// Picks the options that a resumed agent keeps out of those that it was started with. Pure.

/** Each member is a list of option names, with blanks between them. Any other option stands alone. */
export interface OptionSyntax {
  /** These take the next word, whatever it is. */
  required?: string;
  /** These take the next word, unless it is an option. */
  optional?: string;
  /** These take all words up to the next option. */
  variadic?: string;
  /** These are left out, with their values. */
  dropped?: string;
  /** The words that are no options are kept too, for a program that takes no prompt that way. */
  keepsOperands?: boolean;
}

const isOption = (word: string): boolean => /^-./.test(word);

const isIn = (names: string | undefined, name: string): boolean => names?.split(/\s+/).includes(name) ?? false;

function countValues(name: string, following: string[], { required, optional, variadic }: OptionSyntax): number {
  const next = following.findIndex(isOption);
  const available = next < 0 ? following.length : next;
  if (isIn(required, name)) return 1;
  if (isIn(optional, name)) return Math.min(available, 1);
  return isIn(variadic, name) ? available : 0;
}

/** Returns the options with their values. It leaves out subcommands, prompts and all that follows `--`. */
export function keptOptions(args: string[], syntax: OptionSyntax): string[] {
  const rest = [...args];
  const kept: string[] = [];
  for (let word = rest.shift(); word !== undefined && word !== '--'; word = rest.shift()) {
    if (!isOption(word)) {
      if (syntax.keepsOperands) kept.push(word);
      continue;
    }
    const values = rest.splice(0, countValues(word, rest, syntax));
    // A value may be attached, as in `--resume=ID` and `-rID`.
    const short = word.slice(0, 2);
    const hasShortValue = countValues(short, ['value'], syntax) > 0 && values.length === 0;
    const names = [word.replace(/=.*/s, ''), ...(hasShortValue ? [short] : [])];
    if (!names.some((name) => isIn(syntax.dropped, name))) kept.push(word, ...values);
  }
  return kept;
}
