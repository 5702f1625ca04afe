// Sends frames to one viewer no faster than it draws them. It knows bytes and credit, and nothing of screens.

import type { Progress, ToViewer } from '../../protocol/stream.ts';
import { toViewer } from '../../protocol/stream.ts';
import type { Hello } from '../../protocol/stream-schemas.ts';
import { Credit, MIN_SAMPLE_BYTES } from './credit.ts';

/** On a slow link, a flood is over when the link has kept up with the output for this long. */
const FLOOD_MS = 500;

export interface ViewerConnection {
  /** `bound` is how much may be waiting to be sent to a viewer that is honest about what it has drawn. */
  send(frame: Uint8Array, bound: number): void;
  close(): void;
}

export class FlowControl {
  isClosed = false;
  private readonly credit: Credit;
  /** Output for which the link has no room yet. */
  private queue: { frame: Uint8Array; progress: Progress }[] = [];
  private queuedBytes = 0;
  /** How far the viewer will be once it has drawn all that was sent. */
  private sent: Progress | undefined;
  private missedBytes = 0;
  private floodedAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly connection: ViewerConnection,
    { creditBytes, paced }: Pick<Hello, 'creditBytes' | 'paced'>,
  ) {
    this.credit = new Credit(creditBytes, paced);
  }

  /** Whether a snapshot would now be quicker than the output that the viewer has yet to draw. */
  get isOverrun(): boolean {
    return this.credit.isSpent(this.queuedBytes);
  }

  get hasQueue(): boolean {
    return this.queue.length > 0;
  }

  get hasRoomForSnapshot(): boolean {
    return this.credit.hasRoomForSnapshot;
  }

  /** Sends a frame at once, whatever the credit. */
  send<Kind extends keyof ToViewer>(kind: Kind, header: ToViewer[Kind], body?: Uint8Array): void {
    if (this.isClosed) return;
    // Every other frame must follow the output that is queued.
    if (kind !== 'ack' && kind !== 'refused') this.flush();
    const frame = toViewer.encode(kind, header, body);
    if (kind === 'snapshot' || kind === 'unchanged') this.sent = header as Progress;
    if (kind === 'snapshot' || kind === 'output') this.credit.spend(frame.length, kind === 'snapshot');
    this.connection.send(frame, this.credit.bound);
  }

  /** Like a snapshot, an image may be larger than the window, and does not use it up. */
  sendImage(header: ToViewer['output'], bytes: Uint8Array): void {
    this.flush();
    if (this.isClosed) return;
    const frame = toViewer.encode('output', header, bytes);
    this.credit.spend(frame.length, true);
    this.connection.send(frame, this.credit.bound);
  }

  /** Sends output as soon as the link has room for it. */
  enqueue(progress: Progress, bytes: Uint8Array): void {
    const frame = toViewer.encode('output', progress, bytes);
    this.queue.push({ frame, progress });
    this.queuedBytes += frame.length;
    this.sendQueued(false);
  }

  flush(): void {
    this.sendQueued(true);
  }

  /** The viewer has drawn this many bytes. */
  refund(bytes: number): void {
    this.credit.refund(bytes);
    if (!this.isOverrun) this.sendQueued(false);
  }

  /** Gives up on the queued output. If there was any, it returns how far the viewer will get without it. */
  dropQueue(): Progress | undefined {
    const reached = this.hasQueue ? this.sent : undefined;
    this.queue = [];
    this.queuedBytes = 0;
    this.floodedAt = performance.now();
    return reached;
  }

  /** Counts output that the viewer was not sent because it is behind. */
  countMissed(bytes: number): void {
    this.missedBytes += bytes;
  }

  /** Whether output comes faster than a slow link can take it. Each call starts a new count of what is missed. */
  checkFlood(): boolean {
    if (this.missedBytes > this.credit.limit) this.floodedAt = performance.now();
    this.missedBytes = 0;
    return this.credit.isSlow && performance.now() - this.floodedAt < FLOOD_MS;
  }

  /** If the link may be slow, sends a frame that draws nothing and returns true. How soon it is credited tells the speed. */
  measureIfUnsure(): boolean {
    if (!this.credit.needsMeasurement || !this.sent) return false;
    const { sequence, top } = this.sent;
    this.send('output', { sequence, top, padding: ' '.repeat(Math.max(MIN_SAMPLE_BYTES, this.credit.limit)) });
    return true;
  }

  /** Sends a last frame, and closes the connection. */
  end<Kind extends 'exit' | 'error'>(kind: Kind, header: ToViewer[Kind]): void {
    this.send(kind, header);
    this.disconnected();
    this.connection.close();
  }

  disconnected(): void {
    this.isClosed = true;
  }

  private sendQueued(ignoresCredit: boolean): void {
    while (!this.isClosed && (ignoresCredit || this.credit.hasRoom)) {
      const next = this.queue.shift();
      if (!next) return;
      this.queuedBytes -= next.frame.length;
      this.sent = next.progress;
      this.credit.spend(next.frame.length, false);
      this.connection.send(next.frame, this.credit.bound);
    }
  }
}
