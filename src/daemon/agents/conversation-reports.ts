// Takes a hook's word for an agent's conversation. Whose it is follows from the hook's process, never from what it says.

import type { AgentDefinition } from '../../agents/definition.ts';
import { agentOfProcess, type Process } from '../../agents/recognition.ts';
import { platform } from '../../platform/index.ts';
import type { ConversationReport } from '../../protocol/agents.ts';
import { BerthError } from '../../protocol/errors.ts';
import { terminalOfCaller } from '../access/caller-terminal.ts';
import { assertOwnPath } from '../base/directories.ts';
import { isInScope } from '../base/principal.ts';
import type { AgentCatalog } from '../status/agent-catalog.ts';
import type { Registry } from '../terminals/registry.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { AgentSession } from './agent-session.ts';

export interface Ancestor extends Process {
  group: number;
  executable: string | undefined;
}

/**
 * Returns the agent in a terminal's foreground, if that ran the hook itself. `lineage` goes from the terminal's program
 * down to the hook. An agent may start itself again as its own child, but any other process on the way is one of its
 * tools, and what runs below that is another agent.
 */
export function reportingAgent(
  agents: AgentDefinition[],
  lineage: Ancestor[],
  foreground: number | undefined,
): AgentDefinition | undefined {
  const kinds = lineage.map((process) => agentOfProcess(agents, process));
  const first = kinds.findIndex(Boolean);
  // The hook's shell and any launcher of berth have its words in their arguments.
  const last = lineage.findLastIndex(({ argv }, index) => kinds[index] || !argv.join(' ').includes('agent hook'));
  const agent = kinds[first];
  const isSameAgent = (index: number): boolean =>
    index === first ||
    (kinds[index]
      ? kinds[index] === agent && kinds[index - 1] === agent
      : lineage[index]?.executable === lineage[index - 1]?.executable);
  const isOwn = lineage.every(
    ({ group }, index) => index < first || index > last || (group === foreground && isSameAgent(index)),
  );
  return isOwn ? agent : undefined;
}

export class ConversationReports {
  /** When the hook behind each terminal's last report started. Hooks run side by side, and may arrive in any order. */
  private readonly latest = new WeakMap<Terminal, number>();

  constructor(
    private readonly registry: Registry,
    private readonly catalog: AgentCatalog,
  ) {}

  /** Returns the id of the terminal that it was for. */
  async accept(peer: number | undefined, report: ConversationReport): Promise<string> {
    const { kind, conversation: id, transcript, parent } = report;
    if (peer === undefined) throw new BerthError('forbidden', "A conversation is reported on the owner's socket.");
    if (transcript !== undefined) assertOwnPath(transcript);
    const { find } = await platform.processTree();
    const hook = find(peer);
    // A hook in the background has lost its parent, but not its group, which no other terminal's process can join.
    const isOrphan = parent !== undefined && hook !== undefined && find(parent)?.group === hook.group;
    const caller = await terminalOfCaller(this.registry, isOrphan ? parent : peer);
    if (!hook || !caller) throw new BerthError('forbidden', 'This report does not come from a terminal.');
    const { terminal, ancestry } = caller;
    const lineage = ancestry.toReversed().map(({ pid, name, group, commandLine }) => ({
      name,
      group,
      argv: platform.argumentsOf(pid) ?? commandLine.split(' '),
      executable: platform.executableOf(pid),
    }));
    const foreground = platform.foregroundOf(terminal.record.pid)?.pid;
    if (reportingAgent(this.catalog.all, lineage, foreground)?.kind !== kind)
      throw new BerthError('forbidden', "This report does not come from the terminal's own agent.");
    if (this.isHeldElsewhere(terminal, report))
      throw new BerthError('forbidden', 'That conversation belongs to a terminal in another workspace or profile.');
    if (platform.startOf(hook) >= (this.latest.get(terminal) ?? 0)) {
      this.latest.set(terminal, platform.startOf(hook));
      terminal.features.get(AgentSession).report(kind, foreground, { id, transcript });
    }
    return terminal.record.id;
  }

  /** Within one workspace a conversation may be resumed twice, and the same callers can read both terminals. */
  private isHeldElsewhere({ record }: Terminal, { conversation, transcript }: ConversationReport): boolean {
    // A database holds many conversations, and any other file one.
    const file = transcript?.match(/\.jsonl?$/) ? transcript : null;
    return this.registry.running().some(({ record: other }) => {
      const held = other.agent?.conversation;
      return held && !isInScope(record, other) && (held.id === conversation || held.transcript === file);
    });
  }
}
