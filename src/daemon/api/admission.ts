// Authorises each request: who it comes from, whether they may use the route, and when it must end.

import type { Socket } from 'node:net';
import { parseCookie } from 'cookie';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { type ScopeQuery, scopeQuerySchema } from '../../protocol/access.ts';
import { BerthError, codeOf } from '../../protocol/errors.ts';
import { BEHALF_HEADER } from '../../protocol/link.ts';
import { API_PREFIX, WARNING_HEADER } from '../../protocol/version.ts';
import type { Authenticator } from '../access/authenticator.ts';
import type { Presence } from '../access/presence.ts';
import type { Profiles } from '../access/profiles.ts';
import { assertShared } from '../access/share-limits.ts';
import type { Tokens } from '../access/tokens.ts';
import { assertAllowed, type Call, type Principal, type RequiredAccess } from '../base/principal.ts';
import type { GatewaySessions } from '../hosts/gateway-sessions.ts';
import type { Site } from '../web/site.ts';
import type { TicketClaims, Tickets } from '../web/tickets.ts';
import type { AttemptLimiter } from './attempt-limiter.ts';

interface Dependencies {
  authenticator: Authenticator;
  gateways: GatewaySessions;
  tickets: Tickets;
  attempts: AttemptLimiter;
  tokens: Tokens;
  presence: Presence;
  profiles: Profiles;
  site: Site;
}

const MAX_WARNING_LENGTH = 1000;

/** The peer's pid for each connection to the owner's socket. Any other connection is identified only by its token. */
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

/** Redeems a WebSocket's ticket. One is required on the web port, and from a gateway's direct viewer. */
function ticketOf(request: FastifyRequest, { tickets, site }: Dependencies): TicketClaims | undefined {
  const { ticket, direct } = request.query as { ticket?: unknown; direct?: unknown };
  if (!request.ws || (direct === undefined && !site.has(request.raw.socket))) return undefined;
  const admission = tickets.redeem(`${direct ?? ticket}`, request.url.replace(/\?.*/s, ''));
  if ((direct === undefined) !== (admission.direct === undefined))
    throw new BerthError('bad_ticket', 'This ticket is of another kind.');
  request.wantsPulse = admission.pulse;
  request.proof = admission.direct?.proof;
  return admission;
}

async function principalOf(dependencies: Dependencies, request: FastifyRequest, query: ScopeQuery): Promise<Principal> {
  const { authenticator, gateways, attempts, site } = dependencies;
  const { socket } = request.raw;
  const forwarded = gateways.of(socket);
  if (forwarded) return forwarded.identify(request.headers[BEHALF_HEADER]);
  const ticket = ticketOf(request, dependencies);
  if (ticket?.direct) {
    const { principal } = ticket.direct;
    principal.forwarded?.gateway.closeWithToken(socket, principal.forwarded.token);
    return principal;
  }
  const credential = ticket ? ticket.credential : credentialOf(request, site);
  return authenticator.identify({ ...query, credential, peer: peers.get(socket) }).catch(async (refusal) => {
    if (credential !== undefined && codeOf(refusal) === 'unauthorized' && site.has(socket)) {
      // The refusal is noted before the count is awaited, since a page sends several requests at once.
      const counted = attempts.begin(request, 'token', credential);
      attempts.noteRefusal('token', credential);
      await counted;
    }
    throw refusal;
  });
}

/** Each warning takes a line. The newest is first, so it is the last to be cut. */
export function warn(reply: FastifyReply, warning: string): void {
  const earlier = reply.getHeader(WARNING_HEADER);
  const all = earlier ? `${warning}\n${decodeURIComponent(`${earlier}`)}` : warning;
  reply.header(WARNING_HEADER, encodeURIComponent(Buffer.from(all.slice(0, MAX_WARNING_LENGTH)).toString()));
}

async function admit(
  dependencies: Dependencies,
  need: RequiredAccess,
  request: FastifyRequest,
  reply: FastifyReply,
): Promise<Call> {
  const { tokens, presence, profiles } = dependencies;
  const { data: query, error } = scopeQuerySchema.safeParse(request.query);
  if (error) {
    const [issue] = error.issues;
    throw new BerthError(
      'invalid_request',
      `Invalid ${issue?.path[0] === 'here' ? 'here' : 'profile'}: ${issue?.message}.`,
    );
  }
  const { socket } = request.raw;
  const principal = await principalOf(dependencies, request, query);
  if (principal.token) tokens.noteUse(principal.token);
  assertAllowed(principal, need);
  assertShared(principal, `${request.method} ${request.routeOptions.url?.slice(API_PREFIX.length)}`);

  if (query.profile !== undefined && request.method === 'GET' && !profiles.has(query.profile))
    warn(reply, `There is no profile "${query.profile}". See: berth profile`);

  const ending = new AbortController();
  const leave = presence.enter(principal, (reason) => ending.abort(reason));
  const closed = (): void => {
    leave();
    if (!reply.raw.writableEnded) ending.abort(new BerthError('cancelled', 'The caller went away.'));
  };
  if (socket.destroyed) closed();
  else (request.ws ? socket : reply.raw).once('close', closed);
  return { ...principal, peer: peers.get(socket), cancelled: ending.signal, warn: (warning) => warn(reply, warning) };
}

export function guardRoutes(app: FastifyInstance, dependencies: Dependencies): void {
  app.addHook('onRoute', ({ url, config }) => {
    if (!config?.needs) throw new Error(`${url} does not say who may call it`);
  });
  app.addHook('onRequest', async (request, reply) => {
    const { needs = 'owner' } = request.routeOptions.config;
    if (needs === 'nothing') return;
    request.admission = await admit(dependencies, needs, request, reply).catch(BerthError.from);
    // A viewer is told why in a frame, and gives up. One without a ticket, or that should try again, gets no WebSocket at all.
    const code = codeOf(request.admission);
    const isToldInFrame =
      request.ws &&
      request.routeOptions.url?.endsWith('/stream') &&
      code !== 'bad_ticket' &&
      code !== 'out_of_descriptors';
    if (request.admission instanceof BerthError && !isToldInFrame) throw request.admission;
  });
  // The token may have ended while the body was on its way.
  app.addHook('preHandler', async ({ admission }) => {
    if (admission && !(admission instanceof BerthError)) admission.cancelled.throwIfAborted();
  });
}
