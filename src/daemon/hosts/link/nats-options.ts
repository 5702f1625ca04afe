// Converts a request to join a broker to the NATS client's options.

import { readFileSync } from 'node:fs';
import type { NodeConnectionOptions } from '@nats-io/transport-node';
import { BerthError } from '../../../protocol/errors.ts';
import type { JoinRequest } from '../../../protocol/hosts.ts';
import { assertOwnPath } from '../../base/directories.ts';

function parse(server: string): URL {
  const text = server.includes('://') ? server : `nats://${server}`;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.hostname && /^(nats|tls):$/.test(url.protocol) && url.pathname.length <= 1) return url;
  throw new BerthError(
    'invalid_request',
    'A server must be like nats://host:4222 or tls://user:password@host:4222, with any / or @ in the password percent-encoded.',
  );
}

export function withoutCredentials(server: string): string {
  const { protocol, host } = parse(server);
  return `${protocol}//${host}`;
}

export async function natsOptions({ servers, name, files = {} }: JoinRequest): Promise<NodeConnectionOptions> {
  const { credsAuthenticator, nkeyAuthenticator } = await import('./nats-client.ts');
  const urls = servers.map(parse);
  const { username = '', password = '' } = urls.find((url) => url.username) ?? {};
  const [user, pass] = [username, password].map(decodeURIComponent);
  for (const path of Object.values(files)) if (path !== undefined) assertOwnPath(path);
  const { creds, nkey, tlsCa: caFile, tlsCert: certFile, tlsKey: keyFile } = files;
  const needsTls = caFile || certFile || urls.some(({ protocol }) => protocol === 'tls:');
  const seed = nkey && Buffer.from(/^SU[A-Z2-7]+/m.exec(readFileSync(nkey, 'utf8'))?.[0] ?? '');
  return {
    servers: urls.map(({ host }) => host),
    name: `berth ${name ?? 'gateway'}`,
    ...(pass ? { user, pass } : user && { token: user }),
    ...(creds && { authenticator: credsAuthenticator(readFileSync(creds)) }),
    ...(seed && { authenticator: nkeyAuthenticator(seed) }),
    ...(needsTls && { tls: { caFile, certFile, keyFile } }),
    timeout: 5000,
    pingInterval: 5000,
    maxReconnectAttempts: -1,
    reconnectTimeWait: 500,
  };
}
