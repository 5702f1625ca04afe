// The xterm.js painter. It uses WebGL where that works, and otherwise the DOM renderer.

import { SearchAddon } from '@xterm/addon-search';
import { WebLinksAddon } from '@xterm/addon-web-links';
import { type ITerminalOptions, type ITheme, Terminal } from '@xterm/xterm';
import css from '@xterm/xterm/css/xterm.css?text';
import { clamp, type Grid } from '../../../protocol/grid.ts';
import { CSI, osc, setMode } from '../../../screen/ansi.ts';
import { Mode } from '../../../screen/state.ts';
import { trimBlanks } from '../../../screen/text.ts';
import { scrollAtOnce } from '../../../screen/xterm/internals.ts';
import { installMeasure } from '../../../screen/xterm/measure.ts';
import type { Appearance, Colors, CreatePainter, Geometry, Painter, PainterListener } from '../contract.ts';
import { clipboardText, MAX_REPORTED_LINES } from '../conventions.ts';
import type { ImageSet } from '../images.ts';
import { adoptStyleSheet } from '../style-sheets.ts';
import { ImageLayer } from './image-layer.ts';
import { bindInput } from './input.ts';
import { type StrictDocument, strictDocument } from './strict-document.ts';
import { Webgl } from './webgl.ts';

const SCROLL_BAR_WIDTH = 10;
const COLOR_NAMES = ['black', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', 'white'];
/** Resets what xterm.js's `reset` does not. The snapshot ends the synchronized update, so no blank frame shows. */
const EXTRA_RESET = [
  ...['104', '110', '111', '112'].map(osc),
  `${CSI}20l${CSI}>4m`,
  setMode(Mode.clusters, true),
  setMode(Mode.synchronized, true),
].join('');

function themeOf({ foreground, background, selection, palette }: Colors): ITheme {
  const names = [...COLOR_NAMES, ...COLOR_NAMES.map((name) => `bright${name.charAt(0).toUpperCase()}${name.slice(1)}`)];
  const named = Object.fromEntries(names.map((name, index) => [name, palette[index]]));
  return {
    ...named,
    foreground,
    background,
    cursor: foreground,
    cursorAccent: background,
    selectionBackground: selection,
    overviewRulerBorder: background,
  };
}

function optionsOf({ fontFamily, fontSize, minimumContrast, screenReader, quietCursor }: Appearance): ITerminalOptions {
  return {
    ...{ fontFamily, fontSize, minimumContrastRatio: minimumContrast, screenReaderMode: screenReader },
    cursorStyle: quietCursor ? 'underline' : 'block',
    // An outline is the mark of an agent's control.
    cursorInactiveStyle: quietCursor ? 'none' : 'bar',
  };
}

class XtermPainter implements Painter {
  private readonly terminal: Terminal;
  private readonly search = new SearchAddon();
  private readonly strict: StrictDocument;
  private readonly disposal = new AbortController();
  private readonly webgl: Webgl | undefined;
  private readonly imageLayer: ImageLayer;
  private colors: Colors;
  /** Resolves once the latest snapshot's reset is done. */
  private ready: Promise<void> = Promise.resolve();

  constructor(
    host: HTMLElement,
    appearance: Appearance,
    private readonly listener: PainterListener,
    triesWebgl: boolean,
  ) {
    const link = (event: MouseEvent, url: string): void => listener.link(url, event.ctrlKey || event.metaKey);
    const hover = (_: MouseEvent, url: string): void => host.setAttribute('title', url);
    const leave = (): void => host.removeAttribute('title');
    adoptStyleSheet(host, css);
    this.strict = strictDocument(host);
    this.colors = appearance.colors;
    const terminal = new Terminal({
      ...optionsOf(appearance),
      ...{ allowProposedApi: true, logLevel: 'off', reflowCursorLine: true, showCursorImmediately: true },
      ...{ drawBoldTextInBrightColors: false, rescaleOverlappingGlyphs: true, macOptionClickForcesSelection: true },
      // An Alt-click would type arrow keys.
      altClickMovesCursor: false,
      theme: themeOf(appearance.colors),
      documentOverride: this.strict.document,
      vtExtensions: { kittyKeyboard: true, colorSchemeQuery: false },
      scrollbar: { width: SCROLL_BAR_WIDTH },
      linkHandler: { activate: link, hover, leave },
    });
    this.terminal = terminal;
    installMeasure(terminal);
    terminal.loadAddon(this.search);
    terminal.loadAddon(new WebLinksAddon(link, { hover, leave }));
    terminal.open(host);
    if (triesWebgl) this.webgl = new Webgl(terminal, () => listener.changed());
    this.imageLayer = new ImageLayer(terminal);
    this.configure(appearance);
    this.listen(host);
  }

  get renderer(): string {
    return this.webgl?.isOn ? 'webgl' : 'dom';
  }

  get contextLosses(): number {
    return this.webgl?.losses ?? 0;
  }

  get geometry(): Geometry {
    const { buffer, dimensions, modes, cols } = this.terminal;
    const { cursorX, cursorY, baseY, viewportY, type } = buffer.active;
    const isTracked = !['none', 'x10'].includes(modes.mouseTrackingMode);
    // xterm.js rounds the whole canvas, so its own figure for a cell varies with the grid.
    const { width = 0, height = 0 } = dimensions?.device.cell ?? {};
    return {
      cell: { width: width / devicePixelRatio, height: height / devicePixelRatio },
      gutter: SCROLL_BAR_WIDTH,
      cursor: { x: Math.min(cursorX, cols - 1), y: cursorY },
      historyLength: baseY,
      scrolledBack: baseY - viewportY,
      scrollTarget: isTracked ? 'reports' : type === 'normal' ? 'history' : 'keys',
    };
  }

  get selection(): string {
    return this.terminal.getSelection();
  }

  rows(): string[] {
    return Array.from({ length: this.terminal.rows }, (_, y) => this.row(y));
  }

  row(y: number): string {
    const { buffer, cols } = this.terminal;
    return trimBlanks(buffer.active.getLine(buffer.active.baseY + y)?.translateToString(true, 0, cols) ?? '');
  }

  snapshot({ cols, rows }: Grid, scrollback: number, bytes: Uint8Array): Promise<void> {
    const { terminal } = this;
    // What was written before is still in xterm.js's queue, and a reset would overtake it.
    this.ready = this.ready.then(async () => {
      await this.parse('\0');
      if (this.disposal.signal.aborted) return;
      terminal.reset();
      terminal.options.scrollback = scrollback;
      terminal.resize(cols, rows);
      terminal.write(EXTRA_RESET);
    });
    return this.ready.then(() => this.parse(bytes));
  }

  output(bytes: Uint8Array): Promise<void> {
    return this.ready.then(() => this.parse(bytes));
  }

  setImages(images: ImageSet): void {
    this.imageLayer.use(images);
  }

  configure(appearance: Appearance): void {
    const { terminal } = this;
    Object.assign(terminal.options, optionsOf(appearance));
    if (appearance.colors !== this.colors) terminal.options.theme = themeOf(appearance.colors);
    this.colors = appearance.colors;
    if (terminal.textarea) terminal.textarea.inputMode = appearance.noVirtualKeyboard ? 'none' : '';
  }

  scroll(lines: number, { clientX, clientY }: { clientX: number; clientY: number }): void {
    const { terminal } = this;
    const { scrollTarget, scrolledBack } = this.geometry;
    if (scrollTarget === 'history') return this.scrollBackTo(scrolledBack - lines);
    // xterm.js encodes one report or key for each event, in whichever way the program has asked for.
    const notch = {
      clientX,
      clientY,
      deltaY: Math.sign(lines),
      deltaMode: WheelEvent.DOM_DELTA_LINE,
      cancelable: true,
    };
    for (let left = Math.min(Math.abs(lines), MAX_REPORTED_LINES); left > 0; left--)
      terminal.element?.dispatchEvent(new WheelEvent('wheel', notch));
  }

  scrollBackTo(lines: number): void {
    const { terminal } = this;
    const { historyLength, scrolledBack } = this.geometry;
    scrollAtOnce(terminal, scrolledBack - clamp(lines, 0, historyLength));
    terminal.refresh(0, terminal.rows - 1);
  }

  find(text: string, { backwards, matchCase, isRefinement, fromRow }: Parameters<Painter['find']>[1]): void {
    if (fromRow !== undefined) this.selectCellBefore(fromRow);
    const { selection, palette, foreground } = this.colors;
    const marks = { matchOverviewRuler: palette[3] ?? foreground, activeMatchColorOverviewRuler: foreground };
    const decorations = { ...marks, matchBackground: selection, activeMatchBorder: palette[3] };
    if (text === '') {
      this.search.clearDecorations();
      // The last match stays selected when Find closes, so that it can be copied.
      if (isRefinement) this.terminal.clearSelection();
    } else
      this.search[backwards ? 'findPrevious' : 'findNext'](text, {
        caseSensitive: matchCase,
        incremental: isRefinement,
        decorations,
      });
  }

  press(event: KeyboardEvent): void {
    this.terminal.textarea?.dispatchEvent(event);
  }

  paste(text: string): void {
    this.terminal.paste(text);
  }

  focus(): void {
    this.terminal.focus();
  }

  dispose(): void {
    this.disposal.abort();
    this.imageLayer.dispose();
    this.webgl?.release();
    this.terminal.dispose();
    this.strict.dispose();
  }

  /** The search add-on goes on from the selection, or from the top if there is none. */
  private selectCellBefore(y: number): void {
    const { terminal } = this;
    const row = terminal.buffer.active.baseY + y;
    if (row > 0) terminal.select(terminal.cols - 1, row - 1, 1);
    else terminal.clearSelection();
  }

  private parse(data: string | Uint8Array): Promise<void> {
    return new Promise((resolve) => (this.disposal.signal.aborted ? resolve() : this.terminal.write(data, resolve)));
  }

  private listen(host: HTMLElement): void {
    const { terminal, listener } = this;
    bindInput(terminal, listener, (lines) => this.scrollBackTo(this.geometry.scrolledBack - lines));
    for (const event of [terminal.onWriteParsed, terminal.onScroll, terminal.onDimensionsChange])
      event(() => listener.changed());
    this.search.onDidChangeResults(({ resultIndex: index, resultCount: count }) => listener.found({ index, count }));
    terminal.parser.registerOscHandler(52, (payload) => {
      const text = clipboardText(payload);
      if (text !== undefined) listener.copy(text);
      return true;
    });
    // The atlas would keep glyphs that were drawn before their font had loaded.
    host.ownerDocument.fonts.addEventListener('loadingdone', () => terminal.clearTextureAtlas(), this.disposal);
  }
}

export const createWebglPainter: CreatePainter = (...args) => new XtermPainter(...args, true);
export const createDomPainter: CreatePainter = (...args) => new XtermPainter(...args, false);
