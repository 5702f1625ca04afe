// The terminals that prepare a worktree: git's checkout, and the project's setup.
// In a terminal a step can be watched and answered, outlives the daemon, and counts as the work of whoever asked for it.

import { once } from 'node:events';
import { startTimer } from '../../../common/timers.ts';
import { describeExit } from '../../../protocol/attention.ts';
import { BerthError } from '../../../protocol/errors.ts';
import { StatusMonitor } from '../../status/monitor.ts';
import type { Terminal } from '../../terminals/terminal.ts';
import { read } from '../read.ts';

const LAST_LINES = 10;
const MAX_LINE_LENGTH = 300;

/** A checkout's terminal leaves the lists when it ends. */
export function isSetup({ record }: Terminal): boolean {
  return record.exec?.visible === true;
}

/** Once it has done its work, a setup's terminal leaves the lists too. It can still be read. */
export function unlist(terminal: Terminal): void {
  const { exec } = terminal.record;
  terminal.features.get(StatusMonitor).markRead();
  if (exec) terminal.update({ exec: { ...exec, visible: false } });
}

export function hasSucceeded({ record }: Terminal): boolean {
  return record.exit?.code === 0 && !record.kill;
}

/** Resolves when it has ended, or after `ms`. */
export async function untilEnded(terminal: Terminal, ms: number, cancelled?: AbortSignal): Promise<void> {
  if (!terminal.isRunning) return;
  const overdue = new AbortController();
  const stopTimer = startTimer(ms, () => overdue.abort());
  const signal = AbortSignal.any([overdue.signal, cancelled ?? []].flat());
  await once(terminal, 'ended', { signal }).catch(() => {});
  stopTimer();
  cancelled?.throwIfAborted();
}

const titleOf = (terminal: Terminal, branch: string): string =>
  `The ${isSetup(terminal) ? 'setup' : 'checkout'} of ${branch}`;

export function preparingError(terminal: Terminal, branch: string): BerthError {
  const { id } = terminal.record;
  const message = `${titleOf(terminal, branch)} is running. Watch it with: berth attach ${id}`;
  return BerthError.about(id, 'worktree_preparing', message);
}

export async function failureError(terminal: Terminal, branch: string): Promise<BerthError> {
  const { id, name, exit, state } = terminal.record;
  const { text } = await read(terminal, { history: 100 }).catch(() => ({ text: '' }));
  const lines = text.split('\n').filter(Boolean).slice(-LAST_LINES);
  const ending = exit && state === 'exited' ? describeExit(exit) : 'was lost';
  const message = [
    `${titleOf(terminal, branch)} ${ending} in the terminal ${name}, so nothing was started.`,
    ...lines.map((line) => `  | ${line.slice(0, MAX_LINE_LENGTH)}`),
    `The next try runs it again. See its output with: berth read ${id}`,
  ];
  return BerthError.about(id, isSetup(terminal) ? 'setup_failed' : 'git_failed', message.join('\n'));
}
