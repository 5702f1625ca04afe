// A Windows process has one command line, which it splits itself. These are the rules of Microsoft's C library. Pure.

/** Quotes in the program's name only group, since a path cannot hold one and may end in a backslash. */
const PROGRAM = /^(?:"[^"]*"?|[^" \t])*/;
const TOKEN = /(\\*)"|[ \t]|\\+|[^\\" \t]+/g;

export function splitArguments(line: string): string[] {
  const [program = ''] = PROGRAM.exec(line) ?? [];
  const words = [program.replaceAll('"', '')];
  let word: string | undefined;
  let isQuoted = false;
  let hasJustClosed = false;
  for (const [token, backslashes] of line.slice(program.length).matchAll(TOKEN)) {
    // Two quotes within quotes stand for one.
    const isDoubled: boolean = hasJustClosed && token === '"';
    const isDelimiter = backslashes !== undefined && backslashes.length % 2 === 0;
    hasJustClosed = isDelimiter && isQuoted;
    if (isDelimiter) isQuoted = !isQuoted;
    if (backslashes !== undefined) {
      word = `${word ?? ''}${'\\'.repeat(backslashes.length >> 1)}${isDelimiter && !isDoubled ? '' : '"'}`;
    } else if (isQuoted || (token !== ' ' && token !== '\t')) {
      word = (word ?? '') + token;
    } else if (word !== undefined) {
      words.push(word);
      word = undefined;
    }
  }
  return word === undefined ? words : [...words, word];
}
