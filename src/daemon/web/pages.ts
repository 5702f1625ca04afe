// Serves the app's files, and puts its checks and headers on every request to the web port.

import { readFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { extname } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { FastifyInstance } from 'fastify';
import { BerthError } from '../../protocol/errors.ts';
import type { ConfigFile } from '../base/config/file.ts';
import { isOwnHost, isOwnOrigin } from './addresses.ts';
import type { Site } from './site.ts';

/** The build puts the app's files beside this one. */
const FILES = new URL('./web/', import.meta.url);
const TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.txt': 'text/plain; charset=utf-8',
  '.webmanifest': 'application/manifest+json',
  '.svg': 'image/svg+xml',
  '.png': 'image/png',
  '.woff2': 'font/woff2',
};
const HASHED_NAME = /-[A-Z0-9]{8}\.\w+$/;

const POLICY = [
  "default-src 'none'",
  // The player of recordings is WebAssembly.
  "script-src 'self' 'wasm-unsafe-eval'",
  ...['base-uri', 'form-action', 'frame-ancestors'].map((directive) => `${directive} 'none'`),
  ...['style', 'img', 'font', 'manifest', 'worker', 'connect'].map((kind) => `${kind}-src 'self'`),
].join('; ');
const MAX_DIRECT_ORIGINS = 64;

/** The origins that direct streams may use: any port of the browser's machine, and the hosts that are known at page load. */
function directOrigins(hostUrls: string[]): string {
  const known = hostUrls.flatMap((url) => /^https(:\/\/[a-z\d.-]+(:\d+)?)\//.exec(url)?.[1] ?? []);
  return ['ws://127.0.0.1:*', ...known.slice(0, MAX_DIRECT_ORIGINS).map((origin) => `wss${origin}`)].join(' ');
}

const HEADERS = {
  'content-security-policy': POLICY,
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'same-origin',
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'cache-control': 'no-store',
};

/** A proxy may or may not take its sub-path off. */
export function withoutSubPath(path: string, { url }: Site): string {
  const prefix = url ? new URL(url).pathname : '/';
  return path.startsWith(prefix) ? path.slice(prefix.length - 1) : path;
}

/** The headers for an origin in `web.origins`. Its pages send a token, and get no cookies. */
const CROSS_ORIGIN = {
  'access-control-allow-methods': 'GET, POST, DELETE',
  'access-control-allow-headers': 'authorization, content-type',
  'access-control-allow-private-network': 'true',
  'access-control-max-age': '600',
  vary: 'origin',
};

/** `hostUrls` returns the addresses of the web apps of the other hosts. */
export function servePages(app: FastifyInstance, site: Site, config: ConfigFile, hostUrls: () => string[]): void {
  app.addHook('onRequest', async ({ raw, method, headers, ws, query }, reply) => {
    if (!site.has(raw.socket)) return;
    const { host = '', origin } = headers;
    const { serving = {} } = site.stored;
    const proxy = 'If that is your proxy, name it with: berth web --url URL';
    reply.headers(HEADERS);
    if (!isOwnHost(host, serving, hostname()))
      throw new BerthError('forbidden', `berth does not answer to the host ${host}. ${proxy}`);
    // A direct stream comes from a gateway's page, and only its ticket can admit it.
    if (ws && (query as { direct?: unknown }).direct !== undefined) return;
    if (origin === undefined || isOwnOrigin(origin, host, serving)) return;
    if (!config.settings.web.origins.includes(origin))
      throw new BerthError(
        'forbidden',
        `berth does not answer to the origin ${origin}. If it embeds a terminal, list it in web.origins. ${proxy}`,
      );
    headers.cookie = undefined;
    reply.headers({ ...CROSS_ORIGIN, 'access-control-allow-origin': origin });
    if (method === 'OPTIONS') return reply.code(204).send();
  });

  app.get<{ Params: { file?: string } }>('/:file?', async (request, reply) => {
    const name = request.params.file || 'index.html';
    const type = TYPES[extname(name)];
    const isServed = type && site.has(request.raw.socket) && /^\w[\w.-]*$/.test(name);
    const content = isServed && (await readFile(new URL(name, FILES)).catch(() => undefined));
    if (!content) return reply.callNotFound();
    reply.type(type).header('cache-control', HASHED_NAME.test(name) ? 'max-age=31536000, immutable' : 'no-cache');
    if (name === 'index.html') reply.header('content-security-policy', `${POLICY} ${directOrigins(hostUrls())}`);
    if (!type.startsWith('text/')) return content;
    reply.header('vary', 'accept-encoding');
    if (!request.headers['accept-encoding']?.includes('gzip')) return content;
    // The build has compressed the files that every page needs.
    const compressed = await readFile(new URL(`${name}.gz`, FILES)).catch(() => promisify(gzip)(content, { level: 4 }));
    return reply.header('content-encoding', 'gzip').send(compressed);
  });
}
