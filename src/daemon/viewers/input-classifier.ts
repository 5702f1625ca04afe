// Reads a viewer's input just far enough to tell typing from reports, and whether it stops in the middle of something.

import { isPrintableAscii } from '../../common/bytes.ts';
import { PASTE_END, PASTE_START } from '../../screen/ansi.ts';
import type { Point } from '../../screen/state.ts';

/** Focus changes, key releases, and replies to probes. */
const REPORT =
  /\x1b\[[IO]|\x1b\[[\d:]+;\d+:3[\d;:]*[u~A-S]|\x1b\[[?>][\d;]*[cnuR]|\x1b\[[?\d;]*(\$y|[tnR])|\x1b[\]P][^\x07\x1b]*(\x07|\x1b\\)/g;
const SGR_MOUSE = /\x1b\[<(\d+);(\d+);(\d+)([Mm])/g;
const CLASSIC_MOUSE = /\x1b\[M(.)(.)(.)/gs;
const MOTION = 32;
const UNFINISHED = /(\x1b\[[0-?]*|[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})$/;
const CARRIED_LENGTH = 32;

/** In this file's strings a character stands for one byte. */
const latin1 = (bytes: Uint8Array): string => Buffer.from(bytes).toString('latin1');

export class InputClassifier {
  private isPasting = false;
  private carried = '';

  classify(input: Uint8Array): { isTyping: boolean; continues: boolean } {
    if (this.carried === '' && isPrintableAscii(input)) return { isTyping: true, continues: this.isPasting };
    const text = this.carried + latin1(input);
    const [start, end] = [text.lastIndexOf(PASTE_START), text.lastIndexOf(PASTE_END)];
    if (start !== end) this.isPasting = start > end;
    this.carried = UNFINISHED.exec(text.slice(-CARRIED_LENGTH))?.[0] ?? '';
    const typed = text
      .slice(0, text.length - this.carried.length)
      .replace(REPORT, '')
      .replace(SGR_MOUSE, (event, button) => (Number(button) & MOTION ? '' : event))
      .replace(CLASSIC_MOUSE, (event, button) => ((button.charCodeAt(0) - 32) & MOTION ? '' : event));
    // The end of a paste may be cut just after its ESC.
    if (this.isPasting && text.endsWith('\x1b')) this.carried = '\x1b';
    return { isTyping: typed !== '', continues: this.isPasting || this.carried !== '' };
  }
}

/** Turns mouse positions in a cropped window into positions on the grid. */
export function shiftMouse(input: Uint8Array, { x, y }: Point): Uint8Array {
  const shifted = (character: string, by: number): string =>
    String.fromCharCode(Math.min(255, character.charCodeAt(0) + by));
  const moved = latin1(input)
    .replace(
      SGR_MOUSE,
      (_, button, column, row, final) => `\x1b[<${button};${Number(column) + x};${Number(row) + y}${final}`,
    )
    .replace(CLASSIC_MOUSE, (_, button, column, row) => `\x1b[M${button}${shifted(column, x)}${shifted(row, y)}`);
  return Buffer.from(moved, 'latin1');
}
