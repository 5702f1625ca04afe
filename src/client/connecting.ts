// The SDK's entry in Node. Its declarations name none of Node's types.

import { resolveOptions, transportFor } from './choosing.ts';
import { Client } from './client.ts';
import type { ClientOptions } from './requester.ts';

export interface ConnectOptions extends ClientOptions {
  /** The installation, as BERTH_HOME gives it. With neither this nor `url`, all is found as the command line finds it. */
  home?: string;
  /** The daemon's `api.listen` address, as BERTH_URL gives it. It needs a token. */
  url?: string;
  token?: string;
}

/** A client of this machine's daemon, which is started when a call needs it, or of the one at `url`. */
export function connect(given: ConnectOptions = {}): Client {
  const options = resolveOptions(given);
  return new Client(transportFor(options), options);
}
