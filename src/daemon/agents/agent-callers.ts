// Tells whether a caller was started by a coding agent in one of berth's terminals, as a command of its shell tool is.
// Such a caller has the rights of the person who started the agent, but must not decide in that person's place.

import { agentOfProcess } from '../../agents/recognition.ts';
import { platform } from '../../platform/index.ts';
import type { ProcessEntry } from '../../platform/platform.ts';
import { ancestryOf, isCutShort } from '../../platform/process-tree.ts';
import { BerthError } from '../../protocol/errors.ts';
import type { Actor } from '../../protocol/schemas.ts';
import { terminalOfCaller } from '../access/caller-terminal.ts';
import type { Environment } from '../base/environment.ts';
import type { Call } from '../base/principal.ts';
import type { KeeperPool } from '../keepers/pool.ts';
import type { AgentCatalog } from '../status/agent-catalog.ts';
import { processOf } from '../status/foreground-job.ts';
import { markersOf } from '../terminals/process-ownership.ts';
import type { Registry } from '../terminals/registry.ts';
import { hasAgentMarkers } from './environment-markers.ts';

/** Where a parent has gone, any older process of the same launch may have been above it. */
async function possibleAncestors(ancestry: ProcessEntry[]): Promise<ProcessEntry[]> {
  const top = ancestry.at(-1);
  const [marker] = top?.markers ?? [];
  if (!top || marker === undefined || !isCutShort(ancestry)) return [];
  return (await platform.listProcesses()).filter(
    (entry) => entry.markers.includes(marker) && platform.startOf(entry) <= platform.startOf(top),
  );
}

export class AgentCallers {
  constructor(
    private readonly catalog: AgentCatalog,
    private readonly keepers: KeeperPool,
    private readonly registry: Registry,
  ) {}

  /** Returns the agent that makes this call, itself or through a command. */
  async agentBehind({ actor, peer }: Pick<Call, 'actor' | 'peer'>): Promise<Actor | undefined> {
    if (actor.kind === 'agent') return actor;
    if (peer === undefined) return undefined;
    const ancestry = await ancestryOf(peer);
    const launched = this.launched(ancestry);
    return this.agentAmong([...launched, ...(await possibleAncestors(launched))]);
  }

  /** Also finds an agent that runs outside berth, and one that was the last to type in the caller's terminal, or opened it. */
  async agentAnywhereBehind(call: Call, callerEnv?: Environment): Promise<Actor | undefined> {
    const { peer } = call;
    const agent = await this.agentBehind(call);
    if (agent || peer === undefined) return agent;
    // Neither sign is enough alone. An editor may set the variables, and an agent may have started a person's session.
    const outside = hasAgentMarkers({ ...callerEnv }) && this.agentAmong(await ancestryOf(peer));
    return outside || (await terminalOfCaller(this.registry, peer))?.terminal.input.lastAgent;
  }

  async assertPerson(call: Call): Promise<void> {
    const agent = await this.agentBehind(call);
    if (agent)
      throw new BerthError(
        'forbidden',
        `Only a person can answer this, and this call comes from ${agent.name}. Tell the user that it waits.`,
      );
  }

  private agentAmong(processes: ProcessEntry[]): Actor | undefined {
    const agents = this.catalog.all.filter(({ ownCommand }) => ownCommand);
    const found = processes.map(({ pid, name }) => agentOfProcess(agents, processOf(pid, name))).find(Boolean);
    return found && { kind: 'agent', name: found.kind };
  }

  /** The ancestors that come from a terminal. A server that an agent has left running is one, though no program is above it. */
  private launched(ancestry: ProcessEntry[]): ProcessEntry[] {
    const keepers = Array.from(this.keepers.links.values(), ({ pid }) => pid);
    const keeper = ancestry.findIndex(({ pid }) => keepers.includes(pid));
    if (keeper >= 0) return ancestry.slice(0, keeper);
    // What has outlived its keeper has another parent, such as init.
    const records = this.registry.all().map(({ record }) => record);
    const programs = new Set(records.flatMap(({ state, pid }) => (state === 'running' ? pid : [])));
    const markers = new Set(records.flatMap(markersOf));
    const isLaunched = (entry: ProcessEntry): boolean =>
      programs.has(entry.pid) || entry.markers.some((marker) => markers.has(marker));
    return ancestry.slice(0, ancestry.findLastIndex(isLaunched) + 1);
  }
}
