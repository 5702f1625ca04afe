// Lets each request in, or not: who it comes from, whether the route is for them, and when it must end.

import type { Socket } from 'node:net';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { scopeQuerySchema } from '../../protocol/access.ts';
import { BerthError } from '../../protocol/errors.ts';
import { WARNING_HEADER } from '../../protocol/version.ts';
import { identify } from '../access/identifying.ts';
import { assertAllowed, type Call } from '../access/principal.ts';
import type { Daemon } from './context.ts';

/** The pid behind each connection to the owner's socket. Any other connection has only its token to show. */
export const peers = new WeakMap<Socket, number>();

export function credentialOf({ headers: { authorization } }: FastifyRequest): string | undefined {
  // A header that cannot be read is a wrong token, not a missing one.
  return authorization === undefined ? undefined : (/^Bearer (\S+)$/i.exec(authorization)?.[1] ?? '');
}

async function admit({ registry, services }: Daemon, request: FastifyRequest, reply: FastifyReply): Promise<Call> {
  const { data: query, error } = scopeQuerySchema.safeParse(request.query);
  if (error) throw new BerthError('invalid_request', `Invalid profile: ${error.issues[0]?.message}.`);
  const { socket } = request.raw;
  const principal = await identify(registry, { ...query, credential: credentialOf(request), peer: peers.get(socket) });
  assertAllowed(principal, request.routeOptions.config.needs ?? 'observe');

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
    request.admission = await admit(daemon, request, reply).catch(BerthError.from);
    if (request.admission instanceof BerthError && !(request.ws && request.routeOptions.url?.endsWith('/stream')))
      throw request.admission;
  });
  // The token may have ended while the body was on its way.
  app.addHook('preHandler', async ({ admission }) => {
    if (!(admission instanceof BerthError)) admission.cancelled.throwIfAborted();
  });
}
