// One terminal in a page: an attachment, a painter, and the box between them. It needs no framework.

import type { Attachment, BerthError, Client, Closed, Grid } from '../../client/browser/index.ts';
import { MiB } from '../../common/bytes.ts';
import type { ViewerFacts } from '../../protocol/diagnosis.ts';
import { sameGrid } from '../../protocol/grid.ts';
import { IMAGE_PROTOCOLS } from '../../protocol/images.ts';
import { MAX_PASTE_BYTES } from '../../protocol/limits.ts';
import type { Appearance, FindMatches, Painter } from '../painter/contract.ts';
import { ImageSet } from '../painter/images.ts';
import { type LoadedPainter, PAINTERS, type PainterName } from '../painter/registry.ts';
import { adoptStyleSheet } from '../painter/style-sheets.ts';
import { GestureHandler } from './gestures.ts';
import { PaintQueue } from './paint-queue.ts';
import { ScrollBox, type SizingMode } from './scroll-box.ts';
import { SizeOffers } from './size-offers.ts';
import { replay, type TypedInput } from './type-ahead.ts';
import css from './view.css?text';
import { Visibility } from './visibility.ts';

/** Type-ahead waits this long for a snapshot. The attachment then sends it, or drops it as it would in any outage. */
const TYPE_AHEAD_MS = 10_000;
/** It then waits this long for a prompt, which a program such as `cat` never shows. */
const PROMPT_MS = 2000;
/** During a drag, the size is offered only after this pause. No shell could redraw for every step. */
const RESIZE_DEBOUNCE_MS = 100;
const FITTING_STEPS = 4;

export interface ViewState {
  connection: 'connecting' | 'connected' | 'reconnecting' | 'closed';
  route?: Attachment['route'];
  closed?: Closed;
  epoch?: number;
  grid?: Grid;
  /** This view would size the terminal, but another viewer or a setting does. */
  isSizedElsewhere: boolean;
  isScrolledBack: boolean;
  matches?: FindMatches;
  /** How many snapshots with the history have been drawn. */
  wholeSnapshots?: number;
}

export interface ViewSettings extends Omit<Appearance, 'quietCursor'> {
  painter: LoadedPainter;
  stockWheel: boolean;
}

export interface ViewListener {
  changed(state: ViewState): void;
  refused(error: BerthError): void;
  /** If this is set, the view stays open when its token is refused, and waits for `reconnect`. */
  unauthorized?(error: BerthError): void;
  notice(text: string): void;
  drawn?(): void;
  link(url: string, hasModifier: boolean): void;
  copy(text: string): void;
}

export interface ViewOptions {
  client: Client;
  terminal: string;
  watch: boolean;
  settings: ViewSettings;
  listener: ViewListener;
}

export class TerminalView {
  state: ViewState = { connection: 'connecting', isSizedElsewhere: false, isScrolledBack: false };
  private readonly scrollBox = new ScrollBox();
  private readonly images = new ImageSet();
  private readonly paintQueue: PaintQueue;
  private readonly disposal = new AbortController();
  private readonly gestures: GestureHandler;
  private readonly observer = new ResizeObserver(() => this.boxResized());
  private readonly visibility: Visibility;
  /** Its stream closed while nobody was looking, so the daemon takes the terminal's end for unread. */
  private hasClosedUnseen = false;
  private attachment!: Attachment;
  private settings: ViewSettings;
  /** Undefined while the view is hidden. */
  private sizing: SizingMode | undefined;
  private returnTo: Grid | undefined;
  private offered = '';
  private readonly sizeOffers = new SizeOffers();
  /** Input that waits for the first snapshot and a prompt, which tell the program's modes. */
  private queuedInput: TypedInput[] = [];
  /** Overrides the font size in `pan` mode. `fittedTo` is unset after a pinch, which stops automatic fitting. */
  private zoom: { fontSize: number; fittedTo?: string } | undefined;
  private painterName!: PainterName;
  /** After a change of painter the grid stays, in a smaller font if need be, until the box or the font changes. */
  private keptGrid: { window: Grid; fontSize: number; layoutKey: string } | undefined;
  private failures = 0;
  private isAgentControlled = false;
  private followsCursor = true;
  private cell = '';
  /** Set while the box is changing size. */
  private resizing: ReturnType<typeof setTimeout> | undefined;
  private settling: ReturnType<typeof setTimeout> | undefined;

  constructor(
    parent: HTMLElement,
    sizing: SizingMode,
    private readonly options: ViewOptions,
  ) {
    const { box } = this.scrollBox;
    this.settings = options.settings;
    this.sizing = sizing;
    parent.append(box);
    adoptStyleSheet(box, css);
    this.paintQueue = new PaintQueue(this.createPainter());
    this.gestures = new GestureHandler(
      box,
      {
        painter: () => this.painter,
        rows: () => this.state.grid?.rows ?? 1,
        usesStockWheel: () => this.settings.stockWheel,
        pinch: (scale, centre, isOver) => this.pinch(scale, centre, isOver),
        panned: () => {
          this.followsCursor = false;
        },
      },
      this.disposal.signal,
    );
    this.observer.observe(box);
    this.visibility = new Visibility(box, (isLookedAt) => this.lookingChanged(isLookedAt), this.disposal.signal);
    this.restyle();
    this.attach();
  }

  get painter(): Painter {
    return this.paintQueue.painter;
  }

  /** The absolute number of the screen's top row, as it is drawn. */
  get top(): number {
    return this.paintQueue.top;
  }

  get diagnostics(): ViewerFacts {
    const { renderer, contextLosses } = this.painter;
    return {
      ...this.attachment.facts,
      painter: { name: this.painterName, renderer, contextLosses, failures: this.failures },
    };
  }

  show(parent: HTMLElement, sizing: SizingMode): void {
    if (this.scrollBox.box.parentElement !== parent) parent.append(this.scrollBox.box);
    this.replacePainter();
    if (sizing === this.sizing) return;
    this.returnTo = sizing === 'borrow' ? this.state.grid : undefined;
    this.sizing = sizing;
    this.zoom = undefined;
    this.followsCursor = true;
    this.restyle();
    this.layOut(sizing === 'borrow');
  }

  /** Removes the view from the document. It stays connected, and stops sizing the terminal. */
  hide(): void {
    this.scrollBox.box.remove();
    this.sizing = this.returnTo = undefined;
    this.layOut();
  }

  configure(settings: ViewSettings): void {
    const hasNewColors = settings.colors !== this.settings.colors;
    this.settings = settings;
    if (this.zoom?.fittedTo) this.zoom = undefined;
    this.replacePainter();
    this.restyle();
    this.layOut();
    this.attachment.setTheme(this.theme());
    if (hasNewColors) this.repaint();
  }

  markAgentControl(isAgentControlled: boolean): void {
    if (isAgentControlled === this.isAgentControlled) return;
    this.isAgentControlled = isAgentControlled;
    this.restyle();
    this.painterChanged();
  }

  takeSize(): void {
    this.layOut(true);
  }

  /** Input that does not come through the painter also brings the prompt into view. */
  showPrompt(): void {
    this.followsCursor = true;
    this.paintQueue.scrollToEnd();
    this.painterChanged();
  }

  /** Sends what was typed before this view could take it. */
  typeAhead(inputs: TypedInput[]): void {
    const isLive = this.state.grid && this.queuedInput.length === 0;
    this.queuedInput = [...this.queuedInput, ...inputs];
    if (isLive) this.flushInput();
    else if (inputs.length > 0) setTimeout(() => this.flushInput(), TYPE_AHEAD_MS);
  }

  /** Attaches again to a terminal that ended and was restarted. */
  reattach(): void {
    if (this.state.connection === 'closed') this.attach();
  }

  /** Reconnects after the client has got a new token. */
  reconnect(): void {
    this.attachment.reconnect();
  }

  async jumpToCommand(step: 1 | -1): Promise<void> {
    const { lines } = await this.options.client.landmarks(this.options.terminal);
    const { top } = this.paintQueue;
    const shown = top - this.painter.geometry.scrolledBack;
    const line = step < 0 ? lines.findLast((one) => one < shown) : (lines.find((one) => one > shown) ?? top);
    if (line !== undefined) this.painter.scrollBackTo(top - line);
  }

  dispose(): void {
    this.flushInput();
    this.disposal.abort();
    clearTimeout(this.settling);
    clearTimeout(this.resizing);
    this.observer.disconnect();
    // What was typed just before must still arrive.
    const { attachment } = this;
    attachment.offer({ maySize: false });
    attachment.setLooking(false);
    void attachment.delivered().then(() => attachment.close());
    this.painter.dispose();
    this.images.clear();
    this.scrollBox.box.remove();
  }

  private createPainter(): Painter {
    const { box, host } = this.scrollBox;
    const { listener, watch } = this.options;
    this.painterName = this.settings.painter.name;
    const painter = this.settings.painter.create(host, this.appearance(), {
      input: (data) => this.type(data),
      changed: () => this.painterChanged(),
      link: listener.link,
      copy: (text) => box.matches(':focus-within') && !watch && listener.copy(text),
      found: (matches) => this.update({ matches }),
      lost: () => {
        this.failures++;
        this.repaint();
      },
    });
    painter.setImages?.(this.images);
    return painter;
  }

  /** Switches to the chosen painter without resizing the terminal. A hidden view switches when it is shown. */
  private replacePainter(): void {
    const { box } = this.scrollBox;
    if (this.painterName === this.settings.painter.name || !box.isConnected) return;
    const hadFocus = box.matches(':focus-within');
    const { window } = this.offer();
    this.keptGrid = window && { window, fontSize: this.settings.fontSize, layoutKey: this.layoutKey() };
    this.paintQueue.replacePainter(() => this.createPainter());
    this.attachment.setAlign(this.needsAlignment);
    this.attachment.setTheme(this.theme());
    this.repaint();
    if (hadFocus) this.painter.focus();
  }

  /** An exited terminal's attachment is closed, so its screen is fetched by attaching again. */
  private repaint(): void {
    if (this.state.closed?.reason === 'exited') this.attach();
    else this.attachment.repaint();
  }

  private get needsAlignment(): boolean {
    return !PAINTERS[this.painterName].capabilities.sameWidths;
  }

  private attach(): void {
    const { client, terminal, watch, listener } = this.options;
    const offer = this.offer();
    this.offered = JSON.stringify(offer);
    this.sizeOffers.add(offer.window);
    this.attachment = client.attach(terminal, {
      ...offer,
      align: this.needsAlignment,
      ...{ watch, history: 'after', theme: this.theme(), looking: this.visibility.isLookedAt },
      onSnapshot: async (snapshot) => {
        const { grid, epoch } = snapshot;
        if ((await this.paintQueue.snapshot(snapshot)) === 'superseded') return;
        if (this.zoom?.fittedTo && this.state.grid && !sameGrid(grid, this.state.grid)) this.zoom = undefined;
        this.update({ grid, epoch, wholeSnapshots: (this.state.wholeSnapshots ?? 0) + Number(!snapshot.partial) });
        this.layOut();
        this.flushInputAtPrompt();
        if (this.queuedInput.length > 0) setTimeout(() => this.flushInput(), PROMPT_MS);
      },
      onOutput: async ({ bytes, top, padding }) => {
        if (padding) return;
        await this.paintQueue.output(bytes, top);
        this.flushInputAtPrompt();
        listener.drawn?.();
      },
      onImages: (update, data) => this.images.update(update, data),
      onProbe: async () => {
        await this.paintQueue.drawn;
        return {
          painter: this.diagnostics.painter,
          sight: { rows: this.painter.rows(), cursor: this.painter.geometry.cursor },
        };
      },
      onConnection: (isConnected) =>
        this.update({ connection: isConnected ? 'connected' : 'reconnecting', route: this.attachment.route }),
      onInputRefused: listener.refused,
      onUnauthorized: listener.unauthorized,
      onInputDropped: () => listener.notice('The connection was down for too long, so what you typed was dropped.'),
    });
    this.update({ connection: 'connecting', closed: undefined });
    this.hasClosedUnseen = false;
    void this.attachment.closed.then((closed) => {
      this.hasClosedUnseen = !this.visibility.isLookedAt;
      this.update({ connection: 'closed', closed });
    });
  }

  private lookingChanged(isLookedAt: boolean): void {
    this.attachment.setLooking(isLookedAt);
    if (!isLookedAt || !this.hasClosedUnseen) return;
    this.hasClosedUnseen = false;
    // A closed stream can say nothing, so another looks in for a moment.
    const { client, terminal } = this.options;
    const glance: Attachment = client.attach(terminal, {
      watch: true,
      history: 'none',
      onSnapshot: () => glance.close(),
      onOutput() {},
    });
  }

  /** Until a new shell shows its prompt, the tty would edit the line itself, and a paste would not be bracketed. */
  private flushInputAtPrompt(): void {
    if (this.queuedInput.length > 0 && this.painter.geometry.cursor.x > 0) this.flushInput();
  }

  private flushInput(): void {
    replay(this.queuedInput.splice(0), this.painter, (text) => this.type(text));
  }

  private type(data: string | Uint8Array): void {
    const { watch, listener } = this.options;
    if (watch) return;
    if (this.queuedInput.length > 0) return void this.queuedInput.push({ text: data });
    if (data.length > MAX_PASTE_BYTES)
      return listener.notice(`A paste may be ${MAX_PASTE_BYTES / MiB} MiB at most. Nothing was sent.`);
    this.followsCursor = true;
    if (this.resizing) this.endResize();
    void this.attachment.write(data);
  }

  private appearance(): Appearance {
    return {
      ...this.settings,
      fontSize: this.zoom?.fontSize ?? this.keptGrid?.fontSize ?? this.settings.fontSize,
      quietCursor: this.isAgentControlled,
    };
  }

  private theme(): Parameters<Attachment['setTheme']>[0] {
    const { foreground, background, palette } = this.settings.colors;
    const { width, height } = this.painter.geometry.cell;
    const pixels = (length: number): number => Math.max(1, Math.round(length * devicePixelRatio));
    // A painter that is hidden has not measured its cells.
    const cell = width > 0 ? { width: pixels(width), height: pixels(height) } : undefined;
    return { foreground, background, palette, cell, images: this.painter.setImages ? [...IMAGE_PROTOCOLS] : [] };
  }

  private offer(): Parameters<Attachment['offer']>[0] {
    const sizes = this.sizing === 'fill' || this.sizing === 'borrow';
    const availableGrid =
      sizes && !this.options.watch ? this.scrollBox.availableGrid(this.painter.geometry) : undefined;
    const window = availableGrid && (this.keptGrid?.window ?? availableGrid);
    return { window, maySize: window !== undefined, returnTo: window && this.returnTo };
  }

  private restyle(): void {
    this.scrollBox.box.style.background = this.settings.colors.background;
    this.painter.configure(this.appearance());
  }

  /** A single change, or the first of a drag, takes effect at once. */
  private boxResized(): void {
    this.layOut();
    clearTimeout(this.resizing);
    this.resizing = setTimeout(() => this.endResize(), RESIZE_DEBOUNCE_MS);
  }

  private endResize(): void {
    clearTimeout(this.resizing);
    this.resizing = undefined;
    this.layOut();
  }

  /** With `now`, the view takes over the size from any other viewer. */
  private layOut(now = false): void {
    if (this.disposal.signal.aborted) return;
    if (this.sizing === 'pan') this.fitFont();
    if (this.keptGrid) this.keepGrid(this.keptGrid);
    const offer = this.offer();
    const isNew = JSON.stringify(offer) !== this.offered;
    if (now || (isNew && !(this.resizing && offer.maySize))) {
      this.attachment.offer({ ...offer, now });
      this.offered = JSON.stringify(offer);
      this.sizeOffers.add(offer.window);
    }
    this.painterChanged();
    const { grid, connection } = this.state;
    const settleMs =
      offer.window && grid && connection === 'connected' ? this.sizeOffers.settleMs(offer.window, grid) : 0;
    clearTimeout(this.settling);
    this.settling = setTimeout(() => this.update({ isSizedElsewhere: settleMs > 0 }), settleMs);
  }

  private layoutKey(): string {
    const { offsetWidth, offsetHeight } = this.scrollBox.box;
    return `${offsetWidth}x${offsetHeight} ${this.settings.fontSize} ${this.settings.fontFamily}`;
  }

  private keepGrid(keptGrid: NonNullable<TerminalView['keptGrid']>): void {
    const fits = ({ cols, rows }: Grid = keptGrid.window): boolean =>
      cols >= keptGrid.window.cols && rows >= keptGrid.window.rows;
    if (keptGrid.layoutKey !== this.layoutKey()) {
      this.keptGrid = undefined;
      return this.restyle();
    }
    for (
      ;
      !fits(this.scrollBox.availableGrid(this.painter.geometry)) && keptGrid.fontSize > this.settings.fontSize / 2;
      this.restyle()
    )
      keptGrid.fontSize -= 0.25;
  }

  private fitFont(): void {
    const { scrollBox, state, zoom } = this;
    const fittedTo = `${scrollBox.box.offsetWidth} ${this.painterName} ${this.painter.renderer}`;
    if (!state.grid || (zoom && (zoom.fittedTo ?? fittedTo) === fittedTo)) return;
    this.zoom = { fontSize: this.settings.fontSize, fittedTo };
    // Cells may be whole pixels, so one step can fall short.
    for (let step = 0; step < FITTING_STEPS; step++) {
      this.restyle();
      this.zoom.fontSize = scrollBox.narrowedFontSize(this.zoom.fontSize, state.grid, this.painter.geometry);
    }
    this.restyle();
  }

  private pinch(scale: number, centre: { clientX: number; clientY: number }, isOver: boolean): void {
    const fontSize = this.scrollBox.preview(this.appearance().fontSize, scale, centre);
    if (!isOver) return;
    this.followsCursor = false;
    this.scrollBox.zoom(centre, () => {
      const before = this.painter.geometry.cell.width;
      this.zoom = { fontSize };
      this.restyle();
      return this.painter.geometry.cell.width / before;
    });
  }

  private painterChanged(): void {
    // A painter can call this from its constructor.
    if (!this.attachment || this.disposal.signal.aborted) return;
    const { scrollBox, painter, state } = this;
    const { geometry, renderer } = painter;
    const cell = JSON.stringify(geometry.cell);
    // The cell size changes with the font, the pixel density or the renderer.
    if (cell !== this.cell)
      queueMicrotask(() => {
        this.attachment.setTheme(this.theme());
        this.layOut();
      });
    this.cell = cell;
    this.gestures.syncScrollTarget();
    if (scrollBox.box.dataset.renderer !== renderer) scrollBox.box.dataset.renderer = renderer;
    scrollBox.markCursor(this.isAgentControlled ? geometry : undefined, state.grid?.rows ?? 0);
    const { isScrolledBack } = this.paintQueue;
    if (this.followsCursor && !isScrolledBack && (state.isSizedElsewhere || this.sizing === 'pan'))
      scrollBox.followCursor(geometry);
    if (state.isScrolledBack !== isScrolledBack) this.update({ isScrolledBack });
  }

  private update(changes: Partial<ViewState>): void {
    if (this.disposal.signal.aborted) return;
    const wasSizedElsewhere = this.state.isSizedElsewhere;
    this.state = { ...this.state, ...changes };
    if (wasSizedElsewhere !== this.state.isSizedElsewhere) {
      this.scrollBox.box.classList.toggle('is-sized-elsewhere', !wasSizedElsewhere);
      this.scrollBox.box.scrollTo(0, 0);
      this.painterChanged();
    }
    this.options.listener.changed(this.state);
  }
}
