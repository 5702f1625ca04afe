// The daemon's connection to one keeper. A keeper that is slow is unreachable; it is dead only once its lock is free.

import { EventEmitter } from 'node:events';
import { connect, type Socket } from 'node:net';
import { isLocked } from '../../platform/lock.ts';
import { trustedPeer } from '../../platform/sockets.ts';
import { BerthError } from '../../protocol/errors.ts';
import { FrameSplitter } from '../../protocol/frames.ts';
import {
  type EntryPoint,
  fromKeeper,
  HEARTBEAT_MS,
  type HeldTerminal,
  type KeeperCalls,
  type LogEntry,
  MAX_KEEPER_FRAME_BYTES,
  type ToKeeper,
  toKeeper,
} from '../../protocol/keeper.ts';

const UNREACHABLE_AFTER_BEATS = 4;
const RECONNECT_MS = 25;
const MAX_RECONNECT_MS = 1000;

export interface KeeperFiles {
  socket: string;
  lock: string;
}

interface Pending {
  resolve(answer: { value: unknown; body: Uint8Array }): void;
  reject(error: Error): void;
  isPatient: boolean;
}

type Answer<Call extends keyof KeeperCalls> = KeeperCalls[Call][1];

export class KeeperLink extends EventEmitter<{ hello: [HeldTerminal[]]; dead: [] }> {
  pid = 0;
  version = 0;
  isDead = false;
  /** Who takes each terminal's log entries, by key. */
  readonly followers = new Map<string, (entry: LogEntry, body: Uint8Array) => void>();
  private socket: Socket | undefined;
  private isGreeted = false;
  private isClosed = false;
  private silentBeats = 0;
  private lastId = 0;
  private reconnectMs = RECONNECT_MS;
  private readonly pending = new Map<number, Pending>();
  private readonly heartbeat = setInterval(() => this.beat(), HEARTBEAT_MS);

  /** `isStarting` says that the keeper has been started, and may not have taken its lock yet. */
  constructor(
    readonly id: string,
    private readonly files: KeeperFiles,
    private readonly entry: EntryPoint,
    private readonly isStarting: () => boolean = () => false,
  ) {
    super();
    this.connect();
  }

  get isReachable(): boolean {
    return this.isGreeted && this.silentBeats < UNREACHABLE_AFTER_BEATS;
  }

  send<Call extends keyof KeeperCalls>(kind: Call, header: ToKeeper[Call], body?: Uint8Array): void {
    this.socket?.write(toKeeper.encode(kind, header, body));
  }

  async call<Call extends keyof KeeperCalls>(
    kind: Call,
    header: ToKeeper[Call],
    body?: Uint8Array,
  ): Promise<Answer<Call>> {
    return (await this.exchange(kind, header, body)).value;
  }

  /** Fails once the keeper is unreachable. Only a hello and input wait that out: they take effect whenever it wakes. */
  exchange<Call extends keyof KeeperCalls>(
    kind: Call,
    header: ToKeeper[Call],
    body?: Uint8Array,
  ): Promise<{ value: Answer<Call>; body: Uint8Array }> {
    const isPatient = kind === 'hello' || kind === 'input';
    return new Promise((resolve, reject) => {
      if (!this.socket || (!isPatient && !this.isReachable)) return reject(this.unreachable());
      const id = ++this.lastId;
      this.pending.set(id, { resolve: resolve as Pending['resolve'], reject, isPatient });
      this.send(kind, { ...header, id }, body);
    });
  }

  unreachable(): BerthError {
    if (this.isDead)
      return new BerthError(
        'terminal_lost',
        'The keeper that held this terminal has died. Use restart to start it anew.',
      );
    const keeper = this.pid ? `The keeper (pid ${this.pid})` : 'The keeper';
    return new BerthError(
      'keeper_unreachable',
      `${keeper} is alive but not answering. Its terminals are not lost: try again shortly.`,
    );
  }

  /** The keeper lives on if it holds a terminal, and starts no daemon. */
  close(): void {
    this.isClosed = true;
    clearInterval(this.heartbeat);
    this.send('goodbye', {});
    this.socket?.end();
  }

  private connect(): void {
    const socket = connect(this.files.socket);
    const splitter = new FrameSplitter(MAX_KEEPER_FRAME_BYTES);
    socket.on('error', () => {}).on('close', () => this.disconnected());
    socket.on('connect', () => {
      const pid = trustedPeer(socket);
      if (pid === undefined) return void socket.destroy();
      this.pid = pid;
      this.socket = socket;
      this.greet().catch(() => socket.destroy());
    });
    socket.on('data', (chunk) => {
      this.silentBeats = 0;
      for (const frame of splitter.push(chunk)) this.receive(frame);
    });
  }

  private async greet(): Promise<void> {
    const { version, terminals } = await this.call('hello', { entry: this.entry });
    Object.assign(this, { version, isGreeted: true, reconnectMs: RECONNECT_MS });
    this.emit('hello', terminals);
  }

  private receive(bytes: Uint8Array): void {
    const frame = fromKeeper.decode(bytes);
    if (frame?.kind === 'entry') this.followers.get(frame.header.key)?.(frame.header, frame.body);
    else if (frame) {
      const pending = this.pending.get(frame.header.id);
      this.pending.delete(frame.header.id);
      if (frame.kind === 'result') pending?.resolve({ value: frame.header.value, body: frame.body });
      else pending?.reject(new BerthError(frame.header.code, frame.header.message));
    }
  }

  private beat(): void {
    this.send('heartbeat', { id: 0 });
    if (++this.silentBeats >= UNREACHABLE_AFTER_BEATS) this.failPending(({ isPatient }) => !isPatient);
  }

  private failPending(isAffected: (pending: Pending) => boolean): void {
    for (const [id, pending] of this.pending) {
      if (isAffected(pending) && this.pending.delete(id)) pending.reject(this.unreachable());
    }
  }

  private disconnected(): void {
    this.socket = undefined;
    this.isGreeted = false;
    this.isDead = !this.isStarting() && !isLocked(this.files.lock);
    this.failPending(() => true);
    if (this.isClosed) return;
    if (this.isDead) {
      clearInterval(this.heartbeat);
      this.emit('dead');
      return;
    }
    setTimeout(() => this.connect(), this.reconnectMs);
    if (!this.isStarting()) this.reconnectMs = Math.min(2 * this.reconnectMs, MAX_RECONNECT_MS);
  }
}
