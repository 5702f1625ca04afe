// Writes rows so that a terminal of the same width ends up with the very same cells and soft wraps.
// It only ever goes forward, so the rows that scroll off on the way become that terminal's history.

import { alignRun, blank } from './alignment.ts';
import { CSI, END_CLUSTER, moveToColumn, Pen, setMode } from './ansi.ts';
import { codeOf, widthOf } from './code-points.ts';
import { tagAfter } from './images/tile.ts';
import { Mode, PLAIN, type Row, type Run, type Style } from './state.ts';
import { textWidth } from './widths.ts';

/** Any wide character would do. This one is blank, should it show for an instant. */
export const WIDE_BLANK = blank(2);

/** Prints a disputed cell and nothing else into it, in the measure that it had. Mode 2027 must be set, and stays so. */
export function printDisputed({ text, width }: Run): string {
  if (textWidth(text) === width) return END_CLUSTER + text + END_CLUSTER;
  return setMode(Mode.clusters, false) + text + setMode(Mode.clusters, true);
}

/** An empty cell with more than a background: what is left when half of a wide character is overwritten. */
function isWideRemnant(run: Run): boolean {
  return run.kind === 'empty' && !run.style.erasable;
}

export class RowWriter {
  private out = '';
  private x = 0;
  /** Whether cells that should stay empty may have been written to, and so have to be erased. */
  private isDirty = false;
  private previous: Row | undefined;

  /** `aligns` is for a terminal that may measure text otherwise. */
  constructor(
    private readonly cols: number,
    private readonly pen: Pen = new Pen(),
    private readonly aligns = false,
  ) {}

  /** The cursor must start in column 0 with nothing below it. `mayWrapFirst` needs a screen of two rows or more. */
  write(row: Row, mayWrapFirst: boolean): string {
    this.out = '';
    this.isDirty = false;
    const { runs } = row;
    const endRemnants = runs.slice(runs.findLastIndex((run) => !isWideRemnant(run)) + 1);
    const lastAbove = this.previous?.runs.at(-1);
    if (lastAbove && row.wrapped) this.wrapFrom(lastAbove, endRemnants.length === 0 ? runs[0] : undefined);
    else if (lastAbove) this.emit(`${this.pen.change(PLAIN)}\r\n`, 0);
    else if (row.wrapped && mayWrapFirst) this.wrapFromNothing();

    for (const run of endRemnants.toReversed()) {
      for (let x = run.x + run.width - 1; x >= Math.max(run.x, 1); x--) this.writeRemnant(run.style, x - 1, x - 1);
    }
    for (const run of runs.slice(0, runs.length - endRemnants.length)) this.writeRun(run);
    if (endRemnants[0]?.x === 0) this.erase(PLAIN, 0, 1);
    this.previous = row;
    return this.out;
  }

  private emit(sequences: string, x: number): void {
    this.out += sequences;
    this.x = x;
  }

  private goTo(x: number): string {
    return x === this.x ? '' : moveToColumn(x);
  }

  /** Only running off the end of a row makes a soft wrap. If `first` cannot do that itself, a filler character does. */
  private wrapFrom(lastAbove: Run, first: Run | undefined): void {
    // A disputed cell may have to be drawn in place.
    const startsWithText = first?.kind === 'text' && !first.isDisputed;
    if (lastAbove.kind !== 'empty') {
      if (!startsWithText) this.emit(`${this.pen.change(PLAIN)} \r`, 0);
      this.isDirty = !startsWithText;
    } else {
      // A wide character that does not fit leaves the last cell empty, in its own style.
      this.out += this.pen.change(lastAbove.style) + moveToColumn(this.cols - 1);
      const wrapsByItself = startsWithText && widthOf(codeOf(first.text)) === 2 && this.pen.hasStyle(first.style);
      if (!wrapsByItself) this.out += `${WIDE_BLANK}\r`;
      this.isDirty = !wrapsByItself;
    }
    // A row that scrolls in takes the pen's background.
    this.isDirty ||= first?.style.hasBackground ?? false;
    this.x = 0;
  }

  /** The first row continues a row that is gone, so a temporary row is written, wrapped from and deleted. */
  private wrapFromNothing(): void {
    this.emit(`${moveToColumn(this.cols - 1)}  ${CSI}A${CSI}M\r`, 0);
    this.isDirty = true;
  }

  /** Writes a wide character at `wideX` and a space over one half of it. The other half becomes a remnant. */
  private writeRemnant(style: Style, wideX: number, spaceX: number): void {
    this.emit(`${this.pen.change(style)}${moveToColumn(wideX)}${WIDE_BLANK}${moveToColumn(spaceX)} `, spaceX + 1);
    this.isDirty = true;
  }

  private erase(style: Style, x: number, width: number): void {
    this.emit(`${this.pen.change(style)}${this.goTo(x)}${CSI}${width}X`, x);
  }

  private writeRun(run: Run): void {
    const { kind, x, width, text, style } = run;
    if (run.isDisputed && this.aligns)
      this.emit(this.goTo(x) + alignRun(run, this.cols, this.pen) + tagAfter(run), x + width);
    else if (run.isDisputed)
      this.emit(this.pen.change(style) + this.goTo(x) + printDisputed(run) + tagAfter(run), x + width);
    else if (kind === 'text') this.emit(this.pen.change(style) + this.goTo(x) + text + tagAfter(run), x + width);
    // The move keeps a mark off the cell before it. Terminals differ on where the cursor is afterwards.
    else if (kind === 'mark') this.emit(this.pen.change(style) + moveToColumn(x) + text, -1);
    else if (isWideRemnant(run)) for (let at = x; at < x + width; at++) this.writeRemnant(style, at, at + 1);
    else if (this.isDirty || style.hasBackground) this.erase(style, x, width);
  }
}
