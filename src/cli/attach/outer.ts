// The user's own terminal: taking it over, and restoring it afterwards.

import { setTimeout as sleep } from 'node:timers/promises';
import type { ReadStream } from 'node:tty';
import type { Output } from '../../client/attachment.ts';
import { writeDirectly } from '../../platform/direct-io.ts';
import { ownTty } from '../../platform/own-tty.ts';
import type { Grid } from '../../protocol/grid.ts';
import type { Theme } from '../../protocol/stream-schemas.ts';
import { CSI, moveTo, setMode } from '../../screen/ansi.ts';
import { noticeLine } from '../../screen/notice.ts';
import { Mode } from '../../screen/state.ts';
import { Focus } from './focus.ts';
import { ImageProbe } from './image-probe.ts';
import { KeyPositions } from './key-positions.ts';
import { OuterQueries } from './outer-queries.ts';
import { OutputAcks } from './output-acks.ts';
import { OuterProperties } from './properties.ts';
import { ThemeProbe } from './theme.ts';
import { POP_TITLE, PUSH_TITLE, Title } from './title.ts';

const ESC = 0x1b;
/** A terminal that has stopped reading must not keep berth from exiting. */
const FLUSH_MS = 2000;
const NO_COLOR_REPORTS = setMode(Mode.colorScheme, false);

export function windowSize(): Grid {
  return { cols: process.stdout.columns || 80, rows: process.stdout.rows || 24 };
}

export class OuterTerminal {
  readonly queries = new OuterQueries((queries) => this.write(queries));
  readonly keyPositions = new KeyPositions(this.queries, (sequences) => this.write(sequences));
  private acks: OutputAcks | undefined;
  readonly focus = new Focus();
  readonly properties = new OuterProperties();
  private readonly stdout = process.stdout;
  private readonly title = new Title();
  /** The sequences that undo the modes set so far, as the daemon reports them. */
  private undo = '';
  usedRows = 0;
  private isTaken = false;
  private probe: ThemeProbe | undefined;
  private imageProbe: ImageProbe | undefined;

  /** `input` is the stream that reads it. */
  constructor(private readonly input: ReadStream) {}

  get theme(): Theme {
    return { ...this.probe?.theme, ...this.imageProbe?.found };
  }

  /** Whether the program's alternate screen is shown. */
  get isAlternate(): boolean {
    return this.undo.includes(setMode(1049, false));
  }

  /** Lets the terminal be asked. Call this before `take`, and show all input to `queries`. */
  allowQueries(onTheme: (theme: Theme) => void): void {
    this.probe = new ThemeProbe(this.queries, () => onTheme(this.theme));
    this.imageProbe = new ImageProbe(this.queries, () => onTheme(this.theme));
    if (process.env.SSH_CONNECTION) this.acks = new OutputAcks(this.queries, (bytes) => this.write(bytes));
  }

  take(): void {
    this.isTaken = true;
    ownTty.makeRaw(this.input);
    void this.write(PUSH_TITLE);
    this.startReports();
  }

  /**
   * Turns off all that makes the terminal report, and resolves once the reports and replies that were on their way have
   * come. They would be keys to whoever reads the tty next.
   */
  quiet(): Promise<void> {
    this.probe?.stop();
    this.keyPositions.stop();
    this.imageProbe?.stop();
    this.resetModes();
    if (this.probe) void this.write(NO_COLOR_REPORTS);
    return this.queries.answers ? this.queries.ask() : this.queries.settled();
  }

  /** Lends the tty to another program, on the alternate screen so that it leaves no trace. Call `quiet` first. */
  async lend(run: () => Promise<void>): Promise<void> {
    await this.write(`${setMode(1049, true)}${CSI}H`);
    const takeBack = ownTty.lend(this.input);
    try {
      await run();
    } finally {
      takeBack();
      // The program may have left the alternate screen itself. Leaving it twice would move the cursor.
      void this.write(setMode(1049, true) + setMode(1049, false));
      this.startReports();
      // The window's changes were reported only to that program.
      process.emit('SIGWINCH', 'SIGWINCH');
    }
  }

  /** The outer terminal has rewrapped its lines, or pulled some from its scrollback, so any row may be in use. */
  resized(): void {
    this.imageProbe?.resized();
    if (this.usedRows > 0) this.usedRows = windowSize().rows;
  }

  /** Resolves once the terminal has accepted the data. */
  write(data: string | Uint8Array): Promise<void> {
    return new Promise((resolve) => this.stdout.write(data, () => resolve()));
  }

  draw({ bytes: given, undo, usedRows, padding }: Output, isSnapshot = false): Promise<void> | undefined {
    const bytes = this.filter(given, isSnapshot);
    this.undo = undo ?? this.undo;
    this.usedRows = usedRows ?? this.usedRows;
    // Padding measures the link, so it has to cross all of it. Terminals ignore NUL.
    const drawing = this.acks?.deliver(padding ? new Uint8Array(padding.length) : bytes) ?? this.writeAtOnce(bytes);
    if (undo !== undefined) this.probe?.modesChanged(undo);
    this.keyPositions.resume();
    return drawing;
  }

  /** Returns to the default modes and the primary screen. */
  resetModes(): void {
    this.keyPositions.pause();
    if (this.undo) void this.write(this.filter(Buffer.from(this.undo)));
    this.undo = '';
  }

  /** Leaves what was shown where it is, and the cursor on a fresh line below it. */
  leaveScreen(): void {
    this.resetModes();
    const below = this.usedRows > 0 ? `${moveTo(0, this.usedRows - 1)}\r\n${CSI}J` : '';
    this.usedRows = 0;
    void this.write(Buffer.from(below + this.title.reset() + this.properties.reset(), 'latin1'));
  }

  /** Shows a line over the bottom row, until the next snapshot. Output would garble it, so it is for when none comes. */
  notice(text: string): void {
    const { cols, rows } = windowSize();
    this.overlay(`${moveTo(0, rows - 1)}${CSI}2K${noticeLine(text, cols)}`);
  }

  /** Draws in the default style, and puts the program's cursor and style back. */
  overlay(drawing: string): void {
    void this.write(`\x1b7${CSI}?6l\x0f\x1b(B${CSI}0m${drawing}\x1b8`);
  }

  /** Puts a count before the title, or before `name` if the program has set none. */
  setCount(count: number, name: string): void {
    const sequences = this.title.setCount(count, name);
    if (sequences) void this.write(Buffer.from(sequences, 'latin1'));
  }

  async restore(): Promise<void> {
    if (!this.isTaken) return;
    this.isTaken = false;
    this.leaveScreen();
    await Promise.race([this.write(POP_TITLE), sleep(FLUSH_MS, undefined, { ref: false })]);
    ownTty.restore(this.input);
  }

  private startReports(): void {
    if (!this.probe) return;
    void this.write(setMode(Mode.colorScheme, true));
    this.keyPositions.probe();
    this.probe.modesChanged('');
    this.probe.start();
    this.imageProbe?.start();
  }

  private writeAtOnce(bytes: Uint8Array): Promise<void> | undefined {
    const rest = writeDirectly(this.stdout, bytes);
    return rest.length > 0 ? this.write(rest) : undefined;
  }

  /** The title, the properties and the reports of new colours are shared between the program and berth. */
  private filter(bytes: Uint8Array, isSnapshot = false): Uint8Array {
    if (!bytes.includes(ESC)) return bytes;
    const output = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('latin1');
    this.focus.drawn(output);
    this.keyPositions.beforeOutput(output);
    const titled = this.title.filter(this.probe ? output.replaceAll(NO_COLOR_REPORTS, '') : output);
    const filtered = isSnapshot ? this.properties.filterSnapshot(titled) : this.properties.filter(titled);
    return filtered === output ? bytes : Buffer.from(filtered, 'latin1');
  }
}
