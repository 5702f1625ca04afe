// Searches one terminal's lines, from the newest to the oldest. It runs on a search thread.

import type { SearchHit, SearchRequest } from '../../../protocol/search.ts';
import { type CommandSpan, spanAt } from '../../../screen/command-spans.ts';
import type { PackedText } from '../../../screen/packed-text.ts';
import { trimBlanks } from '../../../screen/text.ts';
import { textOfBlock } from '../../../screen/xterm/history/block-text.ts';
import { compilePattern } from '../../base/pattern.ts';
import { excerpt } from './hits.ts';

export interface Query {
  pattern: RegExp;
  /** Plain text can be looked for in many lines at once. A pattern could match across them, or look past a line's end. */
  isPlain: boolean;
}

export interface MatchedLine extends Pick<SearchHit, 'text' | 'match'> {
  /** Its absolute number. The alternate screen's lines follow those of the primary screen. */
  line: number;
  /** Where the match is in the whole line. */
  offset: number;
  span: CommandSpan | undefined;
}

export function queryFor({ text, regex = false, matchCase }: SearchRequest): Query {
  const source = regex ? text : text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
  return { pattern: compilePattern(source, matchCase ? '' : 'i'), isPlain: !regex };
}

/** Yields whole lines, each after a newline, and the newest ones first. */
function* partsOf({ blocks, primary, alternate }: PackedText): Generator<string> {
  let text = primary + alternate;
  /** The rest of a line that starts in an older block. */
  let continued = '';
  for (const block of blocks.toReversed()) {
    const start = text.indexOf('\n');
    if (start >= 0) yield text.slice(start) + continued;
    continued = start >= 0 ? text.slice(0, start) : text + continued;
    text = textOfBlock(block);
  }
  // The oldest line may have lost its start. If not, this adds an empty line before `firstLine`, which does not count.
  yield `\n${text}${continued}`;
}

function countLines(text: string): number {
  let lines = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) lines++;
  return lines;
}

/** Returns the newest `count` lines that match, oldest first. */
export function searchLines(packed: PackedText, { pattern, isPlain }: Query, count: number): MatchedLine[] {
  const matched: MatchedLine[] = [];
  let first = packed.lastLine + countLines(packed.alternate) + 1;
  for (const part of partsOf(packed)) {
    first -= countLines(part);
    const lines = isPlain && !pattern.test(part) ? [] : part.slice(1).split('\n');
    for (let line = first + lines.length - 1; line >= Math.max(first, packed.firstLine); line--) {
      const text = trimBlanks(lines[line - first] as string);
      const match = pattern.exec(text);
      const span = match ? spanAt(packed.commands, line) : undefined;
      if (!match || span?.isUnsearched) continue;
      if (matched.push({ line, offset: match.index, span, ...excerpt(text, match) }) >= count) return matched.reverse();
    }
  }
  return matched.reverse();
}
