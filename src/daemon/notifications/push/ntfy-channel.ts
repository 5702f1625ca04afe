// Sends to a topic of an ntfy server, whose own app shows the notification.

import { unescape as percentDecode } from 'node:querystring';
import type { PushMessage, PushNotification } from '../../../protocol/push.ts';
import type { Site } from '../../web/site.ts';
import { type Channel, deliver, type Failure } from './channel.ts';

const base64 = (text: string): string => Buffer.from(text).toString('base64');

export class NtfyChannel implements Channel {
  readonly canRemoveAlone = true;
  private readonly topic: URL;
  private readonly credentials: Record<string, string> = {};

  constructor(
    address: string,
    private readonly site: Pick<Site, 'describe'>,
  ) {
    this.topic = new URL(address);
    const { username, password } = this.topic;
    if (username || password)
      this.credentials.authorization = `Basic ${base64(percentDecode(`${username}:${password}`))}`;
    Object.assign(this.topic, { username: '', password: '' });
  }

  async send({ show, remove }: PushMessage): Promise<Failure | undefined> {
    const failure = show && (await this.publish(show));
    // A topic is never gone: its address is only mistyped.
    if (failure) return failure.kind === 'gone' ? { ...failure, kind: 'refused' } : failure;
    for (const tag of remove) {
      const url = new URL(this.topic);
      url.pathname += `/${tag}/clear`;
      // A server older than 2.16 does not know this.
      const failure = await deliver(url, { method: 'PUT', headers: this.credentials });
      if (failure) return failure.kind === 'temporary' && !show ? failure : undefined;
    }
    return undefined;
  }

  private publish({ tag, title, body, route, isUrgent }: PushNotification): Promise<Failure | undefined> {
    const { url, isLoopback } = this.site.describe();
    const headers = {
      ...this.credentials,
      // A header holds only ASCII, and ntfy reads RFC 2047.
      'x-title': `=?UTF-8?B?${base64(body ? title : 'berth')}?=`,
      'x-priority': isUrgent ? 'high' : 'default',
      'x-sequence-id': tag,
      ...(url && !isLoopback && { 'x-click': new URL(route, url).href }),
    };
    return deliver(this.topic, { method: 'POST', headers, body: body || title });
  }
}
