// Whether a coding agent can take a prompt now.

import { PromptObserver } from '../../agents/prompt-observer.ts';
import { hasSettled } from '../../commands/shell-idle.ts';
import { StatusMonitor } from '../../status/monitor.ts';
import { summaryOf } from '../../status/status-observer.ts';
import { isIdleOrFinished, type Status } from '../../status/verdict.ts';
import type { Terminal } from '../../terminals/terminal.ts';
import { takesPastes } from './prompt-input.ts';

const STILL_MS = 3000;
const START_QUIET_MS = 1000;

/** An agent that shows no input box may only be slow, so the doubt counts once it has stopped drawing and computing. */
export async function waitsForPerson(terminal: Terminal, { state }: Status): Promise<boolean> {
  return (
    state === 'blocked' || (state === 'maybe_blocked' && terminal.quietMs > STILL_MS && (await hasSettled(terminal)))
  );
}

async function hasStarted(terminal: Terminal): Promise<boolean> {
  if (!terminal.features.get(StatusMonitor).agent?.showsBoxEarly) return true;
  const promptedAt = terminal.running().observer(PromptObserver).state.last?.time ?? 0;
  if (promptedAt > Date.parse(terminal.record.agent?.since ?? '')) return true;
  return (await takesPastes(terminal)) && (await hasSettled(terminal)) && terminal.quietMs > START_QUIET_MS;
}

export async function readinessOf(terminal: Terminal): Promise<'ready' | 'blocked' | 'busy'> {
  const status = await terminal.features.get(StatusMonitor).latest();
  const { agent, hasInputBox, wayBack } = summaryOf(terminal) ?? {};
  if (await waitsForPerson(terminal, status)) return 'blocked';
  const isAtRest = terminal.isRunning && agent && isIdleOrFinished(status.state);
  return isAtRest && (hasInputBox !== false || wayBack) && (await hasStarted(terminal)) ? 'ready' : 'busy';
}
