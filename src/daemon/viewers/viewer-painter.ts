// Keeps one viewer's screen equal to the terminal's. The viewer is either current, and gets output as it is parsed, or
// stale, and gets nothing until it can take a snapshot. So a slow viewer costs little memory, and slows no program.
// Where a long history would keep the screen waiting, the screen comes alone first, as a partial snapshot.

/** How often a cropped view is updated. */
const FRAME_MS = 16;
const PARTIAL_FRAME_MS = 40;
const RETRY_MS = 500;
const REPRINT_PAUSE_MS = 150;

import { EventEmitter } from 'node:events';
import { BerthError, codeOf } from '../../protocol/errors.ts';
import type { Grid } from '../../protocol/grid.ts';
import type { Progress, StreamInfo } from '../../protocol/stream.ts';
import type { FromViewer, Hello, Theme } from '../../protocol/stream-schemas.ts';
import type { Screen } from '../../screen/screen.ts';
import type { Steps } from '../base/scheduler.ts';
import type { Batch } from '../launch/batch.ts';
import type { Launch } from '../launch/launch.ts';
import { UNKNOWN_EXIT } from '../launch/log-reader.ts';
import type { Terminal } from '../terminals/terminal.ts';
import type { FlowControl } from './flow-control.ts';
import { type ImageFeed, OuterImageFeed, PainterImageFeed } from './image-feeds.ts';
import type { Surface } from './surfaces.ts';
import { EmulatorSurface, OuterSurface } from './surfaces.ts';
export class ViewerPainter extends EventEmitter<{ fellBehind: [] }> {
  readonly surface: Surface;
  /** The size of the viewer's window, if it has told it. */
  window: Grid | undefined;
  /** `outdated` is a cropped view that needs an update. */
  private state: 'current' | 'outdated' | 'stale' = 'stale';
  private isPainting = false;
  private pause: NodeJS.Timeout | undefined;
  private reprintPause: NodeJS.Timeout | undefined;
  /** Where a viewer that has reconnected says it is. */
  private resumeSequence: number | undefined;
  /** The position of the partial snapshot that it has, if that is what it has. */
  private partialAt: number | undefined;
  private lastProgress: Progress = { sequence: 0, top: 0 };
  private readonly images: ImageFeed;
  private lacksImages = false;

  constructor(
    private readonly terminal: Terminal,
    private readonly flow: FlowControl,
    private readonly hello: Hello,
    private readonly theme: () => Theme,
  ) {
    super();
    const resume = hello.resume?.epoch === terminal.record.epoch ? hello.resume : undefined;
    const seen = { top: resume?.top, ownsScreen: resume?.ownsScreen ?? false };
    this.window = hello.window;
    this.resumeSequence = resume?.sequence;
    this.surface =
      hello.surface === 'outer'
        ? new OuterSurface(hello.window ?? terminal.grid, seen, hello.notice)
        : new EmulatorSurface(hello.history, hello.align);
    // A window that grew may have pulled lines back from its scrollback, which must not be painted over. How many
    // one that shrank has pushed there is unknown, and a wrong guess would lose some.
    if (
      resume?.resized &&
      this.window &&
      this.window.rows >= terminal.grid.rows &&
      this.surface instanceof OuterSurface
    )
      this.surface.resized(this.window);
    this.images =
      this.surface instanceof OuterSurface
        ? new OuterImageFeed(this.surface)
        : new PainterImageFeed(hello.resume !== undefined);
  }

  get isCurrent(): boolean {
    return this.state !== 'stale' && !this.flow.isClosed;
  }

  /** A snapshot would be out of date at once, since the grid is about to follow this window. */
  private get awaitsResize(): boolean {
    return this.window !== undefined && this.terminal.resizer.isHeadingFor(this.window);
  }

  show(batch: Batch, screen: Screen): void {
    const { flow, surface } = this;
    if (flow.isClosed) return;
    if (batch.length > 0) this.reprintPause?.refresh();
    if (surface.reprints?.hasBegun(screen)) return this.awaitReprint(batch);
    const bytes = this.images.output(surface.output(batch), screen);
    if (this.state === 'stale') return flow.countMissed(bytes.length);
    if (flow.isOverrun) return this.fallBehind();
    if (!surface.origin) {
      flow.enqueue(this.progress(screen, bytes), bytes);
      return this.reviewImages(screen);
    }
    if (bytes.length > 0) flow.send('output', this.lastProgress, bytes);
    this.state = 'outdated';
    this.refresh();
  }

  /** Call this when the images, or what the viewer can draw, may have changed. Without the screen, it assumes so. */
  reviewImages(screen?: Screen): void {
    this.lacksImages ||= !screen || this.images.isBehind(screen, this.theme());
    if (this.lacksImages) this.refresh();
  }

  /** The viewer's screen can no longer be trusted. */
  invalidate(): void {
    this.flow.flush();
    this.partialAt = undefined;
    this.state = 'stale';
  }

  /** Takes effect at the next `refresh`. `top` is the first line of history that the viewer has not drawn. */
  requestRepaint({ top, notice }: FromViewer['repaint'] = {}): void {
    this.invalidate();
    if (this.surface instanceof OuterSurface) this.surface.notice = notice;
    if (top !== undefined) this.surface.rewind(top);
    this.resumeSequence = undefined;
  }

  resize(window: Grid): void {
    this.window = window;
    if (!(this.surface instanceof OuterSurface)) return;
    this.surface.resized(window);
    this.resumeSequence = undefined;
    this.invalidate();
  }

  relaunched(): void {
    this.resumeSequence = undefined;
    this.surface.relaunched();
    this.invalidate();
  }

  drawn(bytes: number): void {
    this.flow.refund(bytes);
    if (this.flow.hasQueue && this.flow.isOverrun) this.fallBehind();
    this.refresh();
  }

  /** Sends the update, snapshot or exit that the viewer needs, if it has room for it. */
  refresh(): void {
    const { terminal, flow } = this;
    const { launch, record } = terminal;
    if (flow.isClosed || this.isPainting || this.pause) return;
    const isOver = !terminal.isRunning && !terminal.isRestarting;
    if (!launch) {
      if (isOver) flow.end('error', terminal.lostError().toJSON());
    } else if (this.state === 'current' && this.lacksImages && !(isOver && this.surface.origin)) {
      if (flow.hasRoomForSnapshot && !flow.hasQueue) void this.paint(launch);
    } else if (this.state === 'current') {
      if (isOver && this.surface.origin) {
        this.requestRepaint();
        this.refresh();
      } else if (isOver) flow.end('exit', record.exit ?? UNKNOWN_EXIT);
    } else if (flow.hasRoomForSnapshot && !this.awaitsResize && !flow.measureIfUnsure()) void this.paint(launch);
  }

  /** Replaces the batch with a snapshot. */
  private awaitReprint(batch: Batch): void {
    const announced = batch.bytes('announcement');
    if (this.state !== 'stale' && announced.length > 0) this.flow.enqueue(this.lastProgress, announced);
    this.invalidate();
    this.refresh();
    this.reprintPause ??= setTimeout(() => this.reviewReprint(), REPRINT_PAUSE_MS).unref();
  }

  private reviewReprint(): void {
    const { reprints } = this.surface;
    if (reprints?.paused()) {
      this.invalidate();
      this.refresh();
    }
    if (reprints?.isWithholding && !this.flow.isClosed) this.reprintPause?.refresh();
    else this.reprintPause = undefined;
  }

  private fallBehind(): void {
    const reached = this.flow.dropQueue();
    if (reached) this.surface.rewind(reached.top);
    this.state = 'stale';
    this.emit('fellBehind');
  }

  private progress(screen: Screen, output?: Uint8Array): Progress {
    const progress = { sequence: this.terminal.launch?.position ?? 0, ...this.surface.progress(screen, output) };
    this.lastProgress = { ...progress, undo: undefined };
    return progress;
  }

  private async paint(launch: Launch): Promise<void> {
    this.isPainting = true;
    let pauseMs = 0;
    try {
      const isStale = this.state !== 'current';
      const isFlooded = isStale && this.flow.checkFlood() && this.terminal.isRunning;
      const comesFirst =
        isStale &&
        this.hello.history === 'after' &&
        this.partialAt === undefined &&
        this.resumeSequence !== launch.position;
      const isPartial =
        (isFlooded || comesFirst) && (await launch.withScreen((screen) => this.sendPartial(launch, screen)));
      if (!isPartial)
        await launch.withScreen((screen) => (isStale ? this.bringUpToDate(launch, screen) : this.sendImage(screen)));
      if (this.surface.origin) pauseMs = FRAME_MS;
      else if (isPartial && isFlooded) pauseMs = PARTIAL_FRAME_MS;
    } catch (error) {
      if (codeOf(error) === 'keeper_unreachable' || launch.isClosed) pauseMs = RETRY_MS;
      else this.flow.end('error', BerthError.from(error).toJSON());
    }
    this.isPainting = false;
    if (pauseMs === 0) return this.refresh();
    this.pause = setTimeout(() => {
      this.pause = undefined;
      this.refresh();
    }, pauseMs);
  }

  private mayPaint(launch: Launch): boolean {
    return !this.flow.isClosed && launch === this.terminal.launch && !this.awaitsResize;
  }

  private locationOf({ grid, emulator: { scrollback } }: Screen): StreamInfo {
    return { terminal: this.terminal.record.id, epoch: this.terminal.record.epoch, grid, scrollback };
  }

  /** Returns false if a full snapshot would be no larger, or this surface cannot take a partial one. */
  private *sendPartial(launch: Launch, screen: Screen): Steps<boolean> {
    const sequence = launch.position;
    if (this.partialAt === sequence) return true;
    const partial = this.state === 'stale' && screen.emulator.top > 0 && (yield* this.surface.partial(screen));
    if (!partial || !this.mayPaint(launch)) return false;
    this.partialAt = sequence;
    this.resumeSequence = undefined;
    this.flow.send(
      'snapshot',
      { ...partial.progress, sequence, ...this.locationOf(screen), partial: true, hasNotice: this.surface.hasNotice },
      this.images.snapshot(partial.bytes, screen, this.theme()),
    );
    return true;
  }

  /** The screen stands still meanwhile, so the epoch, the sequence, the grid and the snapshot belong together. */
  private *bringUpToDate(launch: Launch, screen: Screen): Steps {
    const { surface, terminal, state, resumeSequence } = this;
    if (!this.mayPaint(launch)) return;
    const location = this.locationOf(screen);
    this.resumeSequence = this.partialAt = undefined;
    this.state = 'current';
    if (state === 'outdated' && !surface.reprints?.isDue(screen)) {
      const changes = this.images.output(yield* surface.update(screen), screen);
      this.flow.send('output', this.progress(screen), changes);
    } else if (resumeSequence === launch.position && surface.fits(screen) && !this.images.needsSnapshot(screen)) {
      this.flow.send('unchanged', { ...this.progress(screen), ...location });
    } else {
      const drawing = yield* surface.snapshot(screen, !terminal.isRunning && !terminal.isRestarting);
      const bytes = this.images.snapshot(drawing, screen, this.theme());
      if (launch === terminal.launch)
        this.flow.send('snapshot', { ...this.progress(screen), ...location, hasNotice: surface.hasNotice }, bytes);
    }
    this.lacksImages = this.images.isBehind(screen, this.theme());
  }

  private *sendImage(screen: Screen): Steps {
    const { images, flow } = this;
    if (this.state === 'current' && images.isBehind(screen, this.theme())) {
      const { bytes, images: update } = yield* images.next(screen, this.theme());
      // A viewer that has gone stale meanwhile gets a snapshot, which an outer terminal's images follow anew.
      if (update || this.state === 'current') flow.sendImage({ ...this.lastProgress, images: update }, bytes);
    }
    this.lacksImages = images.isBehind(screen, this.theme());
  }
}
