// A few lines of berth's own in the outer terminal, such as a newcomer's sign-in link. They are never written into the
// terminal, where every viewer and agent could read them.

import type { Output } from '../../client/attachment.ts';
import { CSI, moveTo, setMode } from '../../screen/ansi.ts';
import { wrap } from '../table.ts';
import { type OuterTerminal, windowSize } from './outer.ts';

const CLEARS = /\x1b\[2J|\x1b\[H\x1b\[J/;
const ESC = 0x1b;
/** An overlay costs the program its saved cursor, and on some terminals a pending wrap. A snapshot repairs that. */
const REPAIR_MS = 200;

/**
 * The banner stays in the empty rows at the bottom until the program needs them, or the user clears the screen. If no
 * rows are empty to begin with, it covers the top rows until the first key.
 */
export class Banner {
  /** Undefined while the banner is not drawn. */
  private shown: { row: number; isCovering: boolean } | undefined;
  private isOver = false;
  private hasBeenShown = false;
  private hasTyped = false;
  private top = 0;
  private isAlternate = false;
  private repair: NodeJS.Timeout | undefined;

  /** `repaint` asks for a snapshot. With a line number, it also drops all output until the snapshot arrives. */
  constructor(
    private readonly outer: OuterTerminal,
    private readonly lines: string[],
    private readonly repaint: (from?: number) => void,
  ) {}

  /** Draws the banner again, since a snapshot has painted over it. */
  afterSnapshot(snapshot: Output): void {
    const mayCover = !this.hasBeenShown || Boolean(this.shown?.isCovering);
    this.shown = undefined;
    this.paint(snapshot, mayCover);
  }

  /** Draws the output in such a way that no part of the banner scrolls into the history. */
  around(output: Output): Promise<void> | undefined {
    const { shown, outer } = this;
    if (!shown || output.bytes.length === 0 || this.staysAbove(output, shown.row)) return outer.draw(output);
    this.shown = undefined;
    if (shown.isCovering) {
      // Even if this output does not scroll, more may come before the snapshot does.
      this.isOver = true;
      this.repaint(this.top);
      return undefined;
    }
    outer.overlay(`${moveTo(0, shown.row)}${CSI}J`);
    const drawing = outer.draw(output);
    const text = Buffer.from(output.bytes).toString('latin1');
    this.isOver ||= this.hasTyped && CLEARS.test(text);
    this.paint(output, false);
    clearTimeout(this.repair);
    if (this.isOver) this.repaint();
    else this.repair = setTimeout(this.repaint, REPAIR_MS).unref();
    return drawing;
  }

  typed(): void {
    this.hasTyped = true;
    if (!this.shown?.isCovering) return;
    this.isOver = true;
    this.repaint();
  }

  /** Whether the output is plain text that stays above the banner, such as an echo. */
  private staysAbove({ bytes, top, usedRows = 0 }: Output, row: number): boolean {
    return top === this.top && usedRows < row && !bytes.includes(ESC);
  }

  private paint({ top, undo }: Output, mayCover: boolean): void {
    const { cols, rows } = windowSize();
    const height = this.lines.flatMap((line) => wrap(line, cols)).length;
    if (undo !== undefined) this.isAlternate = undo.includes(setMode(1049, false));
    const isCovering = this.isAlternate || this.outer.usedRows + height >= rows;
    this.isOver ||= height >= rows || (isCovering && !mayCover);
    if (this.isOver) return;
    const row = isCovering ? 0 : rows - height;
    this.shown = { row, isCovering };
    this.hasBeenShown = true;
    this.top = top;
    const erasing = Array.from({ length: height }, (_, index) => `${moveTo(0, row + index)}${CSI}2K`).join('');
    const [title, ...rest] = this.lines;
    // The terminal wraps a long link itself, so that it can be clicked and copied whole.
    this.outer.overlay(`${erasing}${moveTo(0, row)}${[`${CSI}7m${title}${CSI}0m`, ...rest].join('\r\n')}`);
  }
}
