// Tells whether a caller was started by a coding agent in one of berth's terminals, as a command of its shell tool is.
// Such a caller has the rights of the person who started the agent, but must not decide in that person's place.

import { agentOfProcess } from '../../agents/recognition.ts';
import { platform } from '../../platform/index.ts';
import { ancestryOf } from '../../platform/process-tree.ts';
import { BerthError } from '../../protocol/errors.ts';
import type { Actor } from '../../protocol/schemas.ts';
import type { Call } from '../base/principal.ts';
import type { KeeperPool } from '../keepers/pool.ts';
import type { AgentCatalog } from '../status/agent-catalog.ts';

export class AgentCallers {
  constructor(
    private readonly catalog: AgentCatalog,
    private readonly keepers: KeeperPool,
  ) {}

  /** Returns the agent that makes this call, itself or through a command. */
  async agentBehind({ actor, peer }: Pick<Call, 'actor' | 'peer'>): Promise<Actor | undefined> {
    if (actor.kind === 'agent') return actor;
    const ancestry = peer === undefined ? [] : await ancestryOf(peer);
    const keepers = Array.from(this.keepers.links.values(), ({ pid }) => pid);
    // A server that an agent has left running is a child of the keeper, so the search ends there and not at the terminal.
    const top = ancestry.findIndex(({ pid }) => keepers.includes(pid));
    const agents = this.catalog.all.filter(({ ownCommand }) => ownCommand);
    const found = ancestry
      .slice(0, Math.max(0, top))
      .map(({ pid, name }) => agentOfProcess(agents, { name, argv: platform.argumentsOf(pid) ?? [] }))
      .find(Boolean);
    return found && { kind: 'agent', name: found.kind };
  }

  async assertPerson(call: Call): Promise<void> {
    const agent = await this.agentBehind(call);
    if (agent)
      throw new BerthError(
        'forbidden',
        `Only a person can answer this, and this call comes from ${agent.name}. Tell the user that it waits.`,
      );
  }
}
