// A message from someone who is not looking at the screen. It is typed only where the program takes one.

import { setTimeout as sleep } from 'node:timers/promises';
import { describeActor } from '../../../protocol/actors.ts';
import { BerthError } from '../../../protocol/errors.ts';
import type { Message, WriteRequest, Written } from '../../../protocol/schemas.ts';
import type { Screen } from '../../../screen/screen.ts';
import { commandsOf } from '../../commands/command-observer.ts';
import { hasSettled } from '../../commands/shell-idle.ts';
import { StatusMonitor } from '../../status/monitor.ts';
import { summaryOf } from '../../status/status-observer.ts';
import { hasUnenteredKeys } from '../../status/unentered-text.ts';
import { dialogOf } from '../../status/verdict.ts';
import { InputHistory } from '../../terminals/input-history.ts';
import type { Terminal } from '../../terminals/terminal.ts';
import { DraftObserver } from './draft-observer.ts';
import { type ScriptOptions, type Sender, sendScript } from './script-writer.ts';
import { keysScript, textScript } from './scripts.ts';

const RETURN_MS = 5000;
const POLL_MS = 50;
/** The time for typed keys to be echoed, and for a program on a busy machine to read them. */
const ECHO_MS = 150;
const SETTLE_MS = 2000;

export interface MessageOptions extends Pick<WriteRequest, 'enter' | 'hold'>, Pick<ScriptOptions, 'isApproved'> {
  /** Runs once nothing is in the way, unless an earlier attempt has begun to type. */
  beforeTyping?(): Promise<void>;
}

/** Returns the keys that bring the input box back, if it is only hidden. Throws at a dialog. */
export async function checkInputBox(terminal: Terminal, consequence: string): Promise<string[] | undefined> {
  const launch = terminal.running();
  await launch.catchUp();
  const monitor = terminal.features.get(StatusMonitor);
  await monitor.summarize();
  const summary = summaryOf(terminal);
  const tty = await terminal.probe();
  const dialog = dialogOf(summary, monitor.status(tty), tty);
  if (dialog)
    throw new BerthError(
      'dialog_open',
      `${terminal.record.name} is showing a dialog (${dialog}), so ${consequence}. Answer it in the terminal.`,
    );
  return summary?.wayBack;
}

async function untilEchoed(terminal: Terminal): Promise<void> {
  await sleep(Math.max(0, ECHO_MS - terminal.input.sinceTypedMs));
  while (!(await hasSettled(terminal)) && terminal.input.sinceTypedMs < SETTLE_MS) await sleep(POLL_MS);
}

/** `keysCount` is false if the only keys since the last Enter are those that brought the input box back. */
function showsDraft(terminal: Terminal, screen: Screen, keysCount: boolean): boolean {
  const commands = commandsOf(terminal.running());
  if (commands.state.phase === 'prompt') return commands.hasDraft(screen);
  const isInBox = terminal.features.get(StatusMonitor).hasTextInBox(screen);
  return isInBox ?? (keysCount && hasUnenteredKeys(screen, commands.state));
}

async function assertNoDraft(terminal: Terminal, { actor }: Sender, keysCount: boolean): Promise<void> {
  await untilEchoed(terminal);
  const launch = terminal.running();
  const commands = commandsOf(launch);
  const refusal = (who: string, advice: string): BerthError =>
    new BerthError(
      'terminal_busy',
      `${terminal.record.name} has a line that ${who} began and did not enter, so your message was not typed. ${advice}`,
    );
  if (await launch.readScreen((screen) => showsDraft(terminal, screen, keysCount))) {
    const { typist } = commands.state;
    throw refusal(typist ? describeActor(typist) : 'someone', 'Enter or clear it in the terminal.');
  }
  // At a prompt an agent's keys are held back, and any command of someone else's discards them.
  const isHeld = launch.observer(DraftObserver).hasText(terminal.control.generation);
  if (isHeld && commands.isShellBack && terminal.record.control?.hold?.actor.id !== actor.id)
    throw refusal('an agent', 'Wait for it, or type your line in the terminal.');
}

/** Returns true if the input box was hidden. */
async function bringInputBack(terminal: Terminal, call: Sender, isApproved: boolean | undefined): Promise<boolean> {
  const consequence = 'your message was not typed';
  const keys = await checkInputBox(terminal, consequence);
  if (!keys) return false;
  await sendScript(terminal, keysScript({ keys }), { ...call, id: `${call.id} view` }, { isApproved });
  for (const deadline = performance.now() + RETURN_MS; performance.now() < deadline; await sleep(POLL_MS)) {
    // A frame that is drawn between two views may look like a dialog.
    if (!(await checkInputBox(terminal, consequence).catch(() => true))) return true;
  }
  await checkInputBox(terminal, consequence);
  throw new BerthError('dialog_open', `${terminal.record.name} did not bring its input box back, so ${consequence}.`);
}

export async function sendMessage(
  terminal: Terminal,
  { text }: Message,
  call: Sender,
  { enter = true, hold = true, isApproved, beforeTyping }: MessageOptions = {},
): Promise<Written> {
  const launch = terminal.running();
  await launch.catchUp();
  const { hasTyped } = commandsOf(launch).state;
  const wasBoxHidden = await bringInputBack(terminal, call, isApproved);
  let isBegun = false;
  async function guard(): Promise<void> {
    // Once this request, or an earlier attempt at it, has begun to type, a half-typed line is its own message.
    if (!isBegun && !launch.observer(InputHistory).request(call.id)) {
      await assertNoDraft(terminal, call, hasTyped || !wasBoxHidden);
      await beforeTyping?.();
    }
    isBegun = true;
    // A dialog that opens between the text and its Enter would take that for a yes.
    await checkInputBox(terminal, 'your message was not entered');
  }
  return sendScript(terminal, textScript({ text, paste: 'auto', enter, hold }), call, { guard, isApproved });
}
