// What goes into the log about typing: that a line was begun, entered or cancelled. Never the keys.

import { isPrintableAscii } from '../../common/bytes.ts';
import { platform } from '../../platform/index.ts';
import type { HeldTerminal } from '../../protocol/keeper.ts';
import type { TypingNote } from '../keepers/notes.ts';
import type { InputListener } from '../terminals/input.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { commandsOf } from './command-observer.ts';

/** Programs that may show a shell's prompt: shells, and programs that connect to one. */
const SHELL_OR_RELAY =
  /^-?((a|ba|c|da|k|mk|tc|z)?sh|fish|nu|pwsh|powershell|cmd|wsl|busybox|ssh|mosh-client|telnet|su|sudo|doas|script|docker|podman|kubectl|lxc|incus|adb)$/;
/** Keys under kitty's protocol, as the control characters they stand for. */
const KITTY_KEYS: Record<string, string> = { '\x1b[13u': '\r', '\x1b[99;5u': '\x03' };

type Reader = Pick<TypingNote, 'toShell' | 'toOwnShell' | 'isReplaced' | 'cwd'>;

/** At a hooked shell's prompt the marks have told who reads, and where. */
const OWN_SHELL: Reader = { toShell: true, toOwnShell: true, isReplaced: false };

/** Asks the OS which program would read the keys. */
function readerOf({ pid, launch }: HeldTerminal): Reader {
  const foreground = platform.foregroundOf(pid);
  const toShell = !foreground || SHELL_OR_RELAY.test(foreground.name);
  const cwd = foreground && toShell ? platform.workingDirectoryOf(foreground.pid) : undefined;
  const isReplaced =
    platform.canReplaceProgram && `${platform.argumentsOf(pid)?.slice(1) ?? launch.args}` !== `${launch.args}`;
  return { toShell, toOwnShell: foreground?.pid === pid, isReplaced, cwd };
}

/** What the keys do to the line. Undefined if that adds nothing to the last note. */
function effectOf(bytes: Uint8Array, hasTyped: boolean): Omit<TypingNote, keyof Reader> | undefined {
  if (hasTyped && isPrintableAscii(bytes)) return undefined;
  const input = Buffer.from(bytes).toString('latin1');
  const keys = input
    .replace(/\x1b\[200~.*?(\x1b\[201~|$)/gs, '.')
    .replace(/\x1b\[[0-?]*[@-~]/g, (sequence) => KITTY_KEYS[sequence] ?? (/[IO]$/.test(sequence) ? '' : '.'));
  const [enters, cancels] = [/[\r\n]/.test(keys), keys.includes('\x03')];
  if (keys === '' || (hasTyped && !enters && !cancels)) return undefined;
  return { enters, cancels, endsInText: !/[\r\n\x03]$/.test(keys), endsInPaste: input.endsWith('\x1b[201~') };
}

/** Adds a note to keys that begin, enter or cancel a line. */
export function typingNoteListener(terminal: Terminal): InputListener {
  /** Who has begun a line, according to the last note sent. The log reader sees that note only later. */
  let typist: string | undefined;
  /** Since the last mark, nothing has been sent that could take the shell away from its prompt. */
  let isUndisturbed = false;
  // What was typed before a prompt may have gone to a program, so the next key is noted again.
  terminal.on('launch', (launch) => {
    isUndisturbed = false;
    launch.on('mark', () => {
      typist = undefined;
      isUndisturbed = !launch.isReplaying;
    });
  });
  return ({ kind, actor }, bytes) => {
    isUndisturbed &&= kind === 'report' || (kind === 'keys' && isPrintableAscii(bytes));
    const effect = kind === 'keys' ? effectOf(bytes, typist === actor.id) : undefined;
    if (!effect) return undefined;
    typist = effect.endsInText ? actor.id : undefined;
    const launch = terminal.running();
    const isAtPrompt = isUndisturbed && commandsOf(launch).state.phase === 'prompt';
    return { typing: { ...effect, ...(isAtPrompt ? OWN_SHELL : readerOf(launch.handle.held)) } };
  };
}
