// Hands a request that is about another host to that host's own API. No route knows of this: the request has been let
// in and checked here, the host lets it in and checks it again, and its answer leaves by the route's own schema.

import type { FastifyInstance, FastifyRequest } from 'fastify';
import { BerthError } from '../../protocol/errors.ts';
import type { Behalf } from '../../protocol/link.ts';
import { hostOf, LOCAL_HOST, rebased, withoutHost } from '../../protocol/naming.ts';
import type { Caller, TerminalInfo } from '../../protocol/schemas.ts';
import { API_PREFIX } from '../../protocol/version.ts';
import type { Call } from '../access/principal.ts';
import type { Subject } from '../events.ts';
import type { Host } from '../hosts/host.ts';
import { Ssh } from '../hosts/link/ssh.ts';
import { directoryOn } from '../hosts/placements.ts';
import { behalfOn, present } from '../hosts/spanning.ts';
import type { Services } from '../services.ts';
import { workspaceAt } from '../terminals/preflight.ts';
import { callOf, type Daemon } from './context.ts';

/** A share link is the gateway's own to make. */
const ABOUT_ONE_THING = /^\/(terminals|approvals|input-requests|grants|recordings)\/:\w+(?!\/share)(\/|$)/;
const LAUNCHES = /^POST \/(terminals|exec)$/;
/** After any other, the next list must show what it did. */
const CHANGES_NO_LIST = /^GET |\/(read|wait|outcome|quote|write|keys|message|landmarks|events|diagnose|direct)$/;

type Body = Caller & { host?: string; terminal?: string; cwd?: string; profile?: string };

interface Routing {
  host: Host;
  path: string;
  behalf: Behalf;
  body?: Body;
}

export function hostFor({ hosts }: Services, call: Call, reference: string): Host | undefined {
  const name = hostOf(reference);
  return name === LOCAL_HOST || call.visit ? undefined : hosts.find(name, 'terminal_not_found');
}

/** Of a token for one terminal. */
export async function fenceOf({ registry, services }: Daemon, call: Call, reference: string): Promise<Subject> {
  const host = hostFor(services, call, reference);
  if (!host) return registry.find(reference, call.scope).subject;
  const path = `/terminals/${encodeURIComponent(withoutHost(reference))}`;
  const { id, profile } = await host.ask<TerminalInfo>({ path, behalf: behalfOn(services, call, host.name) });
  return { terminal: id, profile, workspace: null };
}

/** A directory of this host's workspace stands for the same place in that workspace there. */
async function routeLaunch(services: Services, call: Call, path: string, body: Body): Promise<Routing | undefined> {
  const { hosts, placements } = services;
  const cwd = body.cwd ?? call.scope.workspace;
  const mayBePlaced = cwd && placements.all().length > 0;
  const workspace = mayBePlaced ? await workspaceAt(cwd, call.scope.workspace) : undefined;
  const placement = workspace === undefined ? undefined : placements.of(LOCAL_HOST, workspace);
  const name = body.host ?? placement?.host ?? LOCAL_HOST;
  if (name === LOCAL_HOST) return undefined;
  const host = hosts.find(name);
  const behalf = behalfOn(services, call, name);
  if (call.rank === 'owner') behalf.scope.profile = body.profile ?? behalf.scope.profile;
  const there = placement && directoryOn(placement, name);
  if (!there) return { host, path, behalf, body };
  behalf.scope.workspace = there;
  return { host, path, behalf, body: { ...body, cwd: rebased(cwd ?? '', workspace ?? '', there) ?? there } };
}

async function route(services: Services, request: FastifyRequest, url: string): Promise<Routing | undefined> {
  const call = callOf(request);
  const body = request.body as Body | undefined;
  const to = (host: Host | undefined, path: string, sent = body): Routing | undefined =>
    host && { host, path, behalf: behalfOn(services, call, host.name), body: sent };
  if (ABOUT_ONE_THING.test(url)) {
    const [reference = ''] = Object.values(request.params as object);
    return to(
      hostFor(services, call, reference),
      url.replace(/:\w+/, () => encodeURIComponent(withoutHost(reference))),
    );
  }
  if (url === '/launcher') {
    const { host = LOCAL_HOST, cwd } = request.query as Body;
    const path = cwd === undefined ? url : `${url}?cwd=${encodeURIComponent(cwd)}`;
    return to(host === LOCAL_HOST ? undefined : services.hosts.find(host), path);
  }
  if (!body || !LAUNCHES.test(`${request.method} ${url}`)) return undefined;
  if (body.terminal === undefined) return routeLaunch(services, call, url, body);
  if (body.host !== undefined)
    throw new BerthError('invalid_request', 'Give a terminal, as host/name, or a host. Not both.');
  return to(hostFor(services, call, body.terminal), url, { ...body, terminal: withoutHost(body.terminal) });
}

/** The caller's environment is this machine's, and stays here. */
function sendable(body: Body | undefined): Body | undefined {
  return body && { ...body, host: undefined, callerEnv: undefined, umask: undefined };
}

function presented(services: Services, host: Host, answer: Record<string, unknown>): object {
  if ('hostState' in answer) return present(services, host, answer as TerminalInfo);
  return 'url' in answer
    ? { ...answer, url: answer.terminal ? services.site.urlOf(`${answer.terminal}`) : null }
    : answer;
}

export function relayRoutes(app: FastifyInstance, services: Services): void {
  app.addHook('preHandler', async (request, reply) => {
    const { admission, method, ws, routeOptions } = request;
    if (ws || !admission || admission instanceof BerthError || admission.visit) return;
    if (admission.rank === 'owner')
      Ssh.latestAgent = (request.body as Body)?.callerEnv?.SSH_AUTH_SOCK ?? Ssh.latestAgent;
    const url = routeOptions.url?.slice(API_PREFIX.length) ?? '';
    const routing = await route(services, request, url);
    if (!routing) return;
    const { host, path, behalf, body } = routing;
    const question = { method, path, behalf, body: sendable(body), signal: admission.cancelled };
    if (url === '/recordings/:id') return reply.type('application/x-asciicast').send(await host.stream(question));
    const answer = await host.ask<Record<string, unknown>>(question).catch(async (error) => {
      if (error.code === 'pending_approval') await host.catchUp();
      throw error;
    });
    if (!CHANGES_NO_LIST.test(`${method} ${url}`)) await host.catchUp();
    return reply.send(presented(services, host, answer));
  });
}
