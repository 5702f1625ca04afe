// Either end of a link between a gateway and a host. It delivers everything in order, or it closes. It resends nothing,
// since the protocols that run over it recover from a broken connection themselves.

import { EventEmitter } from 'node:events';
import { KiB } from '../../../common/bytes.ts';
import { messageOf } from '../../../protocol/errors.ts';
import { type Frame, FrameSplitter } from '../../../protocol/frames.ts';
import { type ChannelMessages, LINK_MESSAGES, type LinkMessages, linkCodec, PULSE_MS } from '../../../protocol/link.ts';
import { Channel, type ChannelSender } from './channel.ts';

const MAX_FRAME_BYTES = 256 * KiB;
const MAX_CHANNELS = 4096;
/** The longest wait for the first message, however long the configured timeout is. */
const FIRST_MESSAGE_TIMEOUT_MS = 60_000;

/** Why a link ended. */
export interface CloseReason {
  message: string;
  /** The problem lasts until a person fixes it. */
  isPermanent?: boolean;
  /** How long to wait before a retry, where an early one would do harm. */
  retryMs?: number;
}

/** An ordered stream of bytes. */
export interface Transport {
  send(bytes: Uint8Array): void;
  close(): void;
  /** How long the first bytes may take to arrive. */
  connectMs?: number;
  /** The key that the other end has proved. It is set before anything is received. */
  readonly peerKey?: string | undefined;
  /** Sends an empty message. If the other end no longer knows this transport, it answers by closing it. */
  probe?(): void;
}

/** Neither method is called before `Connect` has returned. */
export interface TransportListener {
  receive(bytes: Uint8Array): void;
  close(reason: CloseReason): void;
}

export type Connect = (listener: TransportListener) => Transport;

type Events = { [Kind in keyof LinkMessages]: [LinkMessages[Kind]] } & { channel: [Channel]; close: [CloseReason] };

export class Link extends EventEmitter<Events> {
  isOpen = true;
  readonly transport: Transport;
  private readonly splitter = new FrameSplitter(MAX_FRAME_BYTES, (frame) => this.dispatch(frame));
  private readonly channels = new Map<number, Channel>();
  private readonly timer: NodeJS.Timeout;
  private lastChannel = 0;
  /** Counted down at each pulse, so that a stall of this process is not taken for silence of the other end. */
  private remainingMs: number;

  constructor(
    connect: Connect,
    private readonly timeoutMs: number,
    pulse: () => LinkMessages['pulse'] = () => ({}),
  ) {
    super();
    this.transport = connect({ receive: (bytes) => this.receive(bytes), close: (reason) => this.close(reason) });
    this.remainingMs = Math.max(Math.min(timeoutMs, FIRST_MESSAGE_TIMEOUT_MS), this.transport.connectMs ?? 0);
    this.timer = setInterval(() => {
      if (this.remainingMs <= 0) return this.close({ message: 'It has stopped answering.' });
      this.remainingMs -= PULSE_MS;
      this.sendMessage('pulse', pulse());
    }, PULSE_MS);
  }

  sendMessage<Kind extends keyof LinkMessages>(kind: Kind, header: LinkMessages[Kind]): void {
    if (this.isOpen) this.transport.send(linkCodec.encode(kind, header as never));
  }

  open(): Channel {
    const channel = ++this.lastChannel;
    this.send('open', { channel });
    return this.add(channel);
  }

  close(reason: CloseReason): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    clearInterval(this.timer);
    this.transport.close();
    this.emit('close', reason);
    for (const channel of this.channels.values()) channel.destroy();
  }

  private readonly send: ChannelSender = (kind, header, body) => {
    if (this.isOpen) this.transport.send(linkCodec.encode(kind, header as never, body));
  };

  private add(id: number): Channel {
    const channel = new Channel(id, this.send).once('close', () => this.channels.delete(id));
    this.channels.set(id, channel);
    // Deferred, since Node's HTTP client waits forever on a socket that was destroyed before it got it.
    if (!this.isOpen) setImmediate(() => channel.destroy());
    return channel;
  }

  private receive(bytes: Uint8Array): void {
    this.remainingMs = this.timeoutMs + PULSE_MS;
    try {
      this.splitter.push(bytes);
    } catch (error) {
      this.close({ message: `It sent something that berth cannot read: ${messageOf(error).replace(/\s+/g, ' ')}` });
    }
  }

  private dispatch(encoded: Uint8Array): void {
    const frame = this.isOpen ? linkCodec.decode(encoded) : undefined;
    if (!frame) return;
    const schema = LINK_MESSAGES[frame.kind as keyof LinkMessages];
    if (schema) (this as EventEmitter).emit(frame.kind, schema.parse(frame.header));
    else this.route(frame as Frame<ChannelMessages>);
  }

  private route({ kind, header, body }: Frame<ChannelMessages>): void {
    const channel = this.channels.get(header.channel);
    if (kind === 'open') {
      const isAccepted = !channel && this.listenerCount('channel') > 0 && this.channels.size < MAX_CHANNELS;
      if (isAccepted) this.emit('channel', this.add(header.channel));
      else this.send('close', header);
    } else if (kind === 'close') channel?.peerClosed();
    else if (kind === 'credit') channel?.credited(Math.max(0, header.bytes | 0));
    else if (channel?.received(body) === false) throw new Error('more than its credit');
  }
}
