// The pause after a paste that a coding agent may take for an attachment.

import { setTimeout as sleep } from 'node:timers/promises';
import { StatusMonitor } from '../status/monitor.ts';
import type { Terminal } from '../terminals/terminal.ts';

const POLL_MS = 50;
/** The wait is bounded, since an agent may refuse an image and leave its box as it is. */
const MAX_PAUSE_MS = 10_000;

/**
 * An agent reads a pasted image in the background. A later paste would overtake a large one, and an Enter would then
 * send the prompt without it. So call this before the paste: the function that it returns waits until the box changes.
 */
export async function watchInputBox(terminal: Terminal, signal: AbortSignal): Promise<() => Promise<void>> {
  const launch = terminal.running();
  const monitor = terminal.features.get(StatusMonitor);
  const read = (): Promise<string | undefined> => launch.readScreen((screen) => monitor.draftInBox(screen));
  await launch.catchUp();
  const before = await read();
  return async () => {
    if (before === undefined) return;
    const deadline = performance.now() + MAX_PAUSE_MS;
    // The box is missing from a frame that is half drawn.
    while (terminal.isRunning && performance.now() < deadline && ((await read()) ?? before) === before)
      await sleep(POLL_MS, undefined, { signal });
  };
}
