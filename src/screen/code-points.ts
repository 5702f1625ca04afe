// What berth knows of a single code point: its width, its part in a grapheme cluster, and whether terminals agree on it.

import { GROUPS } from './width-table.ts';

export type Width = 0 | 1 | 2;

/** The classes of UAX #29, as far as they decide which cell a code point goes in. Their order matters. */
export const Kind = {
  other: 0,
  /** A digit, `#` or `*`, which can be shown as an emoji. */
  keycap: 1,
  pictograph: 2,
  consonant: 3,
  syllable: 4,
  leadingJamo: 5,
  vowelJamo: 6,
  regionalIndicator: 7,
  extender: 8,
  spacingMark: 9,
  /** A virama, which ties two consonants together. */
  linker: 10,
  joiner: 11,
  textSelector: 12,
  emojiSelector: 13,
} as const;

const WIDTH = 0b11;
const KIND_SHIFT = 2;
const KIND = 0b1111 << KIND_SHIFT;
const DISPUTED = 1 << 6;

/** The blocks that have gained wide characters since Unicode 13. Many terminals' tables are older than that. */
const RECENTLY_WIDE = [
  0x2630, 0x2638, 0x268a, 0x2690, 0x2ffc, 0x3000, 0x31e4, 0x31f0, 0x4dc0, 0x4e00, 0x1d300, 0x1d377, 0x1f6d8, 0x1f6e0,
  0x1f7f0, 0x1f7f1, 0x1f979, 0x1f97a, 0x1f9cc, 0x1f9cd, 0x1fa70, 0x1fb00,
];

/** Widths are stored XOR 1, so the common entry is 0 and its pages of the table are never touched. */
const table = new Uint8Array(0x110000);

function isKindDisputed(kind: number, width: Width): boolean {
  // From the linker on, the kinds have no width, but can change that of their cell.
  return kind >= (width === 0 ? Kind.linker : Kind.leadingJamo);
}

for (const { kind, width, edges } of GROUPS) {
  const entry = (width ^ 1) | (Kind[kind] << KIND_SHIFT) | (isKindDisputed(Kind[kind], width) ? DISPUTED : 0);
  for (let i = 0; i < edges.length; i += 2) table.fill(entry, edges[i], edges[i + 1]);
}
for (let i = 0; i < RECENTLY_WIDE.length; i += 2) {
  for (let code = RECENTLY_WIDE[i] as number; code < (RECENTLY_WIDE[i + 1] as number); code++)
    table[code] = (table[code] as number) | DISPUTED;
}

export function widthOf(code: number): Width {
  return (((table[code] as number) & WIDTH) ^ 1) as Width;
}

export function kindOf(code: number): number {
  return ((table[code] as number) & KIND) >> KIND_SHIFT;
}

/** Whether terminals differ on the width of a cell that holds it. Every cluster that is more than a base and marks has one. */
export function isDisputed(code: number): boolean {
  return (table[code] as number) >= DISPUTED;
}

/** The width, or a number above 2 if the code point is disputed. It saves the scanner a second look-up. */
export function widthIfAgreed(code: number): number {
  return ((table[code] as number) & (WIDTH | DISPUTED)) ^ 1;
}

export function codeOf(character: string): number {
  return character.codePointAt(0) ?? 0;
}

export function hasDisputed(text: string): boolean {
  for (const character of text) if (isDisputed(codeOf(character))) return true;
  return false;
}
