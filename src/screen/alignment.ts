// Keeps the columns right in a terminal whose measure is unknown. It may give `⚠️` one cell and `👩‍💻` four, so such a
// cell is drawn by itself, and the cursor is then put where berth has it.

import { CSI, END_CLUSTER, moveToColumn, type Pen, setMode } from './ansi.ts';
import { SPACE } from './ascii.ts';
import { advance, cellsOf, cellWidth, hasJoined, isCellDisputed } from './clusters.ts';
import { codeOf, hasDisputed, widthOf } from './code-points.ts';
import { Mode, type Run } from './state.ts';

type Cell = Pick<Run, 'x' | 'width' | 'text'>;

const SELECTORS = /[\ufe0e\ufe0f]/g;
const JOINER = '\u200d';

function sumOfWidths(text: string): number {
  let sum = 0;
  for (const character of text) sum += widthOf(codeOf(character));
  return sum;
}

/** As much of a cell's text as fills the cell in any measure, such as `👍` for `👍🏽`. */
function standIn({ text, width }: Cell): string {
  let kept = '';
  for (const character of text.replace(SELECTORS, '')) {
    if (character === JOINER || sumOfWidths(kept + character) > width) break;
    kept += character;
  }
  return kept + ' '.repeat(Math.max(0, width - sumOfWidths(kept)));
}

/** The column after the last that a terminal may write to when it draws the cell. */
export function reachOf({ x, width, text }: Cell): number {
  return x + Math.max(width, sumOfWidths(text));
}

/**
 * Draws a disputed cell at the cursor, with autowrap on. What lies after it up to its reach is erased.
 * `unstyled` runs that erasing with no background.
 */
export function alignCell(cell: Cell, cols: number, unstyled = (erase: string): string => erase): string {
  const { x, width } = cell;
  const end = x + width;
  // A selector or joiner that had no base would change the cell before it.
  if (widthOf(codeOf(cell.text)) === 0) return ` ${END_CLUSTER}`;
  // Only printing leaves a wrap pending, so in the last column the terminal has to agree on the width.
  if (end >= cols) return moveToColumn(x) + standIn(cell) + END_CLUSTER;
  // A joiner at the end would take in the next cell, and a selector would widen one that was measured by code point.
  let text = width === 1 ? cell.text.replace(SELECTORS, '') : cell.text;
  while (text.endsWith(JOINER)) text = text.slice(0, -1);
  const reach = reachOf(cell);
  const drawn = reach > cols ? setMode(Mode.autowrap, false) + text + setMode(Mode.autowrap, true) : text;
  const erase = reach > end ? unstyled(`${CSI}${reach - end}X`) : '';
  // The spaces are for a terminal that fills less of the cell.
  return ' '.repeat(width) + moveToColumn(x) + drawn + moveToColumn(end) + erase;
}

/** `alignCell` for a run, in the pen's style. */
export function alignRun(run: Run, cols: number, pen: Pen): string {
  return pen.change(run.style) + alignCell(run, cols, (erase) => pen.withoutBackground() + erase);
}

/** Aligns text that starts in column `from`, and ends within the row. */
export function alignSpan(text: string, from: number, cols: number): string {
  let out = '';
  let x = from;
  let state = 0;
  let cellStart = 0;
  let copied = 0;
  for (let i = 0, code = 0; i <= text.length; i += code > 0xffff ? 2 : 1) {
    code = text.codePointAt(i) ?? SPACE;
    const next = advance(state, code);
    if (!hasJoined(next)) {
      const width = cellWidth(state);
      if (isCellDisputed(state)) {
        out += text.slice(copied, cellStart) + alignCell({ x, width, text: text.slice(cellStart, i) }, cols);
        copied = i;
      }
      x += width;
      cellStart = i;
    }
    state = next;
  }
  return out + text.slice(copied);
}

/** Aligns a line of text and escape sequences that starts in the first column, and wraps at `cols`. */
export function alignLine(line: string, cols: number): string {
  if (!hasDisputed(line)) return line;
  let x = 0;
  return line.replace(/\x1b\[([\d:;]*)([ -/]*[@-~])|\x1b\][^\x1b]*\x1b\\|[^\x1b]+/g, (piece, column, name) => {
    if (name === 'G') x = Number(column) - 1;
    if (piece.startsWith('\x1b')) return piece;
    return cellsOf(piece).reduce((out, { text, width }) => {
      const wraps = x + width > cols;
      x = wraps ? width : x + width;
      if (width === 0 || !hasDisputed(text)) return out + text;
      return out + (wraps ? `${blank(width)}\r` : '') + alignCell({ x: x - width, width, text }, cols);
    }, '');
  });
}

/** The text that aligned output leaves in a row. An image is its placeholder there. */
export function alignedText(runs: readonly Run[], cols: number): string {
  return runs.reduce((text, run) => {
    if (run.kind === 'empty') return text + ' '.repeat(run.width);
    return text + (run.isDisputed && run.x + run.width >= cols ? standIn(run) : run.text);
  }, '');
}

/** A blank character of this width. */
export function blank(width: number): string {
  return width === 2 ? '\u3000' : ' ';
}
