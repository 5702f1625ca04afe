// The Ed25519 key by which hosts know this installation as a gateway. It is made when it is first needed.

import { createPublicKey, generateKeyPairSync, type JsonWebKey, sign, verify } from 'node:crypto';
import type { Shelf } from '../shelf.ts';

const PREFIX = 'gw_';

export interface StoredKey {
  id: 'key';
  jwk: JsonWebKey;
}

export class GatewayKey {
  constructor(private readonly shelf: Shelf<StoredKey>) {}

  get public(): string {
    return PREFIX + this.jwk.x;
  }

  sign(text: string): string {
    return sign(null, Buffer.from(text), { key: this.jwk, format: 'jwk' } as never).toString('base64url');
  }

  private get jwk(): JsonWebKey {
    const create = (): StoredKey =>
      this.shelf.note({ id: 'key', jwk: generateKeyPairSync('ed25519').privateKey.export({ format: 'jwk' }) });
    return (this.shelf.get('key') ?? create()).jwk;
  }
}

export function isSignedBy(key: string, text: string, signature: string): boolean {
  const jwk = { kty: 'OKP', crv: 'Ed25519', x: key.slice(PREFIX.length) };
  return verify(
    null,
    Buffer.from(text),
    createPublicKey({ key: jwk, format: 'jwk' }),
    Buffer.from(signature, 'base64url'),
  );
}
