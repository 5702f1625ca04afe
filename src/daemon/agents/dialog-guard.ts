// Keeps one agent's keys out of another's dialogs, whatever it has been granted.

import { BerthError } from '../../protocol/errors.ts';
import { StatusMonitor } from '../status/monitor.ts';
import { summaryOf } from '../status/status-observer.ts';
import type { Terminal } from '../terminals/terminal.ts';

/** These interrupt an agent. A dialog that opens just then takes them for a no. */
const INTERRUPT = /^[\x1b\x03]$/;

/** Throws unless the terminal's coding agent rests at its input box. While it works, a dialog can open under any key. */
export async function assertNoDialogFor(terminal: Terminal, keys: string): Promise<void> {
  const monitor = terminal.features.get(StatusMonitor);
  await monitor.summarize();
  if (!monitor.agent?.ownCommand) return;
  const { state, source } = await monitor.latest();
  const { name } = terminal.record;
  const { hasInputBox, wayBack } = summaryOf(terminal) ?? {};
  const isBusy = state === 'working' || source === 'request';
  if (isBusy && INTERRUPT.test(keys)) return;
  if (isBusy)
    throw new BerthError('terminal_busy', `${name} is working, so nothing was typed. Wait for it, or press Esc.`);
  if (state === 'blocked' || !(hasInputBox || wayBack))
    throw new BerthError(
      'dialog_open',
      `${name} is showing a dialog, which only a person can answer. Tell the user that it waits.`,
    );
}
