// A terminal's state as plain data, in berth's own terms. The emulator keeps the cells and the cursor;
// `Settings` is the rest, which it does not model or does not show.

export interface Style {
  /** SGR parameters, each after a `;`, to follow a reset. */
  readonly sgr: string;
  /** 0 for none, else the subparameter of SGR 4. */
  readonly underline: number;
  /** An OSC 8 payload, or ''. */
  readonly link: string;
  /** Safe from selective erase. */
  readonly guarded: boolean;
  readonly hasBackground: boolean;
  /** Nothing is set but perhaps the background, so erasing gives a cell this style. */
  readonly erasable: boolean;
}

export const PLAIN: Style = { sgr: '', underline: 0, link: '', guarded: false, hasBackground: false, erasable: true };

/** Adjacent cells of one kind and style. A `mark` is a zero-width character that had no base and took a cell. */
export interface Run {
  kind: 'text' | 'empty' | 'mark';
  x: number;
  width: number;
  text: string;
  style: Style;
  /** The tile of an image that the cells show. The text is then what is printed for them. */
  tag?: string;
  /** It is one cell, on whose width terminals differ. */
  isDisputed?: boolean;
}

export interface Row {
  /** It continues the row above. */
  wrapped: boolean;
  /** The runs cover the row from end to end. */
  runs: Run[];
}

export interface Point {
  x: number;
  y: number;
}

export interface Charsets {
  /** The final bytes that designate G0 to G3, as far as any was designated. */
  sets: string[];
  level: number;
}

export interface Cursor extends Point {
  style: Style;
  charsets: Charsets;
  origin: boolean;
  autowrap: boolean;
}

export type ScreenName = 'primary' | 'alternate';

export interface Layout {
  saved: Cursor;
  marginTop: number;
  marginBottom: number;
  tabStops: number[];
}

/** Pushed entries first, the flags in force last. */
export type KittyStack = number[];

export interface Title {
  text: string;
  stack: string[];
}

export class Settings {
  /** The DEC private modes that differ from their defaults. */
  modes = new Map<number, boolean>();
  insert = false;
  newline = false;
  cursorStyle = 0;
  modifyOtherKeys = 0;
  tabStopsChanged = false;
  /** The mouse pointer's shape, if the program has chosen one. */
  pointer = '';
  /** Mode 2048. The daemon sends those reports, so no viewer is told of it. */
  reportsSize = false;
  kitty: Record<ScreenName, KittyStack> = { primary: [0], alternate: [0] };
  /** By the start of the OSC that sets them: `4;1`, `10`, `11`, `12`, `17`, `19`. */
  colors = new Map<string, string>();
  title: Title = { text: '', stack: [] };
  icon: Title = { text: '', stack: [] };
  /** By key, the least recently set first. See `properties.ts`. */
  properties = new Map<string, string>();
}

export const Mode = {
  cursorKeys: 1,
  origin: 6,
  autowrap: 7,
  cursorVisible: 25,
  keypad: 66,
  bracketedPaste: 2004,
  synchronized: 2026,
  clusters: 2027,
  colorScheme: 2031,
  sizeReports: 2048,
} as const;

/** Within a group, setting one mode replaces the others, and resetting any resets all. */
export const MOUSE_MODE_GROUPS = [
  [9, 1000, 1002, 1003],
  [1006, 1016],
];

/**
 * The modes that are kept in `Settings` and mirrored to viewers, with their defaults.
 * Alternate scroll (1007) has none: terminals differ, so either value is worth passing on.
 */
export const MODE_DEFAULTS = new Map<number, boolean | undefined>([
  ...[1, 5, 12, 45, 66, 1004, 1005, 1015, 2004, 2026, 2031, ...MOUSE_MODE_GROUPS.flat()].map(
    (mode) => [mode, false] as const,
  ),
  [Mode.cursorVisible, true],
  [1007, undefined],
]);

export function isModeSet(settings: Settings, mode: number): boolean {
  return settings.modes.get(mode) ?? MODE_DEFAULTS.get(mode) ?? false;
}
