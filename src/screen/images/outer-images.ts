// Draws images in an outer terminal, over the placeholders that it has been sent. It compares what the screen shows with
// what it has drawn, so it needs to know nothing of how the text got there.

import { concat, toBytes, toText } from '../../common/bytes.ts';
import type { Grid } from '../../protocol/grid.ts';
import type { ImageProtocol, Size } from '../../protocol/images.ts';
import { CSI, moveTo, Pen, setMode } from '../ansi.ts';
import type { Screen } from '../screen.ts';
import { placeCursor } from '../snapshot.ts';
import { Mode, PLAIN, type Point, type ScreenName } from '../state.ts';
import type { Strip } from '../xterm/tiles.ts';
import { asFile, asSixel, cropTo, kittyCommand, placeInKitty, protocolFor, transmitToKitty } from './encoding.ts';
import { joinRows, nameOfRow, type Patch, rowPatches } from './patches.ts';
import type { Image, StoredPlacement } from './store.ts';
import { parseTile, TILE } from './tile.ts';

const TAGS = new RegExp(`\x1b\\]${TILE};\\d+;#(\\w+)[^\x1b]*\x1b\\\\`, 'g');
/** Only output with this byte can have an OSC. */
const RIGHT_BRACKET = 0x5d;

export interface OuterView {
  window: Grid;
  /** Set if the view is cropped. Then it is painted row by row, and does not scroll. */
  origin: Point | undefined;
  protocols: ImageProtocol[];
  cell: Size | undefined;
}

interface Drawn {
  patch: Patch;
  placement: StoredPlacement;
  /** The absolute number of the window's top row at the time. */
  top: number;
  /** Its cells have been printed again since. */
  isOverwritten?: boolean;
  /** Only its placeholder was erased. It is drawn once it has scrolled. */
  isBlank?: boolean;
  /** In kitty's protocol an image stays until it is deleted. In the others, text replaces it. */
  kitty?: { image: number; placement: number };
}

interface Job {
  patch: Patch;
  placement: StoredPlacement;
  image: Image;
  protocol: ImageProtocol;
  isBlank?: boolean;
}

export class OuterImages {
  private readonly drawn: Record<ScreenName, Drawn[]> = { primary: [], alternate: [] };

  /** Ids count up from `nextId`. They must be unlike those that others have used in the outer terminal. */
  constructor(private nextId: number) {}

  /** Takes the tags out of what is about to be sent, since they mean nothing there. */
  filter(bytes: Uint8Array, { images }: Screen): Uint8Array {
    if (!images.hasTiles || !bytes.includes(RIGHT_BRACKET)) return bytes;
    const keys = new Set<string>();
    const text = toText(bytes).replace(TAGS, (_, key) => {
      keys.add(key);
      return '';
    });
    for (const one of Object.values(this.drawn).flat()) one.isOverwritten ||= keys.has(one.patch.key);
    return keys.size > 0 ? toBytes(text) : bytes;
  }

  /** Returns what takes the images off an outer screen that is about to be painted over. */
  clear(protocols: ImageProtocol[], { images }: Screen): string {
    this.drawn.primary = [];
    this.drawn.alternate = [];
    return images.hasTiles && protocols.includes('kitty') ? kittyCommand('a=d,d=A') : '';
  }

  isBehind(screen: Screen, view: OuterView): boolean {
    if (view.protocols.length === 0 || !screen.images.hasTiles) return false;
    const { stale, jobs } = this.compare(screen, view);
    return stale.length + jobs.length > 0;
  }

  /** Draws the patches of one image, and leaves the cursor and the style as the program has them. */
  *update(screen: Screen, view: OuterView): Generator<void, Uint8Array> {
    const { emulator } = screen;
    const { stale, jobs } = this.compare(screen, view);
    const before = this.drawn[emulator.active];
    const drawn = before.filter((one) => !stale.includes(one));
    const cell = view.cell ?? screen.images.cell;
    const parts: Uint8Array[] = [];
    const add = (text: string): number => parts.push(toBytes(text));
    for (const { patch, placement, image, protocol, isBlank } of jobs.filter(({ image }) => image === jobs[0]?.image)) {
      const crop = cropTo(placement, patch, cell);
      const one: Drawn = { patch, placement, isBlank, top: topOf(screen, view) };
      const [left, top] = [Math.floor(crop.area[0] / cell.width), Math.floor(crop.area[1] / cell.height)];
      add(erasePlaceholder(screen, patch, view.origin) + moveTo(patch.x + left, patch.y + top));
      if (!isBlank && Math.min(...crop.source.slice(2), ...crop.area.slice(2)) > 0) {
        const held = drawn.find((other) => other.kitty && other.placement.serial === image.serial)?.kitty?.image;
        if (protocol === 'kitty') {
          one.kitty = { image: held ?? this.nextId++, placement: this.nextId++ };
          if (!held) parts.push(concat(yield* transmitToKitty(image, one.kitty.image)));
          add(placeInKitty(`i=${one.kitty.image},p=${one.kitty.placement}`, crop, cell));
        } else parts.push(concat(yield* protocol === 'sixel' ? asSixel(image, crop) : asFile(image, placement)));
      }
      drawn.push(one);
    }
    const [opening, closing] = parts.length > 0 ? aroundDrawing(screen, view.origin) : ['', ''];
    const deletions = stale.map(({ kitty }) => kitty && kittyCommand(`a=d,d=I,i=${kitty.image},p=${kitty.placement}`));
    this.drawn[emulator.active] = drawn;
    return concat([toBytes(opening), ...parts, toBytes(closing + deletions.join(''))]);
  }

  private compare(screen: Screen, view: OuterView): { stale: Drawn[]; jobs: Job[] } {
    const { emulator, images } = screen;
    const { placements } = images.store;
    const top = topOf(screen, view);
    if (emulator.active === 'primary') this.drawn.alternate = [];
    // What has scrolled off stays in the outer scrollback.
    const drawn = this.drawn[emulator.active].filter((one) => one.top + one.patch.y + one.patch.rows > top);
    this.drawn[emulator.active] = drawn;
    const stripsAt = (y: number): Strip[] => (y < emulator.rows ? emulator.strips(emulator.active, y) : []);
    const rows = rowPatches(stripsAt, view.window, view.origin ?? { x: 0, y: 0 });
    const missing = new Map(rows.map((row) => [nameOfRow(row, 0, top), row]));
    const stale = drawn.filter((one) => {
      const { patch } = one;
      const names = Array.from({ length: patch.rows }, (_, row) => nameOfRow(patch, row, one.top));
      const shown = names.slice(Math.max(0, top - one.top - patch.y));
      const isCurrent =
        !one.isOverwritten && !(one.isBlank && one.top !== top) && placements.get(patch.key) === one.placement;
      if (!isCurrent || !shown.every((name) => missing.has(name))) return true;
      for (const name of shown) missing.delete(name);
      return false;
    });
    const jobs = joinRows([...missing.values()]).flatMap((patch) => jobsFor(screen, view, patch));
    return { stale, jobs };
  }
}

function topOf({ emulator }: Screen, { origin }: OuterView): number {
  return origin || emulator.active === 'alternate' ? 0 : emulator.top;
}

function jobsFor({ images: { store } }: Screen, { window, protocols }: OuterView, patch: Patch): Job[] {
  const placement = store.placements.get(patch.key);
  const image = placement && store.images.get(placement.serial);
  const protocol = image && protocolFor(image, protocols);
  if (!placement || !image || !protocol) return [];
  const job = { patch, placement, image, protocol };
  const isWhole =
    patch.cols === placement.cols &&
    patch.rows === placement.rows &&
    `${placement.source}` === `0,0,${image.width},${image.height}`;
  if (protocol === 'iterm' && !isWhole) return [];
  if (protocol !== 'sixel' || patch.y + patch.rows < window.rows) return [job];
  // After a sixel image some terminals go to the next row, so one on the last row would scroll them.
  const above = { ...job, patch: { ...patch, rows: patch.rows - 1 } };
  const from = { x: patch.from.x, y: patch.from.y + above.patch.rows };
  const last = { ...job, patch: { ...patch, y: window.rows - 1, rows: 1, from }, isBlank: true };
  return above.patch.rows > 0 ? [above, last] : [last];
}

/** The placeholder would show through where the image is transparent. */
function erasePlaceholder({ emulator }: Screen, { x, y, cols, rows }: Patch, origin: Point = { x: 0, y: 0 }): string {
  const pen = new Pen();
  let out = '';
  for (let row = y; row < y + rows; row++) {
    for (const run of emulator.row(emulator.active, origin.y + row, origin.x + x, origin.x + x + cols).runs)
      if (!parseTile(run.tag ?? '')?.coversText)
        out += `${pen.change(run.style)}${moveTo(run.x - origin.x, row)}${CSI}${run.width}X`;
  }
  return out + pen.change(PLAIN);
}

/** The cursor is not saved and restored, since the program may have saved its own. */
function aroundDrawing(screen: Screen, origin: Point | undefined): [opening: string, closing: string] {
  const { emulator, settings } = screen;
  if (origin) return ['', moveTo(Math.min(emulator.x, emulator.cols - 1) - origin.x, emulator.y - origin.y)];
  const { marginTop, marginBottom } = emulator.layout(emulator.active);
  const hasMargins = marginTop > 0 || marginBottom < emulator.rows - 1;
  const cursor = emulator.cursor();
  const pen = new Pen();
  pen.style = cursor.style;
  const opening = [
    pen.change(PLAIN),
    cursor.origin ? setMode(Mode.origin, false) : '',
    hasMargins ? `${CSI}r` : '',
    settings.insert ? `${CSI}4l` : '',
  ];
  return [
    opening.join(''),
    (hasMargins ? `${CSI}${marginTop + 1};${marginBottom + 1}r` : '') + placeCursor(screen, true),
  ];
}
