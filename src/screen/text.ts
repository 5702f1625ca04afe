// The screen as text, for people and scripts to read.

import { concat, toBytes, toText } from '../common/bytes.ts';
import { Pen } from './ansi.ts';
import { tagAfter, textOfPlaceholder } from './images/tile.ts';
import { PLAIN, type Run, type ScreenName, type Style } from './state.ts';
import type { Emulator } from './xterm/emulator.ts';

export interface TextOptions {
  /** Keep colours, attributes and links as escape sequences. */
  ansi?: boolean;
  /** Return a soft-wrapped line as one line. */
  join?: boolean;
}

const STEP_ROWS = 128;

/** In text, an image is its label. */
function asText(run: Run): Run {
  if (!run.tag) return run;
  const text = textOfPlaceholder(run.text, run.tag);
  return { ...run, tag: undefined, text, kind: text.trim() === '' ? 'empty' : 'text' };
}

/**
 * Empty cells become spaces, but those at the end are left out unless they show. `align` is for text that is drawn in place
 * in a terminal: it draws the disputed cells, and images keep their tiles.
 */
export function runsToText(given: readonly Run[], ansi: boolean, align?: (run: Run, pen: Pen) => string): string {
  const runs = align ? given : given.map(asText);
  const end = 1 + runs.findLastIndex(({ kind, style }) => kind !== 'empty' || (ansi && style.hasBackground));
  const pen = new Pen();
  let text = '';
  for (const run of runs.slice(0, end)) {
    if (ansi) text += pen.change(run.style);
    if (align && run.isDisputed) text += align(run, pen) + tagAfter(run);
    else text += run.kind === 'empty' ? ' '.repeat(run.width) : run.text + tagAfter(run);
  }
  return text + pen.change(PLAIN);
}

/** Returns the style at each index of the runs' plain text. */
export function stylesOf(runs: readonly Run[]): Style[] {
  return runs
    .map(asText)
    .flatMap(({ kind, width, text, style }) => Array(kind === 'empty' ? width : text.length).fill(style));
}

export function trimBlanks(line: string): string {
  let end = line.length;
  while (line[end - 1] === ' ') end--;
  return line.slice(0, end);
}

/** zsh writes a sign and a row of spaces before each prompt, to keep a last line that has no newline. */
const PARTIAL_LINE_MARK = /(?:\x1b\[[\d;]*m){0,4}(?:(?<=m)[%#])?(?:\x1b\[[\d;]*m){1,4} +\r ?\r(?:\x1b\[K)?/g;

/** Removes that mark from the end of a command's output. `output` may start in the middle of a character. */
export function withoutPartialLineMark(output: Uint8Array): Uint8Array {
  const start = Math.max(0, output.indexOf(0x1b));
  const text = toText(output.subarray(start));
  const without = text.replace(PARTIAL_LINE_MARK, '');
  return without === text ? output : concat([output.subarray(0, start), toBytes(without)]);
}

/** Rows `from` up to `to` as lines. Spaces that the program wrote at their ends are kept. */
export function* readLines(
  emulator: Emulator,
  screen: ScreenName,
  from: number,
  to: number,
  { ansi = false, join = false }: TextOptions,
): Generator<void, string[]> {
  const lines: string[] = [];
  for (let y = from; y < to; y++) {
    const text = ansi ? runsToText(emulator.row(screen, y).runs, true) : emulator.text(screen, y);
    if (join && emulator.isWrapped(screen, y) && lines.length > 0) lines[lines.length - 1] += text;
    else lines.push(text);
    if (y % STEP_ROWS === 0) yield;
  }
  return lines;
}

/** All that the terminal holds: history, the primary screen, and the alternate screen below it while in use. */
export function* readAllLines(
  emulator: Emulator,
  ansi: boolean,
  historyLines = emulator.historyLength,
): Generator<void, string[]> {
  const options = { ansi, join: true };
  const primary = yield* readLines(emulator, 'primary', -historyLines, emulator.usedRows(), options);
  if (emulator.active === 'primary') return primary;
  return primary.concat(yield* readLines(emulator, 'alternate', 0, emulator.rows, options));
}
