// The daemon's connection to one keeper. A slow keeper counts as unreachable. It counts as dead only once it refuses a
// connection and holds no lock.
//
// A dead keeper whose descriptors the daemon shares is replaced. Calls wait meanwhile, and the successor is sent those
// that have no answer, so the rest of the daemon sees only a pause and a second hello.

import { EventEmitter, once } from 'node:events';
import { existsSync } from 'node:fs';
import { NO_BYTES } from '../../common/bytes.ts';
import { FrameSocket } from '../../platform/frame-socket.ts';
import { platform } from '../../platform/index.ts';
import { BerthError, codeOf, isOutOfDescriptors } from '../../protocol/errors.ts';
import type { Frame } from '../../protocol/frames.ts';
import {
  type EntryPoint,
  type FromKeeper,
  fromKeeper,
  HEARTBEAT_MS,
  type HeldTerminal,
  type KeeperCalls,
  type LogEntry,
  type ToKeeper,
  toKeeper,
} from '../../protocol/keeper.ts';
import { isKeeperAlive, type KeeperFiles, restoreLockFile } from './discovery.ts';
import { HandOver, type StartSuccessor } from './hand-over.ts';
import { type PendingCall, PendingCalls } from './pending-calls.ts';
import { ProbeBatch } from './probe-batch.ts';

const UNREACHABLE_AFTER_HEARTBEATS = 4;
const RECONNECT_MS = 25;
const MAX_RECONNECT_MS = 1000;
/** How long a hello waits for the keeper's descriptors. They are taken whenever they come. */
const SHARING_MS = 1000;

export interface LinkOptions {
  /** Whether the keeper has just been started, and may not have taken its lock yet. */
  isStarting?: () => boolean;
  /** The keys of the keeper's launches according to the database, for a keeper that cannot list them. */
  storedKeys?: () => string[];
  /** Without this, a keeper's death is the end of the link. */
  startSuccessor?: StartSuccessor;
}

type Answer<Call extends keyof KeeperCalls> = KeeperCalls[Call][1];
type Patience = Partial<Pick<PendingCall, 'keepsWaiting' | 'isGreeting'>>;

export class KeeperLink extends EventEmitter<{ hello: [HeldTerminal[]]; shared: []; dead: [] }> {
  pid = 0;
  version = 0;
  isDead = false;
  /** The daemon has been signalled to stop. If the keeper dies now, that is left for the next daemon to find. */
  isGoingDown = false;
  /** The receiver of each launch's log entries, by key. */
  readonly followers = new Map<string, (entry: LogEntry, body: Uint8Array) => void>();
  readonly probes = new ProbeBatch((keys) => this.call('probe', { keys }));
  /** Undefined unless the keeper shares its descriptors. */
  handOver: HandOver | undefined;
  private socket: FrameSocket | undefined;
  private isGreeted = false;
  /** The connection has broken, and a successor may answer in the keeper's place. */
  private isResuming = false;
  private isClosed = false;
  private missedHeartbeats = 0;
  private reconnectMs = RECONNECT_MS;
  private readonly pending = new PendingCalls();
  private readonly heartbeat = setInterval(() => this.sendHeartbeat(), HEARTBEAT_MS);

  constructor(
    readonly id: string,
    readonly files: KeeperFiles,
    private readonly entry: EntryPoint,
    private readonly options: LinkOptions = {},
  ) {
    super();
    this.connect();
  }

  get isReachable(): boolean {
    return (this.isGreeted || this.isResuming) && this.missedHeartbeats < UNREACHABLE_AFTER_HEARTBEATS;
  }

  /** For what need not arrive, since the next hello makes up for it. */
  send<Call extends keyof KeeperCalls>(kind: Call, header: ToKeeper[Call], body?: Uint8Array): void {
    this.socket?.send(toKeeper.encode(kind, header, body));
  }

  /** For a call that nobody waits for. It is not lost with a keeper that is replaced. */
  post<Call extends keyof KeeperCalls>(kind: Call, header: ToKeeper[Call], body?: Uint8Array): void {
    this.exchange(kind, header, body, { keepsWaiting: true }).catch(() => {});
  }

  async call<Call extends keyof KeeperCalls>(
    kind: Call,
    header: ToKeeper[Call],
    body?: Uint8Array,
  ): Promise<Answer<Call>> {
    return (await this.exchange(kind, header, body)).value;
  }

  /** Fails once the keeper is unreachable. By default only `input` keeps waiting, since it takes effect when that wakes. */
  exchange<Call extends keyof KeeperCalls>(
    kind: Call,
    header: ToKeeper[Call],
    body?: Uint8Array,
    { isGreeting = false, keepsWaiting = isGreeting || kind === 'input' }: Patience = {},
  ): Promise<{ value: Answer<Call>; body: Uint8Array }> {
    const isDeferred = this.isResuming && !isGreeting;
    if (!(this.socket || isDeferred) || !(keepsWaiting || this.isReachable)) return Promise.reject(this.unreachable());
    const id = ++this.pending.lastId;
    // It is sent first, so that the keeper works while the call is filed.
    if (!isDeferred) this.send(kind, { ...header, id }, body);
    return new Promise((resolve, reject) => {
      this.pending.add({
        id,
        kind,
        header,
        body,
        keepsWaiting,
        isGreeting,
        timesResent: 0,
        resolve,
        reject,
      } as PendingCall);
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

  /** The keeper lives on if it holds a terminal, but it does not start a new daemon. */
  close(): void {
    this.isClosed = true;
    clearInterval(this.heartbeat);
    this.send('goodbye', {});
    this.socket?.socket.end();
    this.handOver?.duplicates.close();
  }

  private connect(): void {
    const socket = platform.connect(this.files.socket);
    let isConnected = false;
    let isRefused = false;
    socket.on('error', (error) => {
      isRefused = !isConnected && codeOf(error) !== 'EAGAIN' && !isOutOfDescriptors(error);
    });
    socket.on('close', () => this.disconnected(isRefused));
    socket.on('connect', () => {
      const pid = platform.trustedPeer(socket);
      isConnected = true;
      isRefused = pid === undefined;
      if (pid === undefined) return void socket.destroy();
      if (!this.isResuming || pid === this.pid) this.failPending();
      // A successor listens only once it has adopted the launches.
      if (this.handOver) this.handOver.attempts = 0;
      this.pid = pid;
      this.socket = new FrameSocket(socket, Number.POSITIVE_INFINITY, {
        heard: () => {
          this.missedHeartbeats = 0;
        },
        frame: (frame) => this.receive(frame),
        error(error) {
          throw error;
        },
      });
      this.greet(this.socket).catch(() => socket.destroy());
    });
  }

  private async greet(socket: FrameSocket): Promise<void> {
    const { version, terminals, deferred = [], lastCall } = await this.hello();
    for (const key of deferred) terminals.push(...(await this.describe(key, { isGreeting: true })));
    const { startSuccessor } = this.options;
    if (lastCall !== undefined && startSuccessor) {
      this.pending.lastId = Math.max(this.pending.lastId, lastCall);
      this.handOver ??= new HandOver(startSuccessor, this.pending);
      this.handOver.duplicates.request(this.files.socket);
      await once(this, 'shared', { signal: AbortSignal.timeout(SHARING_MS) }).catch(() => {});
      if (socket !== this.socket) return;
    }
    const resend = ({ kind, header, id, body }: PendingCall): void =>
      this.send(kind, { ...header, id, isResent: true } as ToKeeper[typeof kind], body);
    const current = this.isResuming ? this.handOver?.finish(terminals, resend) : undefined;
    Object.assign(this, { version, isGreeted: true, isResuming: false, reconnectMs: RECONNECT_MS });
    this.emit('hello', current ?? terminals);
  }

  private async hello(): Promise<Omit<Answer<'hello'>, 'pid'>> {
    try {
      const header = { entry: this.entry, mayDefer: true };
      return (await this.exchange('hello', header, undefined, { isGreeting: true })).value;
    } catch (error) {
      if (codeOf(error) !== 'internal_error') throw error;
      // A version 1 keeper fails if its hello is too long for one string. It has still accepted this daemon.
      return { version: 1, terminals: [], deferred: this.options.storedKeys?.() };
    }
  }

  /**
   * Asks about a launch with an empty `spawn`. That fails if the keeper does not hold the launch, and the result is
   * then empty.
   */
  async describe(key: string, patience: Patience = { keepsWaiting: true }): Promise<HeldTerminal[]> {
    try {
      return [(await this.exchange('spawn', { key } as ToKeeper['spawn'], undefined, patience)).value];
    } catch (error) {
      if (codeOf(error) === 'internal_error') return [];
      throw error;
    }
  }

  /** A hello that is too long to decode as a string is treated as a failed hello. */
  private decode(bytes: Uint8Array): Frame<FromKeeper> | undefined {
    try {
      return fromKeeper.decode(bytes);
    } catch (error) {
      if (this.isGreeted) throw error;
      return {
        kind: 'failure',
        header: { id: this.pending.lastId, code: 'internal_error', message: '' },
        body: NO_BYTES,
      };
    }
  }

  private receive(bytes: Uint8Array): void {
    const frame = this.decode(bytes);
    if (frame?.kind === 'entry') this.followers.get(frame.header.key)?.(frame.header, frame.body);
    else if (frame?.kind === 'shared') {
      this.handOver?.duplicates.receive(frame.header.isComplete);
      if (frame.header.isComplete) this.emit('shared');
    } else if (frame) {
      const pending = this.pending.take(frame.header.id);
      if (frame.kind === 'result') pending?.resolve({ value: frame.header.value, body: frame.body });
      else pending?.reject(new BerthError(frame.header.code, frame.header.message));
    }
  }

  private sendHeartbeat(): void {
    this.send('heartbeat', { id: 0 });
    if (!existsSync(this.files.lock)) restoreLockFile(this.files);
    const duplicates = this.handOver?.duplicates;
    // Either process may have been out of descriptors.
    if (duplicates?.receive() && this.isGreeted && !duplicates.isComplete) duplicates.request(this.files.socket);
    if (++this.missedHeartbeats >= UNREACHABLE_AFTER_HEARTBEATS) this.failPending(({ keepsWaiting }) => !keepsWaiting);
  }

  private failPending(isAffected?: (call: PendingCall) => boolean): void {
    this.pending.fail(() => this.unreachable(), isAffected);
  }

  private disconnected(isRefused: boolean): void {
    const isStarting = this.options.isStarting?.();
    this.socket = undefined;
    this.isGreeted = false;
    this.isResuming = this.handOver !== undefined && !this.isClosed;
    if (this.isResuming) this.failPending(({ isGreeting }) => isGreeting);
    const seemsDead = !isStarting && isKeeperAlive(this.files) === false;
    // Pending calls wait for the next attempt, which tells whether the keeper is dead or only unreachable.
    if (seemsDead && !isRefused && !this.isClosed) return this.reconnect(RECONNECT_MS);
    if (seemsDead && this.isResuming && !this.isGoingDown && this.handOver?.isPossible)
      return void this.replaceKeeper(this.handOver);
    this.isDead = seemsDead;
    if (this.isDead) this.isResuming = false;
    if (!this.isResuming) this.failPending();
    if (this.isClosed || (this.isDead && this.isGoingDown)) return;
    if (this.isDead) {
      clearInterval(this.heartbeat);
      this.handOver?.duplicates.close();
      this.emit('dead');
      return;
    }
    this.reconnect(this.reconnectMs);
    if (!isStarting && !this.isReachable) this.reconnectMs = Math.min(2 * this.reconnectMs, MAX_RECONNECT_MS);
  }

  private reconnect(afterMs: number): void {
    setTimeout(() => this.connect(), afterMs);
  }

  private async replaceKeeper(handOver: HandOver): Promise<void> {
    const { attempts } = handOver;
    if (attempts === 0) this.missedHeartbeats = 0;
    await handOver.startSuccessor();
    this.reconnect(Math.min(RECONNECT_MS * 2 ** attempts, MAX_RECONNECT_MS));
  }
}
