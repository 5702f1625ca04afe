// Points a workspace at another host. No process moves: shells and harnesses are opened again there, and the old
// terminals keep running.

import { rebased } from '../../common/host-paths.ts';
import { system } from '../../platform/system.ts';
import { BerthError, codeOf, messageOf } from '../../protocol/errors.ts';
import type { Switched, SwitchRequest } from '../../protocol/hosts.ts';
import { fullName, LOCAL_HOST, withoutHost } from '../../protocol/names.ts';
import type { OpenRequest, TerminalInfo } from '../../protocol/schemas.ts';
import type { Launcher } from '../../protocol/web.ts';
import type { ConfigFile } from '../base/config/file.ts';
import type { EventLog } from '../base/event-log.ts';
import { type Call, EVERYWHERE, type KnownActor, personNamed, retryable } from '../base/principal.ts';
import type { TerminalDescriber } from '../operations/describer.ts';
import { launcherFor } from '../operations/launch-defaults.ts';
import type { TerminalOpener } from '../operations/opener.ts';
import { relaunchSpecFor } from '../operations/restarter.ts';
import type { Registry } from '../terminals/registry.ts';
import { type RelaunchSpec, relaunchSpecOf } from '../terminals/unstored-values.ts';
import { workspaceWithin } from '../terminals/workspaces.ts';
import type { Site } from '../web/site.ts';
import type { Fleet } from './fleet.ts';
import type { Hosts } from './hosts.ts';
import { directoryOn, type Placements } from './placements.ts';

/** What a switch needs from its target host, whether that is this one or another. */
interface TargetHost {
  launcher(cwd: string): Promise<Launcher>;
  open(request: OpenRequest, workspace: string, actor: KnownActor): Promise<string>;
  rename(id: string, name: string): Promise<unknown>;
}

function isCurrent({ state, harness, killRequestedAt, movedTo }: TerminalInfo): boolean {
  return !movedTo && !killRequestedAt && (state === 'running' || Boolean(harness?.resume));
}

/**
 * Chooses the new terminal's name. A terminal that was replaced, or is about to be, gives up the name. Otherwise the
 * new one gets a number.
 */
async function claimName(
  { id, name, profile }: TerminalInfo,
  taken: TerminalInfo[],
  target: TargetHost,
): Promise<string> {
  const holderOf = (candidate: string): TerminalInfo | undefined =>
    taken.find(
      (one) => one.name === candidate && one.profile === profile && (one.state === 'running' || one.harness?.resume),
    );
  function free(stem: string): string {
    let candidate = stem;
    for (let number = 2; holderOf(candidate); number++) candidate = `${stem.slice(0, 56)}-${number}`;
    return candidate;
  }
  const holder = holderOf(name);
  if (holder?.movedTo || holder?.id === id) {
    const aside = free(`${name.slice(0, 56)}-old`);
    await target.rename(holder.id, aside);
    holder.name = aside;
  }
  return free(name);
}

/** Another host's keeper does not reveal its values, so a terminal there that has any cannot be moved. */
function recipeToMove(registry: Registry, old: TerminalInfo): RelaunchSpec {
  if (old.host === LOCAL_HOST) return relaunchSpecFor(registry.find(old.id, EVERYWHERE), {});
  const { name, command, withheld } = old;
  const harness = { resume: old.harness?.resume ?? undefined };
  return relaunchSpecOf({ name, command, harness, ...withheld }, undefined, {});
}

/** A person's key, such as a drawer's, must lead them to the successor. It does so only if that is opened as theirs. */
function keyToMove({ key, openedBy }: TerminalInfo, taken: TerminalInfo[]): Pick<OpenRequest, 'key' | 'takeKey'> {
  if (key === undefined || openedBy.kind !== 'person') return {};
  // After a switch to another host and back, an earlier terminal still has the key.
  return { key, takeKey: taken.some((one) => one.key === key) || undefined };
}

function successorOf(
  { harness, profile, context, cols, rows, id, epoch }: TerminalInfo,
  { command, resume, env }: RelaunchSpec,
  shell: string,
): OpenRequest {
  return {
    // If an answer is lost and the switch is made again, the same terminal is found.
    profile,
    env,
    context,
    grid: { cols, rows },
    requestId: `switch ${id.slice(-40)} ${epoch}`,
    ...(harness && { harness: { resume }, command: resume ? [shell, '-l', '-c', resume] : command }),
  };
}

export interface SwitchDependencies {
  registry: Registry;
  opener: TerminalOpener;
  describer: TerminalDescriber;
  hosts: Hosts;
  fleet: Fleet;
  placements: Placements;
  site: Site;
  config: ConfigFile;
  events: EventLog;
}

export class HostSwitcher {
  constructor(private readonly dependencies: SwitchDependencies) {}

  async switchHost(request: SwitchRequest, given: Call): Promise<Switched> {
    const { registry, describer, hosts, fleet, placements, events } = this.dependencies;
    const { host, on = LOCAL_HOST, workspaceOf, mapOnly } = request;
    const call = { ...given, scope: EVERYWHERE };
    const isNamed = on !== LOCAL_HOST || placements.of(on, workspaceOf);
    const workspace = isNamed ? workspaceOf : await workspaceWithin(workspaceOf, null);
    const isKnown = on === LOCAL_HOST || hosts.find(on).mirror.terminals.some((one) => one.workspace === workspace);
    if (!isKnown && !placements.of(on, workspace))
      throw new BerthError(
        'bad_directory',
        `No terminal on ${on} has the workspace ${workspace}. See it with: berth get`,
      );
    const before = placements.of(on, workspace) ?? placements.draft(on, workspace);
    if (!mapOnly) for (const name of [before.host, on, host]) this.assertUnpinned(name);

    const target = this.destination(call, request);
    const { cwd: directory, shells } = await target.launcher(
      request.directory ?? directoryOn(before, host) ?? workspace,
    );
    if (host === on && directory !== workspace)
      throw new BerthError('invalid_request', `On ${host} this workspace is ${workspace}. Choose another host.`);
    if ((placements.of(host, directory) ?? before).id !== before.id)
      throw new BerthError(
        'name_taken',
        `${directory} on ${host} belongs to another workspace. Choose another directory.`,
      );
    const placement = {
      ...before,
      host: mapOnly ? before.host : host,
      directories: { ...before.directories, [host]: directory },
    };
    const result: Switched = { ...placement, moved: [], left: [] };
    placements.put(placement);
    if (mapOnly) return result;

    const all = [
      ...(await Promise.all(registry.all().map((one) => describer.describe(one)))),
      ...fleet.remoteTerminals(call),
    ];
    const taken = all.filter((one) => one.host === host);
    for (const old of all.filter(
      (one) =>
        one.workspace === directoryOn(before, one.host) &&
        (one.host !== host || one.workspace !== directory) &&
        isCurrent(one),
    )) {
      const { id, profile, name: formerName } = old;
      const openAmong = async (existing: TerminalInfo[]): Promise<[to: string, name: string]> => {
        const successor = successorOf(old, recipeToMove(registry, old), shells[0] ?? system.fallbackShell);
        const name = await claimName(old, existing, target);
        const keyed = keyToMove(old, taken);
        const opener = keyed.key ? personNamed(old.openedBy.name) : call.actor;
        const open = (cwd = directory): Promise<string> =>
          target.open({ ...successor, ...keyed, name, cwd }, directory, opener);
        const to = await open(rebased(old.cwd, old.workspace, directory)).catch((error) =>
          codeOf(error) === 'bad_directory' ? open() : Promise.reject(error),
        );
        return [to, name];
      };
      try {
        if (!old.shell && !old.harness) throw new Error('It is neither a shell nor a harness.');
        // On an older host a name is unique across workspaces.
        const [to, name] = await openAmong(taken.filter((one) => one.workspace === directory || one.id === id)).catch(
          (error) => (codeOf(error) === 'name_taken' ? openAmong(taken) : Promise.reject(error)),
        );
        taken.push({ ...old, key: undefined, name, workspace: directory, state: 'running' });
        placement.moves = [...placement.moves, [id, to]];
        placements.put(placement);
        result.moved.push({ from: id, to, name: fullName(old), newName: fullName({ id: to, name }) });
        events.publish(
          'terminal.moved',
          { host: old.host, terminal: id, workspace: old.workspace, profile },
          { name: old.name, to },
        );
      } catch (error) {
        if (old.name !== formerName) await target.rename(id, formerName).catch(() => {});
        result.left.push({ id, name: fullName({ id, name: formerName }), reason: messageOf(error) });
      }
    }
    return result;
  }

  private destination(call: Call, { host: name, callerEnv, cleanEnv, umask }: SwitchRequest): TargetHost {
    const { registry, opener, hosts, fleet, site } = this.dependencies;
    if (name === LOCAL_HOST)
      return {
        launcher: (cwd) => launcherFor(site, call, cwd),
        rename: (id, to) => registry.rename(registry.find(id, EVERYWHERE), to, EVERYWHERE),
        async open(request, workspace, actor) {
          const retryableCall = retryable({ ...call, actor, scope: { workspace, profile: null } }, request);
          return (await opener.open({ ...request, callerEnv, cleanEnv, umask }, retryableCall)).record.id;
        },
      };
    const host = hosts.find(name);
    const identity = fleet.identityOn(call, name);
    return {
      launcher: (cwd) => host.ask({ path: `/launcher?cwd=${encodeURIComponent(cwd)}`, identity }),
      rename: (id, to) => host.ask({ path: `/terminals/${withoutHost(id)}/rename`, body: { name: to }, identity }),
      async open(body, workspace, actor) {
        const scope = { workspace, profile: null };
        const { id } = await host.ask<TerminalInfo>({
          path: '/terminals',
          body,
          identity: { ...identity, actor, scope },
        });
        await host.catchUp();
        return id;
      },
    };
  }

  private assertUnpinned(name: string): void {
    const { hosts, config } = this.dependencies;
    const reason = name === LOCAL_HOST ? config.settings.hosts.pinned : hosts.find(name).describe().pinned;
    if (reason) throw new BerthError('host_pinned', `No workspace can be switched from or to ${name}: ${reason}`);
  }
}
