// Turns kitty's Unicode placeholders into tiles as they are printed, so that nothing else has to know them.

import type { HandlerContext } from '../context.ts';
import { DIACRITICS } from './diacritics.ts';
import { virtualKey } from './kitty.ts';
import { withOwnPen } from './placing.ts';
import { formatTile, parseTile, placeholderText, tagSequence } from './tile.ts';

const LOW_BITS = 2 ** 24;

/** `marks` give the row, the column and the id's high byte. Those that are left out follow from the cell to the left. */
export function drawPlaceholder(context: HandlerContext, marks: string): void {
  const { emulator } = context;
  const { store } = context.images;
  const [givenRow, givenColumn, givenHigh] = Array.from(marks, (mark) => DIACRITICS.get(mark.codePointAt(0) as number));
  const low = emulator.foregroundNumber;
  const before = parseTile(emulator.cellBeforeCursor()?.tag ?? '');
  const idBefore = before?.key.startsWith('u') ? Number(before.key.slice(1)) : Number.NaN;
  const next = emulator.x - (before?.left ?? 0);
  const follows =
    idBefore % LOW_BITS === low && (givenRow ?? before?.row) === before?.row && (givenColumn ?? next) === next;
  const row = givenRow ?? (follows ? (before?.row ?? 0) : 0);
  const column = givenColumn ?? (follows ? next : 0);
  const key = virtualKey(givenHigh === undefined && follows ? idBefore : ((givenHigh ?? 0) % 256) * LOW_BITS + low);
  const placement = store.placements.get(key);
  const { width = 0, height = 0 } = (placement && store.images.get(placement.serial)) ?? {};
  const left = (emulator.x % emulator.cols) - column;
  const tile = { key, row, left, cols: placement?.cols ?? 0, width, height, coversText: false };
  const text = placeholderText(tile, column, column + 1, Math.min(tile.cols, emulator.cols - left));
  withOwnPen(context, () => context.draw(text + tagSequence(1, formatTile(tile))));
}
