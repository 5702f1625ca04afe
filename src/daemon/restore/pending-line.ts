// Types a restored shell's line at its first prompt. The line is in the launch's label and the keeper drops input that
// it has seen, so it is typed once, whichever daemon is running by then.

import type { Paths } from '../../protocol/paths.ts';
import { PASTE_END, PASTE_START } from '../../screen/ansi.ts';
import type { Screen } from '../../screen/screen.ts';
import { isModeSet, Mode } from '../../screen/state.ts';
import { OWNER } from '../base/owner.ts';
import { commandsOf } from '../commands/command-observer.ts';
import { foregroundGroupOf, shellOf } from '../commands/replacement-shell.ts';
import { writePowerShellLine } from '../commands/shell-integration.ts';
import { isAtShellPrompt, textBeforeCursor } from '../commands/typed-line.ts';
import type { Launch } from '../launch/launch.ts';
import { readsAlikeInPowerShell, startsPowerShell } from '../shell-analysis/powershell.ts';
import { HIDDEN_CHARACTER } from '../shell-analysis/quotes.ts';
import { asksYesOrNo } from '../status/questions.ts';
import type { Terminal } from '../terminals/terminal.ts';

/** A line that is not pasted must fit the tty's line buffer, which is 1024 bytes on macOS. */
const MAX_TYPED_BYTES = 1000;
/** Starts inserting in vi's command mode, and leaves the line empty in any other. */
const START_INSERTING = 'A#\x15';

/** A control character could end a paste, or be taken for a key. */
export function canBeTyped(line: string): boolean {
  return line !== '' && !HIDDEN_CHARACTER.test(line);
}

/** A question in an rc file comes before the hooks' first mark. Without hooks, only its looks tell it from a prompt. */
function isAtEmptyPrompt(launch: Launch, screen: Screen): boolean {
  const commands = commandsOf(launch);
  const { phase } = commands.state;
  const looksReady = (): boolean => isAtShellPrompt(screen.emulator) && !asksYesOrNo(textBeforeCursor(screen.emulator));
  return (phase === 'prompt' || (phase === 'unhooked' && looksReady())) && !commands.hasDraft(screen);
}

/** Undefined if typing it would enter a part of it, or complete a word. */
function keysFor(text: string, launch: Launch, { settings }: Screen): string | undefined {
  const before = commandsOf(launch).state.hasViKeys ? START_INSERTING : '';
  if (isModeSet(settings, Mode.bracketedPaste)) return before + PASTE_START + text + PASTE_END;
  return /[\n\t]/.test(text) || Buffer.byteLength(text) > MAX_TYPED_BYTES ? undefined : before + text;
}

/** Call this whenever output has settled. */
export async function typePendingLine(terminal: Terminal, paths: Paths): Promise<void> {
  const { launch, record } = terminal;
  const { restoration, epoch } = record;
  if (!restoration?.line || !launch || !terminal.isRunning || restoration.isLineTyped) return;
  const { text, enteredBy } = restoration.line;
  const isShellInFront = (await foregroundGroupOf(terminal)) === shellOf(terminal).group;
  await launch.catchUp();
  const [isReady, typed] = await launch.readScreen(
    (screen) => [isAtEmptyPrompt(launch, screen), keysFor(text, launch, screen)] as const,
  );
  const { recent, estimated, phase } = commandsOf(launch).state;
  const isTooLate = estimated !== undefined || recent.length > 0;
  if (terminal.launch !== launch || !(isTooLate || (isReady && isShellInFront))) return;
  const isForPowerShell = startsPowerShell(record.command);
  const isLeftInFile = isForPowerShell && phase === 'prompt' && !isTooLate;
  const keys = isLeftInFile ? writePowerShellLine(paths, record.id, text, 'draft') : typed;
  // An agent's resume line is put together by bash's rules.
  const isEntered = enteredBy && (!isForPowerShell || readsAlikeInPowerShell(text));
  if (keys !== undefined && !isTooLate) {
    const input = { kind: 'keys', actor: enteredBy ?? OWNER, writer: 'restore', number: 0, isApproved: true } as const;
    await terminal.input.send(input, Buffer.from(isEntered ? `${keys}\r` : keys));
  }
  if (terminal.record.epoch === epoch) terminal.update({ restoration: { ...restoration, isLineTyped: true } });
}
