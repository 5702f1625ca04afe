// How many cells a code point takes. The daemon and every painter must use this one provider.

import { DOUBLE_WIDTH, ZERO_WIDTH } from './width-table.ts';

export type Width = 0 | 1 | 2;

/** Widths are stored XOR 1, so the common width is 0 and its pages of the table are never touched. */
const table = new Uint8Array(0x110000);

function fill(ranges: readonly number[], width: Width): void {
  for (let i = 0; i < ranges.length; i += 2) table.fill(width ^ 1, ranges[i], ranges[i + 1]);
}
fill(ZERO_WIDTH, 0);
fill(DOUBLE_WIDTH, 2);

export function widthOf(codePoint: number): Width {
  return ((table[codePoint] ?? 0) ^ 1) as Width;
}

export function textWidth(text: string): number {
  let width = 0;
  for (const character of text) width += widthOf(character.codePointAt(0) ?? 0);
  return width;
}

/** In the form that xterm.js takes. Its properties are the width, shifted over a bit that says "joins the last cell". */
export const unicodeProvider = {
  version: 'berth',
  wcwidth: widthOf,
  charProperties(codePoint: number, preceding: number): number {
    const width = widthOf(codePoint);
    return width === 0 && preceding > 1 ? preceding | 1 : width << 1;
  },
};

export function cut(text: string, width: number, keepsEnd = false): string {
  if (textWidth(text) <= width) return text;
  const characters = keepsEnd ? [...text].reverse() : [...text];
  let room = width - 1;
  const kept = characters.filter((character) => {
    room -= textWidth(character);
    return room >= 0;
  });
  return keepsEnd ? `…${kept.reverse().join('')}` : `${kept.join('')}…`;
}
