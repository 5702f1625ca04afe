// An image's extent is part of the cells. Each of its rows is printed as ordinary text, which is the placeholder that any
// terminal shows, and then an OSC of berth's own tags those cells with a *tile*: which row of which placement they are.
// So images scroll, clear and converge as text does, and only their data needs a way of its own.

import type { Size } from '../../protocol/images.ts';
import { osc } from '../ansi.ts';
import type { Run } from '../state.ts';

/** `OSC 6974 ; count ; tile` tags that many cells before the cursor. */
export const TILE = 6974;
/** A tagged cell that was printed with this is empty. So it is no text, and a narrower screen crops it. */
export const FILLER = '░';
/** A tagged cell that was printed with this holds the whole label, for an image that is too narrow for it. */
export const SHORT_LABEL = '◩';

export interface Tile extends Size {
  key: string;
  row: number;
  /** The screen's column at which the placement starts. */
  left: number;
  cols: number;
  /** The cells hold text that was there before, and is there again when the placement is deleted. */
  coversText: boolean;
}

/** It starts as no link does, since a cell keeps it in a link's place. */
const TAG = /^#(\w{1,16});(\d{1,4});(-?\d{1,4});(\d{1,4});(\d{1,5})x(\d{1,5});([01])$/;

export function isTag(link: string): boolean {
  return link.startsWith('#');
}

export function formatTile({ key, row, left, cols, width, height, coversText }: Tile): string {
  return `#${key};${row};${left};${cols};${width}x${height};${Number(coversText)}`;
}

export function parseTile(tag: string): Tile | undefined {
  const [, key, ...fields] = TAG.exec(tag) ?? [];
  const [row = 0, left = 0, cols = 0, width = 0, height = 0, coversText] = fields.map(Number);
  return key ? { key, row, left, cols, width, height, coversText: coversText === 1 } : undefined;
}

export function tagSequence(count: number, tag: string): string {
  return osc(`${TILE};${count};${tag}`);
}

export function tagAfter({ width, tag }: Run): string {
  return tag ? tagSequence(width, tag) : '';
}

export function labelOf({ width, height }: Size): string {
  return width > 0 ? `[image ${width}x${height}]` : '[image]';
}

/** The placeholder for a tile's columns `from` up to `to`, where `room` columns of the placement are on the screen. */
export function placeholderText(tile: Tile, from: number, to: number, room: number): string {
  const label = tile.row > 0 ? '' : labelOf(tile);
  return (label.length > room ? SHORT_LABEL : label).padEnd(to, FILLER).slice(from, to);
}

/** What a placeholder's cells hold as text. */
export function textOfPlaceholder(printed: string, tag: string): string {
  const tile = parseTile(tag);
  if (!tile || tile.coversText) return printed;
  return printed.replaceAll(FILLER, ' ').replaceAll(SHORT_LABEL, labelOf(tile));
}
