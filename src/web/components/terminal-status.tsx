// Describes a terminal's status in words and as a dot.

import type { ReactNode } from 'react';
import type { TerminalInfo } from '../../client/browser/index.ts';
import { printable, shellLineOf } from '../../common/text.ts';
import { hasCrashed } from '../../protocol/attention.ts';
import { useDaemonState } from '../state/daemon-state.ts';
import { baseName, capitalize } from './format.ts';

export const STATUS_LABELS = {
  idle: 'Idle',
  working: 'Working',
  blocked: 'Needs you',
  maybe_blocked: 'May need input',
  done: 'Done',
  error: 'Failed',
};

export function statusLabelOf(terminal: TerminalInfo): { tone: string; label: string } {
  const { state, hostState, exit, status, harness, auditBlocked } = terminal;
  if (hostState !== 'online') return { tone: 'ended', label: capitalize(hostState) };
  if (hasCrashed(terminal) && state === 'exited') return { tone: 'error', label: 'Crashed' };
  if (harness && harness.state !== 'running')
    return { tone: harness.state === 'stopped' ? 'ended' : 'working', label: capitalize(harness.state) };
  if (state === 'lost') return { tone: 'error', label: 'Lost' };
  if (state === 'exited') return { tone: 'ended', label: `Exited ${exit?.signal ?? exit?.code ?? '(code unknown)'}` };
  return auditBlocked
    ? { tone: 'error', label: 'Audit-blocked' }
    : { tone: status.state, label: STATUS_LABELS[status.state] };
}

/** Returns one line that says what the terminal is running, or what its coding agent last said. */
export function summaryOf(terminal: TerminalInfo): string {
  const { agent, status, lastLine, runningCommand, title, foreground, command, shell, cwd, state } = terminal;
  if (agent) return printable([agent.kind, status.message ?? lastLine].filter(Boolean).join(' · '));
  const program = foreground?.name || baseName(command[0] ?? '');
  const isAtPrompt = shell || state !== 'running';
  return printable(
    runningCommand?.command.replaceAll('\n', ' ') ||
      (isAtPrompt
        ? `${program} · ${baseName(cwd)}`
        : title || (shellLineOf(command)?.replaceAll('\n', ' ') ?? command.join(' '))),
  );
}

/** Each state has a shape as well as a colour. */
export function StatusDot({ terminal }: { terminal: TerminalInfo }): ReactNode {
  const isAsked = useDaemonState(({ approvals, inputRequests }) =>
    [...approvals, ...inputRequests].some((one) => one.terminal === terminal.id),
  );
  const { tone, label } = isAsked ? { tone: 'blocked', label: STATUS_LABELS.blocked } : statusLabelOf(terminal);
  return <span className={`dot ${tone}`} role="img" aria-label={label} title={label} />;
}
