// A caller's view of other hosts: their identity on each, and the lists that span all hosts.

import type * as z from 'zod';
import { BerthError, codeOf, messageOf } from '../../protocol/errors.ts';
import type { ForwardedIdentity } from '../../protocol/link.ts';
import { fullName, hostOf, LOCAL_HOST, withoutHost } from '../../protocol/names.ts';
import { repositoryOf } from '../../protocol/repositories.ts';
import type { Approval, InputRequest } from '../../protocol/requests.ts';
import type { BerthEvent, TerminalInfo } from '../../protocol/schemas.ts';
import { type AccessScope, type Call, canAccess, EVERYWHERE, isInScope, type Principal } from '../base/principal.ts';
import type { Site } from '../web/site.ts';
import type { Host } from './host.ts';
import type { HostRequest } from './host-request.ts';
import type { Hosts } from './hosts.ts';
import { parseValid } from './mirror.ts';
import type { Placements } from './placements.ts';
import { startStepTimeout } from './step-timeout.ts';

/** How long a request to all hosts waits for the slowest. */
const GATHER_TIMEOUT_MS = 2000;

function isRefusal(error: unknown): boolean {
  return error instanceof BerthError && error.code !== 'host_interrupted' && error.code !== 'host_unreachable';
}

export class Fleet {
  constructor(
    private readonly hosts: Hosts,
    private readonly placements: Placements,
    private readonly site: Site,
  ) {}

  /**
   * Returns the caller's scope on a host, or undefined if they have no access. A forwarded request is never forwarded
   * again.
   */
  scopeOn({ scope, forwarded }: Principal, host: string): AccessScope | undefined {
    if (host === LOCAL_HOST) return scope;
    if (forwarded || (scope.only !== undefined && hostOf(scope.only) !== host)) return undefined;
    const there = (directory: string): string => this.placements.on(host, directory);
    return {
      ...scope,
      near: scope.near && there(scope.near),
      workspace: scope.workspace && there(scope.workspace),
      repository: scope.repository && there(scope.repository),
      repositoryOf: (id) => {
        const terminal = this.hosts.find(host).mirror.terminals.find((one) => one.id === id);
        return terminal && repositoryOf(terminal);
      },
    };
  }

  identityOn(principal: Principal, host: string): ForwardedIdentity {
    const { actor, rank, profile, token, viaAgent } = principal;
    const access = this.scopeOn(principal, host);
    if (!access) throw new BerthError('terminal_not_found', `There is no such terminal on "${host}".`);
    const scope = { ...access, only: access.only && withoutHost(access.only) };
    return { actor, rank: rank === 'observe' ? rank : 'exec', scope, profile, token, viaAgent };
  }

  mayReceive(principal: Principal, event: Pick<BerthEvent, 'host' | 'workspace' | 'profile' | 'terminal'>): boolean {
    const access = this.scopeOn(principal, event.host);
    return access !== undefined && canAccess(access, event);
  }

  /** Adds the fields that only the gateway knows. */
  withGatewayFields<Info extends TerminalInfo>(host: Host, terminal: Info): Info {
    return {
      ...terminal,
      hostState: host.state,
      movedTo: this.placements.movedTo(terminal.id),
      url: this.site.urlOf(terminal.id),
    };
  }

  /** The terminals of one host that the caller may see, as that host last gave them. */
  mirroredTerminals(principal: Principal, host: Host): TerminalInfo[] {
    const access = this.scopeOn(principal, host.name);
    return host.mirror.terminals.filter(
      ({ id, workspace, profile }) => access && canAccess(access, { terminal: id, workspace, profile }),
    );
  }

  remoteTerminals(principal: Principal): TerminalInfo[] {
    return this.hosts
      .all()
      .flatMap((host) => this.mirroredTerminals(principal, host).map((one) => this.withGatewayFields(host, one)));
  }

  /**
   * Returns the pending requests on other hosts. Only a host knows which belong to an agent, so for an agent each host
   * is asked.
   */
  async remoteRequests<Item extends Approval | InputRequest>(
    call: Call,
    [path, schema, mirrored]: [string, z.ZodType<Item>, (host: Host) => Item[]],
  ): Promise<Item[]> {
    if (call.actor.kind === 'agent') return this.gather(call, schema, { path });
    return this.hosts.all().flatMap((host) => {
      const access = host.state !== 'offline' && this.scopeOn(call, host.name);
      return access ? mirrored(host).filter((item) => isInScope(access, item)) : [];
    });
  }

  /** Asks every host at once, and warns the caller of those that do not answer. */
  async gather<Item>(
    call: Call,
    schema: z.ZodType<Item>,
    request: Pick<HostRequest, 'path' | 'body' | 'warn'>,
    timeoutMs = GATHER_TIMEOUT_MS,
  ): Promise<Item[]> {
    const hosts = this.hosts.all().filter(({ name }) => this.scopeOn(call, name));
    if (hosts.length === 0) return [];
    const timeout = new AbortController();
    const stopWaiting = startStepTimeout(timeoutMs, () => timeout.abort());
    const signal = AbortSignal.any([timeout.signal, call.cancelled]);
    const askOne = (host: Host): Promise<unknown> | undefined =>
      host.state === 'online'
        ? host.ask({ ...request, identity: this.identityOn(call, host.name), signal }).catch((error) => {
            if (!isRefusal(error)) return undefined;
            call.warn(`This leaves out ${host.name}. ${messageOf(error)}`);
            return [];
          })
        : undefined;
    const answers = await Promise.all(hosts.map(askOne));
    stopWaiting();
    const missing = hosts.filter((_, index) => !answers[index]).map(({ name }) => name);
    if (missing.length > 0) call.warn(`This leaves out ${missing.join(', ')}, which did not answer. See: berth host`);
    return answers.flatMap((answer) => parseValid(schema, answer));
  }

  /** Kills and removes a terminal on another host. Warns the caller if that fails. */
  async killRemote(call: Call, terminal: TerminalInfo): Promise<void> {
    const host = this.hosts.find(terminal.host);
    const path = `/terminals/${withoutHost(terminal.id)}`;
    const identity = { ...this.identityOn(call, host.name), scope: EVERYWHERE };
    try {
      if (terminal.state === 'running') await host.ask({ path: `${path}/kill`, body: {}, identity });
      await host.ask({ method: 'DELETE', path, identity });
      await host.catchUp();
    } catch (error) {
      const outcome = codeOf(error) === 'host_interrupted' ? 'may not have ended' : 'was not ended';
      call.warn(`${fullName(terminal)} ${outcome}. ${messageOf(error)}`);
    }
  }
}
