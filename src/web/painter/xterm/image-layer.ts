// Draws images on a canvas over xterm.js's rows, in the cells that have their tiles. xterm.js's own add-on would parse
// each protocol again and move the cursor by its own rules, and no snapshot could restore what it holds.

import type { Terminal } from '@xterm/xterm';
import type { Placement, Size } from '../../../protocol/images.ts';
import { joinRows, type Patch, rowPatches } from '../../../screen/images/patches.ts';
import { labelOf } from '../../../screen/images/tile.ts';
import { followTiles, type Strip } from '../../../screen/xterm/tiles.ts';
import { ImageSet } from '../images.ts';

/** An image's data follows its cells. A placeholder for that moment would make an animation flicker. */
const GRACE_MS = 150;
const PLACEHOLDER_ALPHA = 0.15;

function drawImage(
  context: CanvasRenderingContext2D,
  bitmap: ImageBitmap,
  patch: Patch,
  placement: Placement,
  cell: Size,
): void {
  const [x, y, width, height] = placement.box;
  const [left, top] = [patch.x - patch.from.x + x, patch.y - patch.from.y + y];
  const box = [left * cell.width, top * cell.height, width * cell.width, height * cell.height].map(Math.round);
  context.drawImage(bitmap, ...placement.source, ...(box as Placement['box']));
}

export class ImageLayer {
  private images = new ImageSet();
  private readonly stripsAt: (y: number) => Strip[];
  private canvas: HTMLCanvasElement | undefined;
  private hasTiles = false;
  /** What the canvas shows, so that output elsewhere on the screen does not draw it again. */
  private shown = '';
  private places = '';
  private grace: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly terminal: Terminal) {
    this.stripsAt = followTiles(terminal, () => {
      this.hasTiles = true;
    });
    terminal.onRender(() => this.draw());
  }

  use(images: ImageSet): void {
    this.images = images;
    images.onChange = () => this.terminal.refresh(0, 0);
  }

  dispose(): void {
    clearTimeout(this.grace);
    this.images.onChange = undefined;
  }

  private draw(mayWait = true): void {
    const { terminal, images } = this;
    const { dimensions, options } = terminal;
    if (!this.hasTiles || !dimensions) return;
    const patches = joinRows(rowPatches(this.stripsAt, terminal, { x: 0, y: 0 }));
    const placements = patches.map(({ key }) => images.placements.get(key));
    const bitmaps = images.show(new Set(placements.flatMap((placement) => placement?.serial ?? [])));
    const drawable = placements.map((placement) =>
      placement && bitmaps.has(placement.serial) ? placement : undefined,
    );
    const places = JSON.stringify([dimensions, patches.map(({ x, y, cols, rows }) => [x, y, cols, rows])]);
    const shown = places + JSON.stringify([patches, drawable, options.theme?.foreground]);
    if (shown === this.shown) return;
    if (mayWait && places === this.places && drawable.includes(undefined)) {
      this.grace ??= setTimeout(() => this.draw(false), GRACE_MS);
      return;
    }
    clearTimeout(this.grace);
    Object.assign(this, { shown, places, grace: undefined });
    const context = this.blankCanvas(patches.length > 0);
    if (!context) return;
    for (const [i, patch] of patches.entries())
      this.drawPatch(context, patch, drawable[i], bitmaps, dimensions.device.cell);
  }

  private drawPatch(
    context: CanvasRenderingContext2D,
    patch: Patch,
    placement: Placement | undefined,
    bitmaps: Map<number, ImageBitmap>,
    cell: Size,
  ): void {
    const [left = 0, right = 0] = [patch.x, patch.x + patch.cols].map((x) => Math.round(x * cell.width));
    const top = patch.y * cell.height;
    context.save();
    context.beginPath();
    context.rect(left, top, right - left, patch.rows * cell.height);
    context.clip();
    if (placement) drawImage(context, bitmaps.get(placement.serial) as ImageBitmap, patch, placement, cell);
    else {
      const { theme, fontSize = 0, fontFamily } = this.terminal.options;
      const font = `${fontSize * devicePixelRatio}px ${fontFamily}`;
      Object.assign(context, { fillStyle: theme?.foreground, font, textBaseline: 'middle' });
      if (patch.from.x + patch.from.y === 0) context.fillText(labelOf(patch.size), left, top + cell.height / 2);
      context.globalAlpha = PLACEHOLDER_ALPHA;
      context.fill();
    }
    context.restore();
  }

  /** There is a canvas only while an image shows, since it takes megabytes. */
  private blankCanvas(isNeeded: boolean): CanvasRenderingContext2D | undefined {
    const { screenElement, dimensions } = this.terminal;
    if (!isNeeded || !screenElement || !dimensions) {
      this.canvas?.remove();
      this.canvas = undefined;
      return undefined;
    }
    this.canvas ??= screenElement.appendChild(screenElement.ownerDocument.createElement('canvas'));
    const { width, height } = dimensions.css.canvas;
    Object.assign(this.canvas, dimensions.device.canvas, { className: 'berth-images' });
    const size = { width: `${width}px`, height: `${height}px` };
    Object.assign(this.canvas.style, size, { position: 'absolute', inset: '0', zIndex: '3', pointerEvents: 'none' });
    return this.canvas.getContext('2d') ?? undefined;
  }
}
