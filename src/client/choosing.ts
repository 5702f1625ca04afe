// Chooses the way to a daemon, from what is given or else from the environment.

import type { ConnectOptions } from './connecting.ts';
import { LocalTransport } from './local.ts';
import { RemoteTransport } from './remote.ts';

export function resolveOptions(options: ConnectOptions): ConnectOptions {
  if (options.home !== undefined || options.url !== undefined) return options;
  const { BERTH_URL: url, BERTH_TOKEN, BERTH_PROFILE } = process.env;
  const { token = BERTH_TOKEN, profile = options.allProfiles ? undefined : BERTH_PROFILE || undefined } = options;
  return { ...options, url, token, profile };
}

export function transportFor({ home, url, token }: ConnectOptions): LocalTransport | RemoteTransport {
  return url === undefined ? new LocalTransport(home, token) : new RemoteTransport(url, token);
}
