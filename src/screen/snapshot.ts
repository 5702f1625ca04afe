// State to bytes: the sequences that take a terminal of the same grid from its defaults to a Screen's state.
// They start at the cursor, which must be in column 0 with nothing below it, and erase nothing above it.

import { concat, MiB, toBytes } from '../common/bytes.ts';
import { alignCell } from './alignment.ts';
import { CSI, defaultTabStops, moveTo, Pen, SAVE_CURSOR, setCharsets, setMode, setTabStops } from './ansi.ts';
import { reprint } from './cluster-printer.ts';
import { isCellDisputed, isDropped } from './clusters.ts';
import { tagAfter } from './images/tile.ts';
import { onAlternate, pushKitty, setModes, setTitles } from './modes.ts';
import { setProperties } from './properties.ts';
import { printDisputed, RowWriter, WIDE_BLANK } from './rows.ts';
import type { Screen } from './screen.ts';
import { type Cursor, isModeSet, type Layout, Mode, PLAIN, type ScreenName } from './state.ts';
import type { Emulator } from './xterm/emulator.ts';

/** A larger history loses its older part. Only a vast history with a colour in every cell is this large. */
const MAX_HISTORY_BYTES = 64 * MiB;
const STEP_CELLS = 20_000;

function* writeRows(
  emulator: Emulator,
  screen: ScreenName,
  from: number,
  aligns: boolean,
  isWrapped = false,
): Generator<void, Uint8Array[]> {
  const pen = new Pen();
  const writer = new RowWriter(emulator.cols, pen, aligns);
  const rowsInStep = Math.ceil(STEP_CELLS / emulator.cols);
  const parts: Uint8Array[] = [];
  let size = 0;
  for (let y = from; y < emulator.rows; ) {
    let text = '';
    for (const end = Math.min(y + rowsInStep, emulator.rows); y < end; y++) {
      text += writer.write(emulator.row(screen, y), emulator.rows > 1 && !isWrapped);
    }
    const part = toBytes(text);
    parts.push(part);
    size += part.length;
    if (size > MAX_HISTORY_BYTES && from < 0) return yield* writeRows(emulator, screen, Math.ceil(from / 2), aligns);
    yield;
  }
  return [...parts, toBytes(pen.change(PLAIN))];
}

/** Sets all the state that is saved with a cursor, runs `save`, and resets that state. */
function saveCursor(cursor: Cursor, save: string): string {
  const pen = new Pen();
  const { sets } = cursor.charsets;
  return [
    cursor.origin ? setMode(Mode.origin, true) : '',
    cursor.autowrap ? '' : setMode(Mode.autowrap, false),
    moveTo(cursor.x, cursor.y),
    pen.change(cursor.style),
    setCharsets(cursor.charsets),
    save,
    setCharsets({ sets: sets.map(() => 'B'), level: 0 }),
    pen.change(PLAIN),
    cursor.autowrap ? '' : setMode(Mode.autowrap, true),
    cursor.origin ? setMode(Mode.origin, false) : '',
  ].join('');
}

function wasSaved({ x, y, style, charsets, origin, autowrap }: Cursor): boolean {
  return x + y + charsets.sets.length + charsets.level > 0 || style.sgr !== '' || style.guarded || origin || !autowrap;
}

function setTabs({ tabStops }: Layout, cols: number): string {
  return `${tabStops}` === `${defaultTabStops(cols)}` ? '' : setTabStops(tabStops);
}

function setMargins({ marginTop, marginBottom }: Layout, rows: number): string {
  return marginTop === 0 && marginBottom === rows - 1 ? '' : `${CSI}${marginTop + 1};${marginBottom + 1}r`;
}

/** Whether a wrap is pending over an empty cell, the one state that a snapshot can only come close to. */
export function wrapsOverEmptyCell(emulator: Emulator): boolean {
  return emulator.x >= emulator.cols && emulator.cellBeforeCursor()?.kind === 'empty';
}

/** A pending wrap, and the last character as REP and marks see it, come back only by printing that character again. */
export function placeCursor({ emulator, settings }: Screen, aligns: boolean): string {
  const cursor = emulator.cursor();
  const { cols, lastWidth, active } = emulator;
  const y = cursor.y - (cursor.origin ? emulator.layout(active).marginTop : 0);
  const cell = emulator.cellBeforeCursor();
  const pen = new Pen();
  let out = cursor.origin ? setMode(Mode.origin, true) : '';

  // In another measure, a disputed cell cannot be the last thing printed.
  const reprints = lastWidth > 0 && !(aligns && isCellDisputed(emulator.clusterState));

  if (cell && cursor.x >= cols && !reprints) {
    const text = !cell.isDisputed ? cell.text : aligns ? alignCell(cell, cols) : printDisputed(cell);
    out += pen.change(cell.style) + moveTo(cell.x, y) + (text || ' ') + tagAfter(cell);
    // If the whole row is empty, the space can be erased again without a move.
    if (cell.kind === 'empty' && cell.style.erasable && emulator.row(active, cursor.y).runs.length === 1)
      out += `${CSI}1K`;
  } else out += moveTo(cursor.x, y);

  out += pen.change(cursor.style) + setCharsets(cursor.charsets);
  if (!cursor.autowrap) out += setMode(Mode.autowrap, false);
  if (settings.insert) out += `${CSI}4h`;
  if (!aligns && !emulator.measure.byCluster) out += setMode(Mode.clusters, false);
  if (!cell || !reprints) return out;
  // The last character was a wide one that did not fit and was dropped. This one is dropped in the same way.
  if (isDropped(emulator.clusterState)) return out + WIDE_BLANK;
  // While a character set is in use, Ghostty prints a blank for what is outside it.
  return out + moveTo(cell.x, y) + reprint(emulator, cell);
}

/**
 * `historyLines` of the newest history come before the screen. `aligns` is for a terminal that may measure text otherwise.
 * `isWrapped` says that the cursor's row already continues the one above. The Screen must not change between steps.
 */
export function* snapshot(
  screen: Screen,
  historyLines = Number.POSITIVE_INFINITY,
  aligns = false,
  isWrapped = false,
): Generator<void, Uint8Array> {
  const { emulator, settings } = screen;
  const { cols, rows, active } = emulator;
  const primary = emulator.layout('primary');
  const alternate = emulator.layout('alternate');
  const parts = yield* writeRows(
    emulator,
    'primary',
    -Math.min(historyLines, emulator.historyLength),
    aligns,
    isWrapped,
  );
  const add = (...sequences: string[]): number => parts.push(toBytes(sequences.join('')));

  // xterm.js saves only the character sets designated so far, so the cursor that was saved with fewer goes first.
  const saveAlternate = wasSaved(alternate.saved) ? saveCursor(alternate.saved, SAVE_CURSOR) : '';
  const alternateFirst = alternate.saved.charsets.sets.length <= primary.saved.charsets.sets.length;
  add(setTabs(primary, cols), pushKitty(settings.kitty.primary));

  if (active === 'primary') {
    add(onAlternate(pushKitty(settings.kitty.alternate) + (alternateFirst ? saveAlternate : '')));
    add(saveCursor(primary.saved, SAVE_CURSOR), alternateFirst ? '' : onAlternate(saveAlternate));
    add(setMargins(primary, rows));
  } else {
    const savesEarly = alternate.saved.charsets.sets.length < primary.saved.charsets.sets.length;
    const offset = primary.saved.origin ? primary.marginTop : 0;
    add(savesEarly ? onAlternate(saveAlternate) : '', setMargins(primary, rows));
    add(saveCursor({ ...primary.saved, y: Math.max(0, primary.saved.y - offset) }, setMode(1049, true)));
    add(`${CSI}r${CSI}H${CSI}2J`);
    parts.push(...(yield* writeRows(emulator, 'alternate', 0, aligns)));
    add(setTabs(alternate, cols), pushKitty(settings.kitty.alternate), savesEarly ? '' : saveAlternate);
    add(setMargins(alternate, rows));
  }

  add(setModes(settings), setTitles(settings), setProperties(settings), settings.newline ? `${CSI}20h` : '');
  add(setMode(Mode.cursorVisible, isModeSet(settings, Mode.cursorVisible)), setMode(Mode.synchronized, false));
  add(placeCursor(screen, aligns));
  return concat(parts);
}
