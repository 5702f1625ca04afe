// Notes on the screen where each command's lines begin and end. A command is named by its position in the log.

import type { Screen } from '../../screen/screen.ts';
import type { Command } from './command-state.ts';
import type { Anchor } from './typed-line.ts';

/** A search would otherwise always find its own command line, and all that earlier searches have printed. */
const IS_SEARCH = /^(\S*\/)?berth search\s(?!.*(;|&&|\n))/s;

export function beginSpan({ emulator, commands }: Screen, { start, entry }: Command, prompt: Anchor | undefined): void {
  // A shell on the alternate screen runs inside another command, such as tmux, and that keeps the screen's lines.
  if (emulator.active === 'alternate') return;
  const { history, top, y } = emulator;
  const row = prompt ? Math.max(-history.length, Math.min(y, prompt.line - top)) : y;
  commands.begin({
    line: history.lineAt(row),
    command: start,
    isUnsearched: IS_SEARCH.test(entry.command) || undefined,
  });
}

export function endSpan({ emulator, commands }: Screen): void {
  const { history, x } = emulator;
  const y = emulator.primaryCursorRow();
  commands.end(history.lineAt(y) + Number(x > 0 || history.isWrapped(y)));
}
