// Which terminals need a person, as every face shows it.

import type { Exit, TerminalInfo } from './schemas.ts';

const URGENCY = ['blocked', 'maybe_blocked', 'error', 'done'];

export function needsAttention({ state, hostState, status, auditBlocked }: TerminalInfo): boolean {
  return state === 'running' && hostState !== 'offline' && (auditBlocked || URGENCY.includes(status.state));
}

/** Those that need attention, the most urgent first; then the other running ones; then the rest. */
export function byAttention(terminals: TerminalInfo[]): TerminalInfo[] {
  const rank = (one: TerminalInfo): number =>
    needsAttention(one) ? URGENCY.indexOf(one.status.state) : URGENCY.length + Number(one.state !== 'running');
  return terminals.toSorted((a, b) => rank(a) - rank(b));
}

export function describeExit({ cause, code, signal }: Exit): string {
  return cause === 'exited' ? `exited with code ${code}` : cause === 'signaled' ? `was ended by ${signal}` : 'was lost';
}
