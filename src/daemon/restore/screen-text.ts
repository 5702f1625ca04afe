// A screen as it is saved: lines of text with colours, and no other sequence. So no mode of the old program can come
// back with it, whatever the file holds. Pure.

import { MiB, toBytes } from '../../common/bytes.ts';
import type { Grid } from '../../protocol/grid.ts';
import { CSI } from '../../screen/ansi.ts';
import type { Screen } from '../../screen/screen.ts';
import { readAllLines, trimBlanks } from '../../screen/text.ts';
import { cut } from '../../screen/widths.ts';
import type { Steps } from '../base/scheduler.ts';

/** A larger history loses its older part. */
export const MAX_SCREEN_BYTES = 4 * MiB;

const COLOUR_OR_CONTROL = /(\x1b\[[\d:;]*m)|\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[^\P{Cc}\n]/gu;

export function* textToSave({ emulator }: Screen): Steps<string> {
  const lines = (yield* readAllLines(emulator, true)).map(trimBlanks);
  const end = lines.findLastIndex(Boolean) + 1;
  let [start, size] = [end, 0];
  for (; start > 0; start--) {
    size += Buffer.byteLength(lines[start - 1] ?? '') + 1;
    if (size > MAX_SCREEN_BYTES) break;
  }
  return lines.slice(start, end).join('\n');
}

/** What draws a saved text on an empty screen, with a separator below it. `isHidden` scrolls all but that away. */
export function drawingOf(text: string, { cols, rows }: Grid, isHidden: boolean): Uint8Array {
  const lines = text.replace(COLOUR_OR_CONTROL, '$1').replaceAll('\n', '\r\n');
  const label = cut('── restored by berth ', cols - 1);
  const separator = `${CSI}0m\r\n${CSI}2m${label.padEnd(cols - 1, '─')}${CSI}0m\r\n`;
  const scroll = isHidden && rows > 2 ? `${'\n'.repeat(rows - 2)}${CSI}2H` : '';
  return toBytes(lines + separator + scroll);
}
