// Sends to a browser through its push service (RFC 8030), encrypted so that only that browser can read it (RFC 8291).

import type { PushMessage, Subscription } from '../../../protocol/push.ts';
import type { ConfigFile } from '../../base/config/file.ts';
import { type Channel, deliver, type Failure } from './channel.ts';
import { isAllowedEndpoint, mustShowEachPush } from './services.ts';
import type { VapidKey } from './vapid-key.ts';

/** How long the service keeps a message for a device that is off. */
const LIFE_SECONDS = 24 * 3600;

export class WebPushChannel implements Channel {
  constructor(
    private readonly subscription: Subscription,
    private readonly key: VapidKey,
    private readonly config: ConfigFile,
  ) {}

  get canRemoveAlone(): boolean {
    return !mustShowEachPush(this.subscription.endpoint);
  }

  async send(message: PushMessage): Promise<Failure | undefined> {
    const { endpoint, keys } = this.subscription;
    const url = new URL(endpoint);
    if (!isAllowedEndpoint(endpoint, this.config.settings.notify.push_services))
      return { kind: 'refused', problem: `${url.origin} is no longer in notify.push_services` };
    const { encrypt } = await import('web-push');
    return deliver(url, {
      method: 'POST',
      headers: {
        authorization: await this.key.headerFor(url.origin),
        'content-encoding': 'aes128gcm',
        'content-type': 'application/octet-stream',
        ttl: `${LIFE_SECONDS}`,
        // A locked phone holds back anything less.
        urgency: message.show ? 'high' : 'normal',
      },
      body: encrypt(keys.p256dh, keys.auth, JSON.stringify(message), 'aes128gcm').cipherText,
    });
  }
}
