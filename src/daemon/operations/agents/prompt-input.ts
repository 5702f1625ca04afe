// Types a prompt into a coding agent's input box, and sees to it that the agent takes it.

import { setTimeout as sleep } from 'node:timers/promises';
import { BerthError } from '../../../protocol/errors.ts';
import { isModeSet, Mode } from '../../../screen/state.ts';
import { hasSettled } from '../../commands/shell-idle.ts';
import { StatusMonitor } from '../../status/monitor.ts';
import { InputHistory } from '../../terminals/input-history.ts';
import type { Terminal } from '../../terminals/terminal.ts';
import { checkInputBox, type MessageOptions, sendMessage } from '../input/message.ts';
import { type Sender, sendScript } from '../input/script-writer.ts';
import { keysScript } from '../input/scripts.ts';

const POLL_MS = 50;
/** How long an agent that is doing nothing else gets to react to input, and how long a busy one does. */
const REACTION_MS = 1500;
const MAX_REACTION_MS = 20_000;
/** An Enter may only close a list of completions, or be taken for a part of the paste. */
const MAX_ENTERS = 3;

/** Undefined if the agent's definition cannot tell. */
export function hasTextInBox(terminal: Terminal): Promise<boolean | undefined> {
  return terminal.running().readScreen((screen) => terminal.features.get(StatusMonitor).hasTextInBox(screen));
}

/** Returns false if the box is still otherwise once the agent has had its time. */
export async function untilBoxHasText(terminal: Terminal, wanted: boolean, { cancelled }: Sender): Promise<boolean> {
  const monitor = terminal.features.get(StatusMonitor);
  for (; ; await sleep(POLL_MS, undefined, { signal: cancelled })) {
    const { sinceTypedMs } = terminal.input;
    const isIdle = await hasSettled(terminal);
    const hasText = await hasTextInBox(terminal);
    if ((hasText ?? false) === wanted) return true;
    const isQuiet = isIdle && terminal.quietMs > (monitor.agent?.reactionMs ?? REACTION_MS);
    if (isQuiet || sinceTypedMs > MAX_REACTION_MS) return false;
  }
}

export function takesPastes(terminal: Terminal): Promise<boolean> {
  return terminal.running().readScreen(({ settings }) => isModeSet(settings, Mode.bracketedPaste));
}

async function assertTakesLines(terminal: Terminal, text: string): Promise<void> {
  if (text.includes('\n') && !(await takesPastes(terminal)))
    throw new BerthError(
      'invalid_request',
      `${terminal.record.name} would take each line for a prompt of its own. Give one line.`,
    );
}

/** How far the request with this id has come, by the log. */
export function progressOf(terminal: Terminal, id: string): 'untyped' | 'typed' | 'entered' {
  const history = terminal.running().observer(InputHistory);
  return history.request(`${id} enter 1`) ? 'entered' : history.request(id) ? 'typed' : 'untyped';
}

/** A request that is sent again goes on where it stopped, so the agent gets the prompt once. */
export function enterPrompt(
  terminal: Terminal,
  text: string,
  sender: Sender,
  { beforeTyping }: Pick<MessageOptions, 'beforeTyping'> = {},
): Promise<void> {
  const launch = terminal.running();
  const { id, actor } = sender;
  const hasPressed = (enter: number): boolean =>
    launch.observer(InputHistory).request(`${id} enter ${enter}`) !== undefined;
  return terminal.control.during(actor, async () => {
    if (
      progressOf(terminal, id) === 'typed' &&
      !(await untilBoxHasText(terminal, true, sender)) &&
      (await hasTextInBox(terminal)) === false
    )
      throw new BerthError(
        'prompt_not_taken',
        `The prompt was typed into ${terminal.record.name}, but is no longer in its input box.`,
      );
    if (!hasPressed(1)) {
      await assertTakesLines(terminal, text);
      const options = { enter: false, hold: false, isApproved: true, beforeTyping };
      await sendMessage(terminal, { text: text.trim() }, sender, options);
      await untilBoxHasText(terminal, true, sender);
      await launch.handle.note({ actor, prompt: { id } });
    }
    const guard = async (): Promise<void> => void (await checkInputBox(terminal, 'your prompt was not entered'));
    for (let enter = 1; enter <= MAX_ENTERS; enter++) {
      const press = { ...sender, id: `${id} enter ${enter}` };
      if (!hasPressed(enter))
        await sendScript(terminal, keysScript({ keys: ['Enter'] }), press, { guard, isApproved: true });
      if (!terminal.isRunning || (await untilBoxHasText(terminal, false, sender))) return;
    }
    throw new BerthError(
      'prompt_not_taken',
      `${terminal.record.name} did not take the prompt, which is still in its input box. Look with: berth read ${terminal.record.id}`,
    );
  });
}
