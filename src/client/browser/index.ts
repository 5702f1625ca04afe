// `berth-terminal/client` in a browser.

import { Client } from '../client.ts';
import type { ClientOptions } from '../requester.ts';
import { BrowserTransport } from './transport.ts';

export * from '../public.ts';

export interface ConnectOptions extends ClientOptions {
  /** Where the web app is. Default: beside this page. */
  url?: string;
  /** Default: the browser's sign-in. A function is asked for each request. */
  token?: string | (() => string);
}

export function connect({ url, token, ...options }: ConnectOptions = {}): Client {
  const base = new URL(url?.replace(/\/?$/, '/') ?? '.', location.href);
  return new Client(new BrowserTransport(base, token), options);
}
