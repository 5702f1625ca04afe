// Where the web app is, and which Host and Origin headers belong to it. Pure.

import { isIP } from 'node:net';
import { BerthError } from '../../protocol/errors.ts';
import type { Serving } from '../../protocol/web.ts';
import { assertOwnPath } from '../base/directories.ts';

export const LOOPBACK = '127.0.0.1';

const normalizeHost = (hostname: string): string => hostname.replace(/^\[|\]$/g, '').toLowerCase();

export function isLoopback(hostname: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1)$/.test(normalizeHost(hostname));
}

export function assertSafe({ host = LOOPBACK, url, cert, key, insecureHttp }: Serving): void {
  if ((cert === undefined) !== (key === undefined))
    throw new BerthError('invalid_request', 'Give both a certificate and its key (--cert and --key), or neither.');
  for (const path of [cert, key]) if (path !== undefined) assertOwnPath(path);
  const shown = url === undefined ? undefined : new URL(url);
  if (shown && (shown.search || shown.hash || shown.username || shown.password))
    throw new BerthError('invalid_request', 'The URL may have a path, but no query, fragment or credentials (--url).');
  const exposed =
    !cert && !isLoopback(host) ? host : shown?.protocol === 'http:' && !isLoopback(shown.hostname) && shown.host;
  if (exposed && !insecureHttp)
    throw new BerthError(
      'invalid_request',
      `Plain HTTP at ${exposed} would show sign-ins and all that is typed to the network. Give a certificate (--cert and --key), or allow it on a network that you trust (--insecure-http).`,
    );
}

/** The URL ends in a slash. `external` is this machine's address, which is used if the server listens on all of them. */
export function baseUrl({ host = LOOPBACK, port, url, cert }: Serving, external: string): string {
  if (url !== undefined) return new URL(url).href.replace(/\/?$/, '/');
  const name = host === '0.0.0.0' || host === '::' ? external : host;
  return new URL(`${cert ? 'https' : 'http'}://${isIP(name) === 6 ? `[${name}]` : name}:${port}/`).href;
}

/** Guards against DNS rebinding, which works with names but not addresses. Any port is allowed, since a tunnel may change it. */
export function isOwnHost(header: string, { host = LOOPBACK, url }: Serving, machine: string): boolean {
  if (!/^[\w.:[\]-]+$/.test(header) || !URL.canParse(`http://${header}`)) return false;
  const name = normalizeHost(new URL(`http://${header}`).hostname);
  if (
    isLoopback(name) ||
    name === normalizeHost(host) ||
    (url !== undefined && name === normalizeHost(new URL(url).hostname))
  )
    return true;
  return !isLoopback(host) && (isIP(name) !== 0 || name.replace(/\.local$/, '') === normalizeHost(machine));
}

export function isOwnOrigin(origin: string, hostHeader: string, { url, cert }: Serving): boolean {
  return (
    origin === `${cert ? 'https' : 'http'}://${hostHeader.toLowerCase()}` ||
    (url !== undefined && origin === new URL(url).origin)
  );
}
