// Decides where a restored shell starts, and what it gets at its prompt.

import { BerthError } from '../../protocol/errors.ts';
import type { JournalStore } from '../commands/journal-store.ts';
import { shellArgumentsFor } from '../restore/agent-commands.ts';
import { canBeTyped } from '../restore/pending-line.ts';
import type { AgentCatalog } from '../status/agent-catalog.ts';
import type { TerminalRecord } from '../terminals/records.ts';
import type { PendingLine, ShellState } from '../terminals/restore-state.ts';
import { hasMask } from '../terminals/unstored-values.ts';
import { type Resumption, resumptionOf } from './resumption.ts';

export interface ShellRestoration extends Pick<Resumption, 'id' | 'run'> {
  shellState: ShellState;
  line?: PendingLine;
  notes: string[];
}

/** For a record of an earlier release, the journal's last row is all there is to go by. */
function stateFromJournal(journal: JournalStore, { id, cwd, launchedAt }: TerminalRecord): ShellState {
  const [row] = journal.query({ terminal: id, since: launchedAt, limit: 1 });
  if (!row || row.detectedBy === 'estimated') return { cwd };
  return { cwd: row.cwd, command: row.endedAt === null ? { key: '', line: row.command, cwd: row.cwd } : undefined };
}

/** Throws `values_missing` if the agent that ran in it had a credential among its words. */
export async function shellRestorationOf(
  record: TerminalRecord,
  catalog: AgentCatalog,
  journal: JournalStore,
): Promise<ShellRestoration> {
  const { agentRun, name, id: terminal, epoch } = record;
  const agent = catalog.find(agentRun?.kind);
  if (agentRun?.typed && agent?.resume) {
    const { program, args, cwd, actor } = agentRun.typed;
    const { id, run, note } = await resumptionOf(agent, agentRun, epoch + 1);
    const text = [program, ...shellArgumentsFor(agent, args ?? [], id)].join(' ');
    if (hasMask([text]) || !canBeTyped(text))
      throw new BerthError(
        'values_missing',
        `${agent.name} was started in ${name} with a credential or a control character, which berth does not store. Start the shell with berth restart ${terminal}, and complete this line in ${cwd}: ${text}`,
      );
    const notes = [note, !args && 'berth could not see the options that it was started with.'];
    return {
      id,
      run,
      shellState: { cwd },
      line: { text, enteredBy: actor },
      notes: notes.filter((one) => typeof one === 'string'),
    };
  }
  const { cwd, command } = record.shellState ?? stateFromJournal(journal, record);
  if (!command) return { run: null, shellState: { cwd }, notes: [] };
  const { key, line } = command;
  if (hasMask([line]) || !canBeTyped(line))
    return {
      run: null,
      shellState: { cwd },
      notes: ['Its command is not typed again, since berth did not store all of it.'],
    };
  // The line may change directory itself, so it starts where it did.
  return {
    run: null,
    shellState: { cwd: command.cwd, command: { key, line, cwd: command.cwd } },
    line: { text: line },
    notes: [],
  };
}
