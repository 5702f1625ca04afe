// A terminal's viewers, and which of them it takes its size and colours from.

import { EventEmitter } from 'node:events';
import { BerthError } from '../../protocol/errors.ts';
import { type Grid, sameGrid } from '../../protocol/grid.ts';
import type { SizePolicy } from '../../protocol/schemas.ts';
import type { FromViewer, Sizing, Theme } from '../../protocol/stream-schemas.ts';
import type { Point } from '../../screen/state.ts';
import type { ConfigFile } from '../base/config/file.ts';
import type { EventLog } from '../base/event-log.ts';
import type { Limits } from '../base/limits.ts';
import type { KnownActor } from '../base/principal.ts';
import type { Launch } from '../launch/launch.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { ColorReporter } from './color-reporter.ts';
import { chooseGrid, chooseSizer } from './size-rule.ts';
import type { Viewer } from './viewer.ts';
import { ViewerPresence } from './viewer-presence.ts';

/** After a daemon restart viewers return in any order. The one that was sizing gets this long to be among them. */
const RECONNECT_MS = 2000;
/** In a flood a slow viewer falls behind again and again; that is one event. */
const BEHIND_EVENT_MS = 10_000;

interface ViewerEvents {
  joined: [Viewer];
  /** This is now the viewer that the terminal is being used from. */
  active: [Viewer];
}

export class ViewerSet extends EventEmitter<ViewerEvents> {
  /** The viewer whose window the grid follows. */
  sizer: Viewer | undefined;
  readonly presence: ViewerPresence;
  private readonly colorReporter: ColorReporter;
  private viewers: Viewer[] = [];
  private fellBehindAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly terminal: Terminal,
    private readonly config: ConfigFile,
    private readonly events: EventLog,
    private readonly limits: Limits,
  ) {
    super();
    this.colorReporter = new ColorReporter(terminal);
    this.presence = new ViewerPresence(config);
    terminal.on('launch', (launch, isRelaunch) => this.followLaunch(launch, isRelaunch));
    for (const event of ['ended', 'closed', 'settled'] as const) terminal.on(event, () => this.refresh());
    terminal.input.listen(({ kind, writer }) => void (kind === 'keys' && this.typedBy(writer)));
  }

  get size(): number {
    return this.viewers.length;
  }

  get all(): readonly Viewer[] {
    return this.viewers;
  }

  /** Lists each actor once, however many viewers they have. */
  get actors(): KnownActor[] {
    return [...new Map(this.viewers.map(({ actor }) => [actor.id, actor])).values()];
  }

  get sizePolicy(): SizePolicy {
    return this.terminal.record.sizePolicy ?? this.config.settings.size_policy;
  }

  /** The theme with which to answer the program. */
  theme(): Theme {
    const offered = this.themeSource?.theme;
    if (!offered?.background) this.colorReporter.answeredWithoutViewer();
    return { ...this.config.settings.theme, ...offered };
  }

  join(viewer: Viewer): void {
    const { record, grid } = this.terminal;
    // A viewer that reconnects replaces its old connection, which may still look alive.
    for (const stale of this.viewers.filter(({ hello }) => hello.writer === viewer.hello.writer)) {
      stale.flow.end('error', new BerthError('cancelled', 'Another connection has taken over this viewer.').toJSON());
      this.leave(stale);
    }
    this.limits.assertWithinLimit('viewers', this.size, record, (most) => `${record.name} already has ${most} viewers`);
    if (viewer.inside?.features.get(ViewerSet).reaches(this.terminal)) {
      throw new BerthError(
        'attach_loop',
        `${record.name} would be showing itself. Detach first, or attach from another window.`,
      );
    }
    this.viewers.push(viewer);
    viewer.painter.on('fellBehind', () => this.publishFellBehind());
    this.terminal.launch?.handle.expediteOutput();
    this.events.publish('viewer.attached', this.terminal.subject, { viewers: this.size });
    this.emit('joined', viewer);
    this.presence.setLooking(viewer, viewer.hello.looking);
    const wasCropped = viewer.hello.resume?.ownsScreen && viewer.hello.window && !sameGrid(viewer.hello.window, grid);
    if (wasCropped) setTimeout(() => this.restoreSizer(), RECONNECT_MS);
    else this.updateSizer(viewer.sizing.returnTo && viewer, viewer);
    viewer.painter.refresh();
  }

  leave(viewer: Viewer): void {
    viewer.flow.disconnected();
    if (!this.viewers.includes(viewer)) return;
    // The grace for a controller who is gone starts now.
    this.terminal.control.review();
    this.viewers = this.viewers.filter((other) => other !== viewer);
    this.presence.setLooking(viewer, false);
    this.events.publish('viewer.detached', this.terminal.subject, { viewers: this.size });
    if (viewer.offeredWindow) this.replaceSizer(viewer, viewer.sizing.returnTo);
    if (this.sizer) this.emit('active', this.sizer);
  }

  resized(viewer: Viewer, { cursor, ...window }: FromViewer['window']): void {
    const showedAll = sameGrid(viewer.painter.window ?? window, this.terminal.grid);
    viewer.painter.resize(window);
    this.updateSizer();
    if (viewer === this.sizer || (viewer.offeredWindow && this.sizePolicy === 'largest')) {
      const grid = chooseGrid(this.sizePolicy, this.viewers, this.sizer);
      this.resize(grid, showedAll && grid && sameGrid(grid, window) ? cursor : undefined);
    }
    viewer.painter.refresh();
  }

  setSizing(viewer: Viewer, { window, ...sizing }: Sizing, now = false): void {
    const { returnTo } = viewer.sizing;
    viewer.sizing = sizing;
    if (window) viewer.painter.resize(window);
    if (!viewer.offeredWindow) this.replaceSizer(viewer, returnTo);
    else this.updateSizer(now ? viewer : undefined);
    if (viewer === this.sizer || this.sizePolicy === 'largest') this.applySizeRule();
    viewer.painter.refresh();
  }

  sizeByHand(grid: Grid): Promise<void> {
    this.terminal.update({ isSizedByHand: true });
    return this.terminal.resizer.request(grid);
  }

  setTheme(viewer: Viewer, theme: Theme): void {
    const drawsOthers = `${theme.images ?? ''}` !== `${viewer.theme.images ?? ''}`;
    viewer.theme = theme;
    if (drawsOthers) viewer.painter.reviewImages();
    this.noteTheme();
  }

  private followLaunch(launch: Launch, isRelaunch: boolean): void {
    launch.on('output', (batch, screen) => {
      for (const { painter } of this.viewers) painter.show(batch, screen);
    });
    launch.on('evicted', () => {
      for (const { painter } of this.viewers) painter.reviewImages();
    });
    // A viewer's own reflow is never trusted.
    launch.on('repaint', (cause) => {
      for (const { painter } of this.viewers) {
        if (cause === 'resize') painter.surface.reprints?.resized();
        painter.invalidate();
      }
      this.refresh();
    });
    if (isRelaunch) for (const { painter } of this.viewers) painter.relaunched();
    else if (this.sizer) this.emit('active', this.sizer);
    this.noteCellSize();
    this.applySizeRule();
    this.refresh();
  }

  private refresh(): void {
    for (const { painter } of this.viewers) painter.refresh();
  }

  private typedBy(writer: string): void {
    const viewer = this.viewers.find((one) => one.writer === writer);
    if (viewer) this.presence.used(viewer);
    if (!viewer || viewer === this.sizer) return;
    this.emit('active', viewer);
    this.updateSizer(viewer);
  }

  private publishFellBehind(): void {
    if (performance.now() - this.fellBehindAt < BEHIND_EVENT_MS) return;
    this.fellBehindAt = performance.now();
    this.events.publish('viewer.fell_behind', this.terminal.subject, {});
  }

  /** Whether this terminal's output ends up in `target`. It cannot loop, since `join` refuses loops. */
  private reaches(target: Terminal): boolean {
    return (
      this.terminal === target || this.viewers.some(({ inside }) => inside?.features.get(ViewerSet).reaches(target))
    );
  }

  /** The viewer whose colours are reported to programs. */
  private get themeSource(): Viewer | undefined {
    return this.sizer ?? this.viewers.find(({ hello, theme }) => !hello.watch && theme.background);
  }

  /** The viewer no longer sizes. If it had borrowed the size and nobody else wants that, the old grid comes back. */
  private replaceSizer(viewer: Viewer, returnTo: Grid | undefined): void {
    const wasSizer = viewer === this.sizer;
    this.updateSizer();
    if (wasSizer && !this.sizer && this.sizePolicy !== 'fixed') this.resize(returnTo);
  }

  /** A grid that was set by hand stays until the sizing viewer changes. */
  private updateSizer(typist?: Viewer, newcomer?: Viewer): void {
    const before = this.sizer;
    this.sizer = chooseSizer(newcomer && !before ? [newcomer] : this.viewers, before, typist);
    if (this.sizer !== before || this.sizePolicy === 'largest') this.applySizeRule();
    this.noteTheme();
  }

  private restoreSizer(): void {
    if (this.terminal.record.isSizedByHand) this.sizer = chooseSizer(this.viewers, this.sizer);
    this.updateSizer();
  }

  private noteCellSize(): void {
    const cell = this.sizer?.theme.cell;
    if (cell && this.terminal.isRunning) this.terminal.launch?.setCellSize(cell);
  }

  /** With nobody looking, a program may as well keep the colours that it has. */
  private noteTheme(): void {
    this.noteCellSize();
    const theme = this.themeSource?.theme;
    if (theme?.background) this.colorReporter.offered(theme);
  }

  private applySizeRule(): void {
    this.resize(chooseGrid(this.sizePolicy, this.viewers, this.sizer));
  }

  private resize(grid: Grid | undefined, outerCursor?: Point): void {
    if (grid && this.terminal.record.isSizedByHand) this.terminal.update({ isSizedByHand: undefined });
    // It fails only if the terminal has ended or its keeper is unreachable. Viewers get a cropped view then.
    if (grid && this.terminal.isRunning) this.terminal.resizer.request(grid, outerCursor).catch(() => {});
  }
}
