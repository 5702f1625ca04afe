// Keeps images' tiles in the cells of xterm.js, in the daemon and in a page alike.

import type xterm from '@xterm/headless';
import { FILLER, isTag, labelOf, parseTile, SHORT_LABEL, TILE, type Tile } from '../images/tile.ts';
import { HAS_EXTENDED } from './attributes.ts';
import {
  type Cells,
  CODE_POINT,
  type Core,
  coreOf,
  EMPTY,
  type Extended,
  HAS_CONTENT,
  IS_COMBINED,
  WIDTH_SHIFT,
} from './internals.ts';

const FILLER_CELL = EMPTY | FILLER.charCodeAt(0);
const SHORT_LABEL_CELL = EMPTY | SHORT_LABEL.charCodeAt(0);
const INVISIBLE = 0x40000000;

/** Adjacent cells of one row that have the same tile. */
export interface Strip {
  x: number;
  width: number;
  tile: Tile;
}

export function tagOf(extended: Extended | undefined): string | undefined {
  return extended?.tag ?? (extended?.urlId && isTag(extended.urlId) ? extended.urlId : undefined);
}

function tagAt(line: Cells, x: number): string | undefined {
  return (line._data[3 * x + 2] as number) & HAS_EXTENDED ? tagOf(line._extendedAttrs[x]) : undefined;
}

/**
 * Carries out the OSC. The daemon keeps a tag in the link's place, which the history packs. A page would draw that as a
 * link, so it has a place of its own there, and the label is hidden since the image is drawn instead.
 */
export function tagCells({ buffers, _inputHandler: input }: Core, payload: string, isInPage = false): void {
  const tag = payload.slice(payload.indexOf(';') + 1);
  const tile = parseTile(tag);
  if (!tile) return;
  const buffer = buffers.active;
  const line = buffer.lines.get(buffer.ybase + buffer.y);
  const cells = line._data;
  let extended: Extended | undefined;
  for (let x = Math.max(0, buffer.x - Number.parseInt(payload, 10)); x < buffer.x; x++) {
    const content = cells[3 * x] as number;
    const width = content >> WIDTH_SHIFT;
    if (!(content & HAS_CONTENT) || width === 0 || tagAt(line, x)) continue;
    const _ext = (cells[3 * x + 2] as number) & HAS_EXTENDED ? (line._extendedAttrs[x]?._ext ?? 0) : 0;
    if (extended?._ext !== _ext)
      extended = Object.assign(
        input._curAttrData.extended.clone(),
        isInPage ? { _ext, urlId: 0, tag } : { _ext, urlId: tag },
      );
    for (let half = x; half < x + width; half++) {
      cells[3 * half + 2] = (cells[3 * half + 2] as number) | HAS_EXTENDED;
      line._extendedAttrs[half] = extended;
    }
    if (tile.coversText) continue;
    if (content === FILLER_CELL) cells[3 * x] = EMPTY;
    else if (isInPage) cells[3 * x + 1] = (cells[3 * x + 1] as number) | INVISIBLE;
    if (content !== SHORT_LABEL_CELL) continue;
    cells[3 * x] = EMPTY | IS_COMBINED;
    line._combined[x] = labelOf(tile);
  }
  if (isInPage) line._cacheValid = false;
}

/** Makes a terminal in a page keep tiles. Returns a function for the strips in a row of its view. */
export function followTiles(terminal: object, onTile: () => void): (y: number) => Strip[] {
  const { parser } = terminal as xterm.Terminal;
  const core = coreOf(terminal as xterm.Terminal);
  parser.registerOscHandler(TILE, (payload) => {
    tagCells(core, payload, true);
    onTile();
    return true;
  });
  return (y) => stripsOf(core.buffers.active.lines.get(core.buffers.active.ydisp + y));
}

/** What has to be printed for a tagged cell. */
export function printedText({ _data: cells, _combined }: Cells, x: number): string {
  const content = cells[3 * x] as number;
  if (content === EMPTY) return FILLER;
  const text = content & IS_COMBINED ? (_combined[x] as string) : String.fromCodePoint(content & CODE_POINT);
  return text.startsWith('[image') ? SHORT_LABEL : text;
}

export function stripsOf(line: Cells): Strip[] {
  const strips: Strip[] = [];
  let last: string | undefined;
  for (let x = 0; x < line.length; x++) {
    const tag = tagAt(line, x);
    if (tag && tag === last) (strips.at(-1) as Strip).width++;
    else if (tag) strips.push({ x, width: 1, tile: parseTile(tag) as Tile });
    last = tag;
  }
  return strips;
}

/** Gives an image that a screen of `oldCols` had cropped its columns back. */
export function uncrop(line: Cells, oldCols: number): void {
  const cells = line._data;
  const tile = parseTile(tagAt(line, oldCols - 1) ?? '');
  if (!tile || tile.coversText) return;
  for (let x = oldCols; x < Math.min(line.length, tile.left + tile.cols) && cells[3 * x] === EMPTY; x++) {
    cells.copyWithin(3 * x + 1, 3 * x - 2, 3 * x);
    line._extendedAttrs[x] = line._extendedAttrs[oldCols - 1];
  }
}
