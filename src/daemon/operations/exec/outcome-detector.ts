// Waits until a command has ended, needs a person, or has used up the caller's time.

import { platform } from '../../../platform/index.ts';
import type { TtyReading } from '../../../platform/platform.ts';
import type { Executed } from '../../../protocol/activity.ts';
import type { TtyFacts } from '../../../protocol/keeper.ts';
import type { RetryableCall } from '../../base/principal.ts';
import type { Command } from '../../commands/command-state.ts';
import { hasCaughtUp } from '../../commands/shell-idle.ts';
import { ASKS_SECRET, textBeforeCursor } from '../../commands/typed-line.ts';
import { asksForSecret, PAUSE } from '../../status/questions.ts';
import type { Terminal } from '../../terminals/terminal.ts';

const POLL_MS = 100;
/** How long a program must be quiet to count as waiting: if the kernel confirms it, and if only the screen suggests it. */
const QUIET_MS = 250;
const QUIET_BY_SCREEN_MS = 1500;

type Outcome = Executed['outcome'];

/** What a program waits for, if it has been quiet for this long after `prompt`. Pure. */
export function awaitedInput(
  { echo, canonical }: TtyFacts,
  reading: TtyReading,
  prompt: string,
  quietMs: number,
): Outcome | undefined {
  // A program that waits on several descriptors is judged by its tty's modes, which a line editor or a hidden prompt changes.
  const hasChangedModes = canonical === false || echo === false;
  const seemsToWait = quietMs >= (hasChangedModes ? 2 * QUIET_MS : QUIET_BY_SCREEN_MS) && prompt !== '';
  const looksLikeQuestion =
    (reading === 'unknown' ? /[?:>\])]$/ : /\?|\[y\/n\]/i).test(prompt) || (echo === undefined && PAUSE.test(prompt));
  const isWaiting = reading === 'yes' || (reading !== 'no' && seemsToWait && (hasChangedModes || looksLikeQuestion));
  if (!isWaiting) return undefined;
  const isSecret =
    echo === undefined ? asksForSecret(prompt) === 'yes' : !echo && (canonical || ASKS_SECRET.test(prompt));
  return isSecret ? 'needs_secret' : 'needs_input';
}

/** Whether the command is waiting for a person, and for what. */
async function waitingOutcome(terminal: Terminal, quietMs: number): Promise<Outcome | undefined> {
  const tty = await terminal.probe();
  if (!tty) return undefined;
  const { isAlternate, prompt } = await terminal.readable().readScreen(({ emulator }) => ({
    isAlternate: emulator.active === 'alternate',
    prompt: textBeforeCursor(emulator).trim(),
  }));
  if (isAlternate) return 'fullscreen';
  if (quietMs < QUIET_MS) return undefined;
  return awaitedInput(tty, platform.readsTerminal(terminal.record.pid, tty), prompt, quietMs);
}

/** The tty is probed now, but the screen may lag behind. So the result counts only if no output was in flight. */
async function confirmedWaitingOutcome(terminal: Terminal, quietMs: number): Promise<Outcome | undefined> {
  const launch = terminal.readable();
  const { position } = launch;
  const found = await waitingOutcome(terminal, quietMs);
  if (!found || !(await hasCaughtUp(terminal))) return undefined;
  const holds = found === 'fullscreen' ? (await waitingOutcome(terminal, 0)) === found : launch.position === position;
  return holds ? found : undefined;
}

export async function untilOutcome(
  terminal: Terminal,
  find: () => Command | undefined,
  { deadline, cancelled }: RetryableCall,
): Promise<Outcome> {
  const launch = terminal.readable();
  const startedAt = performance.now();
  await launch.replayed();
  for (let checkedAt = startedAt; find()?.end === undefined; ) {
    cancelled.throwIfAborted();
    if (launch.isClosed) throw terminal.lostError();
    if (launch.exit) throw terminal.exitedError();
    const now = performance.now();
    if (now >= deadline) return 'running';
    // Until the command has started, whatever reads the terminal is the shell.
    if (now - checkedAt >= POLL_MS && find()) {
      checkedAt = now;
      const found = await confirmedWaitingOutcome(terminal, Math.min(now - startedAt, terminal.quietMs));
      if (found && find()?.end === undefined) return found;
    } else {
      const signal = AbortSignal.timeout(Math.ceil(Math.min(POLL_MS, deadline - now)));
      await launch.nextProgress(signal).catch(() => {});
    }
  }
  return 'exited';
}
