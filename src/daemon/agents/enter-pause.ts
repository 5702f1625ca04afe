// The pause between scripted text and its Enter.

import { setTimeout as sleep } from 'node:timers/promises';
import { isModeSet, Mode } from '../../screen/state.ts';
import { commandsOf } from '../commands/command-observer.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { showsHarness } from './harness.ts';

/** The wait is bounded, since some keys do not move the cursor. */
const MAX_PAUSES = 10;

/**
 * A coding agent times the keys as it reads them, which for long text or on a busy machine is well after they were sent.
 * So while a line is being typed, the pause lasts until the cursor has moved and stopped.
 */
export async function pauseBeforeEnter(terminal: Terminal, pauseMs: number): Promise<void> {
  const launch = terminal.running();
  if (!showsHarness(terminal)) return sleep(pauseMs);
  async function cursorColumn(): Promise<number | undefined> {
    await launch.catchUp();
    return launch.readScreen(({ emulator, settings }) =>
      isModeSet(settings, Mode.cursorVisible) ? emulator.x : undefined,
    );
  }
  let before = await cursorColumn();
  for (let pauses = 0; pauses < MAX_PAUSES; pauses++) {
    await sleep(pauseMs);
    const now = await cursorColumn();
    const { hasTyped, typedFrom } = commandsOf(launch).state;
    if (!hasTyped || typedFrom === undefined || (now === before && now !== typedFrom)) return;
    before = now;
  }
}
