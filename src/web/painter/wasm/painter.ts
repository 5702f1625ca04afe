// A painter around an engine that only parses and draws. ghostty-web's and wterm's own front ends take the focus, answer
// queries, and encode few keys, so input and scrolling are done here for both.

import { toBytes } from '../../../common/bytes.ts';
import { clamp, type Grid } from '../../../protocol/grid.ts';
import { setMode } from '../../../screen/ansi.ts';
import { Mode } from '../../../screen/state.ts';
import { trimBlanks } from '../../../screen/text.ts';
import type { Appearance, Geometry, Painter, PainterListener } from '../contract.ts';
import { clipboardText } from '../conventions.ts';
import { adoptStyleSheet } from '../style-sheets.ts';
import { InputHandler } from './input.ts';
import { InputModes } from './modes.ts';
import css from './painter.css?text';

/** A synchronized update that never ends must not freeze the screen. */
const SYNCHRONIZED_MS = 1000;
const SLICE_MS = 12;
const SLICE_BYTES = 64 * 1024;
/** Ghostty bounds its history in bytes. A cell takes eight, and its pages have overhead. */
const BYTES_PER_CELL = 12;
/** With this, Ghostty keeps an emoji sequence in one cell. The daemon aligns what it still measures otherwise. */
const BY_CLUSTER = toBytes(setMode(Mode.clusters, true));

export interface Engine {
  readonly renderer: string;
  readonly cell: Geometry['cell'];
  readonly cursor: Geometry['cursor'];
  readonly historyLength: number;
  readonly selection: string;
  reset(grid: Grid, historyBytes: number): Promise<void>;
  /** Any reply is dropped. */
  write(bytes: Uint8Array): void;
  /** Returns a row's text. A negative `y` is a row of the history. */
  row(y: number): string;
  draw(scrolledBack: number): void;
  configure(appearance: Appearance): void;
  dispose(): void;
}

export interface EngineHost {
  container: HTMLElement;
  field: HTMLTextAreaElement;
  listener: PainterListener;
  signal: AbortSignal;
  scrolledBack(): number;
  scroll(lines: number): void;
  redraw(): void;
}

const compiled = new Map<Uint8Array, Promise<WebAssembly.Module>>();

/** Each snapshot gets a new instance, because an instance's memory never shrinks and a trap corrupts it. */
export async function instantiate(bytes: Uint8Array<ArrayBuffer>): Promise<WebAssembly.Instance> {
  const module = compiled.get(bytes) ?? WebAssembly.compile(bytes);
  compiled.set(bytes, module);
  return WebAssembly.instantiate(await module, { env: { log() {} } });
}

export class WasmPainter implements Painter {
  readonly contextLosses = 0;
  private readonly container = document.createElement('div');
  private readonly disposal = new AbortController();
  private readonly input: InputHandler;
  private readonly engine: Engine;
  private modes = new InputModes();
  /** Undefined while the engine has no screen. */
  private grid: Grid | undefined;
  private queue: Promise<unknown> = Promise.resolve();
  private scrolledBack = 0;
  private frame = 0;
  private drawnAt = 0;
  private yieldedAt = 0;

  constructor(
    host: HTMLElement,
    appearance: Appearance,
    private readonly listener: PainterListener,
    createEngine: (host: EngineHost, appearance: Appearance) => Engine,
  ) {
    const { container } = this;
    const { signal } = this.disposal;
    container.className = 'berth-wasm';
    host.append(container);
    adoptStyleSheet(host, css);
    const scroll = (lines: number): void => this.scrollBackTo(this.scrolledBack - lines);
    this.input = new InputHandler(
      container,
      {
        modes: () => this.modes,
        cellAt: (point) => this.cellAt(point),
        selection: () => this.selection,
        scrollPages: (pages) => scroll(pages * Math.max(1, (this.grid?.rows ?? 1) - 1)),
        send: (data, isTyping) => {
          if (isTyping) this.scrollBackTo(0);
          listener.input(data);
        },
      },
      signal,
    );
    this.engine = createEngine(
      {
        container,
        field: this.input.field,
        listener,
        signal,
        scroll,
        scrolledBack: () => this.scrolledBack,
        redraw: () => this.schedule(),
      },
      appearance,
    );
    // The stock wheel handling scrolls three lines, or sends one report, for each notch.
    const wheel = (event: WheelEvent): void =>
      this.scroll(Math.sign(event.deltaY) * (this.modes.scrollTarget === 'reports' ? 1 : 3), event);
    container.addEventListener('wheel', wheel, { signal, passive: true });
    this.configure(appearance);
  }

  get renderer(): string {
    return this.engine.renderer;
  }

  get geometry(): Geometry {
    const { engine, modes, grid, scrolledBack } = this;
    return {
      cell: engine.cell,
      gutter: 0,
      cursor: grid ? engine.cursor : { x: 0, y: 0 },
      historyLength: grid && !modes.isAlternate ? engine.historyLength : 0,
      scrolledBack,
      scrollTarget: modes.scrollTarget,
    };
  }

  get selection(): string {
    return this.grid ? this.engine.selection : '';
  }

  rows(): string[] {
    return Array.from({ length: this.grid?.rows ?? 0 }, (_, y) => this.row(y));
  }

  row(y: number): string {
    return this.grid ? trimBlanks(this.engine.row(y)) : '';
  }

  snapshot(grid: Grid, scrollback: number, bytes: Uint8Array): Promise<void> {
    return this.enqueue(async () => {
      this.grid = undefined;
      this.scrolledBack = 0;
      const draw = async (historyBytes: number): Promise<void> => {
        await this.engine.reset(grid, historyBytes);
        this.modes = new InputModes();
        this.engine.write(BY_CLUSTER);
        await this.parse(bytes);
      };
      // A history of very many colours can crash Ghostty's core. The screen alone does not.
      await draw((scrollback + grid.rows) * grid.cols * BYTES_PER_CELL).catch((error) =>
        error instanceof WebAssembly.RuntimeError ? draw(0) : Promise.reject(error),
      );
      this.grid = grid;
      this.changed();
    });
  }

  output(bytes: Uint8Array): Promise<void> {
    return this.enqueue(async () => {
      if (!this.grid) return;
      const before = this.scrolledBack && this.engine.historyLength;
      try {
        await this.parse(bytes);
      } catch {
        this.grid = undefined;
        return this.listener.lost();
      }
      // New output must not move the rows that someone has scrolled back to.
      if (before) this.scrolledBack += Math.max(0, this.engine.historyLength - before);
      this.changed();
    });
  }

  configure(appearance: Appearance): void {
    this.input.field.inputMode = appearance.noVirtualKeyboard ? 'none' : '';
    this.engine.configure(appearance);
    this.schedule();
  }

  scroll(lines: number, at: { clientX: number; clientY: number }): void {
    if (!this.input.wheel(lines, at)) this.scrollBackTo(this.scrolledBack - lines);
  }

  scrollBackTo(lines: number): void {
    if (lines === this.scrolledBack) return;
    this.scrolledBack = lines;
    this.changed();
  }

  /** Neither engine supports searching. */
  find(): void {}

  press(event: KeyboardEvent): void {
    this.input.field.dispatchEvent(event);
  }

  paste(text: string): void {
    this.input.paste(text);
  }

  focus(): void {
    this.input.field.focus({ preventScroll: true });
  }

  dispose(): void {
    this.disposal.abort();
    cancelAnimationFrame(this.frame);
    this.grid = undefined;
    this.engine.dispose();
    this.container.remove();
  }

  private enqueue(job: () => Promise<void>): Promise<void> {
    const { signal } = this.disposal;
    const done = this.queue
      .then(() => (signal.aborted ? undefined : job()))
      .catch((error) => (signal.aborted ? undefined : Promise.reject(error)));
    this.queue = done.catch(() => {});
    return done;
  }

  /** Parses in slices, so that a flood leaves time for frames and keys. */
  private async parse(bytes: Uint8Array): Promise<void> {
    this.modes.read(bytes, (payload) => this.listener.copy(clipboardText(payload) ?? ''));
    for (let start = 0; start < bytes.length; start += SLICE_BYTES) {
      this.engine.write(bytes.subarray(start, start + SLICE_BYTES));
      if (performance.now() - this.yieldedAt < SLICE_MS) continue;
      // A hidden page's timers are throttled, and it has no frames to leave time for.
      if (!document.hidden) await new Promise((resolve) => setTimeout(resolve));
      this.yieldedAt = performance.now();
    }
  }

  private changed(): void {
    if (!this.grid || this.disposal.signal.aborted) return;
    this.scrolledBack = clamp(this.scrolledBack, 0, this.geometry.historyLength);
    this.schedule();
    this.listener.changed();
  }

  private schedule(): void {
    this.frame ||= requestAnimationFrame((now) => {
      this.frame = 0;
      if (!this.grid || this.disposal.signal.aborted) return;
      if (this.modes.has(Mode.synchronized) && now - this.drawnAt < SYNCHRONIZED_MS) return this.schedule();
      this.drawnAt = now;
      this.engine.draw(this.scrolledBack);
      // The field follows the cursor, because an input method shows its candidates at the field.
      const { cell, cursor } = this.geometry;
      this.input.field.style.translate = `${cursor.x * cell.width}px ${cursor.y * cell.height}px`;
    });
  }

  private cellAt({ clientX, clientY }: { clientX: number; clientY: number }): [number, number] {
    const { left, top } = this.container.getBoundingClientRect();
    const { width, height } = this.engine.cell;
    const { cols = 1, rows = 1 } = this.grid ?? {};
    return [clamp(Math.ceil((clientX - left) / width), 1, cols), clamp(Math.ceil((clientY - top) / height), 1, rows)];
  }
}
