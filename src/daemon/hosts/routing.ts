// Which host a request is for: by the name of its terminal, or by where its workspace has been pointed.

import { BerthError } from '../../protocol/errors.ts';
import { fullName, hostOf, LOCAL_HOST, rebased, withoutHost } from '../../protocol/naming.ts';
import type { Call } from '../access/principal.ts';
import { workspaceAt } from '../terminals/preflight.ts';
import type { Registry } from '../terminals/registry.ts';
import type { Host } from './host.ts';
import { directoryOn } from './placements.ts';
import { remoteTerminals } from './spanning.ts';

const REMEMBERED_LAUNCHES = 4096;

/** Something of another host's, as that host calls it. */
export interface Remote {
  host: Host;
  reference: string;
}

export interface Launch {
  host?: string;
  cwd?: string;
  requestId?: string;
}

export interface Destination {
  host: Host;
  /** Both are set if the directory is in a workspace that has its own place there. */
  workspace?: string;
  cwd?: string;
}

export class Router {
  /** A launch that is sent again goes where it went, though its workspace has switched since. Its approval is there. */
  private readonly launches = new Map<string, Destination | undefined>();

  constructor(private readonly registry: Registry) {}

  byPrefix(call: Call, reference: string): Remote | undefined {
    const name = hostOf(reference);
    if (name === LOCAL_HOST || call.visit) return undefined;
    return { host: this.registry.services.hosts.find(name, 'terminal_not_found'), reference: withoutHost(reference) };
  }

  /** A name alone also means a terminal where a workspace has switched to, since that is where `open` has put it. */
  terminal(call: Call, reference: string): Remote | undefined {
    const { services } = this.registry;
    const { placements } = services;
    if (reference.includes('/') || placements.all().length === 0) return this.byPrefix(call, reference);
    const own = this.registry.lookUp(reference, call.scope);
    if (own && (own.record.id === reference || (own.isRunning && !placements.movedTo(own.record.id)))) return undefined;
    const named = remoteTerminals(services, call).filter(
      ({ name, host, workspace }) => name === reference && placements.of(host, workspace)?.host === host,
    );
    const running = named.filter(({ state }) => state === 'running');
    const [found, other] = running.length > 0 || own ? running : named.slice(-1);
    if (found && (other || own?.isRunning)) {
      const both = [fullName(found), other ? fullName(other) : `${LOCAL_HOST}/${reference}`].join(' and ');
      throw new BerthError('invalid_request', `There are ${both}. Say which.`);
    }
    return found && this.byPrefix(call, found.id);
  }

  async launch(call: Call, request: Launch): Promise<Destination | undefined> {
    const key = request.requestId && `${call.actor.id} ${request.requestId}`;
    if (key && this.launches.has(key)) {
      const known = this.launches.get(key);
      return known && { ...known, host: this.registry.services.hosts.find(known.host.name) };
    }
    const destination = await this.choose(call, request);
    if (key) this.launches.set(key, destination);
    if (this.launches.size > REMEMBERED_LAUNCHES) this.launches.delete(this.launches.keys().next().value ?? '');
    return destination;
  }

  /** A directory of this host's workspace stands for the same place in that workspace there. */
  private async choose(
    { scope }: Call,
    { host: asked, cwd = scope.workspace ?? undefined }: Launch,
  ): Promise<Destination | undefined> {
    const { hosts, placements } = this.registry.services;
    const here = cwd && placements.all().length > 0 ? await workspaceAt(cwd, scope.workspace) : undefined;
    const placement = here === undefined ? undefined : placements.of(LOCAL_HOST, here);
    const name = asked ?? placement?.host ?? LOCAL_HOST;
    if (name === LOCAL_HOST) return undefined;
    const workspace = placement && directoryOn(placement, name);
    return {
      host: hosts.find(name),
      workspace,
      cwd: workspace && (rebased(cwd ?? '', here ?? '', workspace) ?? workspace),
    };
  }
}
