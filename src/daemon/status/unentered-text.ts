// Whether text has been typed and not yet entered, so that a message would be added to it. In doubt the answer is yes.

import type { Screen } from '../../screen/screen.ts';
import { isModeSet, Mode, type Run, type Style } from '../../screen/state.ts';
import { runsToText, stylesOf, trimBlanks } from '../../screen/text.ts';
import type { Emulator } from '../../screen/xterm/emulator.ts';
import type { CommandState } from '../commands/command-state.ts';
import { looksLikeShellPrompt, textBeforeCursor } from '../commands/typed-line.ts';

/** A style's flags come before its colours, whose numbers could be taken for them. */
const FAINT = /^(;[15789])*;2(;|$)/;
const INVERSE = /^(;[15])*;7(;|$)/;

/** A letter for each character of the run's text: `f`aint, `i`nverse, `t`ext, or a space. */
function styleLettersOf({ kind, width, text, style: { sgr } }: Run): string {
  if (kind === 'empty') return ' '.repeat(width);
  return text.replace(/\S/g, FAINT.test(sgr) ? 'f' : INVERSE.test(sgr) ? 'i' : 't');
}

/** Qwen Code draws its cursor as a background, typed text plain, and a suggested prompt in one colour. */
function isSuggestion(styles: Style[]): boolean {
  // The text may start with the blank that follows the prompt's sign.
  const [cursor, first, ...rest] = styles.slice(styles[0]?.hasBackground ? 0 : 1);
  if (!cursor?.hasBackground || !first || first.hasBackground || first.sgr === '') return false;
  return rest.every(({ sgr }) => sgr === first.sgr);
}

function rowsOf(emulator: Emulator): Run[][] {
  return Array.from({ length: emulator.rows }, (_, y) => emulator.row(emulator.active, y).runs);
}

const lineOf = (runs: Run[]): string => trimBlanks(runsToText(runs, false));

function draftSpanIn(screen: string, boxes: RegExp[]): [number, number] | undefined {
  return boxes
    .flatMap((box) => [...screen.matchAll(new RegExp(box, 'dgm'))].slice(-1))
    .map(({ indices }) => indices?.groups?.draft)
    .find(Boolean);
}

/** What a harness's input box shows, be it typed text or a placeholder. */
export function draftInBox({ emulator, settings }: Screen, boxes: RegExp[]): string | undefined {
  const lines = rowsOf(emulator).map(lineOf);
  const screen = lines.join('\n').trimEnd();
  const span = draftSpanIn(screen, boxes);
  if (!span) return undefined;
  // A box without a frame seems to end at its first blank line, but goes on at least to the cursor.
  const cursorRowEnd = isModeSet(settings, Mode.cursorVisible) ? lines.slice(0, emulator.y + 1).join('\n').length : 0;
  return screen.slice(span[0], Math.max(span[1], cursorRowEnd)).trim();
}

/**
 * For a harness, by the group `draft` of its input box. Undefined if none of the patterns has one.
 * A placeholder is faint, but for its first letter, which may be drawn as the cursor.
 */
export function hasTextInBox(emulator: Emulator, boxes: RegExp[]): boolean | undefined {
  const rows = rowsOf(emulator);
  const lines = rows.map(lineOf);
  const screen = lines.join('\n').trimEnd();
  const span = draftSpanIn(screen, boxes);
  if (!span) return undefined;
  const before = screen.slice(0, span[0]).split('\n');
  const [start, length] = [before.at(-1)?.length ?? 0, span[1] - span[0]];
  const styles = stylesOf(rows[before.length - 1] ?? []).slice(start, start + length);
  if (!screen.slice(...span).includes('\n') && isSuggestion(styles)) return false;
  const letters = rows
    .map((runs, y) => runs.map(styleLettersOf).join('').slice(0, lines[y]?.length))
    .join('\n')
    .slice(...span);
  return letters.includes('t') || (letters.includes('i') && !letters.includes('f'));
}

/** Whether the text is a prompt alone, as after `q` has closed a pager over ssh. A second prompt sign may have been typed. */
function isBarePrompt(text: string): boolean {
  return looksLikeShellPrompt(text) && /^(?!.*[$#%❯➜λ»>] .).* $/.test(text);
}

/**
 * For any other program. What was typed since the last Enter counts, unless it is seen to have been erased: the cursor
 * is back behind the prompt. In the first column it proves nothing, since any line of output leaves it there.
 */
export function hasUnenteredKeys({ emulator, settings }: Screen, { hasTyped, typedFrom }: CommandState): boolean {
  if (!hasTyped) return false;
  const { active, x, y } = emulator;
  const { wrapped, runs } = emulator.row(active, y, Math.min(x, emulator.cols));
  const isBehindPrompt = (x > 0 && x === typedFrom) || isBarePrompt(textBeforeCursor(emulator));
  const isAtStart = isBehindPrompt && !wrapped && isModeSet(settings, Mode.cursorVisible);
  return !isAtStart || /^\s?[ti]/.test(runs.map(styleLettersOf).join(''));
}
