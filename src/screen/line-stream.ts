// Turns what a command draws into lines of text while it runs, with no bound on how many. A line is emitted when it scrolls
// off, before the program goes back over it or clears it, or earlier by `flush`. So a flush changes when lines come, not
// which. A line that is redrawn after that is emitted again, so its last form is never missing.

import { concat, KiB, NO_BYTES, toBytes } from '../common/bytes.ts';
import { type Grid, sameGrid } from '../protocol/grid.ts';
import type { Rewind } from './rewinds.ts';
import { Screen } from './screen.ts';
import { trimBlanks, withoutPartialLineMark } from './text.ts';

/** Rows are collected before this many have scrolled, which leaves room for those of one more step. */
const COLLECT_ROWS = 256;
const SCROLLBACK = 8192;
/** The newest output is not drawn yet, since it may be the start of a shell's mark for a partial line. */
const HELD_BYTES = 2 * KiB;

interface Line {
  /** The absolute number of its first row. */
  row: number;
  text: string;
}

function withoutBlankEnd(lines: Line[]): Line[] {
  return lines.slice(0, 1 + lines.findLastIndex(({ text }) => text !== ''));
}

export class LineStream {
  private screen: Screen;
  private held = NO_BYTES;
  private collectedTop = 0;
  /** The start of the line on the top row, if that has scrolled off. */
  private begun: Line = { row: 0, text: '' };
  /** The lines that were emitted while still on screen, by row. */
  private readonly emitted = new Map<number, string>();
  private text = '';

  constructor(grid: Grid) {
    this.screen = this.blankScreen(grid);
  }

  /** The line that the cursor is on, as of the last `flush`. */
  get unfinished(): string {
    return this.onScreen().unfinished[0]?.text ?? '';
  }

  /** Returns the lines that have scrolled off. */
  add(output: Uint8Array, grid: Grid): string {
    if (!sameGrid(grid, this.screen.grid)) this.resize(grid);
    const bytes = concat([this.held, output]);
    const end = Math.max(0, bytes.length - HELD_BYTES);
    this.held = bytes.subarray(end);
    this.draw(bytes.subarray(0, end));
    return this.take();
  }

  /** Returns the lines above the cursor, unless the program has only been drawing them anew. */
  flush(): string {
    this.drawHeld();
    this.emitFinished();
    return this.take();
  }

  /** Returns all that is left, with a full-screen program's screen last. */
  end(): string {
    this.drawHeld();
    const { emulator } = this.screen;
    const { finished, unfinished } = this.onScreen();
    for (const line of [...finished, ...unfinished]) this.emit(line);
    if (emulator.active === 'primary') return this.take();
    const rows = Array.from({ length: emulator.rows }, (_, y) => emulator.text('alternate', y));
    return `${this.take()}${rows.map(trimBlanks).join('\n').trimEnd()}\n`;
  }

  private blankScreen(grid: Grid): Screen {
    return new Screen(grid, { scrollback: SCROLLBACK, onRewind: (rewind) => this.beforeRewind(rewind) });
  }

  private beforeRewind(rewind: Rewind): void {
    const { top, y } = this.screen.emulator;
    this.collect();
    if (rewind === 'move' && !this.emitted.has(top + y - 1)) this.emitFinished();
    if (rewind !== 'clear') return;
    const { finished, unfinished } = this.onScreen();
    for (const line of withoutBlankEnd([...finished, ...unfinished])) this.emit(line);
    this.begun = { row: top, text: '' };
    this.emitted.clear();
  }

  /** Blank lines wait for text to follow, since the cursor may only have jumped over them. */
  private emitFinished(): void {
    const finished = withoutBlankEnd(this.onScreen().finished);
    if (finished.some(({ row }) => !this.emitted.has(row))) for (const line of finished) this.emit(line);
  }

  /** Reflow would move the rows that have been emitted, so the rest is drawn on a blank screen. */
  private resize(grid: Grid): void {
    this.drawHeld();
    const { finished, unfinished } = this.onScreen(false);
    for (const line of finished) this.emit(line);
    this.screen.emulator.dispose();
    this.screen = this.blankScreen(grid);
    this.collectedTop = 0;
    this.begun = { row: 0, text: '' };
    this.emitted.clear();
    this.draw(toBytes(unfinished.map(({ text }) => text).join('\r\n')));
  }

  private drawHeld(): void {
    this.draw(withoutPartialLineMark(this.held));
    this.held = NO_BYTES;
  }

  private draw(bytes: Uint8Array): void {
    for (const _ of this.screen.feed(bytes))
      if (this.screen.emulator.top - this.collectedTop >= COLLECT_ROWS) this.collect();
    this.collect();
  }

  private collect(): void {
    const { top, historyLength } = this.screen.emulator;
    const lines = this.lines(-Math.min(top - this.collectedTop, historyLength), 0);
    this.collectedTop = top;
    this.begun = lines.pop() as Line;
    for (const { row, text } of lines) {
      this.emit({ row, text: trimBlanks(text) });
      this.emitted.delete(row);
    }
  }

  /** The lines in these rows. The last is the start of the one that goes on in the row `to`. */
  private lines(from: number, to: number): Line[] {
    const { emulator } = this.screen;
    const lines = [{ ...this.begun }];
    for (let y = from; y < to; y++) {
      (lines.at(-1) as Line).text += emulator.text('primary', y);
      if (y + 1 === emulator.rows || !emulator.isWrapped('primary', y + 1))
        lines.push({ row: emulator.top + y + 1, text: '' });
    }
    return lines;
  }

  /** Returns the lines above the cursor's line, and the lines from that one to the last with any text. */
  private onScreen(isTrimmed = true): { finished: Line[]; unfinished: Line[] } {
    const { emulator } = this.screen;
    const cursorRow = emulator.top + (emulator.active === 'primary' ? emulator.y : emulator.usedRows() - 1);
    const lines = this.lines(0, emulator.rows);
    const current = lines.findLastIndex(({ row }) => row <= cursorRow);
    const trimmed = lines.map(({ row, text }, index) => ({
      row,
      text: isTrimmed || index !== current ? trimBlanks(text) : text,
    }));
    return {
      finished: trimmed.slice(0, current),
      unfinished: trimmed.slice(current, 1 + trimmed.findLastIndex(({ text }) => text !== '')),
    };
  }

  private emit({ row, text }: Line): void {
    const before = this.emitted.get(row);
    if (before === undefined || (before !== text && text !== '')) this.text += `${text}\n`;
    this.emitted.set(row, text);
  }

  private take(): string {
    const { text } = this;
    this.text = '';
    return text;
  }
}
