// All of a terminal's text, in the form that is quickest to search. Taking it unpacks no history, and a checkpoint holds
// the same form, so a parked terminal is searched without an emulator.

import type { CommandSpan } from './command-spans.ts';
import type { Screen } from './screen.ts';
import type { ScreenName } from './state.ts';
import type { Emulator } from './xterm/emulator.ts';
import type { Block } from './xterm/history/block.ts';

/** Each line starts with a newline, so that text can be joined in the middle of a wrapped line. */
export interface ScreenText {
  /** The rows that follow the packed ones. */
  primary: string;
  /** Empty unless that screen is in use. */
  alternate: string;
  /** The absolute numbers of the history's oldest line and the primary screen's last. Blocks may hold some older ones. */
  firstLine: number;
  lastLine: number;
  commands: CommandSpan[];
}

export interface PackedText extends ScreenText {
  /** Oldest first. */
  blocks: Block[];
}

function textOfRows(emulator: Emulator, screen: ScreenName, from: number, to: number): string {
  let text = '';
  for (let y = from; y < to; y++) text += (emulator.isWrapped(screen, y) ? '' : '\n') + emulator.text(screen, y);
  return text;
}

export function screenTextOf({ emulator, commands }: Screen): ScreenText {
  const { history, active, rows } = emulator;
  const [usedRows, firstLine] = [emulator.usedRows(), history.firstLine];
  const alternate = active === 'alternate' ? textOfRows(emulator, active, 0, rows) : '';
  return {
    primary: textOfRows(emulator, 'primary', -history.unpackedRows, usedRows),
    alternate: alternate.replace(/^(?=[^\n])/, '\n'),
    firstLine,
    lastLine: history.lineAt(usedRows - 1),
    commands: commands.since(firstLine),
  };
}

export function packedTextOf(screen: Screen): PackedText {
  return { ...screenTextOf(screen), blocks: screen.emulator.history.blocks() };
}
