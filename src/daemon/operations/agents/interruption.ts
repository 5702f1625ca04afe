// Stops a coding agent's turn with the agent's own keys.

import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { BerthError } from '../../../protocol/errors.ts';
import type { Call } from '../../base/principal.ts';
import { hasSettled } from '../../commands/shell-idle.ts';
import { StatusMonitor } from '../../status/monitor.ts';
import type { Terminal } from '../../terminals/terminal.ts';
import { checkInputBox } from '../input/message.ts';
import { sendScript } from '../input/script-writer.ts';
import { keysScript } from '../input/scripts.ts';
import { hasTextInBox, untilBoxHasText } from './prompt-input.ts';

/** Two Escapes that come together are read as one key. */
const KEY_PAUSE_MS = 300;
const STOP_MS = 10_000;

/** Returns false if the agent was not working. The same key would then open a menu or answer a dialog. */
export async function interruptAgent(terminal: Terminal, { actor }: Call): Promise<boolean> {
  const monitor = terminal.features.get(StatusMonitor);
  const { name } = terminal.record;
  const isWorking = async (): Promise<boolean> => (await monitor.latest()).state === 'working';
  const guard = async (): Promise<void> => void (await checkInputBox(terminal, 'it was not stopped'));
  // The box is put in order even if the caller has gone.
  const sender = { id: '', actor, cancelled: new AbortController().signal };
  async function press(key: string): Promise<void> {
    await sendScript(terminal, keysScript({ keys: [key] }), { ...sender, id: randomUUID() }, { guard });
  }
  const wasWorking = await isWorking();
  const { interrupt } = monitor.agent ?? {};
  if (!interrupt)
    throw new BerthError('no_agent', `berth does not know how to stop what runs in ${name}. Use its terminal.`);
  if (!wasWorking) return false;

  const hadDraft = await hasTextInBox(terminal);
  let typed = terminal.input.lastTyped;
  for (const key of interrupt.keys) {
    await press(key);
    typed = terminal.input.lastTyped;
    await sleep(KEY_PAUSE_MS);
  }
  for (
    const deadline = performance.now() + STOP_MS;
    (await isWorking()) || !(await hasSettled(terminal));
    await sleep(KEY_PAUSE_MS)
  )
    if (performance.now() > deadline) break;
  // An agent that has not answered yet puts the prompt back into its box, where it would hold up the next one.
  if (!hadDraft && (await hasTextInBox(terminal)) && terminal.input.lastTyped === typed && !(await isWorking())) {
    await press(interrupt.clear);
    await untilBoxHasText(terminal, false, sender);
  }
  return true;
}
