// Waits until a project's terminal is ready for what comes after it, or has failed.

import { parseDuration } from '../../../common/units.ts';
import { describeExit } from '../../../protocol/attention.ts';
import { BerthError, codeOf } from '../../../protocol/errors.ts';
import type { RetryableCall } from '../../base/principal.ts';
import type { Entry } from '../../projects/definition.ts';
import type { Terminal } from '../../terminals/terminal.ts';
import { untilAgentStarted } from '../agents/agent-driver.ts';
import { wait } from '../wait.ts';
import { untilShown } from './ready-text.ts';

const DEFAULT_TIMEOUT = '60s';
const DEFAULT_ONESHOT_TIMEOUT = '10m';
/** A command with no ready text counts as started once it has lasted this long. A mistyped one ends sooner. */
const SETTLE_MS = 1000;

function timeoutOf({ timeout, oneshot }: Entry): string {
  return timeout ?? (oneshot ? DEFAULT_ONESHOT_TIMEOUT : DEFAULT_TIMEOUT);
}

export function describeWait(entry: Entry): string | null {
  const goal = entry.ready ? `"${entry.ready}"` : entry.oneshot ? 'it to finish' : entry.agent;
  return goal ? `waits up to ${timeoutOf(entry)} for ${goal}` : null;
}

/** A kill that came after the exit has only cleaned up. */
function wasKilled({ record: { kill, endedAt } }: Terminal): boolean {
  return kill !== null && kill.requestedAt <= (endedAt ?? kill.requestedAt);
}

export function hasSucceeded(terminal: Terminal): boolean {
  return terminal.record.exit?.code === 0 && !wasKilled(terminal);
}

export function endedError(terminal: Terminal, when = ''): BerthError {
  const { name, exit } = terminal.record;
  return new BerthError(
    'terminal_exited',
    `${name} ${exit && !wasKilled(terminal) ? describeExit(exit) : 'was ended'}${when}.`,
  );
}

/** Returns false if the time is up first. */
async function isReadyInTime(terminal: Terminal, entry: Entry, call: RetryableCall): Promise<boolean> {
  const timeoutMs = parseDuration(timeoutOf(entry)) ?? 0;
  if (entry.agent) {
    const deadline = performance.now() + timeoutMs;
    return untilAgentStarted(terminal, entry.prompt !== undefined, { ...call, deadline });
  }
  const settleMs = Math.min(SETTLE_MS, Date.parse(terminal.record.launchedAt) + SETTLE_MS - Date.now());
  try {
    if (entry.ready) await untilShown(terminal, entry.ready, timeoutMs, call.cancelled);
    else await wait(terminal, { exit: true, timeoutMs: entry.oneshot ? timeoutMs : Math.max(1, settleMs) }, call);
    return true;
  } catch (error) {
    if (codeOf(error) !== 'timeout') throw error;
    return !entry.ready && !entry.oneshot;
  }
}

/** A terminal that takes too long is left running, so that a later `up` can go on from there. */
export async function untilReady(terminal: Terminal, entry: Entry, call: RetryableCall): Promise<void> {
  const { ready, oneshot } = entry;
  const isReady = await isReadyInTime(terminal, entry, call).catch((error) => {
    if (codeOf(error) !== 'terminal_exited') throw error;
    throw endedError(terminal, ready ? ` before it showed "${ready}"` : ' before it was ready');
  });
  if (!terminal.isRunning && !hasSucceeded(terminal)) throw endedError(terminal);
  if (isReady) return;
  const goal = ready ? `shown "${ready}"` : oneshot ? 'finished' : 'become ready';
  throw new BerthError(
    'timeout',
    `${terminal.record.name} has not ${goal} in ${timeoutOf(entry)}, and still runs. If it is only slow, give it a longer timeout in berth.toml.`,
  );
}
