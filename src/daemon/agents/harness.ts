// The state of a terminal that runs a coding agent's own interface.

import type { TerminalInfo } from '../../protocol/schemas.ts';
import { summaryOf } from '../status/status-observer.ts';
import type { Terminal } from '../terminals/terminal.ts';

/** A recovery that ends sooner than this has failed; so has one that ends in an error within the longer time. */
const FAILED_MS = 3000;
const FAILED_WITH_ERROR_MS = 60_000;

/** Whether the terminal was opened for a coding agent, or the status rules have recognised one in it. */
export function showsHarness(terminal: Terminal): boolean {
  return Boolean(terminal.record.harness ?? summaryOf(terminal)?.agent);
}

export function harnessOf(terminal: Terminal): TerminalInfo['harness'] {
  const { record, isRestarting, isRunning } = terminal;
  const { harness, isRecovery = false, launchedAt, endedAt, exit, recoveryFailed } = record;
  if (!harness) return null;
  const summary = summaryOf(terminal);
  const state = isRestarting
    ? 'restarting'
    : !isRunning
      ? 'stopped'
      : summary?.lastLine || summary?.hasInputBox
        ? 'running'
        : 'starting';
  const lastedMs = Date.parse(endedAt ?? '') - Date.parse(launchedAt);
  const hasFailed =
    isRecovery &&
    record.state === 'exited' &&
    !exit?.signal &&
    lastedMs < (exit?.code ? FAILED_WITH_ERROR_MS : FAILED_MS);
  return {
    state,
    resume: harness.resume ?? null,
    needsResume: state === 'stopped' && (hasFailed || recoveryFailed === true),
  };
}
