// Reads a command line off the screen. What was not echoed, such as a password, can never be read this way.

import { runsToText, trimBlanks } from '../../screen/text.ts';
import type { Emulator } from '../../screen/xterm/emulator.ts';

/** Where a line starts, by absolute line number. */
export interface Anchor {
  line: number;
  x: number;
}

const MAX_ROWS = 1000;

export function anchorAtCursor({ top, x, y }: Emulator): Anchor {
  return { line: top + y, x };
}

function lastRowOf(emulator: Emulator, first: number): number {
  let last = first;
  while (last + 1 < Math.min(emulator.rows, first + MAX_ROWS) && emulator.isWrapped('primary', last + 1)) last++;
  return last;
}

/** The text from the anchor to the end of its soft-wrapped line, or of the row before `endLine`. */
export function readTypedLine(emulator: Emulator, { line, x }: Anchor, endLine = 0): string {
  const first = line - emulator.top;
  if (first < -emulator.historyLength || first >= emulator.rows) return '';
  const last = Math.max(
    lastRowOf(emulator, first),
    Math.min(endLine - emulator.top, emulator.rows, first + MAX_ROWS) - 1,
  );
  let text = '';
  for (let y = first; y <= last; y++) {
    const { wrapped, runs } = emulator.row('primary', y, y === first ? Math.min(x, emulator.cols) : 0);
    text = (y === first || wrapped ? text : `${trimBlanks(text)}\n`) + runsToText(runs, false);
  }
  return text.trimEnd();
}

export function hasLeftLine(emulator: Emulator, { line }: Anchor): boolean {
  const first = line - emulator.top;
  if (emulator.active !== 'primary' || first < -emulator.historyLength || emulator.y < first) return true;
  return emulator.y > lastRowOf(emulator, first);
}

/** What stands before the cursor on its row. */
export function textBeforeCursor(emulator: Emulator): string {
  return runsToText(emulator.row(emulator.active, emulator.y, 0, emulator.x).runs, false);
}

export const ASKS_SECRET = /pass(word|phrase)|\b(pin|secret|token)\b/i;

/** That of cmd or PowerShell, perhaps after the name of a virtual environment. */
const WINDOWS_PROMPT = /^(\(.*\) ?)?(PS )?([A-Z]:|\\)\\[^<>|]*> ?$/i;

/** Tells a shell's prompt from an interpreter's `>>> ` or a question. One that ends in `>` must show a path or a host. */
export function looksLikeShellPrompt(text: string): boolean {
  if (WINDOWS_PROMPT.test(text)) return true;
  const isQuestion = ASKS_SECRET.test(text) && !/[@~/]/.test(text);
  return !isQuestion && (/[$#%❯➜λ»] ?$/.test(text) || (/[^>]> ?$/.test(text) && /[@~/\\]/.test(text)));
}

export function isAtShellPrompt(emulator: Emulator): boolean {
  return emulator.active === 'primary' && looksLikeShellPrompt(textBeforeCursor(emulator));
}
