// Keeps a terminal's record of the coding agent that runs in it, and of that agent's conversation.

import { EventEmitter } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import type { AgentDefinition, Conversation, TranscriptReader } from '../../agents/definition.ts';
import { platform } from '../../platform/index.ts';
import { conversationIdSchema } from '../../protocol/agents.ts';
import { commandsOf } from '../commands/command-observer.ts';
import { isPowerShell } from '../shell-analysis/powershell.ts';
import type { AgentCatalog } from '../status/agent-catalog.ts';
import { foregroundJobOf } from '../status/foreground-job.ts';
import type { StatusMonitor } from '../status/monitor.ts';
import { summaryOf } from '../status/status-observer.ts';
import type { AgentRecord } from '../terminals/records.ts';
import type { Terminal } from '../terminals/terminal.ts';

/** It emits `change` when the agent or its conversation is another. */
export class AgentSession extends EventEmitter<{ change: [] }> {
  /** It outlasts the moments when the agent is not seen: before it has drawn anything, and while it is suspended. */
  private lastReported: AgentRecord | undefined;

  constructor(
    private readonly terminal: Terminal,
    monitor: StatusMonitor,
    private readonly catalog: AgentCatalog,
  ) {
    super();
    monitor.on('summarized', () => this.follow());
  }

  get definition(): AgentDefinition | undefined {
    return this.catalog.find(this.terminal.record.agent?.kind);
  }

  /** Takes an agent's word for its conversation. `group` is the foreground group that it runs in. */
  report(kind: string, group: number | undefined, conversation: Conversation): void {
    const run = this.runOf(kind, group);
    const known = run.conversation?.id === conversation.id ? run.conversation : undefined;
    const transcript = conversation.transcript ?? known?.transcript;
    this.lastReported = { ...run, conversation: { id: conversation.id, ...(transcript && { transcript }) } };
    this.store(this.lastReported);
  }

  /** Undefined if the transcript is not known. */
  openTranscript(): TranscriptReader | undefined {
    const { id, transcript } = this.terminal.record.agent?.conversation ?? {};
    return id && transcript ? this.definition?.openTranscript?.({ id, transcript }) : undefined;
  }

  /** Asks the agent's own files for its conversation, for an agent whose hooks are not set up. */
  async findConversation(): Promise<void> {
    const { record, launch, isRunning } = this.terminal;
    const { agent, pid } = record;
    if (!agent || !launch || !isRunning) return;
    const pids = (await foregroundJobOf(pid)).map((process) => process.pid);
    const { env } = launch.handle.label.original;
    const openFiles = (): Promise<string[]> => platform.filesOpenBy(pids);
    const found = await this.definition?.findConversation?.({ pids, env, openFiles }).catch(() => undefined);
    const isValid = found && conversationIdSchema.safeParse(found.id).success;
    if (isValid && this.terminal.record.agent === agent) this.report(agent.kind, agent.group, found);
  }

  private follow(): void {
    // An ended terminal keeps its agent, so that the conversation can be read and resumed.
    if (!this.terminal.isRunning) return;
    const { agent: seen, conversation: id } = summaryOf(this.terminal) ?? {};
    if (!seen) return this.store(undefined);
    const { kind, group } = seen;
    this.store(this.runOf(kind, group));
    if (id !== undefined && conversationIdSchema.safeParse(id).success) this.report(kind, group, { id });
  }

  /** Returns the record of this run of the agent, which is the stored one unless the run is new. */
  private runOf(kind: string, group: number | undefined): AgentRecord {
    const { record, launch } = this.terminal;
    const { epoch, agent, launchedAt } = record;
    const startedAt = launch && commandsOf(launch).open?.entry.startedAt;
    // PowerShell runs every program in its own group, so there only the command tells two runs apart.
    const isGroupShared = group !== undefined && isPowerShell(platform.processName(group) ?? '');
    const isCurrent = (run: AgentRecord): boolean =>
      run.kind === kind && run.epoch === epoch && (!isGroupShared || run.since === (startedAt ?? run.since));
    if (agent && isCurrent(agent) && (agent.group ?? group) === (group ?? agent.group)) return agent;
    const { lastReported: last } = this;
    if (group !== undefined && last?.group === group && isCurrent(last)) return last;
    return { kind, epoch, group, since: startedAt ?? launchedAt };
  }

  private store(agent: AgentRecord | undefined): void {
    if (isDeepStrictEqual(agent, this.terminal.record.agent)) return;
    this.terminal.update({ agent });
    this.emit('change');
  }
}
