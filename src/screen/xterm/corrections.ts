// Patches to xterm.js. Each prevents a state that no snapshot could restore, or a cost that has no bound.

import { advance, DROPPED, hasJoined, isDropped } from '../clusters.ts';
import { widthOf } from '../code-points.ts';
import type { Charsets } from '../state.ts';
import { decodeStyle, UNDERLINE } from './attributes.ts';
import { cellBefore, repairWideCells } from './cells.ts';
import type { CharsetTable, Core, Extended, Line } from './internals.ts';
import type { Measure } from './measure.ts';

const charsetNames = new WeakMap<object, string>();

export function describeCharsets(tables: CharsetTable[], level: number): Charsets {
  return { sets: Array.from(tables, (table) => (table && charsetNames.get(table)) ?? 'B'), level };
}

/** xterm.js stores SGR 59, the default underline colour, as -1, which its mask turns into white. */
function fixDefaultUnderlineColor(prototype: object): void {
  const { get, set } = Object.getOwnPropertyDescriptor(prototype, 'underlineColor') ?? {};
  if (!set || set.name === 'setUnderlineColor') return;
  function setUnderlineColor(this: Extended, color: number): void {
    set?.call(this, color === -1 ? 0 : color);
  }
  Object.defineProperty(prototype, 'underlineColor', { get, set: setUnderlineColor });
}

/** xterm.js keeps a character set's table and forgets its name. */
function rememberCharsetNames({ _inputHandler: input, _charsetService: service }: Core): void {
  const { selectCharset } = input;
  input.selectCharset = (designation) => {
    selectCharset.call(input, designation);
    const table = service.charsets['()*+'.indexOf(designation.charAt(0))];
    if (table) charsetNames.set(table, designation.charAt(1));
    return true;
  };
}

/** Only half of the underline is saved with the cursor, which would leave the two halves at odds. */
function restoreUnderlineWhole({ _inputHandler: input }: Core): void {
  const { restoreCursor } = input;
  input.restoreCursor = () => {
    const pen = input._curAttrData;
    const underline = decodeStyle(pen.fg, pen.bg, pen.extended._ext, '').underline || 1;
    restoreCursor.call(input);
    pen.extended = pen.extended.clone();
    pen.extended.underlineStyle = pen.fg & UNDERLINE ? underline : 0;
    pen.updateExtended();
    return true;
  };
}

/** In insert mode and without autowrap, what becomes of a wide character would depend on how the text was chunked. */
function printOneByOne(core: Core, measure: Measure): void {
  const { _inputHandler: input, _bufferService: service, buffers, coreService } = core;
  const { print, _parser: parser } = input;
  input.print = (codePoints, start, end) => {
    const { wraparound } = coreService.decPrivateModes;
    if (wraparound && !coreService.modes.insertMode) return print.call(input, codePoints, start, end);
    const buffer = buffers.active;
    const line = (): Line => buffer.lines.get(buffer.ybase + buffer.y);
    for (let i = start; i < end; i++) {
      const code = codePoints[i] as number;
      const state = parser.precedingJoinState;
      const startsCell = widthOf(code) > 0 && !hasJoined(advance(state, code, measure.byCluster));
      if (!startsCell && isDropped(state) && cellBefore(line(), buffer.x)?.width !== 2) continue;
      if (startsCell && !wraparound) buffer.x = Math.min(buffer.x, service.cols - 1);
      const drops = startsCell && !wraparound && buffer.x + widthOf(code) > service.cols;
      print.call(input, codePoints, i, i + 1);
      if (drops) parser.precedingJoinState = DROPPED;
    }
    repairWideCells(line());
  };
}

export function applyCorrections(core: Core, measure: Measure): void {
  const input = core._inputHandler;
  fixDefaultUnderlineColor(Object.getPrototypeOf(input._curAttrData.extended));
  // xterm.js's own link table visits every link on every scroll, and forgets links that are still on screen.
  input._oscLinkService = { registerLink: ({ id, uri }) => `${id ? `id=${id}` : ''};${uri}`, addLineToLink() {} };
  rememberCharsetNames(core);
  restoreUnderlineWhole(core);
  printOneByOne(core, measure);
}
