// The key by which push services know this installation (VAPID, RFC 8292). It is made when it is first needed.

import type { DocumentStore } from '../../base/storage/document-store.ts';

/** The sender's contact. A daemon has no public address, and Apple refuses one at localhost. */
const SUBJECT = 'mailto:berth@example.com';
/** A signature lasts 12 hours, and Apple asks for no more than one an hour. */
const SIGNATURE_MS = 2 * 3_600_000;

export interface StoredVapidKey {
  id: 'key';
  publicKey: string;
  privateKey: string;
}

export class VapidKey {
  /** By the service's origin. */
  private readonly signatures = new Map<string, { header: string; madeAt: number }>();

  constructor(private readonly store: DocumentStore<StoredVapidKey>) {}

  async pair(): Promise<StoredVapidKey> {
    if (!this.store.get('key')) {
      const { generateVAPIDKeys } = await import('web-push');
      if (!this.store.get('key')) this.store.put({ id: 'key', ...generateVAPIDKeys() });
    }
    return this.store.get('key') as StoredVapidKey;
  }

  /** The Authorization header for a service. */
  async headerFor(origin: string): Promise<string> {
    const known = this.signatures.get(origin);
    if (known && Math.abs(Date.now() - known.madeAt) < SIGNATURE_MS) return known.header;
    const [{ publicKey, privateKey }, { getVapidHeaders }] = await Promise.all([this.pair(), import('web-push')]);
    const header = getVapidHeaders(origin, SUBJECT, publicKey, privateKey, 'aes128gcm').Authorization;
    this.signatures.set(origin, { header, madeAt: Date.now() });
    return header;
  }
}
