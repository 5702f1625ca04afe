// Decides which code points share a cell, and how wide that cell is: the grapheme clusters of UAX #29, measured as
// mode 2027 says. It goes a code point at a time, so it does not matter where output is cut.
//
// It departs from UAX #29 twice. A code point with no width stays in the cell before it, since it cannot have its own.
// And a prepended sign does not take in what follows it, so ASCII always starts a cell.

import { codeOf, isDisputed, Kind, kindOf, type Width, widthOf } from './code-points.ts';

/**
 * The last cell, in the form that xterm.js keeps. From the lowest bit: whether the last code point joined it, two bits of
 * width, whether it is disputed, and its ending. It depends on that cell's text alone, and is 0 once anything else follows.
 */
export type ClusterState = number;

/** How a cluster ends, as far as that decides what can join it. */
const Ending = {
  closed: 0,
  keycap: 1,
  pictograph: 2,
  extendedPictograph: 3,
  consonant: 4,
  vowelJamo: 5,
  halfFlag: 6,
  dropped: 7,
  joined: 8,
  linked: 9,
  leadingJamo: 10,
} as const;

/** In UTF-16 units, with the base character. Real text stays far below it. */
export const MAX_CELL_LENGTH = 32;

const JOINED = 1;
const DISPUTED = 1 << 3;
const ENDING_SHIFT = 4;

/** After a wide character that did not fit in its row and was dropped. */
export const DROPPED: ClusterState = stateOf(Ending.dropped, 2);

function stateOf(ending: number, width: number): ClusterState {
  return (ending << ENDING_SHIFT) | (width << 1);
}

export function cellWidth(state: ClusterState): Width {
  return ((state >> 1) & 3) as Width;
}

export function hasJoined(state: ClusterState): boolean {
  return (state & JOINED) !== 0;
}

export function isDropped(state: ClusterState): boolean {
  return state >> ENDING_SHIFT === Ending.dropped;
}

/** Only such a cell can take in a character that has a width and is not disputed itself. */
export function isCellDisputed(state: ClusterState): boolean {
  return (state & DISPUTED) !== 0;
}

/** The ending of a cluster that starts with each kind. */
const FIRST_ENDINGS = new Uint8Array(16);
FIRST_ENDINGS[Kind.keycap] = Ending.keycap;
FIRST_ENDINGS[Kind.pictograph] = Ending.pictograph;
FIRST_ENDINGS[Kind.consonant] = Ending.consonant;
FIRST_ENDINGS[Kind.leadingJamo] = Ending.leadingJamo;
FIRST_ENDINGS[Kind.vowelJamo] = Ending.vowelJamo;
FIRST_ENDINGS[Kind.regionalIndicator] = Ending.halfFlag;

/** The state after a code point that starts a cell. */
export function startCell(code: number): ClusterState {
  const width = widthOf(code);
  return width && stateOf(FIRST_ENDINGS[kindOf(code)] as number, width) | (isDisputed(code) ? DISPUTED : 0);
}

function continues(ending: number, kind: number): boolean {
  if (kind >= Kind.extender) return true;
  if (ending === Ending.joined) return kind === Kind.pictograph;
  if (ending === Ending.linked) return kind === Kind.consonant;
  if (ending === Ending.halfFlag) return kind === Kind.regionalIndicator;
  if (ending === Ending.leadingJamo) return kind >= Kind.syllable && kind <= Kind.vowelJamo;
  return ending === Ending.vowelJamo && kind === Kind.vowelJamo;
}

function nextEnding(ending: number, kind: number): number {
  if (ending === Ending.dropped) return ending;
  if (kind === Kind.regionalIndicator || kind === Kind.spacingMark) return Ending.closed;
  if (kind < Kind.extender) return FIRST_ENDINGS[kind] as number;
  if (ending === Ending.pictograph || ending === Ending.extendedPictograph)
    return kind === Kind.joiner ? Ending.joined : Ending.extendedPictograph;
  if (ending === Ending.consonant || ending === Ending.linked) return kind === Kind.linker ? Ending.linked : ending;
  return Ending.closed;
}

/** The state after one more code point. Without `byCluster`, each that has a width starts a cell, as with `wcwidth`. */
export function advance(state: ClusterState, code: number, byCluster = true): ClusterState {
  const ending = state >> ENDING_SHIFT;
  const kind = kindOf(code);
  const takesRoom = widthOf(code) > 0;
  if (state === 0 || (takesRoom && !(byCluster && continues(ending, kind)))) return startCell(code);
  const selectsEmoji = kind === Kind.emojiSelector && (ending === Ending.keycap || ending === Ending.pictograph);
  const width = takesRoom || (byCluster && selectsEmoji) ? 2 : cellWidth(state);
  return stateOf(nextEnding(ending, kind), width) | (isDisputed(code) ? DISPUTED : state & DISPUTED) | JOINED;
}

/** The cells that a text fills. */
export function cellsOf(text: string): { text: string; width: Width }[] {
  const cells: { text: string; width: Width }[] = [];
  let state = 0;
  for (const character of text) {
    state = advance(state, codeOf(character));
    const before = hasJoined(state) ? cells.pop()?.text : '';
    cells.push({ text: before + character, width: cellWidth(state) });
  }
  return cells;
}
