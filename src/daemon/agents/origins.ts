// Which terminal a caller comes from. Where that is not certain, the answer is none.

import { agentOfProcess } from '../../agents/recognition.ts';
import { platform } from '../../platform/index.ts';
import type { ProcessEntry } from '../../platform/platform.ts';
import { ancestryOf } from '../../platform/process-tree.ts';
import type { RunRequest } from '../../protocol/access.ts';
import { terminalOfCaller } from '../access/caller-terminal.ts';
import type { RunOrigin, Tokens } from '../access/tokens.ts';
import type { Call } from '../base/principal.ts';
import type { AgentCatalog } from '../status/agent-catalog.ts';
import { StatusMonitor } from '../status/monitor.ts';
import type { Registry } from '../terminals/registry.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { AgentSession } from './agent-session.ts';

export class Origins {
  constructor(
    private readonly registry: Registry,
    private readonly tokens: Tokens,
    private readonly catalog: AgentCatalog,
  ) {}

  /** The terminal that a run comes from now. A conversation can be resumed in another terminal while its run lasts. */
  ofRun(id: string): Terminal | undefined {
    const { origin = '', conversation } = this.tokens.get(id) ?? {};
    const terminal = conversation === undefined ? this.registry.byId(origin) : this.showing(conversation);
    return terminal?.isRunning ? terminal : undefined;
  }

  /** For an agent, the origin of its run. For a person, the terminal that their command runs in. */
  async ofCall(call: Call): Promise<Terminal | undefined> {
    if (call.actor.kind === 'agent') return this.ofRun(call.actor.id);
    return this.registry.byId((await this.ofProcess(call, {})).origin ?? '');
  }

  /** Goes by the calling process. What the caller says of itself counts only where the process cannot tell. */
  async ofProcess({ peer, rank }: Call, said: Pick<RunRequest, 'terminal' | 'conversation'>): Promise<RunOrigin> {
    if (peer === undefined) return {};
    const found = await terminalOfCaller(this.registry, peer);
    const ancestry = found?.ancestry ?? (await ancestryOf(peer));
    // A terminal's own program leads a session too.
    if (ancestry.slice(1, found && -1).some((entry) => this.isSharedServer(entry)))
      return said.conversation === undefined ? {} : this.ofConversation(said.conversation);
    if (found) return { origin: found.terminal.record.id };
    const named = rank === 'owner' ? this.registry.byId(said.terminal ?? '') : undefined;
    if (!named?.isRunning) return {};
    // What has left a terminal, such as a tmux server or an editor, still has its variables.
    const markers = [named.record.marker, ...(named.record.earlierMarkers ?? [])];
    const hasLeft = ancestry.some((entry) => entry.markers.some((marker) => markers.includes(marker)));
    return hasLeft ? {} : { origin: named.record.id };
  }

  /** Whether a coding agent runs there. */
  async isAgents({ origin = '', conversation }: RunOrigin): Promise<boolean> {
    const terminal = this.registry.byId(origin);
    await terminal?.features.get(StatusMonitor).summarize();
    return conversation !== undefined || terminal?.record.agent !== undefined;
  }

  /** An agent that has no terminal serves others. Codex starts one such server, and all its terminals then use that. */
  private isSharedServer({ pid, session, name }: ProcessEntry): boolean {
    if (pid !== session || platform.foregroundOf(pid)) return false;
    return agentOfProcess(this.catalog.all, { name, argv: platform.argumentsOf(pid) ?? [] }) !== undefined;
  }

  private async ofConversation(conversation: string): Promise<RunOrigin> {
    if (!this.showing(conversation))
      await Promise.all(this.registry.running().map(({ features }) => features.get(AgentSession).findConversation()));
    return { origin: this.showing(conversation)?.record.id, conversation };
  }

  private showing(conversation: string): Terminal | undefined {
    const found = this.registry.running().filter(({ record }) => record.agent?.conversation?.id === conversation);
    return found.length === 1 ? found[0] : undefined;
  }
}
