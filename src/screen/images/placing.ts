// Draws a placement's cells, and erases them again. All of it is ordinary output, which viewers get as it is.

import { MAX_GRID } from '../../protocol/grid.ts';
import type { Rectangle, Size } from '../../protocol/images.ts';
import { ASCII_CHARSETS, CSI, moveTo, moveToColumn, Pen, setCharsets, setMode } from '../ansi.ts';
import type { HandlerContext } from '../context.ts';
import { Mode, PLAIN, type Run } from '../state.ts';
import type { Image, StoredPlacement } from './store.ts';
import { formatTile, parseTile, placeholderText, type Tile, tagSequence } from './tile.ts';

/** Moves down a row, and scrolls if it must. */
export const INDEX = '\x1bD';

export type Layout = Pick<StoredPlacement, 'cols' | 'rows' | 'source' | 'box'>;

/** `area` is in pixels from the cursor's cell. */
export function layOut(source: Rectangle, area: Rectangle, cell: Size): Layout {
  const [x, y, width, height] = area;
  const cells = (pixels: number, each: number, most: number): number =>
    Math.max(1, Math.min(most, Math.ceil(Math.round(pixels) / each)));
  return {
    cols: cells(x + width, cell.width, MAX_GRID.cols),
    rows: cells(y + height, cell.height, MAX_GRID.rows),
    source,
    box: [x / cell.width, y / cell.height, width / cell.width, height / cell.height],
  };
}

/** Runs `draw` with plain ASCII that overwrites, and then puts the program's own state back. */
export function withOwnPen(context: HandlerContext, draw: (pen: Pen) => void): void {
  const { style, charsets } = context.emulator.cursor();
  const { insert } = context.settings;
  const isAscii = (charsets.sets[charsets.level] ?? 'B') === 'B';
  const pen = new Pen();
  pen.style = style;
  const ascii = { sets: ASCII_CHARSETS.sets.slice(0, charsets.sets.length), level: charsets.level };
  context.draw((insert ? `${CSI}4l` : '') + (isAscii ? '' : setCharsets(ascii)));
  draw(pen);
  context.draw(pen.change(style) + (insert ? `${CSI}4h` : '') + (isAscii ? '' : setCharsets(charsets)));
}

function holdsText({ kind, text, tag }: Run): boolean {
  return tag ? (parseTile(tag) as Tile).coversText : kind === 'text' && text.trim() !== '';
}

/**
 * Draws a placement from the cursor on, and leaves the cursor in its last row. Returns how many rows it went down.
 * In kitty's protocol, text is kept beneath an image, or shows in its place if the z-index is negative.
 */
export function place(context: HandlerContext, image: Image, placement: StoredPlacement, mayScroll = true): number {
  const { emulator } = context;
  const { store } = context.images;
  const { key, cols, kitty } = placement;
  const left = Math.min(emulator.x, emulator.cols - 1);
  const right = Math.min(left + cols, emulator.cols);
  const { marginBottom } = emulator.layout(emulator.active);
  const lastRow = emulator.y > marginBottom ? emulator.rows - 1 : marginBottom;
  const rows =
    mayScroll && lastRow === marginBottom ? placement.rows : Math.min(placement.rows, lastRow + 1 - emulator.y);
  const covered = new Map<StoredPlacement, number>();

  function drawRun(run: Run, row: number, pen: Pen): string {
    const below = run.tag ? store.placements.get((parseTile(run.tag) as Tile).key) : undefined;
    const coversText = kitty !== undefined && holdsText(run);
    if (kitty && ((coversText && kitty.z < 0) || kitty.z < (below?.kitty?.z ?? kitty.z))) return '';
    if (below) covered.set(below, (covered.get(below) ?? 0) + run.width);
    const tile = { key, row, left, cols, width: image.width, height: image.height, coversText };
    const text = coversText ? run.text : placeholderText(tile, run.x - left, run.x - left + run.width, right - left);
    const style = coversText || run.style.erasable ? run.style : PLAIN;
    return pen.change(style) + moveToColumn(run.x) + text + tagSequence(run.width, formatTile(tile));
  }

  withOwnPen(context, (pen) => {
    for (let row = 0; row < rows; row++) {
      if (row > 0) context.draw(pen.change(PLAIN) + INDEX);
      const { runs } = emulator.row(emulator.active, emulator.y, left, right);
      context.draw(runs.map((run) => drawRun(run, row, pen)).join(''));
    }
  });
  // Each frame of an animation covers the one before, which would otherwise push older images out of the store.
  for (const [below, cells] of covered) if (cells === below.cells) store.removePlacement(below, false);
  store.addPlacement({ ...placement, cells: rows * (right - left) });
  return rows - 1;
}

/** Takes these placements off the screen. Rows in the history keep their cells, which then show a placeholder. */
export function erase(context: HandlerContext, keys: Set<string>): void {
  const { emulator } = context;
  const { active } = emulator;
  const rows = Array.from({ length: keys.size > 0 ? emulator.rows : 0 }, (_, y) => y).filter((y) =>
    emulator.strips(active, y).some(({ tile }) => keys.has(tile.key)),
  );
  if (rows.length === 0) return;
  const { x, y, origin } = emulator.cursor();
  withOwnPen(context, (pen) => {
    let out = origin ? setMode(Mode.origin, false) : '';
    for (const row of rows) {
      for (const run of emulator.row(active, row).runs) {
        const tile = parseTile(run.tag ?? '');
        if (tile && keys.has(tile.key))
          out += pen.change(run.style) + moveTo(run.x, row) + (tile.coversText ? run.text : `${CSI}${run.width}X`);
      }
    }
    const top = origin ? emulator.layout(active).marginTop : 0;
    context.draw(out + (origin ? setMode(Mode.origin, true) : '') + moveTo(x, y - top));
  });
}
