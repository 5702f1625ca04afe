// Decides which host a request is for: by the name of its terminal, or by the host that its workspace points at.

import { rebased } from '../../common/host-paths.ts';
import { hostOf, LOCAL_HOST, withoutHost } from '../../protocol/names.ts';
import type { Call } from '../base/principal.ts';
import { ambiguousNameError, chooseByName, isSameWorkspace, type NameCandidate } from '../terminals/names.ts';
import type { Registry } from '../terminals/registry.ts';
import { workspaceAt } from '../terminals/workspaces.ts';
import type { Fleet } from './fleet.ts';
import type { Host } from './host.ts';
import type { Hosts } from './hosts.ts';
import { directoryOn, type Placements } from './placements.ts';

const REMEMBERED_LAUNCHES = 4096;

/** A terminal or request on another host, with that host's own name for it. */
export interface RemoteReference {
  host: Host;
  reference: string;
}

export interface LaunchRequest {
  host?: string;
  cwd?: string;
  requestId?: string;
}

export interface LaunchDestination {
  host: Host;
  /** Both are set if the directory is in a workspace that is mapped to a directory on that host. */
  workspace?: string;
  cwd?: string;
}

export class Router {
  /**
   * A repeated launch goes to the same host even if its workspace has switched since, because its approval is there.
   */
  private readonly launches = new Map<string, LaunchDestination | undefined>();

  constructor(
    private readonly registry: Registry,
    private readonly hosts: Hosts,
    private readonly placements: Placements,
    private readonly fleet: Fleet,
  ) {}

  byPrefix(call: Call, reference: string): RemoteReference | undefined {
    const name = hostOf(reference);
    if (name === LOCAL_HOST || call.forwarded) return undefined;
    return { host: this.hosts.find(name, 'terminal_not_found'), reference: withoutHost(reference) };
  }

  /** A bare name also matches a terminal on the host that its workspace has switched to, since `open` puts it there. */
  terminal(call: Call, reference: string): RemoteReference | undefined {
    const { placements } = this;
    if (reference.includes('/') || placements.all().length === 0) return this.byPrefix(call, reference);
    if (this.registry.withId(reference, call.scope)) return undefined;
    const switched = this.fleet.remoteTerminals(call).flatMap((one) => {
      const placement = placements.of(one.host, one.workspace);
      // A workspace is the same on every host, so its local directory identifies it.
      const workspace = placement && (directoryOn(placement, LOCAL_HOST) ?? `${one.host}:${one.workspace}`);
      return workspace && placement.host === one.host ? { ...one, workspace } : [];
    });
    // A viewer that has attached by name comes back with the id that the host told it.
    const identified = switched.find(({ id }) => withoutHost(id) === reference);
    if (identified) return this.byPrefix(call, identified.id);

    const here = this.registry.named(reference, call.scope);
    const there = switched.filter(({ name }) => name === reference);
    const place = chooseByName<NameCandidate>(reference, [...here, ...there], call.scope.near);
    const inPlace = (named: NameCandidate[]): NameCandidate | undefined =>
      chooseByName(reference, place ? named.filter((one) => isSameWorkspace(one, place)) : []);
    const [own, found] = [inPlace(here), inPlace(there)];
    if (own?.state === 'running' && !placements.movedTo(own.id)) return undefined;
    if (!found || (own && found.state !== 'running')) return undefined;
    if (own?.state === 'running') throw ambiguousNameError(reference, [found, own]);
    return this.byPrefix(call, found.id);
  }

  async launch(call: Call, request: LaunchRequest): Promise<LaunchDestination | undefined> {
    const key = request.requestId && `${call.actor.id} ${request.requestId}`;
    if (key && this.launches.has(key)) {
      const known = this.launches.get(key);
      return known && { ...known, host: this.hosts.find(known.host.name) };
    }
    const destination = await this.choose(call, request);
    if (key) this.launches.set(key, destination);
    if (this.launches.size > REMEMBERED_LAUNCHES) this.launches.delete(this.launches.keys().next().value ?? '');
    return destination;
  }

  /** A directory in a local workspace maps to the same relative path in that workspace on the target host. */
  private async choose(
    { scope }: Call,
    { host: asked, cwd = scope.workspace ?? undefined }: LaunchRequest,
  ): Promise<LaunchDestination | undefined> {
    const { hosts, placements } = this;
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
