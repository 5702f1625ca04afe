// The hosts that this daemon is a gateway to: those added for ssh, and those announced on a broker.

import { once } from 'node:events';
import type { Logger } from 'pino';
import { BerthError } from '../../protocol/errors.ts';
import type { AcceptedHost, AddHostRequest, HostInfo } from '../../protocol/hosts.ts';
import type { LinkMessages } from '../../protocol/link.ts';
import { LOCAL_HOST } from '../../protocol/names.ts';
import { hostNameSchema } from '../../protocol/schemas.ts';
import type { Presence } from '../access/presence.ts';
import type { Tokens } from '../access/tokens.ts';
import type { ConfigFile } from '../base/config/file.ts';
import type { Environment } from '../base/environment.ts';
import type { EventLog } from '../base/event-log.ts';
import type { DocumentStore } from '../base/storage/document-store.ts';
import type { Announcement, Broker } from './broker.ts';
import type { GatewayKey } from './gateway-key.ts';
import { Host, type StoredHost } from './host.ts';
import type { KnownHosts } from './known-hosts.ts';
import type { CloseReason, Connect } from './link/link.ts';
import { Ssh } from './link/ssh.ts';
import { storableSshEnvironment, wholeSshEnvironment } from './link/ssh-environment.ts';
import type { SshRoute } from './link/ssh-errors.ts';
import type { Placements } from './placements.ts';

/** A broker's host is forgotten after this long, since sandboxes disappear without notice. */
const FORGET_MS = 24 * 3_600_000;
const STORE_EVERY_MS = 60_000;
/** Two keys that announce one name within this time are two machines. */
const NAME_CLASH_MS = 45_000;
/** After this many attempts, an announced host is not tried until its next announcement. */
const CANDIDATE_ATTEMPTS = 3;

type HostsDependencies = {
  config: ConfigFile;
  events: EventLog;
  tokens: Tokens;
  presence: Presence;
  log: Logger;
  placements: Placements;
  key: GatewayKey;
  broker: Broker;
  known: KnownHosts;
};

interface HostEntry {
  host: Host;
  announced?: { key: string; at: number };
  nameClashAt?: number;
  /** The state as last published, and the record as last stored. */
  state?: HostInfo['state'];
  stored?: { summary: string; at: number };
}

function newHost(name: string): StoredHost {
  return { id: name, terminals: [], lastSeenAt: new Date().toISOString() };
}

export class Hosts {
  private readonly entries = new Map<string, HostEntry>();
  /** Announced hosts that are being tried. A host is listed and stored only once it has answered. */
  private readonly candidates = new Map<string, Host>();
  /** The variables of whoever added or reconnected a host. They may hold credentials, so they stay in memory. */
  private readonly callerEnvironments = new WeakMap<SshRoute, Environment>();

  constructor(
    private readonly store: DocumentStore<StoredHost>,
    private readonly dependencies: HostsDependencies,
  ) {
    dependencies.broker.on('announcement', (name, announcement) => this.receiveAnnouncement(name, announcement));
    dependencies.tokens.on('ended', () => this.sendTokenLists());
  }

  start(): void {
    for (const stored of this.store.all()) {
      if (!stored.ssh && this.dependencies.known.isRemoved(stored.id)) this.store.deleteBestEffort(stored.id);
      else this.register(this.create(stored)).host.connect();
    }
  }

  /** Sorted by name. */
  all(): Host[] {
    return Array.from(this.entries.values(), ({ host }) => host).sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  get(name: string): Host | undefined {
    return this.entries.get(name)?.host;
  }

  find(name: string, code: BerthError['code'] = 'host_not_found'): Host {
    const host = this.get(name);
    if (!host) throw new BerthError(code, `There is no host "${name}". See which there are with: berth host`);
    return host;
  }

  describe(host: Host): HostInfo {
    const info = { ...host.describe(), key: host.ssh ? undefined : this.dependencies.known.keyOf(host.name) };
    const hasNameClash =
      performance.now() - (this.entries.get(host.name)?.nameClashAt ?? -NAME_CLASH_MS) < NAME_CLASH_MS;
    const nameClash =
      'Two machines have joined the broker with this name. Join again on one, with another name (--name).';
    return hasNameClash && info.state !== 'online'
      ? { ...info, problem: `${nameClash} ${info.problem ?? ''}`.trim() }
      : info;
  }

  /** Stores the host only once it has answered. It replaces an existing host with the same name and target. */
  async add({
    name,
    target,
    sshArguments = [],
    command = 'berth',
    pinned,
    callerEnv = {},
  }: AddHostRequest): Promise<Host> {
    const assertFree = (): void => {
      const holder = this.get(name);
      if (holder && holder.ssh?.target !== target)
        throw new BerthError(
          'name_taken',
          `There is a host "${name}". Choose another name, or: berth host remove ${name}`,
        );
      if (!holder && this.isFull)
        throw new BerthError(
          'limit_reached',
          `There are ${this.entries.size} hosts. Remove one, or raise limits.hosts.`,
        );
    };
    assertFree();
    const ssh = { name, target, sshArguments, command, env: storableSshEnvironment(callerEnv) };
    this.callerEnvironments.set(ssh, wholeSshEnvironment(callerEnv));
    const host = this.create({ id: name, ssh, pinned, terminals: [] });
    try {
      host.connect();
      await once(host, 'settled');
      if (host.state !== 'online') throw new BerthError('host_unreachable', `${host.describe().problem}`);
      assertFree();
      this.store.put(host.record());
    } catch (error) {
      host.disconnect();
      throw error;
    }
    this.syncEntry(this.register(host));
    return host;
  }

  /** Reconnects at once, with the caller's variables, even if the host's daemon was told to stop. */
  async reconnect(name: string, callerEnv?: Record<string, string>): Promise<Host> {
    const stored = this.find(name).record();
    const ssh = stored.ssh && callerEnv ? { ...stored.ssh, env: storableSshEnvironment(callerEnv) } : stored.ssh;
    if (ssh && callerEnv) this.callerEnvironments.set(ssh, wholeSshEnvironment(callerEnv));
    this.register(this.create({ ...stored, ssh })).host.connect();
    return this.outcome(name);
  }

  /** Waits for the current attempt to connect, or for the attempt that replaces it. */
  private async outcome(name: string): Promise<Host> {
    const host = this.find(name);
    if (host.isTrying && host.state !== 'online') await once(host, 'settled');
    if (this.find(name) !== host) return this.outcome(name);
    if (host.state !== 'online') throw host.unreachable();
    return host;
  }

  /** Restores a removed broker host, or sets the key that it must prove from now on. The host need not be known yet. */
  accept(name: string, key?: string): AcceptedHost {
    const { known } = this.dependencies;
    const host = this.get(name);
    if (host?.ssh) throw new BerthError('invalid_request', `${name} is reached by ssh, which checks its key itself.`);
    const before = known.keyOf(name);
    known.accept(name, key);
    if (!host) this.tryCandidate(name);
    else if (before && before !== key) {
      // Another key is another installation, with its own terminals and its own numbers for events.
      this.register(this.create(newHost(name))).host.connect();
    } else host.probeOrConnect();
    return { name, key: known.keyOf(name) };
  }

  removed(): string[] {
    return this.dependencies.known.removed();
  }

  /** Ends nothing on the host. A broker's host is ignored until it is accepted again. */
  remove(name: string): void {
    const { known } = this.dependencies;
    const isRenamed = (host: Host): boolean =>
      host.name !== name && !host.ssh && host.state === 'online' && known.keyOf(host.name) === known.keyOf(name);
    if (!this.find(name).ssh) known.remove(name, this.all().some(isRenamed));
    this.forget(name);
  }

  /** A broker's host is listed again when it next answers. */
  forget(name: string): void {
    const host = this.find(name);
    this.store.delete(name);
    this.entries.delete(name);
    host.retire();
    this.dependencies.placements.forgetHost(name);
    this.dependencies.events.publish('host.removed', null, { name });
  }

  /** Run once a second. */
  tick(): void {
    this.sendTokenLists();
    for (const entry of this.entries.values()) {
      const { name, ssh, absenceMs } = entry.host;
      const isAbandoned = !ssh && absenceMs > FORGET_MS;
      if (isAbandoned && performance.now() - (entry.announced?.at ?? 0) > NAME_CLASH_MS) this.forget(name);
      else this.syncEntry(entry);
    }
  }

  close(): void {
    for (const host of this.candidates.values()) host.disconnect();
    for (const { host } of this.entries.values()) {
      this.store.putBestEffort(host.record());
      host.disconnect();
    }
  }

  private get isFull(): boolean {
    return this.entries.size >= this.dependencies.config.settings.limits.hosts;
  }

  private create(stored: StoredHost): Host {
    const ssh = stored.ssh && new Ssh(stored.ssh, this.callerEnvironments.get(stored.ssh));
    const { broker, known, key: own } = this.dependencies;
    const checkKey = (key: string): CloseReason | undefined =>
      key === own.public ? { message: 'It is this daemon itself.' } : known.checkKey(stored.id, key);
    const connectTransport: Connect = (listener) =>
      ssh?.connect(listener) ?? broker.connect(stored.id, listener, checkKey);
    return new Host({ ...stored }, connectTransport, { ...this.dependencies, tokenList: () => this.tokenList() });
  }

  private register(host: Host): HostEntry {
    const before = this.entries.get(host.name);
    const entry = { ...before, host, stored: undefined };
    this.entries.set(host.name, entry);
    before?.host.retire();
    host.on('settled', () => this.get(host.name) === host && this.syncEntry(entry));
    return entry;
  }

  private syncEntry(entry: HostEntry): void {
    const { host, state: before, stored } = entry;
    const { name, state, mirror } = host;
    const at = performance.now();
    const summary = [host.pulse.pinned, ...mirror.terminals.map((one) => `${one.id} ${one.name} ${one.state}`)].join();
    if (summary !== stored?.summary || state !== before || (state === 'online' && at - stored.at > STORE_EVERY_MS)) {
      this.store.putBestEffort(host.record());
      entry.stored = { summary, at };
    }
    entry.state = state;
    if (state !== before)
      this.dependencies.events.publish('host.changed', null, { name, state, problem: host.describe().problem });
  }

  /** Anyone on the broker can forge an announcement, so it ends no link and changes nothing that is stored. */
  private receiveAnnouncement(name: string, { key }: Announcement): void {
    const entry = this.entries.get(name);
    if (entry?.host.ssh || (!entry && this.isFull) || name === LOCAL_HOST || !hostNameSchema.safeParse(name).success)
      return this.dependencies.log.warn(
        { name },
        "a broker's host is ignored: its name is taken or unfit, or there is no room",
      );
    if (!entry)
      return this.candidates.has(name) ? this.candidates.get(name)?.probeOrConnect() : this.tryCandidate(name);
    const { announced: last } = entry;
    const at = performance.now();
    if (last && last.key !== key && at - last.at < NAME_CLASH_MS) entry.nameClashAt = at;
    entry.announced = { key, at };
    entry.host.probeOrConnect();
  }

  /**
   * Replaces any attempt for that name. The oldest candidate is dropped at the limit, so silent ones keep nobody out.
   */
  private tryCandidate(name: string, attempts = CANDIDATE_ATTEMPTS): void {
    const { known, config } = this.dependencies;
    if (known.isRemoved(name)) return;
    this.dropCandidate(name);
    if (this.candidates.size >= config.settings.limits.hosts) this.dropCandidate(this.candidates.keys().next().value);
    const host = this.create(newHost(name));
    this.candidates.set(name, host);
    host.once('settled', () => {
      const isWanted = !this.entries.has(name) && !this.isFull && !known.isRemoved(name);
      if (isWanted && (host.state === 'online' || host.closeReason?.isPermanent)) {
        this.candidates.delete(name);
        return this.syncEntry(this.register(host));
      }
      this.dropCandidate(name);
      if (isWanted && attempts > 1) this.tryCandidate(name, attempts - 1);
    });
    host.connect();
  }

  private dropCandidate(name = ''): void {
    this.candidates.get(name)?.disconnect();
    this.candidates.delete(name);
  }

  private tokenList(): LinkMessages['roster'] {
    const { tokens, presence } = this.dependencies;
    const own = tokens.all().filter(({ visitor }) => !visitor);
    const present = own.filter(({ id, actor }) => actor.kind === 'agent' && presence.absenceMs(id) === 0);
    return { tokens: own.map(({ id }) => id), present: present.map(({ id }) => id) };
  }

  private sendTokenLists(): void {
    if (this.entries.size === 0) return;
    const tokenList = this.tokenList();
    const text = JSON.stringify(tokenList);
    for (const { host } of this.entries.values()) host.sendTokenList(tokenList, text);
  }
}
