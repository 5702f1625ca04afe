// A line of berth's own among a program's rows.

import { printable } from '../common/text.ts';
import { alignLine } from './alignment.ts';
import { CSI } from './ansi.ts';
import { cut } from './widths.ts';

/** A notice takes an empty row, the last if it can. On a full screen it takes the top, far from prompts and footers. */
export function noticeRow(rows: string[], cursorRow: number): number {
  const others = [...rows.keys()].filter((y) => y !== cursorRow);
  const empty = others.filter((y) => rows[y]?.trim() === '');
  return empty.includes(rows.length - 1) ? rows.length - 1 : (empty[0] ?? others[0] ?? 0);
}

export function noticeLine(text: string, cols: number): string {
  return `${CSI}7m${alignLine(cut(` berth: ${printable(text)} `, cols - 1), cols)}${CSI}0m`;
}
