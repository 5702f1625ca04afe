// Keeps a terminal's record of the coding agent that runs in it, and of that agent's conversation.

import { EventEmitter } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import type { AgentDefinition, Conversation } from '../../agents/definition.ts';
import { conversationIdSchema } from '../../protocol/agents.ts';
import type { AgentCatalog } from '../status/agent-catalog.ts';
import { foregroundJobOf } from '../status/foreground-job.ts';
import type { StatusMonitor } from '../status/monitor.ts';
import { summaryOf } from '../status/status-observer.ts';
import type { AgentRecord } from '../terminals/records.ts';
import type { Terminal } from '../terminals/terminal.ts';

/** It emits `change` when the agent or its conversation is another. */
export class AgentSession extends EventEmitter<{ change: [] }> {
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
    const { epoch, agent } = this.terminal.record;
    const known = agent?.conversation?.id === conversation.id ? agent.conversation : undefined;
    const transcript = conversation.transcript ?? known?.transcript;
    this.store({ kind, epoch, group, conversation: { id: conversation.id, ...(transcript && { transcript }) } });
  }

  /** Asks the agent's own files for its conversation, for an agent whose hooks are not set up. */
  async findConversation(): Promise<void> {
    const { record, launch, isRunning } = this.terminal;
    const { agent, pid } = record;
    if (!agent || !launch || !isRunning) return;
    const pids = (await foregroundJobOf(pid)).map((process) => process.pid);
    const { env } = launch.handle.label.original;
    const found = await this.definition?.findConversation?.({ pids, env }).catch(() => undefined);
    const isValid = found && conversationIdSchema.safeParse(found.id).success;
    if (isValid && this.terminal.record.agent === agent) this.report(agent.kind, agent.group, found);
  }

  private follow(): void {
    const { record, isRunning } = this.terminal;
    // An ended terminal keeps its agent, so that the conversation can be read and resumed.
    if (!isRunning) return;
    const { agent: seen, conversation: id } = summaryOf(this.terminal) ?? {};
    if (!seen) return this.store(undefined);
    const { kind, group } = seen;
    const { epoch, agent } = record;
    const isSameRun =
      agent?.kind === kind && agent.epoch === epoch && (agent.group ?? group) === (group ?? agent.group);
    if (!isSameRun) this.store({ kind, epoch, group });
    if (id !== undefined && conversationIdSchema.safeParse(id).success) this.report(kind, group, { id });
  }

  private store(agent: AgentRecord | undefined): void {
    if (isDeepStrictEqual(agent, this.terminal.record.agent)) return;
    this.terminal.update({ agent });
    this.emit('change');
  }
}
