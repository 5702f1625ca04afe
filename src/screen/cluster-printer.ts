// Prints the text that is not plain: marks, and the clusters that terminals measure differently. Viewers that measure as
// berth does get it as `cluster` output. All others get `alignment` output, which draws the cell as berth has it.

import { alignRun, blank, reachOf } from './alignment.ts';
import { CSI, END_CLUSTER, moveToColumn, Pen, setCharsets, setMode } from './ansi.ts';
import { advance, cellWidth, hasJoined, isCellDisputed, isDropped, MAX_CELL_LENGTH } from './clusters.ts';
import { codeOf, isDisputed, widthOf } from './code-points.ts';
import { tagAfter } from './images/tile.ts';
import { Mode, type Run } from './state.ts';
import type { Emulator } from './xterm/emulator.ts';

export type ClusterOutput = (sequences: string, kind: 'drawing' | 'cluster' | 'alignment') => void;

/** Prints a cell's text over the cell at the cursor, also in insert mode or another character set. */
export function reprint(emulator: Emulator, { text, width }: Pick<Run, 'text' | 'width'>): string {
  return (emulator.inserts ? `${CSI}${width}P` : '') + emulator.encodeInCharset(text);
}

export class ClusterPrinter {
  /** What the emulator has been given for the last cell, and viewers have not. */
  private unsent = '';
  /** Whether terminals may differ on what `unsent` does. */
  private isDisputed = false;
  /** Blanks that wrap and insert as `unsent` does, in any terminal. */
  private blanks = '';

  constructor(
    private readonly emulator: Emulator,
    private readonly output: ClusterOutput,
  ) {}

  print(text: string): void {
    for (const character of text) this.printCharacter(character);
    this.flush();
  }

  private printCharacter(character: string): void {
    const { emulator } = this;
    const { clusterState: state } = emulator;
    const code = codeOf(character);
    const next = advance(state, code, emulator.measure.byCluster);
    if (!hasJoined(next)) this.startCell(character);
    else if ((emulator.cellBeforeCursor()?.text.length ?? 0) >= MAX_CELL_LENGTH) {
      if (widthOf(code) === 0 || isDropped(state)) return;
      this.write(END_CLUSTER);
      this.startCell(character);
    } else if (isDropped(state)) {
      if (!isDisputed(code) && emulator.cellBeforeCursor()?.width === 2) this.write(character);
    } else if (cellWidth(next) > cellWidth(state) && emulator.x >= emulator.cols) this.wrapCell(character);
    else {
      this.isDisputed ||= isCellDisputed(next);
      this.write(character);
    }
  }

  private startCell(character: string): void {
    const { emulator } = this;
    const code = codeOf(character);
    const width = widthOf(code);
    const fits = width === 0 ? emulator.x < emulator.cols : emulator.x + width <= emulator.cols;
    this.flush();
    if (!fits && (width === 0 || (width === 2 && !emulator.autowraps && isDisputed(code)))) return;
    this.isDisputed = isDisputed(code);
    this.blanks = blank(width);
    this.write(character);
  }

  /** Moves a cell that has outgrown the last column to the next row. xterm.js's own code for that can lose text. */
  private wrapCell(character: string): void {
    const { emulator } = this;
    if (!emulator.autowraps) return;
    const text = (emulator.cellBeforeCursor()?.text ?? '') + character;
    const wrap = `${moveToColumn(emulator.cols - 1)}${CSI}X${blank(2)}\r`;
    this.isDisputed = true;
    this.blanks += wrap;
    this.write(wrap + reprint(emulator, { text, width: 2 }));
  }

  private write(sequences: string): void {
    this.emulator.write(sequences);
    this.unsent += sequences;
  }

  private flush(): void {
    if (this.unsent !== '') this.output(this.unsent, this.isDisputed ? 'cluster' : 'drawing');
    if (this.isDisputed) this.output(this.blanks + this.redrawCell(), 'alignment');
    this.unsent = this.blanks = '';
    this.isDisputed = false;
  }

  /** Draws the last cell and what it may have damaged, and leaves the cursor, the pen and the modes as they are here. */
  private redrawCell(): string {
    const { emulator } = this;
    const { cols, inserts } = emulator;
    const { x, y, style, charsets, autowrap } = emulator.cursor();
    const cell = emulator.cellBeforeCursor() as Run;
    const pen = Object.assign(new Pen(), { style });
    const isAscii = charsets.sets.every((set) => set === 'B');
    let out = moveToColumn(cell.x) + alignRun(cell, cols, pen);
    let reach = inserts ? cols : reachOf(cell);
    for (const run of reach > x ? emulator.row(emulator.active, y, x).runs : []) {
      if (run.x >= reach) break;
      out += moveToColumn(run.x);
      if (run.isDisputed) out += alignRun(run, cols, pen);
      else out += pen.change(run.style) + (run.kind === 'text' ? run.text : `${CSI}${run.width}X`);
      out += tagAfter(run);
      if (run.isDisputed) reach = Math.max(reach, reachOf(run));
    }
    if (x < cols && reach > x) out += moveToColumn(x);
    out += pen.change(style);
    if (!isAscii) out = setCharsets({ sets: charsets.sets.map(() => 'B'), level: 0 }) + out + setCharsets(charsets);
    if (inserts) out = `${CSI}4l${out}${CSI}4h`;
    return autowrap ? out : out + setMode(Mode.autowrap, false);
  }
}
