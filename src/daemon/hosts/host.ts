// Another machine, as a gateway sees it: a link that reconnects whenever it ends, over either transport.

import { EventEmitter, once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { printable } from '../../common/text.ts';
import { BerthError, messageOf } from '../../protocol/errors.ts';
import type { HostInfo } from '../../protocol/hosts.ts';
import type { LinkMessages } from '../../protocol/link.ts';
import type { TerminalInfo } from '../../protocol/schemas.ts';
import { LINK_VERSION, WARNING_HEADER } from '../../protocol/version.ts';
import type { ConfigFile } from '../base/config/file.ts';
import { milliseconds } from '../base/config/file.ts';
import type { EventLog } from '../base/event-log.ts';
import type { GatewayKey } from './gateway-key.ts';
import { ask, type HostRequest, readJson } from './host-request.ts';
import { type CloseReason, type Connect, Link } from './link/link.ts';
import type { SshRoute } from './link/ssh-errors.ts';
import { Mirror, storableInfo } from './mirror.ts';
import { qualify, qualifyError } from './qualified-ids.ts';
import { startStepTimeout } from './step-timeout.ts';

const FIRST_RETRY_MS = 100;
const MAX_RETRY_MS = 15_000;
/** A request waits this long for a host that is reconnecting. */
const RECONNECT_WAIT_MS = 5000;

export interface StoredHost {
  /** The host's name. */
  id: string;
  /** Absent for a host that is reached through the broker. */
  ssh?: SshRoute;
  /** Why the host is pinned: `pinned` by whoever added it, and `ownPin` by its own config as last reported. */
  pinned?: string;
  ownPin?: string | null;
  version?: string;
  lastSeenAt?: string;
  cursor?: number;
  terminals: TerminalInfo[];
}

export interface HostDependencies {
  config: ConfigFile;
  events: EventLog;
  key: GatewayKey;
  tokenList(): LinkMessages['roster'];
}

/** Emits `settled` after each attempt to connect, and each lost connection. */
export class Host extends EventEmitter<{ settled: [] }> {
  readonly name: string;
  readonly mirror: Mirror;
  pulse: LinkMessages['pulse'] = {};
  closeReason: CloseReason | undefined;
  private link: Link | undefined;
  private isOnline = false;
  private lostAt = performance.now();
  /** How long the host was absent before `lostAt`. Only this part uses the wall clock, which may be changed. */
  private earlierAbsenceMs: number;
  private failures = 0;
  private retry: NodeJS.Timeout | undefined;
  private sentTokenList = '';

  constructor(
    private readonly stored: StoredHost,
    private readonly connectTransport: Connect,
    private readonly dependencies: HostDependencies,
  ) {
    super();
    this.setMaxListeners(0);
    this.name = stored.id;
    this.earlierAbsenceMs = Math.max(0, Date.now() - Date.parse(stored.lastSeenAt ?? '') || 0);
    this.mirror = new Mirror(stored.id, stored.terminals, stored.cursor);
  }

  get state(): HostInfo['state'] {
    if (this.isOnline) return 'online';
    const isLong =
      performance.now() - this.lostAt > milliseconds(this.dependencies.config.settings.hosts.offline_after);
    return isLong || this.closeReason?.isPermanent ? 'offline' : 'reconnecting';
  }

  get absenceMs(): number {
    return this.isOnline ? 0 : this.earlierAbsenceMs + performance.now() - this.lostAt;
  }

  get isTrying(): boolean {
    return this.link !== undefined;
  }

  get ssh(): SshRoute | undefined {
    return this.stored.ssh;
  }

  get lastSeenAt(): string | undefined {
    return this.isOnline ? new Date().toISOString() : this.stored.lastSeenAt;
  }

  describe(): HostInfo {
    const { ssh, pinned = this.stored.ownPin, version } = this.stored;
    return {
      name: this.name,
      transport: ssh ? 'ssh' : 'nats',
      address: ssh?.target ?? null,
      state: this.state,
      problem: this.closeReason ? printable(this.closeReason.message) : null,
      pinned: pinned ? printable(pinned) : null,
      version: version ? printable(version) : null,
      terminals: this.mirror.terminals.filter(({ state }) => state === 'running').length,
      lastSeenAt: (!this.isOnline && this.lastSeenAt) || null,
    };
  }

  record(): StoredHost {
    const { cursor, terminals } = this.mirror;
    return { ...this.stored, cursor, lastSeenAt: this.lastSeenAt, terminals: terminals.map(storableInfo) };
  }

  /** Replaces any current link or attempt. */
  connect(): void {
    const { config, key } = this.dependencies;
    this.disconnect();
    const link = new Link(this.connectTransport, milliseconds(config.settings.hosts.timeout));
    this.link = link;
    link.once('refusal', ({ message }) => link.close({ message, isPermanent: true }));
    link.once('welcome', ({ version }) => {
      this.stored.version = version;
      this.follow(link).catch((error) =>
        link.close({ message: `It gave no list of its terminals: ${messageOf(error)}` }),
      );
    });
    link.on('pulse', (pulse) => {
      if (pulse.activeAt !== this.pulse.activeAt) void this.catchUp();
      this.pulse = { ...this.pulse, ...pulse };
      if (pulse.pinned !== undefined) this.stored.ownPin = pulse.pinned;
    });
    link.once('close', (closeReason) => link === this.link && this.lost(closeReason));
    link.sendMessage('hello', { link: LINK_VERSION, key: key.public, host: this.ssh ? undefined : this.name });
  }

  /** Reacts to an announcement. That may be forged, so a current link ends only if the host no longer knows it. */
  probeOrConnect(): void {
    this.failures = 0;
    if (this.link) this.link.transport.probe?.();
    else this.connect();
  }

  disconnect(): void {
    const { link } = this;
    clearTimeout(this.retry);
    if (this.isOnline) this.lostAt = performance.now();
    this.stored.lastSeenAt = this.lastSeenAt;
    this.link = undefined;
    this.isOnline = false;
    this.sentTokenList = '';
    link?.close({ message: 'The gateway hung up.' });
  }

  /** Disconnects for good, and wakes all who wait for the host. */
  retire(): void {
    this.disconnect();
    this.closeReason = { message: 'It was removed or replaced.', isPermanent: true };
    this.emit('settled');
  }

  async catchUp(): Promise<void> {
    if (this.link && this.isOnline) await this.mirror.catchUp(this.link).catch(() => {});
  }

  /** Sends the host the gateway's tokens, if they have changed. */
  sendTokenList(tokenList = this.dependencies.tokenList(), text = JSON.stringify(tokenList)): void {
    if (!this.isOnline || text === this.sentTokenList) return;
    this.sentTokenList = text;
    this.link?.sendMessage('roster', tokenList);
  }

  async connectedLink(): Promise<Link> {
    if (this.state === 'reconnecting') await this.reconnection();
    if (!this.isOnline || !this.link) throw this.unreachable();
    this.sendTokenList();
    return this.link;
  }

  unreachable(): BerthError {
    const { state, problem } = this.describe();
    return new BerthError('host_unreachable', `${this.name} is ${state}. ${problem ?? 'See: berth host'}`);
  }

  stream(request: HostRequest): Promise<IncomingMessage> {
    return this.send(request, async (response) => response);
  }

  ask<Answer>(request: HostRequest): Promise<Answer> {
    return this.send(request, async (response) => {
      const warning = response.headers[WARNING_HEADER];
      if (warning) request.warn?.(`On ${this.name}: ${decodeURIComponent(`${warning}`)}`);
      return qualify(this.name, (await readJson(response)) as Answer);
    });
  }

  private async reconnection(): Promise<void> {
    const timeout = new AbortController();
    const { signal } = timeout;
    const stopWaiting = startStepTimeout(RECONNECT_WAIT_MS, () => timeout.abort());
    while (this.state === 'reconnecting' && !signal.aborted) await once(this, 'settled', { signal }).catch(() => {});
    stopWaiting();
  }

  private async send<T>(request: HostRequest, read: (response: IncomingMessage) => Promise<T>): Promise<T> {
    const link = await this.connectedLink();
    try {
      return await read(await ask(link, request));
    } catch (error) {
      if (error instanceof BerthError) throw qualifyError(this.name, error);
      request.signal?.throwIfAborted();
      throw new BerthError(
        'host_interrupted',
        `The connection to ${this.name} broke, so this may or may not have been done. Check, and try again.`,
      );
    }
  }

  private async follow(link: Link): Promise<void> {
    for await (const events of this.mirror.follow(link)) {
      if (link !== this.link) return;
      if (!this.isOnline) {
        Object.assign(this, { isOnline: true, closeReason: undefined, failures: 0, earlierAbsenceMs: 0 });
        this.sendTokenList();
        this.emit('settled');
      }
      for (const event of events) this.dependencies.events.publishRemote(event);
    }
    link.close({ message: 'It ended the connection.' });
  }

  private lost(closeReason: CloseReason): void {
    this.disconnect();
    this.closeReason = closeReason;
    const backOff = closeReason.isPermanent
      ? MAX_RETRY_MS
      : Math.min(FIRST_RETRY_MS * 2 ** this.failures++, MAX_RETRY_MS);
    this.retry = setTimeout(() => this.connect(), closeReason.retryMs ?? backOff * (0.5 + Math.random() / 2));
    this.emit('settled');
  }
}
