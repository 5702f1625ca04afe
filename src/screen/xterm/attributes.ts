// Turns the attribute words of an xterm.js cell into a Style.

import type { Style } from '../state.ts';

export const COLOR = 0x3ffffff;
const SIXTEEN_COLORS = 1;
const INDEXED = 2;
export const INDEXED_COLOR = 0x2000000;
export const DIRECT_COLOR = 0x3000000;

export const UNDERLINE = 0x10000000;
export const HAS_EXTENDED = 0x10000000;
const PROTECTED = 0x20000000;

/** Each flag with its SGR parameter. */
const FOREGROUND_FLAGS = [
  [0x8000000, 1],
  [0x20000000, 5],
  [0x4000000, 7],
  [0x40000000, 8],
  [0x80000000, 9],
] as const;
const BACKGROUND_FLAGS = [
  [0x8000000, 2],
  [0x4000000, 3],
  [0x40000000, 53],
] as const;

function flags(word: number, table: readonly (readonly [number, number])[]): string {
  let sgr = '';
  if (word & ~COLOR) for (const [flag, parameter] of table) if (word & flag) sgr += `;${parameter}`;
  return sgr;
}

/** `base` is 30 for text, 40 for the background and 50 for the underline, which only has the form with colons. */
function color(word: number, base: 30 | 40 | 50): string {
  const kind = (word & COLOR) >> 24;
  const low = word & 0xff;
  if (kind === 0) return '';
  if (kind === SIXTEEN_COLORS) return `;${low < 8 ? base + low : base + 52 + low}`;
  if (kind === INDEXED) return base === 50 ? `;58:5:${low}` : `;${base + 8};5;${low}`;
  const [red, green] = [(word >> 16) & 0xff, (word >> 8) & 0xff];
  return base === 50 ? `;58:2::${red}:${green}:${low}` : `;${base + 8};2;${red};${green};${low}`;
}

export function decodeStyle(fg: number, bg: number, extended: number, link: string): Style {
  const underline = fg & UNDERLINE ? (extended >> 26) & 7 || 1 : 0;
  const background = color(bg, 40);
  const sgr =
    flags(fg, FOREGROUND_FLAGS) +
    flags(bg, BACKGROUND_FLAGS) +
    (underline === 0 ? '' : underline === 1 ? ';4' : `;4:${underline}`) +
    color(fg, 30) +
    background +
    color(extended, 50);
  const guarded = (bg & PROTECTED) !== 0;
  return {
    sgr,
    underline,
    link,
    guarded,
    hasBackground: background !== '',
    erasable: sgr === background && !link && !guarded,
  };
}
