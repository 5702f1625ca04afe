// The interface between a terminal view and a painter. A painter knows nothing of the protocol, and is never sent a
// query.

import type { Grid } from '../../protocol/grid.ts';
import type { ImageSet } from './images.ts';

export interface Colors {
  foreground: string;
  background: string;
  selection: string;
  /** The first 16 colours. */
  palette: string[];
}

export interface Appearance {
  fontFamily: string;
  fontSize: number;
  colors: Colors;
  /** 1 leaves colours as they are. */
  minimumContrast: number;
  screenReader: boolean;
  /** The view draws its own cursor, so the painter's cursor should be unobtrusive. */
  quietCursor: boolean;
  /** Focus brings up no keyboard on a touch screen. */
  noVirtualKeyboard: boolean;
}

/** Features that only some painters have. */
export interface Capabilities {
  find: boolean;
  /** OSC 8. */
  hyperlinks: boolean;
  /** Addresses in plain text. */
  urls: boolean;
  /** Reports key releases under kitty's protocol. Every painter reports presses. */
  keyReleases: boolean;
  minimumContrast: boolean;
  screenReader: boolean;
  /** Measures characters with the daemon's width table. */
  sameWidths: boolean;
  /** Without this, an image shows as a placeholder of its size. */
  images: boolean;
}

export interface Geometry {
  /** In CSS pixels. */
  cell: { width: number; height: number };
  /** The width that the painter needs beside the cells, for a scroll bar. */
  gutter: number;
  cursor: { x: number; y: number };
  /** In rows. The alternate screen has none. */
  historyLength: number;
  /** How many lines the painter is scrolled back by. */
  scrolledBack: number;
  /** What scrolling does: it moves through the history, or the program gets arrow keys or mouse reports. */
  scrollTarget: 'history' | 'keys' | 'reports';
}

export interface FindMatches {
  /** From 0, or -1 if it is not known. */
  index: number;
  count: number;
}

export interface PainterListener {
  input(data: string | Uint8Array): void;
  /** The painter's geometry or renderer may have changed. */
  changed(): void;
  /** A link was clicked. `hasModifier` says whether Ctrl or Cmd was held. */
  link(url: string, hasModifier: boolean): void;
  /** A program wants this on the clipboard. */
  copy(text: string): void;
  found(matches: FindMatches): void;
  /** The painter has lost its state, and needs a snapshot. */
  lost(): void;
}

export interface Painter {
  /** The renderer that is in use now. */
  readonly renderer: string;
  readonly contextLosses: number;
  readonly geometry: Geometry;
  readonly selection: string;
  /** Returns the screen's rows without trailing blanks, whatever the scroll position. */
  rows(): string[];
  /** Returns one row. A negative `y` is a row of the history. */
  row(y: number): string;
  /** Resets all state, including the scroll position, and draws the bytes on the given grid. */
  snapshot(grid: Grid, scrollback: number, bytes: Uint8Array): Promise<void>;
  /** Calls to `snapshot` and `output` take effect in order, and resolve when they are done. */
  output(bytes: Uint8Array): Promise<void>;
  /** Draws these in the cells that name them, from now on. */
  setImages?(images: ImageSet): void;
  /** New colours may undo a program's own, until the next snapshot. */
  configure(appearance: Appearance): void;
  /** Scrolls by whole lines, as a wheel at that point would. */
  scroll(lines: number, at: { clientX: number; clientY: number }): void;
  scrollBackTo(lines: number): void;
  /** Empty text clears the matches. It goes on from the current match, or starts at `fromRow`, numbered as in `row`. */
  find(text: string, how: { backwards?: boolean; matchCase?: boolean; isRefinement?: boolean; fromRow?: number }): void;
  /** Handles a key as if it came from the keyboard, with or without the focus. */
  press(event: KeyboardEvent): void;
  paste(text: string): void;
  focus(): void;
  dispose(): void;
}

/** `host` is in the document. */
export type CreatePainter = (host: HTMLElement, appearance: Appearance, listener: PainterListener) => Painter;
