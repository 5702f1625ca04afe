// Notices when a project's terminal shows the text that means ready. That is kept in its record, since the text may
// scroll away long before anyone asks.

import { OWNER } from '../../base/owner.ts';
import type { Terminal } from '../../terminals/terminal.ts';
import { wait } from '../wait.ts';

/** Watching takes a second screen, so a launch that never gets ready is not watched for ever. */
const WATCH_MS = 3_600_000;

export async function untilShown(
  terminal: Terminal,
  text: string,
  timeoutMs: number,
  cancelled: AbortSignal,
): Promise<void> {
  const { epoch, readyEpoch } = terminal.record;
  if (readyEpoch === epoch) return;
  const literal = text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  await wait(terminal, { text: literal, since: 0, timeoutMs }, { actor: OWNER, cancelled });
  if (terminal.isRunning) terminal.update({ readyEpoch: epoch });
}

/** Covers the launches that no `up` waits for: after Ctrl-C, a timeout, a restart or a restore. */
export function watchReadyText(terminal: Terminal): void {
  if (!terminal.record.project) return;
  terminal.on('launch', () => {
    const { project, launchedAt } = terminal.record;
    const left = Date.parse(launchedAt) + WATCH_MS - Date.now();
    if (project?.ready && terminal.isRunning && left > 0)
      untilShown(terminal, project.ready, left, new AbortController().signal).catch(() => {});
  });
}
