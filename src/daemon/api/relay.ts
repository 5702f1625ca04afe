// Forwards a request about another host to that host's own API. No route knows of this. The request is authorised and
// validated here and again on the host, and the answer is serialised by the route's own schema.

import type { FastifyInstance, FastifyRequest } from 'fastify';
import { BerthError, codeOf } from '../../protocol/errors.ts';
import type { ForwardedIdentity } from '../../protocol/link.ts';
import { LOCAL_HOST } from '../../protocol/names.ts';
import type { Caller, GetRequest, TerminalInfo } from '../../protocol/schemas.ts';
import { API_PREFIX } from '../../protocol/version.ts';
import type { EventSubject } from '../base/event-log.ts';
import type { Call } from '../base/principal.ts';
import type { Fleet } from '../hosts/fleet.ts';
import type { Host } from '../hosts/host.ts';
import type { Hosts } from '../hosts/hosts.ts';
import { Ssh } from '../hosts/link/ssh.ts';
import type { LaunchRequest, Router } from '../hosts/router.ts';
import { SentRequests } from '../hosts/sent-requests.ts';
import type { Registry } from '../terminals/registry.ts';
import type { Site } from '../web/site.ts';
import { callOf } from './context.ts';

interface Dependencies {
  router: Router;
  fleet: Fleet;
  hosts: Hosts;
  site: Site;
}

/** `/share` is left out, since the gateway makes share links itself. */
const SINGLE_RESOURCE_ROUTE = /^\/(terminals|approvals|input-requests|grants|recordings)\/:\w+(?!\/share)(\/|$)/;
const LAUNCHES = /^POST \/(terminals|exec|agents|(projects|worktrees)\/\w+)$/;
/** After any other request, the mirror is refreshed so that the next list shows the change. */
const CHANGES_NO_LIST =
  /^GET |\/(read|wait|outcome|output|stdin|quote|printed|write|keys|upload|cancel-upload|message|landmarks|locate|events|diagnose|diff|direct|transcript|prompts|withdraw)$/;

type Body = Caller & LaunchRequest & { terminal?: string; profile?: string; worktree?: string };

interface Routing {
  host: Host;
  path: string;
  identity: ForwardedIdentity;
  body?: Body;
}

/** Returns the scope of a token that is limited to one terminal, which may be on another host. */
export async function terminalSubjectOf(
  { registry, router, fleet }: { registry: Registry; router: Router; fleet: Fleet },
  call: Call,
  reference: string,
): Promise<EventSubject> {
  const remote = router.terminal(call, reference);
  if (!remote) return registry.find(reference, call.scope).subject;
  const { host } = remote;
  const path = `/terminals/${encodeURIComponent(remote.reference)}`;
  const { id, profile } = await host.ask<TerminalInfo>({ path, identity: fleet.identityOn(call, host.name) });
  return { terminal: id, profile, workspace: null };
}

async function route(
  { router, fleet, hosts }: Dependencies,
  request: FastifyRequest,
  url: string,
): Promise<Routing | undefined> {
  const call = callOf(request);
  const body = request.body as Body | undefined;
  const to = (host: Host, path: string, sent = body): Routing => ({
    host,
    path,
    identity: fleet.identityOn(call, host.name),
    body: sent,
  });
  if (SINGLE_RESOURCE_ROUTE.test(url)) {
    const { terminal, id = '' } = request.params as Record<string, string | undefined>;
    const remote = terminal === undefined ? router.byPrefix(call, id) : router.terminal(call, terminal);
    const query = (request.query as GetRequest).fresh ? '?fresh=true' : '';
    return remote && to(remote.host, url.replace(/:\w+/, () => encodeURIComponent(remote.reference)) + query);
  }
  if (url === '/launcher') {
    const { host = LOCAL_HOST, cwd } = request.query as Body;
    const path = cwd === undefined ? url : `${url}?cwd=${encodeURIComponent(cwd)}`;
    return host === LOCAL_HOST ? undefined : to(hosts.find(host), path);
  }
  if (url === '/projects/confirm') {
    const { host = LOCAL_HOST } = body ?? {};
    return host === LOCAL_HOST ? undefined : to(hosts.find(host), url);
  }
  if (!body || !LAUNCHES.test(`${request.method} ${url}`)) return undefined;
  if (body.terminal !== undefined) {
    if (body.host !== undefined)
      throw new BerthError('invalid_request', 'Give a terminal, as host/name, or a host. Not both.');
    const remote = router.terminal(call, body.terminal);
    return remote && to(remote.host, url, { ...body, terminal: remote.reference });
  }
  const destination = await router.launch(call, body);
  if (!destination) return undefined;
  const routing = to(destination.host, url, { ...body, cwd: destination.cwd ?? body.cwd });
  const { scope } = routing.identity;
  // Worktrees are beside the workspace, so a caller who is limited to none stays so.
  const isUnlimited = scope.workspace === null && (body.worktree !== undefined || url.startsWith('/worktrees/'));
  if (!isUnlimited) scope.workspace = destination.workspace ?? scope.workspace;
  if (call.rank === 'owner') scope.profile = body.profile ?? scope.profile;
  return routing;
}

/** The caller's environment is this machine's, and stays here. */
function withoutLocalFields(body: Body | undefined): Body | undefined {
  return body && { ...body, host: undefined, callerEnv: undefined, umask: undefined };
}

function withGatewayFields({ fleet, site }: Dependencies, host: Host, answer: Record<string, unknown>): object {
  if ('hostState' in answer) return fleet.withGatewayFields(host, answer as TerminalInfo);
  return 'url' in answer ? { ...answer, url: answer.terminal ? site.urlOf(`${answer.terminal}`) : null } : answer;
}

export function relayRoutes(app: FastifyInstance, dependencies: Dependencies): void {
  const sent = new SentRequests();
  app.addHook('preHandler', async (request, reply) => {
    const { admission, method, ws, routeOptions } = request;
    if (ws || !admission || admission instanceof BerthError || admission.forwarded) return;
    if (admission.rank === 'owner')
      Ssh.latestAgent = (request.body as Body)?.callerEnv?.SSH_AUTH_SOCK ?? Ssh.latestAgent;
    const url = routeOptions.url?.slice(API_PREFIX.length) ?? '';
    const requestId = (request.body as Body | undefined)?.requestId;
    const key = requestId && `${admission.actor.id} ${requestId}`;
    const routing = await route(dependencies, request, url).catch((error) => {
      const isHostGone = codeOf(error) === 'host_not_found' || codeOf(error) === 'terminal_not_found';
      const interrupted = isHostGone && sent.interruptedError(key);
      // The error keeps its code: after `host_interrupted`, a client would wait for the host to come back.
      throw interrupted ? new BerthError(error.code, `${interrupted.message} ${error.message}`) : error;
    });
    if (!routing) return;
    const { host, path, identity, body } = routing;
    const hostRequest = { method, path, identity, body: withoutLocalFields(body), signal: admission.cancelled };
    if (url === '/recordings/:id') return reply.type('application/x-asciicast').send(await host.stream(hostRequest));
    const answer = await sent
      .track(key, host.name, host.ask<Record<string, unknown>>(hostRequest))
      .catch(async (error) => {
        if (error.code === 'pending_approval') await host.catchUp();
        throw error;
      });
    if (!CHANGES_NO_LIST.test(`${method} ${url}`)) await host.catchUp();
    return reply.send(withGatewayFields(dependencies, host, answer));
  });
}
