// One terminal's model: bytes in; state, replies and a clean stream for viewers out. It does no I/O.

import { MiB, toBytes, toText } from '../common/bytes.ts';
import type { Grid } from '../protocol/grid.ts';
import type { Size } from '../protocol/images.ts';
import type { Theme } from '../protocol/stream-schemas.ts';
import { alignSpan } from './alignment.ts';
import { CSI, END_CLUSTER, ERASE_HISTORY, moveToColumn, setMode } from './ansi.ts';
import { ClusterPrinter } from './cluster-printer.ts';
import { isCellDisputed } from './clusters.ts';
import { CommandSpans } from './command-spans.ts';
import { handleCommand } from './commands.ts';
import type { HandlerContext, Signal } from './context.ts';
import { handleControl, handleEscape } from './controls.ts';
import { type ImageOptions, Images } from './images/images.ts';
import { drawPlaceholder } from './images/placeholders.ts';
import { extraRowsIfRewrapped, firstRowOf, type Prompt } from './prompt.ts';
import { PROGRESS } from './properties.ts';
import { answerDeviceControl, sizeReport } from './queries.ts';
import { Clearings } from './reprints.ts';
import { MOVING_FINALS, type Rewind, Rewinds } from './rewinds.ts';
import { Scanner } from './scanner.ts';
import { isModeSet, Mode, type Point, Settings } from './state.ts';
import { Emulator } from './xterm/emulator.ts';

/**
 * `erasure` erases the history, and is not sent to an outer terminal. An `announcement` is never replayed.
 * `cluster` is for those who measure text as berth does, and `alignment` takes its place for all others.
 */
export type OutputKind = 'drawing' | 'cluster' | 'alignment' | 'erasure' | 'announcement';

/** Receives the effects of the program's output. */
export interface ScreenListener {
  output(bytes: Uint8Array, kind: OutputKind): void;
  /** Takes the place of `output` for bytes that cost work to make, and that perhaps no viewer needs. */
  deferOutput?(make: () => Uint8Array, kind: OutputKind): void;
  reply(sequences: string): void;
  signal?(signal: Signal): void;
  theme(): Theme;
  allowsClipboard(): boolean;
}

export interface ScreenOptions {
  scrollback: number;
  maxStringBytes?: number;
  images?: ImageOptions;
  /** Called just before output goes back over what has been printed. */
  onRewind?(rewind: Rewind): void;
}

/** Bounds a step's work when the output is plain; any other sequence ends a step by itself. */
const STEP_BYTES = 4096;

export class Screen implements HandlerContext {
  readonly emulator: Emulator;
  readonly images: Images;
  settings = new Settings();
  prompt: Prompt | undefined;
  commands = new CommandSpans();
  listener: ScreenListener | undefined;
  /** How many rows down resizes alone have moved the cursor of an outer terminal that the grid follows. */
  cursorShifted = 0;
  readonly clearings = new Clearings();
  private readonly scanner: Scanner;
  private readonly clusters: ClusterPrinter;

  constructor(grid: Grid, { scrollback, maxStringBytes = MiB, onRewind, images }: ScreenOptions) {
    this.emulator = new Emulator(grid, scrollback);
    this.images = new Images(this, images);
    this.clusters = new ClusterPrinter(this.emulator, (text, kind) => this.listener?.output(toBytes(text), kind));
    const rewinds = onRewind && new Rewinds(this.emulator, onRewind);
    this.scanner = new Scanner(
      {
        plain: (bytes) => {
          rewinds?.text();
          this.drawPlain(bytes);
        },
        cluster: (text) => {
          rewinds?.text();
          this.print(text);
        },
        clusterSpan: (bytes, start, limit) => {
          rewinds?.text();
          return this.drawClusterSpan(bytes, start, limit);
        },
        isClusterOpen: () => isCellDisputed(this.emulator.clusterState),
        bell: () => {
          this.announce('\x07');
          this.signal({ id: -1, text: '' });
        },
        escape: (name) => {
          rewinds?.escape(name);
          handleEscape(this, name);
        },
        control: (sequence) => {
          rewinds?.control(sequence);
          if (sequence.name === '?S') this.images.report(sequence.parameters);
          else handleControl(this, sequence);
        },
        command: (payload, terminator) =>
          this.images.handleCommand(payload) || handleCommand(this, payload, terminator),
        image: this.images,
        placeholder: (marks) => drawPlaceholder(this, marks),
        deviceControl: (payload) => answerDeviceControl(this, payload),
      },
      maxStringBytes,
      rewinds && MOVING_FINALS,
    );
  }

  get grid(): Grid {
    return { cols: this.emulator.cols, rows: this.emulator.rows };
  }

  get theme(): Theme {
    return this.listener?.theme() ?? {};
  }

  get allowsClipboard(): boolean {
    return this.listener?.allowsClipboard() ?? false;
  }

  /** Processes a short stretch of `bytes` from `start`, and returns where it stopped. A query ends the step. */
  step(bytes: Uint8Array, start: number): number {
    return this.scanner.scan(bytes, start, Math.min(bytes.length, start + STEP_BYTES));
  }

  *feed(bytes: Uint8Array): Generator<void, void> {
    for (let offset = 0; offset < bytes.length; offset = this.step(bytes, offset)) yield;
  }

  /** `outerCursor` is where the same resize has left the cursor of the outer terminal that the grid follows. */
  resize(grid: Grid, outerCursor?: Point): void {
    const { emulator, prompt } = this;
    const first = prompt && isModeSet(this.settings, Mode.bracketedPaste) ? firstRowOf(prompt, emulator) : undefined;
    const rowsAboveCursor = emulator.y - (first ?? 0);
    const crops = first !== undefined && grid.cols !== emulator.cols;
    const extraRows = crops && outerCursor ? extraRowsIfRewrapped(emulator, first, grid.cols, outerCursor) : 0;
    const cursorRow = emulator.primaryCursorRow();
    if (crops) emulator.cropRows(first, grid.cols);
    emulator.resize(grid, outerCursor && Math.max(0, outerCursor.y - extraRows));
    this.cursorShifted += emulator.primaryCursorRow() + extraRows - cursorRow;
    this.clearings.resized(emulator);
    this.prompt =
      prompt && first !== undefined ? { ...prompt, line: emulator.top + emulator.y - rowsAboveCursor } : undefined;
    if (this.settings.reportsSize) this.reply(sizeReport(this));
  }

  setCellSize(cell: Size): void {
    const isNew = cell.width !== this.images.cell.width || cell.height !== this.images.cell.height;
    this.images.cell = cell;
    if (isNew && this.settings.reportsSize) this.reply(sizeReport(this));
  }

  /** The start of a sequence or character whose end has not come yet. */
  remainder(): Uint8Array {
    return this.scanner.remainder();
  }

  draw(sequences: string): void {
    if (sequences === '') return;
    this.emulator.write(sequences);
    this.listener?.output(toBytes(sequences), 'drawing');
  }

  print(text: string): void {
    this.clusters.print(text);
  }

  measureByCluster(on: boolean): void {
    this.emulator.write(setMode(Mode.clusters, on));
    this.listener?.output(toBytes(setMode(Mode.clusters, on)), 'cluster');
    this.listener?.output(toBytes(END_CLUSTER), 'alignment');
  }

  announce(sequences: string): void {
    // In a viewer, any sequence stops marks and REP from applying to the last character. The NUL does the same here.
    this.emulator.write('\0');
    this.listener?.output(toBytes(sequences), 'announcement');
  }

  reply(sequences: string): void {
    this.listener?.reply(sequences);
  }

  signal(signal: Signal): void {
    this.listener?.signal?.(signal);
  }

  clearing(): void {
    this.clearings.add(this.emulator);
  }

  eraseHistory(): void {
    const { emulator } = this;
    this.clearing();
    if (emulator.active === 'primary') emulator.history.clear();
    emulator.write('\0');
    this.listener?.output(toBytes(ERASE_HISTORY), 'erasure');
  }

  resetSettings(): void {
    const { title, icon, properties } = this.settings;
    properties.delete(PROGRESS);
    this.prompt = undefined;
    this.settings = Object.assign(new Settings(), { title, icon, properties });
  }

  private drawClusterSpan(bytes: Uint8Array, start: number, limit: number): number {
    const { emulator, listener } = this;
    const span = emulator.writeClusterSpan(bytes, start, limit);
    if (!span) return start;
    const { cols } = emulator;
    const { x, joined, end } = span;
    const drawn = bytes.subarray(start, end);
    const align = (): Uint8Array => toBytes((joined && moveToColumn(x)) + alignSpan(joined + toText(drawn), x, cols));
    listener?.output(drawn, 'cluster');
    if (listener?.deferOutput) listener.deferOutput(align, 'alignment');
    else listener?.output(align(), 'alignment');
    return end;
  }

  private drawPlain(span: Uint8Array): void {
    for (let rest = span; rest.length > 0; ) {
      const drawn = this.emulator.writePlain(rest);
      if (drawn > 0) this.listener?.output(drawn === rest.length ? rest : rest.subarray(0, drawn), 'drawing');
      if (drawn === rest.length) return;
      const final = rest.indexOf('K'.charCodeAt(0), drawn);
      handleControl(this, { name: 'K', parameters: toText(rest.subarray(drawn + CSI.length, final)) });
      rest = rest.subarray(final + 1);
    }
  }
}
