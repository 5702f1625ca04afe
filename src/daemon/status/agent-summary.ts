// Recognises the coding agent in a terminal, and reads its screen by its definition. Pure.

import type { AgentDefinition, StyleAt } from '../../agents/definition.ts';
import {
  agentOfProcess,
  type Clues,
  isInteractiveShell,
  type Recognised,
  recognise,
} from '../../agents/recognition.ts';
import { lastMessageOf, readScreen, type ScreenReading } from '../../agents/screen-rules.ts';
import type { JobProcess } from './foreground-job.ts';

/** The agent that runs in a terminal. */
export interface SeenAgent {
  kind: string;
  by: Recognised['by'];
  /** The foreground group that it runs in, and its own process, where the OS tells them. */
  group?: number;
  pid?: number;
}

export interface AgentSummary extends ScreenReading {
  agent: SeenAgent;
  lastMessage: string | undefined;
  /** The id of its conversation, if the screen shows that. */
  conversation: string | undefined;
}

export function summarizeAgent(
  agents: AgentDefinition[],
  clues: Omit<Clues, 'job'> & { job: JobProcess[]; styleAt?: StyleAt },
  before: SeenAgent | undefined,
): AgentSummary | undefined {
  const { job, title, screen, styleAt } = clues;
  if (job.length === 1 && job.every(isInteractiveShell)) return undefined;
  const group = job[0]?.pid;
  // What the screen once showed holds as long as the same job runs. A process has to be seen each time.
  const stillHolds = before && (group === undefined || (before.by !== 'process' && group === (before.group ?? group)));
  const known = stillHolds ? agents.find(({ kind, name }) => kind === before.kind || name === before.kind) : undefined;
  const found = recognise(agents, clues);
  const current = known && before && found?.by !== 'process' ? { agent: known, by: before.by } : found;
  if (!current) return undefined;
  const { agent, by } = current;
  const pid = job.find((process) => agentOfProcess([agent], process))?.pid;
  return {
    ...readScreen(agent, title, screen, styleAt),
    agent: { kind: agent.kind, by, group, pid },
    lastMessage: lastMessageOf(agent, screen),
    conversation: agent.conversation?.exec(screen)?.groups?.id,
  };
}
