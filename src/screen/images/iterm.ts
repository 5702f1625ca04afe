// iTerm2's inline images. A file that is not inline would be a download, and is dropped.

import { concat } from '../../common/bytes.ts';
import { MAX_IMAGE_BYTES, type Size } from '../../protocol/images.ts';
import { moveToColumn } from '../ansi.ts';
import type { HandlerContext } from '../context.ts';
import { isWithinBounds, readFileHeader } from './file-header.ts';
import { layOut, place } from './placing.ts';
import { Transfer } from './transfer.ts';

function parseArguments(header: string): Record<string, string | undefined> {
  return Object.fromEntries(header.split(';').map((argument) => argument.split('=', 2)));
}

export function startFile(header: string): Transfer {
  const { inline, size } = parseArguments(header);
  const transfer = Transfer.start('iterm', header);
  if (inline !== '1' || Number(size) > MAX_IMAGE_BYTES) transfer.refuse('EPERM');
  return transfer;
}

/** A length is in cells, in pixels or in percent of the screen. Anything else is `auto`, for which this returns 0. */
function toPixels(length: string | undefined, cell: number, cells: number): number {
  const [, number, unit] = /^(\d{1,5}(?:\.\d+)?)(px|%)?$/.exec(length ?? '') ?? [];
  return Number(number ?? 0) * (unit === 'px' ? 1 : unit === '%' ? (cell * cells) / 100 : cell);
}

function shownSize({ emulator, images: { cell } }: HandlerContext, header: string, image: Size): [number, number] {
  const given = parseArguments(header);
  const across = toPixels(given.width, cell.width, emulator.cols) / image.width;
  const down = toPixels(given.height, cell.height, emulator.rows) / image.height;
  if (given.preserveAspectRatio === '0') return [image.width * (across || 1), image.height * (down || 1)];
  const widest = (Math.max(1, emulator.cols - emulator.x) * cell.width) / image.width;
  // With no size given it fits on the screen with the next prompt, since a file cannot be passed on in part.
  const tallest = (Math.max(1, emulator.rows - 1) * cell.height) / image.height;
  const scale = Math.min(widest, across || down || Math.min(1, tallest), down || Number.POSITIVE_INFINITY);
  return [image.width * scale, image.height * scale];
}

export function finishFile(context: HandlerContext, transfer: Transfer): void {
  const { emulator, images } = context;
  const { blocks } = transfer;
  // A file's size may be anywhere in it.
  const file = readFileHeader(concat(blocks));
  if (!file || !isWithinBounds(file)) return;
  const image = images.store.add({ ...file, blocks });
  const { serial, width, height } = image;
  const layout = layOut([0, 0, width, height], [0, 0, ...shownSize(context, transfer.state.header, file)], images.cell);
  const right = emulator.x + layout.cols;
  place(context, image, { ...layout, key: serial.toString(36), serial });
  // At the right edge a wrap is pending, as it is after text.
  if (right < emulator.cols) context.draw(moveToColumn(right));
}
