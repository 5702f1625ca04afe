// Keeps in a terminal's record what it takes to resume its coding agent, also after the agent's process has gone.

import { isDeepStrictEqual } from 'node:util';
import type { AgentDefinition } from '../../agents/definition.ts';
import { platform } from '../../platform/index.ts';
import type { TranscriptEntry } from '../../protocol/agents.ts';
import { AgentSession } from '../agents/agent-session.ts';
import { OWNER } from '../base/owner.ts';
import { commandsOf } from '../commands/command-observer.ts';
import { directoryOfProcess, shellOf } from '../commands/replacement-shell.ts';
import type { Launch } from '../launch/launch.ts';
import { isPowerShell } from '../shell-analysis/powershell.ts';
import { processOf } from '../status/foreground-job.ts';
import { StatusObserver, summaryOf } from '../status/status-observer.ts';
import { InputHistory } from '../terminals/input-history.ts';
import type { AgentRecord } from '../terminals/records.ts';
import type { AgentRun, TypedInvocation } from '../terminals/restore-state.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { typedInvocation } from './agent-commands.ts';
import { inputBefore } from './end-evidence.ts';
import { endingOf, runsShell } from './interruption-rules.ts';
import { latestCommand } from './shell-tracker.ts';

/** Undefined unless the agent's process is on this machine. Through ssh, say, it is a command like any other. */
function invocationOf(terminal: Terminal, launch: Launch, definition: AgentDefinition): TypedInvocation | undefined {
  const { by, group, pid } = summaryOf(terminal)?.agent ?? {};
  if (by !== 'process' || group === undefined || pid === undefined) return undefined;
  // It may have been typed into another shell, which the terminal's own has started.
  const { pid: shell } = shellOf(terminal);
  const parent = group === shell ? shell : (platform.readProcess(group)?.parent ?? shell);
  const command = parent === shell ? latestCommand(terminal, launch).command : commandsOf(launch).state.estimated;
  const job = { leader: processOf(group), own: processOf(pid) };
  const { isInShellsDirectory, ...words } = typedInvocation(definition, command?.entry.command ?? '', job);
  // The agent may have changed its own directory by now, and its options may be relative to the first.
  const cwd = directoryOfProcess(terminal, isInShellsDirectory ? parent : group) ?? command?.entry.cwd;
  return cwd === undefined ? undefined : { ...words, cwd, actor: command?.actor ?? OWNER };
}

/** Undefined for what is no conversation with a person, such as `claude -p` or `codex login`. */
function newRun(terminal: Terminal, launch: Launch, { kind, epoch, group }: AgentRecord): AgentRun | undefined {
  const { record } = terminal;
  const { definition } = terminal.features.get(AgentSession);
  const { hasInputBox, dialog } = summaryOf(terminal) ?? {};
  if (!definition?.resume || !(record.harness || hasInputBox || dialog || !definition.inputBoxes?.length))
    return undefined;
  if (!runsShell(record)) return { kind, epoch, group };
  const typed = invocationOf(terminal, launch, definition);
  return typed && { kind, epoch, group, typed };
}

function whileSeen(terminal: Terminal, launch: Launch, agent: AgentRecord): AgentRun | undefined {
  const { agentRun: known, shellState } = terminal.record;
  const { kind, epoch, conversation, group = summaryOf(terminal)?.agent?.group } = agent;
  const command = shellState?.command?.key;
  // A run that berth has started has no group until it is first seen.
  const isSame = known?.kind === kind && known.epoch === epoch && (known.group ?? group) === (group ?? known.group);
  const run = isSame
    ? { ...known, group: known.group ?? group, ending: undefined }
    : newRun(terminal, launch, { ...agent, group });
  if (!run) return undefined;
  if (!conversation) return { ...run, command };
  if (conversation.id === run.conversation?.id)
    return { ...run, command, conversation: { ...run.conversation, ...conversation } };
  // An agent that could not resume may show a new conversation. That takes the old one's place only once it is used.
  const isUsed = !terminal.features.get(AgentSession).definition?.openTranscript && hasBeenTypedInto(launch);
  if (run.isUnconfirmed && !isUsed) return { ...run, command };
  return { ...run, command, conversation, hasContent: undefined, isUnconfirmed: undefined };
}

function hasBeenTypedInto(launch: Launch): boolean {
  return launch.observer(InputHistory).typedAt > (launch.observer(StatusObserver).state.lastCommand?.startedAt ?? 0);
}

/** What is left of a typed agent's run while the agent is not in the foreground. */
function whileUnseen(terminal: Terminal, launch: Launch, run: AgentRun): AgentRun | undefined {
  const { shellState, restoration, pid } = terminal.record;
  // PowerShell runs a program in its own group, which outlasts the program.
  const isShellsGroup = run.group !== undefined && isPowerShell(platform.processName(run.group) ?? '');
  const isSuspended = run.group !== undefined && !isShellsGroup && platform.sessionOf(run.group) === pid;
  if (isSuspended) return run;
  const { command: latest, isRunning } = latestCommand(terminal, launch);
  const { key, command: line } = latest?.entry ?? {};
  if (latest && (run.command === undefined ? line !== restoration?.line?.text : run.command !== key)) return undefined;
  const hasReturned = latest !== undefined && !isRunning;
  const isStarting = run.group === undefined && !hasReturned;
  // A resume that has failed by itself keeps its conversation until the next command.
  if (isStarting || (run.isUnconfirmed && !hasBeenTypedInto(launch))) return { ...run, command: key };
  if (!hasReturned && !terminal.isRunning) return run;
  // No mark tells of its end if its line goes on, or if it ran in a shell without hooks.
  const unmarked = { code: null, signal: null, ...inputBefore(terminal, launch, 0, launch.clock.last) };
  const ending = hasReturned
    ? shellState?.command?.ending
    : (run.ending ?? endingOf(unmarked, new Date().toISOString()));
  return ending && { ...run, ending };
}

function store(terminal: Terminal, run: AgentRun | undefined): void {
  // As it is read back from the disk, without undefined keys.
  const agentRun: AgentRun | null = JSON.parse(JSON.stringify(run ?? null));
  if (!isDeepStrictEqual(agentRun, JSON.parse(JSON.stringify(terminal.record.agentRun ?? null))))
    terminal.update({ agentRun });
}

/** Call this after `trackShell`. */
export function trackAgent(terminal: Terminal, launch: Launch): void {
  const { agent, agentRun, epoch } = terminal.record;
  if (!agent && !agentRun) return;
  const isSeen = agent?.epoch === epoch && (!runsShell(terminal.record) || summaryOf(terminal)?.agent);
  const seen = isSeen && terminal.isRunning ? whileSeen(terminal, launch, agent) : undefined;
  store(terminal, seen ?? (agentRun?.typed ? whileUnseen(terminal, launch, agentRun) : (agentRun ?? undefined)));
}

/** Notes that a conversation has something to resume, and that a resumed agent is in use. */
export function trackTranscript(terminal: Terminal, { kind, time }: TranscriptEntry, agent: AgentRecord): void {
  const { agentRun: run } = terminal.record;
  const { conversation, epoch, since } = agent;
  if (kind !== 'prompt' || !run || !conversation || run.kind !== agent.kind || run.epoch !== epoch) return;
  const isNew = Date.parse(time ?? '') >= Date.parse(since);
  if (conversation.id === run.conversation?.id)
    store(terminal, { ...run, hasContent: true, isUnconfirmed: isNew ? undefined : run.isUnconfirmed });
  else if (run.isUnconfirmed) store(terminal, { ...run, conversation, hasContent: true, isUnconfirmed: undefined });
}
