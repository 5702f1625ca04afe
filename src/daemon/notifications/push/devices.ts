// The devices that get push notifications: a browser for each sign-in that has subscribed, and the owner's ntfy topic.

import { createECDH } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import { BerthError } from '../../../protocol/errors.ts';
import type { PushState, PushTest, Subscription } from '../../../protocol/push.ts';
import type { BerthEvent } from '../../../protocol/schemas.ts';
import type { Authenticator } from '../../access/authenticator.ts';
import type { Tokens } from '../../access/tokens.ts';
import type { ConfigFile } from '../../base/config/file.ts';
import type { DocumentStore } from '../../base/storage/document-store.ts';
import type { Fleet } from '../../hosts/fleet.ts';
import type { Hosts } from '../../hosts/hosts.ts';
import type { Site } from '../../web/site.ts';
import { type Cause, locationOf } from '../causes.ts';
import type { Channel } from './channel.ts';
import { Device } from './device.ts';
import type { Situation, Told } from './device-state.ts';
import { NtfyChannel } from './ntfy-channel.ts';
import { isAllowedEndpoint } from './services.ts';
import type { VapidKey } from './vapid-key.ts';
import { WebPushChannel } from './web-push-channel.ts';

const NTFY = 'ntfy';

export interface StoredDevice {
  /** The id of the sign-in's token, or `ntfy`. */
  id: string;
  subscription?: Subscription;
  told?: Told;
}

interface Dependencies {
  key: VapidKey;
  tokens: Tokens;
  authenticator: Authenticator;
  hosts: Hosts;
  fleet: Fleet;
  site: Site;
  config: ConfigFile;
  log: Logger;
}

function assertUsable({ endpoint, keys }: Subscription, services: string[]): void {
  if (!isAllowedEndpoint(endpoint, services))
    throw new BerthError(
      'unknown_push_service',
      `${new URL(endpoint).origin} is not a push service that berth knows. The owner can add it to notify.push_services in the settings.`,
    );
  try {
    const own = createECDH('prime256v1');
    own.generateKeys();
    own.computeSecret(keys.p256dh, 'base64url');
  } catch {
    throw new BerthError('invalid_request', 'keys.p256dh is not a public key on the curve P-256.');
  }
}

export class PushDevices {
  private readonly devices = new Map<string, Device>();
  private ntfyAddress: string | undefined;

  constructor(
    private readonly store: DocumentStore<StoredDevice>,
    private readonly dependencies: Dependencies,
  ) {
    const { tokens, key, config } = dependencies;
    for (const { id, subscription } of store.all()) {
      if (subscription && tokens.get(id)) this.add(id, new WebPushChannel(subscription, key, config));
      else if (subscription) store.deleteBestEffort(id);
    }
    tokens.on('ended', (id) => this.remove(id));
    this.followSettings();
  }

  get isEmpty(): boolean {
    return this.devices.size === 0;
  }

  isDue(now: number): boolean {
    return [...this.devices.values()].some((device) => device.isDue(now));
  }

  isSettling(now: number): boolean {
    return [...this.devices.values()].some((device) => device.isSettling(now));
  }

  follow(event: BerthEvent, now: number): void {
    for (const { state } of this.devices.values()) state.follow(event, now);
  }

  followSettings(): void {
    const { config, site } = this.dependencies;
    const address = config.settings.notify.ntfy;
    if (address === this.ntfyAddress) return;
    this.ntfyAddress = address;
    if (address) this.add(NTFY, new NtfyChannel(address, site));
    else this.remove(NTFY);
  }

  /** No device waits for another's service. */
  update(causes: Cause[], now: number): void {
    const { config, log } = this.dependencies;
    for (const [id, device] of this.devices)
      device
        .update(this.situationOf(id, causes), config.settings.notify.push_text, now)
        .catch((error) => log.error({ err: error }, 'a push failed'));
  }

  /** A browser has one endpoint, so an earlier sign-in of the same browser loses it. */
  subscribe(token: string, subscription: Subscription, causes: Cause[]): void {
    const { key, config } = this.dependencies;
    assertUsable(subscription, config.settings.notify.push_services);
    if (isDeepStrictEqual(this.store.get(token)?.subscription, subscription)) return;
    const others = this.store.all().filter((one) => one.subscription?.endpoint === subscription.endpoint);
    // The person has the app open, and sees what waits already.
    const ids = this.situationOf(token, causes).causes.map(({ id }) => id);
    this.store.put({ id: token, subscription, told: { ids, shown: [], ended: [] } });
    for (const { id } of others) if (id !== token) this.remove(id);
    this.add(token, new WebPushChannel(subscription, key, config));
  }

  unsubscribe(token: string): void {
    this.store.delete(token);
    this.devices.delete(token);
  }

  async describe(token: string, causes: Cause[]): Promise<PushState> {
    const { publicKey } = await this.dependencies.key.pair();
    const device = this.devices.get(token);
    return {
      publicKey,
      endpoint: this.store.get(token)?.subscription?.endpoint ?? null,
      problem: device?.problem ?? null,
      tags: device?.state.openTags(this.situationOf(token, causes)) ?? [],
    };
  }

  /** Sends a notification to the device of one token, or to all. */
  test(token: string | undefined): Promise<PushTest> {
    this.followSettings();
    const chosen = [...this.devices].filter(([id]) => id === (token ?? id));
    return Promise.all(chosen.map(async ([id, device]) => ({ name: this.nameOf(id), problem: await device.test() })));
  }

  private nameOf(id: string): string {
    return this.dependencies.tokens.get(id)?.name ?? id;
  }

  private situationOf(id: string, causes: Cause[]): Situation {
    const { tokens, authenticator, hosts, fleet } = this.dependencies;
    const token = tokens.get(id);
    const absentHosts = new Set(hosts.all().flatMap(({ name, state }) => (state === 'online' ? [] : name)));
    if (!token && id !== NTFY) return { causes: [], absentHosts };
    const principal = authenticator.principalOf(token, { allProfiles: true });
    const own = causes
      .filter((cause) => fleet.mayReceive(principal, locationOf(cause)))
      .map((cause) => ({ ...cause, isInView: cause.viewedBy.includes(principal.actor.name) }));
    return { causes: own, absentHosts };
  }

  private add(id: string, channel: Channel): void {
    const isCurrent = (): boolean => this.devices.get(id) === device;
    const device: Device = new Device(channel, this.store.get(id)?.told, {
      told: (told) => {
        const stored = this.store.get(id);
        if (isCurrent() && !isDeepStrictEqual(stored?.told, told)) this.store.putBestEffort({ ...stored, id, told });
      },
      failed: ({ kind, problem }) => {
        this.dependencies.log.warn({ device: this.nameOf(id), problem }, 'a push failed');
        if (kind === 'gone' && isCurrent()) this.remove(id);
      },
    });
    this.devices.set(id, device);
  }

  private remove(id: string): void {
    this.devices.delete(id);
    if (this.store.get(id)) this.store.deleteBestEffort(id);
  }
}
