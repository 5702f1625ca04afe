// Waits until a coding agent stops working, and returns its last message or its question.

import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentAnswer } from '../../../protocol/agents.ts';
import { describeExit } from '../../../protocol/attention.ts';
import type { Approval } from '../../../protocol/requests.ts';
import { AgentSession } from '../../agents/agent-session.ts';
import { DialogTracker } from '../../agents/dialog-tracker.ts';
import type { OriginRequests } from '../../agents/origin-requests.ts';
import { PromptObserver } from '../../agents/prompt-observer.ts';
import { TranscriptFollower } from '../../agents/transcript-follower.ts';
import { resultOfTurn, type TurnFacts, type TurnResult } from '../../agents/turn-rules.ts';
import type { RetryableCall } from '../../base/principal.ts';
import { hasSettled } from '../../commands/shell-idle.ts';
import { StatusMonitor } from '../../status/monitor.ts';
import { summaryOf } from '../../status/status-observer.ts';
import { isIdleOrFinished } from '../../status/verdict.ts';
import type { Terminal } from '../../terminals/terminal.ts';
import { waitsForPerson } from './readiness.ts';

const POLL_MS = 100;
/** An agent reports that it is blocked a moment before its dialog is drawn. */
const DIALOG_LAG_MS = 1500;

function questionOf({ command, dialog }: Approval): string {
  const choices = dialog?.choices.map(({ label }, index) => `${index + 1}. ${label}`) ?? [];
  return [dialog?.question, command || dialog?.detail, ...choices].filter(Boolean).join('\n');
}

function promptedAt({ launch }: Terminal): number {
  return launch?.observer(PromptObserver).state.last?.time ?? 0;
}

async function entriesOfTurn(terminal: Terminal): Promise<TurnFacts['entries']> {
  const transcript = terminal.features.get(TranscriptFollower);
  await transcript.catchUp();
  if (transcript.recent && transcript.promptedAt >= promptedAt(terminal)) return transcript.recent.all;
  return terminal.features.get(AgentSession).definition?.openTranscript ? 'late' : 'none';
}

function endOf({ record: { name, exit } }: Terminal): TurnResult {
  return {
    outcome: 'error',
    message: exit ? `${name} ${describeExit(exit)}.` : `The agent in ${name} has ended.`,
    source: 'screen',
  };
}

interface Asked {
  /** The caller has just sent a prompt, and the queued ones wait for its answer. */
  hasTurn?: boolean;
  /** The last message that the screen showed before the prompt. */
  earlier?: string;
}

export async function awaitAnswer(
  terminal: Terminal,
  { deadline, cancelled }: RetryableCall,
  requests: OriginRequests,
  { hasTurn, earlier }: Asked = {},
): Promise<AgentAnswer> {
  const monitor = terminal.features.get(StatusMonitor);
  const answer = (result: TurnResult, approval: string | null = null): AgentAnswer => ({
    terminal: terminal.record.id,
    ...result,
    approval,
  });
  let hasWorked = false;
  /** Only time in which the agent had nothing to do counts, since on a busy machine it may be waiting for a core. */
  let held = { state: '', ms: 0 };
  for (; ; await sleep(POLL_MS, undefined, { signal: cancelled })) {
    const status = await monitor.latest();
    if (!terminal.isRunning || !terminal.record.agent) return answer(endOf(terminal));
    const { state, source, message } = status;
    const isSettled = state !== 'working' && (await hasSettled(terminal));
    held = { state, ms: state === held.state ? held.ms + (isSettled ? POLL_MS : 0) : 0 };
    const heldMs = Math.min(held.ms, terminal.input.sinceTypedMs);
    const isQueued = !hasTurn && terminal.launch?.observer(PromptObserver).hasUnsent;
    hasWorked ||= state === 'working' || Date.parse(terminal.record.statusSince ?? '') >= promptedAt(terminal);
    if (await waitsForPerson(terminal, status)) {
      const { pending } = terminal.features.get(DialogTracker);
      if (pending) return answer({ outcome: 'blocked', message: questionOf(pending), source: 'screen' }, pending.id);
      // A dialog that has no request has just been answered.
      if (source === 'request' || (!summaryOf(terminal)?.dialog && heldMs >= DIALOG_LAG_MS))
        return answer(
          { outcome: 'blocked', message: message ?? '', source: 'screen' },
          requests.approvalFrom(terminal.record.id),
        );
    } else if (isIdleOrFinished(state) && !isQueued) {
      const entries = await entriesOfTurn(terminal);
      const result = resultOfTurn({
        status,
        restingMs: heldMs,
        hasWorked,
        entries,
        onScreen: await monitor.lastMessage(),
        earlier: terminal.features.get(TranscriptFollower).recent && earlier,
      });
      // The transcript was read after the status, and may already hold the first words of a turn that has begun since.
      if (result && (await monitor.latest()).state === state) return answer(result);
    }
    if (performance.now() >= deadline)
      return answer({ outcome: 'working', message: summaryOf(terminal)?.lastLine ?? '', source: 'screen' });
  }
}
