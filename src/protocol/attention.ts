// Which terminals need a person. Every front end uses these rules.

import type { Exit, TerminalInfo } from './schemas.ts';

const URGENCY = ['blocked', 'maybe_blocked', 'error', 'done'];

/** The user may have left a command or program that took this long, so its end is worth a notice. */
export const LONG_RUN_MS = 10_000;

/** Whether the terminal failed unattended: a harness, or a program that a person had left running. */
export function hasCrashed({ state, status, harness, movedTo, openedBy, createdAt, endedAt }: TerminalInfo): boolean {
  if (state === 'running' || status.state !== 'error' || movedTo) return false;
  if (harness) return harness.state === 'stopped';
  const lastedMs = Date.parse(endedAt ?? '') - Date.parse(createdAt);
  return state === 'exited' && openedBy.kind === 'person' && lastedMs >= LONG_RUN_MS;
}

/** Whether a person left its program running, and it has ended by itself. An agent learns of its own programs' ends. */
function hasEndedUnread({ state, status, harness, movedTo, openedBy }: TerminalInfo): boolean {
  const isComingBack = harness?.state === 'restarting' || Boolean(movedTo);
  return state === 'exited' && Boolean(status.unread) && openedBy.kind === 'person' && !isComingBack;
}

/** A question needs a person until it is answered, and a result until it is read. An older host knows of no reading. */
export function needsAttention(terminal: TerminalInfo): boolean {
  const { state, hostState, status, auditBlocked } = terminal;
  if (hostState === 'offline') return false;
  if (state === 'running' && auditBlocked) return true;
  if ((status.state === 'done' || status.state === 'error') && status.unread === false) return false;
  return state === 'running' ? URGENCY.includes(status.state) : hasCrashed(terminal) || hasEndedUnread(terminal);
}

/** Sorts the terminals that need attention first, by urgency, then the other running ones, then the rest. */
export function byAttention(terminals: TerminalInfo[]): TerminalInfo[] {
  const rank = (one: TerminalInfo): number =>
    needsAttention(one) ? URGENCY.indexOf(one.status.state) : URGENCY.length + Number(one.state !== 'running');
  return terminals.toSorted((a, b) => rank(a) - rank(b));
}

/** The fragment of the web app's URL that opens a request. */
export function routeToRequest(id: string): string {
  return `#/r/${id}`;
}

/** The fragment that opens a terminal's news. When a coding agent's turn has ended, its conversation has that. */
export function routeToNews({ id, agent, status: { state } }: TerminalInfo): string {
  return `#/${agent && (state === 'done' || state === 'error') ? 'c' : 't'}/${id}`;
}

export function describeExit({ cause, code, signal }: Exit): string {
  if (cause === 'unknown') return 'ended with an unknown exit code';
  return cause === 'exited' ? `exited with code ${code}` : `was ended by ${signal}`;
}
