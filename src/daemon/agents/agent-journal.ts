// The journal's rows about coding agents: the commands that they say they ran, and the prompts that they were sent.

import { maskCredentials } from '../../common/credentials.ts';
import type { TranscriptEntry } from '../../protocol/agents.ts';
import type { Actor } from '../../protocol/schemas.ts';
import { publicActor } from '../base/principal.ts';
import { CommandObserver } from '../commands/command-observer.ts';
import type { Journal } from '../commands/journal.ts';
import type { JournalEntry } from '../commands/journal-store.ts';
import type { AgentRecord } from '../terminals/records.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { PromptObserver } from './prompt-observer.ts';

const MAX_COMMAND_LENGTH = 120 * 1024;
/** Enough to tell which prompt it was. The whole of it is in the agent's own transcript. */
const PROMPT_START_LENGTH = 200;

type Row = Pick<JournalEntry, 'command' | 'actor' | 'detectedBy' | 'startedAt'> & Partial<JournalEntry>;

export class AgentJournal {
  constructor(private readonly journal: Journal) {}

  /** A call is journalled once it has ended, since until then it may still be refused. */
  reported(terminal: Terminal, { id, time, tool }: TranscriptEntry, agent: AgentRecord): void {
    if (!tool?.command || !time || tool.state === 'pending' || tool.state === 'refused') return;
    // A resumed conversation brings along what was run elsewhere.
    if (Date.parse(time) < Date.parse(agent.since)) return;
    this.add(terminal, `agent ${id}`, {
      command: maskCredentials(tool.command).slice(0, MAX_COMMAND_LENGTH),
      ...(tool.cwd && { cwd: tool.cwd }),
      actor: { kind: 'agent', name: agent.kind },
      detectedBy: 'agent',
      startedAt: new Date(time).toISOString(),
      endedAt: new Date(tool.endedAt ?? time).toISOString(),
      outcome: tool.exitCode === null ? 'unknown' : 'exited',
      exitCode: tool.exitCode,
    });
  }

  /** `request` is the id of the request that sent it. */
  prompted(terminal: Terminal, request: string, text: string, sender: Actor): void {
    const characters = [...maskCredentials(text).replace(/\s+/g, ' ').trim()];
    // The agent may have begun a command by the time that the prompt is known to be taken.
    const { last } = terminal.launch?.observer(PromptObserver).state ?? {};
    const sentAt = last?.id === request ? last.time : Date.now();
    const start = characters.slice(0, PROMPT_START_LENGTH).join('');
    this.add(terminal, `prompt ${request}`, {
      command: `# prompt: ${start}${characters.length > PROMPT_START_LENGTH ? '…' : ''}`,
      actor: publicActor(sender),
      detectedBy: 'prompt',
      startedAt: new Date(sentAt).toISOString(),
    });
  }

  /** A new daemon reads a transcript from its start, and a request may be sent again, so a row may be there already. */
  private add({ launch, record }: Terminal, name: string, row: Row): void {
    const observer = launch?.observer(CommandObserver);
    const context = launch && observer?.rowContext(name, launch.clock.last);
    if (!context || this.journal.store.has(context.key)) return;
    this.journal.record({
      ...context,
      cwd: observer?.tracker.state.cwd ?? record.cwd,
      approval: null,
      endedAt: row.startedAt,
      outcome: 'unknown',
      exitCode: null,
      signal: null,
      ...row,
    });
  }
}
