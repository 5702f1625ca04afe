// A view of one terminal that outlives its connections.

import { toBytes } from '../common/bytes.ts';
import type { ViewerFacts } from '../protocol/diagnosis.ts';
import { BerthError } from '../protocol/errors.ts';
import { fingerprint, type ScreenText } from '../protocol/findings.ts';
import { type Grid, sameGrid } from '../protocol/grid.ts';
import type { ImageUpdate } from '../protocol/images.ts';
import { MAX_NOTICE_LENGTH } from '../protocol/limits.ts';
import { hostOf, LOCAL_HOST, onHost, withoutHost } from '../protocol/names.ts';
import type { Exit } from '../protocol/schemas.ts';
import {
  CLOSE_DAEMON_STOPPED,
  fromViewer,
  INPUT_WINDOW_BYTES,
  PACED_CREDIT_BYTES,
  type Progress,
  type StreamInfo,
  toViewer,
} from '../protocol/stream.ts';
import type { FromViewer, Theme } from '../protocol/stream-schemas.ts';
import { openDirect } from './direct.ts';
import { InputQueue } from './input-queue.ts';
import { backOff, randomId, type Socket, type SocketListener, type Transport } from './transport.ts';

export type Snapshot = Progress & StreamInfo & { bytes: Uint8Array; partial?: boolean; hasNotice?: boolean };
/** `padding` draws nothing. It is sent to time the link. */
export type Output = Progress & { bytes: Uint8Array; padding?: string };

export type Closed =
  | { reason: 'detached' }
  | { reason: 'exited'; exit: Exit }
  /** The terminal is gone or lost, or the daemon refused the viewer. */
  | { reason: 'failed'; error: BerthError };

export interface AttachOptions extends Partial<Omit<FromViewer['hello'], 'writer' | 'paced'>> {
  /** Return a promise from these two to be sent output no faster than you draw it. */
  onSnapshot(snapshot: Snapshot): unknown;
  onOutput(output: Output): unknown;
  /** For a painter whose theme names `images`. `data` belongs to the update's image. */
  onImages?(update: ImageUpdate, data: Uint8Array): unknown;
  onConnection?(isConnected: boolean): void;
  /** Some of these bytes may have arrived. None will be sent again. */
  onInputDropped?(bytes: number): void;
  /** The daemon dropped input, since another actor has control, this one may only watch, or the terminal is audit-blocked. */
  onInputRefused?(error: BerthError): void;
  /**
   * With this, a token that has expired or was revoked does not close the attachment. It waits for `reconnect`, and
   * keeps input as it does through an outage.
   */
  onUnauthorized?(error: BerthError): void;
  /** For `diagnose`: returns which painter this is, and its screen once all pending output is drawn. */
  onProbe?(): Promise<{ painter: ViewerFacts['painter']; sight: ScreenText }>;
  /** Input is kept through an outage of this length, 10 s by default. Older input would surprise the user. */
  keepInputMs?: number;
}

const KEEP_INPUT_MS = 10_000;
/** A keeper has this many attempts to restart a crashed daemon, before this client starts one. */
const ATTEMPTS_BEFORE_STARTING = 7;

export class Attachment {
  /** Never rejects. */
  readonly closed: Promise<Closed>;
  /** What the viewer last drew, in the form that `resume` takes. */
  position: FromViewer['hello']['resume'];
  /** How the last connection reached the terminal: locally, directly on another host, or relayed by the gateway. */
  route: NonNullable<ViewerFacts['transport']['route']> = 'local';
  private settle: ((closed: Closed) => void) | undefined;
  private readonly hello: FromViewer['hello'];
  private readonly inputQueue = new InputQueue();
  private socket: Socket | undefined;
  private isOpen = false;
  /** Aborts the current connection, or the wait for a new token. */
  private interrupt: () => void = () => {};
  private wasConnected = false;
  private attempts = 0;
  private readonly counts = { reconnects: 0, resyncs: 0, resizes: 0, sentBytes: 0, droppedBytes: 0, refusals: 0 };
  private lastSnapshot: StreamInfo | undefined;
  private outage: ReturnType<typeof setTimeout> | 'long' | undefined;
  /** When the outage began, by the wall clock. */
  private lostAt: number | undefined;

  constructor(
    private readonly transport: Transport,
    private readonly pathTo: (terminal: string, route: string) => string,
    private terminal: string,
    private readonly options: AttachOptions,
  ) {
    const {
      onSnapshot,
      onOutput,
      onImages,
      onConnection,
      onInputDropped,
      onInputRefused,
      onUnauthorized,
      onProbe,
      keepInputMs,
      resume,
      ...hello
    } = options;
    this.hello = { surface: 'painter', ...hello, writer: randomId(), paced: true };
    this.position = resume;
    this.closed = new Promise((resolve) => {
      this.settle = resolve;
    });
    this.run().catch((error) => this.finish({ reason: 'failed', error: BerthError.from(error) }));
  }

  get facts(): Omit<ViewerFacts, 'painter'> {
    const { reconnects, resyncs, resizes, ...input } = this.counts;
    const { epoch = null, sequence = null } = this.position ?? {};
    return {
      transport: { route: this.route, reconnects, resyncs, resizes, epoch, sequence },
      input: { ...input, unacknowledgedBytes: this.unacknowledgedBytes },
    };
  }

  get unacknowledgedBytes(): number {
    return this.inputQueue.pendingBytes;
  }

  /** Resolves when there is room for more. */
  write(input: string | Uint8Array): Promise<void> {
    if (!this.settle) return Promise.resolve();
    const bytes = typeof input === 'string' ? toBytes(input) : input;
    this.counts.sentBytes += bytes.length;
    this.inputQueue.add(bytes, this.wasConnected ? this.position?.epoch : undefined);
    if (this.outage === 'long') this.dropInput();
    this.flush();
    return this.inputQueue.drained(INPUT_WINDOW_BYTES);
  }

  /** Resolves once all input has been acknowledged or dropped. */
  delivered(): Promise<void> {
    return this.inputQueue.drained(0);
  }

  /** An outer terminal gives the `cursor` that it has after the change, so that no line is repeated in its scrollback. */
  resize(window: Grid, cursor?: FromViewer['window']['cursor']): void {
    this.hello.window = window;
    // The frame may be lost with the connection, so the next hello says it too, until a snapshot has come.
    if (this.hello.surface === 'outer' && this.position)
      this.position = { ...this.position, sequence: undefined, resized: true };
    this.send('window', { ...window, cursor });
  }

  /** Changes whether, and how, this viewer may set the terminal's size. */
  offer({ window, maySize, returnTo, now }: FromViewer['sizing']): void {
    Object.assign(this.hello, { window, maySize, returnTo });
    this.send('sizing', { window, maySize, returnTo, now });
  }

  /** Says whether a person can see what this viewer draws. A result stays unread until one can. */
  setLooking(looking: boolean): void {
    this.hello.looking = looking;
    this.send('credit', { bytes: 0, looking });
  }

  setTheme(theme: Theme): void {
    this.hello.theme = theme;
    this.send('theme', theme);
  }

  /**
   * Asks for a snapshot, now or on reconnecting. `top` says that the history from that line on was not drawn, and
   * `window` that the size has changed meanwhile.
   */
  repaint(top?: number, window?: Grid): void {
    if (this.position && top !== undefined) this.position = { ...this.position, top };
    this.invalidateScreen();
    this.send('repaint', { top, notice: this.hello.notice, window });
    // An older host reads no size in that frame.
    if (window) this.resize(window);
  }

  /** For an outer terminal: has a line shown among the program's rows, or with undefined no longer. */
  setNotice(notice: string | undefined): void {
    this.hello.notice = notice?.slice(0, MAX_NOTICE_LENGTH);
    this.repaint();
  }

  /** For a viewer that has changed its painter. Only a new stream can differ in `align`. */
  setAlign(align: boolean): void {
    if (align === (this.hello.align ?? false)) return;
    this.hello.align = align;
    this.invalidateScreen();
    this.reconnect();
  }

  /** Connects anew, with the token that the client has now. No input is lost or written twice, and the screen stays. */
  reconnect(): void {
    this.interrupt();
  }

  close(): void {
    this.finish({ reason: 'detached' });
  }

  private async run(): Promise<void> {
    let mayStartDaemon = true;
    while (this.settle) {
      const code = await this.connect().catch((error) => this.awaitToken(BerthError.from(error)));
      if (!this.settle) return;
      if (code === undefined) continue;
      this.beginOutage();
      // A daemon that was told to stop stays stopped.
      if (this.attempts === 0) mayStartDaemon = code !== CLOSE_DAEMON_STOPPED && this.route !== 'direct';
      if (!this.wasConnected) await this.transport.startDaemon();
      else if (mayStartDaemon && this.attempts >= ATTEMPTS_BEFORE_STARTING)
        await this.transport.startDaemon().catch(() => {});
      await backOff(this.attempts++);
    }
  }

  private awaitToken(error: BerthError): Promise<undefined> {
    if (error.code !== 'unauthorized' || !this.settle || !this.options.onUnauthorized) throw error;
    return new Promise((resolve) => {
      this.interrupt = () => resolve(undefined);
      this.options.onUnauthorized?.(error);
      if (this.settle) this.beginOutage();
    });
  }

  /** Resolves with the close code, or with undefined if it was interrupted. */
  private connect(): Promise<number | undefined> {
    let drawn = 0;
    let isCurrent = true;
    const grantCredit = (bytes: number): void => {
      drawn += bytes;
      if (drawn < PACED_CREDIT_BYTES || !isCurrent) return;
      this.send('credit', { bytes: drawn });
      drawn = 0;
    };
    return new Promise((resolve, reject) => {
      const end = (conclude: () => void): void => {
        if (!isCurrent) return;
        this.isOpen = isCurrent = false;
        this.inputQueue.rewind();
        opening.then((socket) => socket.close()).catch(() => {});
        conclude();
      };
      const listener: SocketListener = {
        open: () => {
          if (!isCurrent) return;
          this.dropStaleInput();
          this.isOpen = true;
          this.send('hello', { ...this.hello, resume: this.position });
          this.flush();
        },
        message: (frame) => {
          try {
            if (isCurrent) this.receive(frame, grantCredit);
          } catch (error) {
            end(() => reject(error));
          }
        },
        close: (code, lateMs = 0) =>
          end(() => {
            this.lostAt ??= Date.now() - lateMs;
            resolve(code);
          }),
      };
      this.interrupt = () => end(() => resolve(undefined));
      const opening = this.open(listener);
      opening.then(
        (socket) => {
          if (!isCurrent) return;
          this.socket = socket;
          if (this.route === 'direct') listener.open();
        },
        (error) => end(() => reject(error)),
      );
    });
  }

  private async open(listener: SocketListener): Promise<Socket> {
    const { transport, terminal } = this;
    const direct = await openDirect(transport, terminal, this.pathTo(terminal, 'direct'), listener);
    this.route = direct ? 'direct' : hostOf(terminal) === LOCAL_HOST ? 'local' : 'relayed';
    if (direct) return direct;
    const path = this.pathTo(terminal, 'stream');
    const mayBeBare = this.route === 'local' && this.hello.surface === 'outer';
    return (mayBeBare && (await transport.openBare?.(path, listener))) || transport.openSocket(path, listener);
  }

  private receive(bytes: Uint8Array, grantCredit: (bytes: number) => void): void {
    const frame = toViewer.decode(bytes);
    const draw = (drawing: unknown): void => {
      if (drawing === undefined) return grantCredit(bytes.length);
      Promise.resolve(drawing).then(
        () => grantCredit(bytes.length),
        (error) => this.finish({ reason: 'failed', error: BerthError.from(error) }),
      );
    };
    if (frame?.kind === 'output' && frame.header.images) draw(this.options.onImages?.(frame.header.images, frame.body));
    else if (frame?.kind === 'output') {
      const { sequence, top } = frame.header;
      // Output that was in flight when the screen became invalid does not make it valid again.
      if (this.position)
        this.position = {
          ...this.position,
          top,
          sequence: this.position.sequence === undefined ? undefined : sequence,
        };
      draw(this.options.onOutput({ ...frame.header, bytes: frame.body }));
    } else if (frame?.kind === 'snapshot' || frame?.kind === 'unchanged') {
      const { terminal, epoch, sequence, top } = frame.header;
      this.terminal = onHost(hostOf(this.terminal), withoutHost(terminal));
      const isPartial = frame.kind === 'snapshot' && frame.header.partial;
      this.position = { epoch, sequence: isPartial ? undefined : sequence, top };
      if (frame.kind === 'snapshot') {
        if (!isPartial) this.countSnapshot(frame.header);
        draw(this.options.onSnapshot({ ...frame.header, terminal: this.terminal, bytes: frame.body }));
      }
      this.endOutage();
    } else if (frame?.kind === 'ack') {
      this.inputQueue.acknowledge(frame.header.number);
      this.flush();
    } else if (frame?.kind === 'refused') {
      this.counts.refusals++;
      this.options.onInputRefused?.(this.errorOf(frame.header));
    } else if (frame?.kind === 'probe') void this.report(frame.header.id);
    else if (frame?.kind === 'exit') this.finish({ reason: 'exited', exit: frame.header });
    else if (frame?.kind === 'error') throw this.errorOf(frame.header);
  }

  private countSnapshot(now: StreamInfo): void {
    const last = this.lastSnapshot;
    this.lastSnapshot = now;
    if (last?.epoch === now.epoch) this.counts[sameGrid(last.grid, now.grid) ? 'resyncs' : 'resizes']++;
  }

  private async report(id: number): Promise<void> {
    const { facts } = this;
    const { painter = null, sight } = (await this.options.onProbe?.().catch(() => undefined)) ?? {};
    this.send('report', { id, ...facts, painter, rows: sight && fingerprint(sight) });
  }

  private beginOutage(): void {
    if (this.outage) return;
    this.outage = setTimeout(() => this.dropInput(), this.options.keepInputMs ?? KEEP_INPUT_MS);
    if (this.wasConnected) this.options.onConnection?.(false);
  }

  private endOutage(): void {
    const isChange = !this.wasConnected || this.outage !== undefined;
    if (this.outage !== 'long') clearTimeout(this.outage);
    this.outage = this.lostAt = undefined;
    this.attempts = 0;
    if (isChange && this.wasConnected) this.counts.reconnects++;
    this.wasConnected = true;
    if (isChange) this.options.onConnection?.(true);
  }

  private dropInput(): void {
    this.outage = 'long';
    this.reportDropped(this.inputQueue.clear());
  }

  /** The outage's timer stands still while a page is frozen or its machine sleeps, so the clock is asked too. */
  private dropStaleInput(): void {
    const oldest = Date.now() - (this.options.keepInputMs ?? KEEP_INPUT_MS);
    if (this.lostAt !== undefined && this.lostAt < oldest) this.reportDropped(this.inputQueue.clear(oldest));
  }

  private reportDropped(dropped: number): void {
    this.counts.droppedBytes += dropped;
    if (dropped > 0) this.options.onInputDropped?.(dropped);
  }

  private invalidateScreen(): void {
    if (this.position) this.position = { ...this.position, sequence: undefined };
  }

  private send<Kind extends keyof FromViewer>(kind: Kind, header: FromViewer[Kind]): void {
    if (this.isOpen) this.socket?.send(fromViewer.encode(kind, header));
  }

  private flush(): void {
    if (this.isOpen && this.socket) this.inputQueue.sendTo(this.socket);
  }

  private errorOf({ code, message }: Pick<BerthError, 'code' | 'message'>): BerthError {
    return new BerthError(code, this.transport.reword?.(message) ?? message);
  }

  private finish(closed: Closed): void {
    this.settle?.(closed);
    this.settle = undefined;
    this.isOpen = false;
    if (this.outage !== 'long') clearTimeout(this.outage);
    this.inputQueue.clear();
    this.interrupt();
  }
}
