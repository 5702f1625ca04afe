// Which terminal a caller comes from. Where that is not certain, the answer is none.

import { agentOfProcess } from '../../agents/recognition.ts';
import { platform } from '../../platform/index.ts';
import type { ProcessEntry } from '../../platform/platform.ts';
import { ancestryOf } from '../../platform/process-tree.ts';
import { terminalOfCaller } from '../access/caller-terminal.ts';
import type { Tokens } from '../access/tokens.ts';
import type { Call } from '../base/principal.ts';
import type { AgentCatalog } from '../status/agent-catalog.ts';
import { processOf } from '../status/foreground-job.ts';
import { markersOf } from '../terminals/process-ownership.ts';
import type { Registry } from '../terminals/registry.ts';
import type { Terminal } from '../terminals/terminal.ts';

export class Origins {
  constructor(
    private readonly registry: Registry,
    private readonly tokens: Tokens,
    private readonly catalog: AgentCatalog,
  ) {}

  /** The terminal that a run was started in, while that runs. */
  ofRun(id: string): Terminal | undefined {
    return this.ifRunning(this.tokens.get(id)?.origin);
  }

  /** For an agent, the origin of its run. For a person, the terminal that their command runs in. */
  async ofCall(call: Call): Promise<Terminal | undefined> {
    return call.actor.kind === 'agent' ? this.ofRun(call.actor.id) : this.ofProcess(call);
  }

  /** `named` is the caller's BERTH_TERMINAL. It counts only where the process tells nothing. */
  async ofProcess({ peer, rank }: Call, named?: string): Promise<Terminal | undefined> {
    if (peer === undefined) return undefined;
    const found = await terminalOfCaller(this.registry, peer);
    const ancestry = found?.ancestry ?? (await ancestryOf(peer));
    // A terminal's own program leads a session too.
    if (ancestry.slice(1, found && -1).some((entry) => this.isSharedServer(entry))) return undefined;
    if (found) return found.terminal;
    const terminal = rank === 'owner' ? this.ifRunning(named) : undefined;
    if (!terminal) return undefined;
    // What has left a terminal, such as a tmux server or an editor, still has its variables.
    const markers = markersOf(terminal.record);
    const hasLeft = ancestry.some((entry) => entry.markers.some((marker) => markers.includes(marker)));
    return hasLeft ? undefined : terminal;
  }

  /** An agent that has no terminal serves others, as Codex's background server does. */
  private isSharedServer({ pid, session, name }: ProcessEntry): boolean {
    if (pid !== session || platform.foregroundOf(pid)) return false;
    return agentOfProcess(this.catalog.all, processOf(pid, name)) !== undefined;
  }

  private ifRunning(id = ''): Terminal | undefined {
    const terminal = this.registry.byId(id);
    return terminal?.isRunning ? terminal : undefined;
  }
}
