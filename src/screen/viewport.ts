// Shows a Screen in an outer terminal of another size, or with a notice: the part around the cursor, painted row by row.

import { clamp, type Grid } from '../protocol/grid.ts';
import { alignLine, alignRun } from './alignment.ts';
import { CSI, moveTo, osc, type Pen, setMode } from './ansi.ts';
import { pushKitty, resetModes, setModes } from './modes.ts';
import { noticeLine, noticeRow } from './notice.ts';
import { type OuterState, prepare } from './outer.ts';
import { setProperties } from './properties.ts';
import type { Screen } from './screen.ts';
import { isModeSet, Mode, type Point, type Run, type ScreenName, Settings } from './state.ts';
import { readLines, runsToText } from './text.ts';

/** Moves the start of a view as little as it takes to show `cursor`. */
function follow(start: number, cursor: number, shown: number, total: number): number {
  return clamp(clamp(start, cursor - shown + 1, cursor), 0, Math.max(0, total - shown));
}

/** The settings that an outer terminal gets despite its other size: those for input, colours and the cursor's style. */
function mirroredSettings({ emulator, settings }: Screen): Settings {
  const { modes, cursorStyle, pointer, modifyOtherKeys, colors, kitty } = settings;
  const mirrored = Object.assign(new Settings(), { modes, cursorStyle, pointer, modifyOtherKeys, colors });
  const flags = kitty[emulator.active].at(-1);
  if (flags) mirrored.kitty[emulator.active].push(flags);
  return mirrored;
}

export class Viewport {
  /** The cell of the grid that is in the window's top left corner. */
  readonly origin: Point = { x: 0, y: 0 };
  /** Takes the outer terminal back to its defaults. */
  undo = '';
  private modes: string | undefined;
  private title = '';
  private painted: string[] = [];

  constructor(
    private readonly window: Grid,
    readonly notice?: string,
  ) {}

  /** Returns the sequences that paint what has changed since the last call. */
  *paint(screen: Screen, outer: OuterState): Generator<void, string> {
    const { emulator, settings } = screen;
    const { active } = emulator;
    const mirrored = mirroredSettings(screen);
    const modes =
      (active === 'alternate' ? setMode(1049, true) : '') + setModes(mirrored) + pushKitty(mirrored.kitty[active]);
    const x = Math.min(emulator.x, emulator.cols - 1);
    // The view returns to the left edge as soon as it can, since that is where lines start.
    this.origin.x = follow(x < this.window.cols ? 0 : this.origin.x, x, this.window.cols, emulator.cols);
    this.origin.y = follow(this.origin.y, emulator.y, this.window.rows, emulator.rows);

    let out = setMode(Mode.synchronized, true);
    // Later changes are announced.
    if (this.modes === undefined) out += setProperties(settings);
    const changesModes = modes !== this.modes;
    if (changesModes || (outer.top ?? Number.NEGATIVE_INFINITY) < emulator.top) {
      // History can only be added on the primary screen.
      const startsOver = changesModes || active === 'alternate';
      out += (startsOver ? this.undo : '') + (yield* this.scrollIn(screen, outer)) + (startsOver ? modes : '');
      if (active === 'alternate') this.painted = [];
      this.modes = modes;
      this.undo = resetModes(mirrored, emulator);
    }
    const rows = this.crop(screen, active, this.origin);
    if (this.notice !== undefined)
      rows[noticeRow(rows, emulator.y - this.origin.y)] = noticeLine(this.notice, this.window.cols);
    for (const [y, row] of rows.entries()) {
      if (row !== this.painted[y]) out += `${moveTo(0, y)}${CSI}2K${row}`;
      this.painted[y] = row;
    }
    if (settings.title.text !== this.title) out += osc(`2;${settings.title.text}`);
    this.title = settings.title.text;
    const visibility = setMode(Mode.cursorVisible, isModeSet(settings, Mode.cursorVisible));
    return out + moveTo(x - this.origin.x, emulator.y - this.origin.y) + visibility + setMode(Mode.synchronized, false);
  }

  /** Unseen history goes in whole, wrapped by the outer terminal itself, and the primary screen pushes it up. */
  private *scrollIn(screen: Screen, outer: OuterState): Generator<void, string> {
    const { emulator } = screen;
    const { opening, historyLines } = prepare(screen, this.window, outer);
    const history = yield* readLines(emulator, 'primary', -historyLines, 0, { ansi: true, join: true });
    const bottom = { x: 0, y: Math.max(0, emulator.usedRows() - this.window.rows) };
    this.painted = this.crop(screen, 'primary', emulator.active === 'primary' ? this.origin : bottom);
    return (
      opening +
      history
        .map((line) => alignLine(line, this.window.cols))
        .concat(this.painted)
        .join('\r\n')
    );
  }

  private crop({ emulator }: Screen, name: ScreenName, origin: Point): string[] {
    const right = Math.min(emulator.cols, origin.x + this.window.cols);
    const align = (run: Run, pen: Pen): string => alignRun({ ...run, x: run.x - origin.x }, this.window.cols, pen);
    return Array.from({ length: this.window.rows }, (_, y) =>
      origin.y + y < emulator.rows
        ? runsToText(emulator.row(name, origin.y + y, origin.x, right).runs, true, align)
        : '',
    );
  }
}
