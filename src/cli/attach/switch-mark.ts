// The line that parts two terminals' output in the outer scrollback.

import { printable } from '../../common/text.ts';
import { CSI, startFreshLine } from '../../screen/ansi.ts';
import { cut, textWidth } from '../../screen/widths.ts';

interface Switch {
  from: string;
  to: string;
  /** Whether the new terminal's earlier lines are further up, and are not printed again. */
  isReturn: boolean;
}

/** It stays short of the window's edge, so that it wraps in no terminal. The new terminal's name is cut last. */
export function switchMark({ from, to, isReturn }: Switch, cols: number): string {
  const text = cut(printable(`── berth: ↓ ${to}${isReturn ? ', continued' : ''} ── ↑ ${from} `), cols - 1);
  return `${startFreshLine(cols)}${CSI}1;36m${text}${'─'.repeat(Math.max(0, cols - 1 - textWidth(text)))}${CSI}0m\r\n`;
}
