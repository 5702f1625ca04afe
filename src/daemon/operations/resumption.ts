// Decides how a terminal's coding agent starts again: in its own conversation, or in a new one. It never picks another.

import type { AgentDefinition } from '../../agents/definition.ts';
import { conversationIdSchema } from '../../protocol/agents.ts';
import { codeOf } from '../../protocol/errors.ts';
import { continuesLatest, resumedCommand, resumedLine } from '../restore/agent-commands.ts';
import { runsShell } from '../restore/interruption-rules.ts';
import type { AgentCatalog } from '../status/agent-catalog.ts';
import type { TerminalRecord } from '../terminals/records.ts';
import type { AgentRun } from '../terminals/restore-state.ts';
import type { RelaunchSpec } from '../terminals/unstored-values.ts';

export interface Resumption {
  /** The conversation to resume. */
  id?: string;
  /** What to store for the new launch. */
  run: AgentRun | null;
  /** Why the conversation is not resumed. */
  note?: string;
}

/** What takes the place of a terminal's own command or resume line. */
export type ProgramResumption = Resumption & { command?: string[]; line?: string };

/** Most agents make the transcript with the first prompt, and cannot resume a conversation that has none. */
async function hasContent(
  { openTranscript }: AgentDefinition,
  { conversation, hasContent }: AgentRun,
): Promise<boolean> {
  if (hasContent || !openTranscript) return true;
  const { id = '', transcript } = conversation ?? {};
  if (!transcript) return false;
  return openTranscript({ id, transcript })
    .read()
    .then(
      (entries) => entries.length > 0,
      (error) => codeOf(error) !== 'ENOENT',
    );
}

/** A stored id is checked again, since it is about to reach a command line. */
function conversationOf(run: AgentRun | null | undefined): string | undefined {
  return conversationIdSchema.safeParse(run?.conversation?.id).data;
}

export async function resumptionOf(agent: AgentDefinition, run: AgentRun, epoch: number): Promise<Resumption> {
  const { kind, typed, conversation } = run;
  const id = conversationOf(run);
  if (id !== undefined && (await hasContent(agent, run)))
    return { id, run: { kind, epoch, typed, conversation, hasContent: true, isUnconfirmed: true } };
  const note =
    id === undefined
      ? `berth does not know its conversation, so ${agent.name} starts a new one.`
      : `Its conversation has no transcript yet, so ${agent.name} starts a new one.`;
  return { run: { kind, epoch, typed }, note };
}

/** For an agent that is a terminal's program. A plain restart changes the command only if the conversation is known. */
export async function programResumptionOf(
  catalog: AgentCatalog,
  record: TerminalRecord,
  { command, resume }: RelaunchSpec,
  isRestore: boolean,
): Promise<ProgramResumption> {
  const { agentRun, harness, epoch } = record;
  if (runsShell(record)) return { run: null };
  const isKnown = conversationOf(agentRun) !== undefined;
  if (!isRestore && !(harness && isKnown)) return { run: null };
  if (resume && !isKnown)
    return { run: null, note: 'berth does not know its conversation. Its resume line decides which one it gets.' };
  const agent = catalog.find(agentRun?.kind) ?? catalog.all.find((one) => one.resume && continuesLatest(one, command));
  if (!agent?.resume) return { run: null };
  const resumption = await resumptionOf(agent, agentRun ?? { kind: agent.kind, epoch }, epoch + 1);
  const { id, run } = resumption;
  const line = resume ? resumedLine(agent, resume, id) : undefined;
  const resumed = resume ? undefined : resumedCommand(agent, command, id);
  if (line || resumed) return { ...resumption, line, command: resumed };
  const which = id === undefined ? 'which conversation to use' : `to resume the conversation ${id}`;
  return {
    run,
    note: `Its ${resume ? 'resume line' : 'command'} does not name ${agent.name}, so berth cannot tell it ${which}.`,
  };
}
