// What a viewer and the daemon say to each other over a WebSocket: one frame a message.
// The viewer's headers are checked, so their shapes are in `stream-schemas.ts`.

import { KiB } from '../common/bytes.ts';
import type { ErrorCode } from './errors.ts';
import { Codec } from './frames.ts';
import type { Grid } from './grid.ts';
import type { ImageUpdate } from './images.ts';
import type { Exit } from './schemas.ts';
import type { FromViewer } from './stream-schemas.ts';

export const SUBPROTOCOL = 'berth.v1';
export const MAX_INPUT_FRAME_BYTES = 64 * KiB;
/** Room for a header too. */
export const MAX_VIEWER_FRAME_BYTES = 2 * MAX_INPUT_FRAME_BYTES;
/** How much input a viewer may have sent that is not yet acknowledged. */
export const INPUT_WINDOW_BYTES = 256 * KiB;
/** A paced viewer sends credit as soon as it has drawn this much. */
export const PACED_CREDIT_BYTES = KiB;
/** The close code of a daemon that was asked to stop, unlike one that crashed. */
export const CLOSE_DAEMON_STOPPED = 1012;

/** The upgrade for a stream of frames alone, with no WebSocket around them. */
export const BARE_PROTOCOL = 'berth.v1.bare';
/** On such a stream, a frame of length 0 stands for that close code. */
export const BARE_STOPPED = new Uint8Array(4);

/** Where a viewer is once it has drawn a frame. */
export interface Progress {
  /** The position in the terminal's log. */
  sequence: number;
  /** The absolute number of the top row: the lines before it are history. */
  top: number;
  /** For an outer terminal: how many rows are in use, so that what follows a detach goes below them. */
  usedRows?: number;
  /** For an outer terminal, when it changes: the sequences that undo every mode set so far. */
  undo?: string;
}

export interface StreamInfo {
  /** The terminal's id on its own host, even if the viewer asked by name. */
  terminal: string;
  epoch: number;
  grid: Grid;
  /** How many lines of history the daemon keeps. */
  scrollback: number;
}

export interface ToViewer {
  /** Body: the snapshot. A painter resets itself to `grid` first; an outer terminal just writes it.
   * A `partial` one has no history, and no output follows it before a whole one.
   * `hasNotice` tells an outer terminal whether its notice is part of it. */
  snapshot: Progress & StreamInfo & { partial?: boolean; hasNotice?: boolean };
  /** Nothing has changed since the viewer's `resume`. */
  unchanged: Progress & StreamInfo;
  /** Body: whole characters and sequences, with no query among them.
   * With `images`, which only a painter that asks for them is sent, it is an image's data instead. */
  output: Progress & { padding?: string; images?: ImageUpdate };
  /** The input of this number need not be sent again: it will be written, or never can be. */
  ack: { number: number };
  /** Follows the last output. */
  exit: Exit;
  /** Input was dropped for this reason. The stream goes on. */
  refused: { code: ErrorCode; message: string };
  /** Asks for a `report`, once all that came before has been drawn. */
  probe: { id: number };
  /** The first frame, sent only for a direct ticket. */
  proof: { proof: string };
  /** The stream ends, and reconnecting will not help. */
  error: { code: ErrorCode; message: string };
}

export const toViewer = new Codec<ToViewer>({
  snapshot: 1,
  unchanged: 2,
  output: 3,
  ack: 4,
  exit: 5,
  error: 6,
  refused: 7,
  probe: 8,
  proof: 9,
});
export const fromViewer = new Codec<FromViewer>({
  hello: 1,
  input: 2,
  credit: 3,
  window: 4,
  theme: 5,
  repaint: 6,
  sizing: 7,
  report: 8,
});
