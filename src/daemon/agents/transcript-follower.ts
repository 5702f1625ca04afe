// Follows the transcript of a terminal's coding agent. It keeps only the latest entries, and only in memory.

import { EventEmitter } from 'node:events';
import type { Logger } from 'pino';
import type { TranscriptReader } from '../../agents/definition.ts';
import { batched } from '../../platform/batched.ts';
import type { TranscriptEntry } from '../../protocol/agents.ts';
import { codeOf } from '../../protocol/errors.ts';
import type { StatusMonitor } from '../status/monitor.ts';
import type { AgentRecord } from '../terminals/records.ts';
import type { Terminal } from '../terminals/terminal.ts';
import type { AgentSession } from './agent-session.ts';
import { RecentEntries } from './recent-entries.ts';

/** An agent writes its transcript a little after it has drawn its screen. */
const LAG_MS = 1000;

/** Entries of one id are one entry, at the place of the first and as the last has it. */
export function merged(entries: TranscriptEntry[]): TranscriptEntry[] {
  return [...new Map(entries.map((entry) => [entry.id, entry])).values()];
}

export class TranscriptFollower extends EventEmitter<{ entry: [TranscriptEntry, AgentRecord] }> {
  /** Undefined if there is no transcript to read. */
  recent: RecentEntries | undefined;
  /** The time of the latest prompt, which may be further back than `recent` reaches. */
  promptedAt = 0;
  /** Resolves once it has read all that the transcript held when this was called. */
  readonly catchUp = batched(() => this.read());
  private source: { agent: AgentRecord; reader: TranscriptReader } | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly terminal: Terminal,
    private readonly session: AgentSession,
    monitor: StatusMonitor,
    private readonly log: Logger,
  ) {
    super();
    monitor.on('settled', () => this.schedule());
    session.on('change', () => this.schedule());
    terminal.on('ended', () => this.schedule());
  }

  private schedule(): void {
    if (!this.terminal.record.agent && !this.source) return;
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      void this.catchUp();
    }, LAG_MS);
  }

  private async read(): Promise<void> {
    // The conversation that has just been left may have entries that are still unread.
    await this.readSource();
    await this.session.findConversation();
    const { agent } = this.terminal.record;
    if (agent === this.source?.agent) return;
    const reader = this.session.openTranscript();
    this.source = agent && reader && { agent, reader };
    [this.recent, this.promptedAt] = [undefined, 0];
    await this.readSource();
  }

  private async readSource(): Promise<void> {
    if (!this.source) return;
    const { agent, reader } = this.source;
    try {
      const entries = merged(await reader.read());
      this.recent ??= new RecentEntries();
      for (const entry of entries) this.recent.add(entry);
      this.promptedAt = Date.parse(entries.findLast(({ kind }) => kind === 'prompt')?.time ?? '') || this.promptedAt;
      for (const entry of entries) this.emit('entry', entry, agent);
    } catch (error) {
      // Most agents make the file with the first prompt.
      if (codeOf(error) !== 'ENOENT') this.log.debug({ err: error }, 'a transcript could not be read');
    }
  }
}
