// From evidence to a status, most trusted first. Pure.

import { constants } from 'node:os';
import type { TtyReading } from '../../platform/platform.ts';
import { LONG_RUN_MS } from '../../protocol/attention.ts';
import { CONTROL_C_EXIT } from '../../protocol/capabilities.ts';
import type { TtyFacts } from '../../protocol/keeper.ts';
import type { TerminalInfo } from '../../protocol/schemas.ts';
import type { CommandState } from '../commands/command-state.ts';
import { ASKS_SECRET, looksLikeShellPrompt } from '../commands/typed-line.ts';
import type { TerminalRecord } from '../terminals/records.ts';
import { asksForSecret, asksYesOrNo, waitsForAnswer, withoutTyped } from './questions.ts';
import { leadingReport } from './reports.ts';
import type { ScreenSummary } from './screen-summary.ts';
import { normalizeMessage, type Signals } from './signals.ts';

export type Status = Pick<TerminalInfo['status'], 'state' | 'source' | 'message'>;
export type StatusState = Status['state'];

export interface Evidence {
  record: TerminalRecord;
  commands?: CommandState;
  signals?: Signals;
  summary?: ScreenSummary;
  tty?: TtyFacts;
  /** The `app` in the reports of the coding agent that runs here. */
  app?: string;
  /** What an agent that runs here has asked berth for, and waits for a person to answer. */
  request?: string;
  /** Asks the kernel whether the foreground job waits for the terminal. */
  reading?: () => TtyReading;
  /** The last signal that someone has sent the command or program. */
  sentSignal?: string;
  boxMissingMs?: number;
  /** The remaining times go by the log's clock. */
  typedAt: number;
  outputAt?: number;
  lastCommand?: { startedAt: number; endedAt?: number };
}

export const BOX_MISSING_MS = 15_000;
/** A bell this soon after a key answers that key. */
const KEY_BELL_MS = 1000;
/** A program that still prints this long after it notified has not stopped to wait. */
const MOVED_ON_MS = 5000;
const ENDED_ON_REQUEST = 'Ended on request';

/** `done` and `error` are `idle` with a result: nothing is running, and nothing is being asked. */
export function isIdleOrFinished(state: StatusState): boolean {
  return state === 'idle' || state === 'done' || state === 'error';
}

/** Whether the status is a result that a person has yet to learn of. Whoever ended a terminal or ran a hidden exec knows. */
export function isNews({ exec }: TerminalRecord, { state, source, message }: Status): boolean {
  const wasEnded = source === 'process' && message === ENDED_ON_REQUEST;
  return (state === 'done' || state === 'error') && !wasEnded && exec?.visible !== false;
}

/** Whether Ctrl-C or a sent signal ended it. Shells, and programs that clean up first, report that as 128 plus the signal. */
function wasInterrupted({ sentSignal }: Evidence, code?: number | null, signal?: string | null): boolean {
  if (code === CONTROL_C_EXIT) return true;
  return ['SIGINT', sentSignal ?? 'SIGINT'].some(
    (name) => name === signal || 128 + constants.signals[name as NodeJS.Signals] === code,
  );
}

function afterExit(evidence: Evidence): Status {
  const { state, exit, kill, endedAt, shell, isShutDown } = evidence.record;
  const source = 'process';
  // A kill that came after the exit does not turn a crash into `done`.
  const wasKilled = kill !== null && kill.requestedAt <= (endedAt ?? '');
  if (wasKilled || isShutDown || wasInterrupted(evidence, exit?.code, exit?.signal))
    return { state: 'done', source, message: ENDED_ON_REQUEST };
  if (state === 'lost') return { state: 'error', source, message: 'Its keeper died or the machine restarted' };
  if (exit?.cause === 'unknown') return { state: 'done', source, message: 'Ended, but its exit code is unknown' };
  // Leaving a shell passes on the code of its last command.
  const wasLeft = shell && exit?.cause === 'exited' && evidence.typedAt > 0;
  if (exit?.code === 0 || wasLeft) return { state: 'done', source, message: null };
  return {
    state: 'error',
    source,
    message: exit?.signal ? `Ended by ${exit.signal}` : `Exited with code ${exit?.code}`,
  };
}

function atPrompt(evidence: Evidence): Status {
  const { commands, typedAt, lastCommand: { startedAt = 0, endedAt = 0 } = {} } = evidence;
  const { exitCode = null } = commands?.recent.at(-1)?.entry ?? {};
  const hasUnseenResult = endedAt - startedAt >= LONG_RUN_MS && typedAt < endedAt && exitCode !== null;
  if (!hasUnseenResult || wasInterrupted(evidence, exitCode)) return { state: 'idle', source: 'shell', message: null };
  return {
    state: exitCode ? 'error' : 'done',
    source: 'shell',
    message: exitCode ? `Exited with code ${exitCode}` : null,
  };
}

/** A full screen or an input box may show any text before the cursor. */
function isAsking({ summary, commands, reading }: Evidence): boolean {
  if (!summary || !reading || summary.isAlternate || summary.hasInputBox) return false;
  return waitsForAnswer(summary.prompt, commands?.hasTyped ?? false, reading);
}

/** What a program that has turned echo off asks for. The sign before an agent's input box asks for nothing. */
function secretPromptOf({ prompt, lastLine, hasInputBox }: ScreenSummary): string {
  if (hasInputBox) return ASKS_SECRET.test(prompt) ? prompt.trim() : '';
  return prompt.trim() || (ASKS_SECRET.test(lastLine) ? lastLine : '');
}

function lacksModes(tty: TtyFacts | undefined): boolean {
  return tty !== undefined && tty.echo === undefined;
}

/** Without tty modes, only its words show a password prompt. A coding agent's screen is left to its rules. */
function guessedSecretPrompt({ summary, commands, tty }: Evidence): Status | undefined {
  if (!lacksModes(tty) || !summary || summary.isAlternate || summary.agent) return undefined;
  const prompt = withoutTyped(summary.prompt, commands);
  const asks = asksForSecret(prompt);
  if (asks === 'no') return undefined;
  return { state: asks === 'yes' ? 'blocked' : 'maybe_blocked', source: 'question', message: normalizeMessage(prompt) };
}

function whileRunning(evidence: Evidence): Status {
  const { record, commands, signals, summary, tty, typedAt, outputAt = 0 } = evidence;
  if (evidence.request !== undefined) return { state: 'blocked', source: 'request', message: evidence.request };
  if (summary?.dialog && summary.rule) return { ...summary.rule, source: 'dialog' };
  const report = leadingReport(signals?.reports ?? [], evidence.app);
  // Some agents report an error or a question without its text, which a rule may have found.
  const found = summary?.rule?.state === report?.state ? summary?.rule?.message : undefined;
  if (report) return { state: report.state, source: 'report', message: report.message ?? found ?? null };
  const phase = commands?.phase;
  const hasReturned = phase === 'prompt' || (phase === 'between' && commands?.recent.length);
  if (hasReturned) return atPrompt(evidence);
  const prompt = summary?.prompt ?? '';
  const question = summary && secretPromptOf(summary);
  if (tty?.canonical && !tty.echo && question) return { state: 'blocked', source: 'termios', message: question };
  const guessed = guessedSecretPrompt(evidence);
  if (guessed) return guessed;
  // An agent notifies of a finished turn as it does of a question, and its rules can tell the two apart.
  if (summary?.rule && summary.hasInputBox) return { ...summary.rule, source: 'rule' };
  if (signals?.progress) return { ...signals.progress, source: 'progress' };
  const { message = null, time = 0 } = signals?.notification ?? {};
  const isUnanswered = time > typedAt + (message ? 0 : KEY_BELL_MS) && outputAt < time + MOVED_ON_MS;
  if (isUnanswered)
    return {
      state: message ? 'blocked' : 'maybe_blocked',
      source: 'notification',
      message: message ?? 'Rang the bell',
    };
  if (summary?.rule) return { ...summary.rule, source: 'rule' };
  if (isAsking(evidence)) return { state: 'blocked', source: 'question', message: normalizeMessage(prompt) };
  if (phase === 'running') return { state: 'working', source: 'shell', message: null };
  const isIdle =
    (record.shell || looksLikeShellPrompt(prompt)) &&
    phase === 'unhooked' &&
    [record.pid, commands?.standIn?.group ?? record.pid].includes(tty?.foregroundGroup ?? 0);
  return { state: isIdle ? 'idle' : 'working', source: 'process', message: null };
}

export function statusOf(evidence: Evidence): Status {
  if (evidence.record.state !== 'running') return afterExit(evidence);
  const status = whileRunning(evidence);
  // In its print mode an agent has no interface, and leaves the tty as it is.
  const isPrinting = evidence.tty?.canonical && (status.source === 'shell' || status.source === 'process');
  const isDoubtful = status.state === 'working' && !isPrinting && (evidence.boxMissingMs ?? 0) >= BOX_MISSING_MS;
  return isDoubtful ? { state: 'maybe_blocked', source: 'rule', message: 'May need input' } : status;
}

/** Describes the dialog on screen, if any. A message that is typed into one would be taken for choices, or for a secret. */
export function dialogOf(
  summary: ScreenSummary | undefined,
  { state, source, message }: Status,
  tty?: TtyFacts,
): string | null {
  if (summary?.hasInputBox || summary?.wayBack) return null;
  if (source === 'question' && lacksModes(tty)) return message ?? 'A question';
  if (state === 'blocked' && !['notification', 'question', 'request'].includes(source)) return message ?? 'A question';
  if (asksYesOrNo(summary?.prompt ?? '')) return summary?.prompt.trim() ?? null;
  if (summary?.hasInputBox === false) return 'Something other than its input box';
  return summary?.isAlternate ? 'A full-screen program' : null;
}
