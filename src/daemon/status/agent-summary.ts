// Recognises the coding agent in a terminal, and reads its screen by its definition. Pure.

import type { AgentDefinition, Dialog } from '../../agents/definition.ts';
import { agentOfProcess, type Clues, type Recognised, recognise } from '../../agents/recognition.ts';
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

/** A dialog, from when it opens until it closes or someone presses a key in it. */
export interface ShownDialog extends Dialog {
  /** The screen's position and the time when it was first seen. */
  position: number;
  openedAt: string;
  /** The last typing before that, by the log's clock. */
  typedAt: number;
}

export function summarizeAgent(
  agents: AgentDefinition[],
  clues: Omit<Clues, 'job'> & { job: JobProcess[] },
  before: SeenAgent | undefined,
): AgentSummary | undefined {
  const { job, title, screen } = clues;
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
    ...readScreen(agent, title, screen),
    agent: { kind: agent.kind, by, group, pid },
    lastMessage: lastMessageOf(agent, screen),
    conversation: agent.conversation?.exec(screen)?.groups?.id,
  };
}

/** A resize wraps the text anew, and must not make it another dialog. */
function contentOf({ question, command, detail, choices }: Dialog): string {
  return [question, command, detail, choices.length].join('|').replace(/\s/g, '');
}

/** After a key the same text may be the next dialog, as when an agent asks twice for one command. */
export function trackDialog(
  dialog: Dialog,
  before: ShownDialog | undefined,
  now: Pick<ShownDialog, 'position' | 'typedAt'>,
): ShownDialog {
  const isSame = before?.typedAt === now.typedAt && contentOf(before) === contentOf(dialog);
  const { position, typedAt, openedAt } = isSame ? before : { ...now, openedAt: new Date().toISOString() };
  return { ...dialog, position, typedAt, openedAt };
}
