// Text with colours, such as `read --ansi` gives. It may come from another host, so only its colours are trusted.

import { printableLines } from '../common/text.ts';
import { CSI } from '../screen/ansi.ts';
import { cellsOf } from '../screen/clusters.ts';

export const RESET = `${CSI}0m`;
const STYLE = /(\x1b\[[\d:;]*m)/;
const LINK_OR_GUARD = /\x1b\]8;[^\x1b]*\x1b\\|\x1b\[\d"q/g;

/** Returns pieces of text, with a style between each two. */
function split(text: string): string[] {
  return text
    .replace(LINK_OR_GUARD, '')
    .split(STYLE)
    .map((piece, index) => (index % 2 ? piece : printableLines(piece)));
}

/** Keeps colours and attributes if asked, drops links, and shows any other sequence as text. */
export function harmless(text: string, keepsStyles: boolean): string {
  return split(text)
    .filter((_, index) => keepsStyles || index % 2 === 0)
    .join('');
}

/** Returns the line's first `width` cells, made harmless. A wide character that the edge would halve is left out. */
export function crop(line: string, width: number): string {
  let room = width;
  let kept = '';
  for (const [index, piece] of split(line).entries()) {
    if (index % 2) kept += piece;
    else
      for (const cell of cellsOf(piece.replace(/[\t\n]/g, ' '))) {
        room -= cell.width;
        if (room < 0) return kept + RESET;
        kept += cell.text;
      }
  }
  return kept + RESET;
}

export function styled(sgr: string, text: string): string {
  return text && `${CSI}${sgr}m${text}${RESET}`;
}
