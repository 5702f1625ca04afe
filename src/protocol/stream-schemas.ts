// The headers of the frames that a viewer sends.

import * as z from 'zod';
import { KiB, MiB } from '../common/bytes.ts';
import { viewerFactsSchema } from './diagnosis.ts';
import { MAX_GRID } from './grid.ts';
import { IMAGE_PROTOCOLS } from './images.ts';
import { MAX_NOTICE_LENGTH } from './limits.ts';
import { MAX_LOGIN_VALUE_LENGTH } from './login.ts';
import { colorSchema, count, gridSchema } from './schemas.ts';

const windowSchema = z.object({ cols: z.int().min(1).max(65_535), rows: z.int().min(1).max(65_535) });

const themeSchema = z.object({
  foreground: colorSchema.optional(),
  background: colorSchema.optional(),
  /** By index; null where unknown. */
  palette: z.array(colorSchema.nullable()).max(256).optional(),
  cell: z.object({ width: z.int().min(1).max(1000), height: z.int().min(1).max(1000) }).optional(),
  /** The image protocols that it draws. A painter that names any is sent every image. Unset if that is not known. */
  images: z.array(z.enum(IMAGE_PROTOCOLS)).max(IMAGE_PROTOCOLS.length).optional(),
});

/** For an outer terminal: a line of the viewer's own, which is shown where it hides the least. */
const notice = z.string().max(MAX_NOTICE_LENGTH).optional();

const sizing = {
  window: windowSchema.optional(),
  maySize: z.boolean().default(false),
  /** The viewer borrows the size: it gets the size at once, and this grid comes back when it stops sizing. */
  returnTo: gridSchema.optional(),
};

export const FROM_VIEWER = {
  /** The first frame. */
  hello: z.object({
    /** Stays the same across reconnects, so that resent input is written once. */
    writer: z.string().min(1).max(64),
    /** A painter takes the grid's size and can be reset. An outer terminal has its own size and scrollback. */
    surface: z.enum(['painter', 'outer']),
    ...sizing,
    watch: z.boolean().default(false),
    /** Whether a person can see what it draws. A viewer that cannot tell leaves this out. */
    looking: z.boolean().default(true),
    /** `after` sends the screen alone, then a second snapshot with history. */
    history: z.enum(['first', 'after', 'none']).default('first'),
    /** For a painter that may measure text otherwise: disputed cells come with cursor moves, as for an outer terminal. */
    align: z.boolean().optional(),
    /** How much output may be sent that the viewer has not yet drawn. */
    creditBytes: z
      .int()
      .min(4 * KiB)
      .max(16 * MiB)
      .default(MiB),
    /** The viewer sends credit promptly, so the daemon can keep less than `creditBytes` in flight on a slow link. */
    paced: z.boolean().default(false),
    /** What the viewer last drew. Without `sequence` it gets a snapshot.
     * Without `ownsScreen`, that is drawn below what is there now. */
    resume: z
      .object({
        epoch: count,
        top: z.int(),
        ownsScreen: z.boolean().default(true),
        sequence: count.optional(),
        /** The window has changed since. */
        resized: z.boolean().optional(),
      })
      .optional(),
    theme: themeSchema.optional(),
    notice,
    /** The SSH agent of the viewer's login. */
    agentSocket: z.string().startsWith('/').max(1024).optional(),
    /** The other variables of that login, such as DISPLAY. Names that berth does not refresh are ignored. */
    login: z.record(z.string().max(64), z.string().max(MAX_LOGIN_VALUE_LENGTH)).optional(),
    /** The terminal that the viewer itself runs in. */
    inside: z.string().max(64).optional(),
  }),
  /** Body: the bytes. */
  input: z.object({ number: count, epoch: count.optional() }),
  /** The viewer has drawn this many more bytes of whole frames. `looking` replaces that of the hello. */
  credit: z.object({ bytes: count, looking: z.boolean().optional() }),
  /** `cursor` is where the change has left the cursor on an outer terminal's primary screen. */
  window: windowSchema.extend({ cursor: z.object({ x: count, y: count }).optional() }),
  /** Replaces these fields of the hello. `now` takes the size as typing would. */
  sizing: z.object({ ...sizing, now: z.boolean().optional() }),
  theme: themeSchema,
  /** The answer to a probe. `rows` is the fingerprint of its screen. */
  report: viewerFactsSchema.extend({ id: count, rows: z.array(z.string().max(16)).max(MAX_GRID.rows).optional() }),
  /** The viewer has drawn over its screen, and wants a snapshot. With `top`, also the history from that line on.
   * `notice` replaces that of the hello. `window` is a size that it took while it drew nothing. */
  repaint: z.object({ top: z.int().optional(), notice, window: windowSchema.optional() }),
};

export type FromViewer = { [Kind in keyof typeof FROM_VIEWER]: z.input<(typeof FROM_VIEWER)[Kind]> };
export type Hello = z.output<typeof FROM_VIEWER.hello>;
export type Sizing = Pick<Hello, keyof typeof sizing>;
export type Theme = z.output<typeof themeSchema>;
