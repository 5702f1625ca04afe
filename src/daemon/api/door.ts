// Lets each request in, or not: who it comes from, whether the route is for them, and when it must end.

import type { Socket } from 'node:net';
import { parseCookie } from 'cookie';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { scopeQuerySchema } from '../../protocol/access.ts';
import { BerthError, codeOf } from '../../protocol/errors.ts';
import { API_PREFIX, WARNING_HEADER } from '../../protocol/version.ts';
import { identify } from '../access/identifying.ts';
import { assertAllowed, type Call, type Need } from '../access/principal.ts';
import { assertShared } from '../access/sharing.ts';
import type { Site } from '../web/site.ts';
import type { Daemon } from './context.ts';

/** The pid behind each connection to the owner's socket. Any other connection has only its token to show. */
export const peers = new WeakMap<Socket, number>();

/** A token comes before a cookie, so a share link opened in the owner's browser shows what its guest would see. */
export function credentialOf(
  { raw, headers: { authorization, cookie = '' } }: FastifyRequest,
  site: Site,
): string | undefined {
  // A header that cannot be read is a wrong token, not a missing one.
  if (authorization !== undefined) return /^Bearer (\S+)$/i.exec(authorization)?.[1] ?? '';
  return site.has(raw.socket) ? parseCookie(cookie)[site.cookieName] : undefined;
}

function shownBy(request: FastifyRequest, { tickets, services: { site } }: Daemon): string | undefined {
  if (!request.ws || !site.has(request.raw.socket)) return credentialOf(request, site);
  const { ticket } = request.query as { ticket?: unknown };
  const { credential, pulse } = tickets.redeem(`${ticket}`, request.url.replace(/\?.*/s, ''));
  request.wantsPulse = pulse;
  return credential;
}

async function admit(daemon: Daemon, need: Need, request: FastifyRequest, reply: FastifyReply): Promise<Call> {
  const { registry, services, attempts } = daemon;
  const { data: query, error } = scopeQuerySchema.safeParse(request.query);
  if (error) throw new BerthError('invalid_request', `Invalid profile: ${error.issues[0]?.message}.`);
  const { socket } = request.raw;
  const credential = shownBy(request, daemon);
  const principal = await identify(registry, { ...query, credential, peer: peers.get(socket) }).catch(
    async (refusal) => {
      if (credential !== undefined && codeOf(refusal) === 'unauthorized' && services.site.has(socket))
        await attempts.begin(request, 'token');
      throw refusal;
    },
  );
  assertAllowed(principal, need);
  assertShared(principal, `${request.method} ${request.routeOptions.url?.slice(API_PREFIX.length)}`);

  if (query.profile !== undefined && request.method === 'GET' && !services.profiles.has(query.profile))
    reply.header(WARNING_HEADER, encodeURIComponent(`There is no profile "${query.profile}". See: berth profile`));

  const ending = new AbortController();
  const leave = services.presence.enter(principal, (reason) => ending.abort(reason));
  const closed = (): void => {
    leave();
    if (!reply.raw.writableEnded) ending.abort(new BerthError('cancelled', 'The caller went away.'));
  };
  if (socket.destroyed) closed();
  else (request.ws ? socket : reply.raw).once('close', closed);
  return { ...principal, cancelled: ending.signal };
}

export function guardRoutes(app: FastifyInstance, daemon: Daemon): void {
  app.addHook('onRoute', ({ url, config }) => {
    if (!config?.needs) throw new Error(`${url} does not say who may call it`);
  });
  app.addHook('onRequest', async (request, reply) => {
    const { needs = 'owner' } = request.routeOptions.config;
    if (needs === 'nothing') return;
    request.admission = await admit(daemon, needs, request, reply).catch(BerthError.from);
    // A viewer is told why in a frame. On the web port, one without a ticket gets no WebSocket at all.
    const isToldInFrame =
      request.ws && request.routeOptions.url?.endsWith('/stream') && codeOf(request.admission) !== 'bad_ticket';
    if (request.admission instanceof BerthError && !isToldInFrame) throw request.admission;
  });
  // The token may have ended while the body was on its way.
  app.addHook('preHandler', async ({ admission }) => {
    if (admission && !(admission instanceof BerthError)) admission.cancelled.throwIfAborted();
  });
}
