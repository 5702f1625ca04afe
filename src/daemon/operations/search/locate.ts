// `locate`: where the line of a search hit is now.

import type { Located, TextAnchor } from '../../../protocol/search.ts';
import type { Terminal } from '../../terminals/terminal.ts';

export function locate(terminal: Terminal, { epoch, line, offset }: TextAnchor): Promise<Located> {
  return terminal.readable().readScreen(({ emulator: { history, top, cols, active } }) => {
    const { firstLine } = history;
    const isHeld = epoch === terminal.record.epoch && line >= firstLine;
    const y = isHeld ? history.rowOf(line) : undefined;
    return {
      row: y === undefined ? null : top + y + Math.floor(offset / cols),
      line: isHeld ? line - firstLine + 1 : null,
      alternate: active === 'alternate',
    };
  });
}
