// Waits until a shell is at its prompt and nobody is typing there.

import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { platform } from '../../../platform/index.ts';
import { BerthError } from '../../../protocol/errors.ts';
import type { Screen } from '../../../screen/screen.ts';
import { isModeSet, Mode } from '../../../screen/state.ts';
import { commandsOf } from '../../commands/command-observer.ts';
import { foregroundGroupOf, shellOf } from '../../commands/replacement-shell.ts';
import { hasSettled } from '../../commands/shell-idle.ts';
import { isAtShellPrompt } from '../../commands/typed-line.ts';
import { isCmd } from '../../shell-analysis/powershell.ts';
import type { Terminal } from '../../terminals/terminal.ts';

const SUPPORTED_SHELL = /^-?((a|ba|da|k|mk|z)?sh|fish|nu)$/;
/** The shells that can be set to start each line in vi's command mode. */
const MAY_START_IN_COMMAND_MODE = /^-?(zsh|fish)$/;
/** The time for typed keys to be echoed, and for an entered line to start. */
const ECHO_MS = 150;
/** The time for a shell to show its prompt, at its start or after a command. */
export const PROMPT_MS = 10_000;
const UNHOOKED_PROMPT_MS = 1000;
/** The time for a shell on a busy machine to read what was typed. */
const SETTLE_MS = 5000;
export const POLL_MS = 10;

export interface ShellPrompt {
  shell: string;
  pastes: boolean;
  mayBeInCommandMode: boolean;
}

type Readiness = ({ isReady: true } & ShellPrompt) | { isReady: false; reason: string; timeoutMs: number };

function readinessOf(terminal: Terminal, screen: Screen, foreground: number | undefined): Readiness {
  const commands = commandsOf(terminal.running());
  const { phase, hasTyped, hasViKeys = false, exec } = commands.state;
  const { pid, group } = shellOf(terminal);
  const launched = basename(terminal.record.command[0] ?? '');
  const program = platform.processName(foreground === group ? pid : (foreground ?? pid)) ?? launched;
  const refusal = (reason: string, timeoutMs = 0): Readiness => ({ isReady: false, reason, timeoutMs });
  const draft = refusal(`someone has half a line typed at the prompt of ${program}`);
  if (phase === 'unhooked' && isCmd(program) && isAtShellPrompt(screen.emulator))
    throw new BerthError(
      'unsupported',
      `cmd does not tell when a line has ended, so nothing was run in ${terminal.record.name}. Use a fresh terminal or PowerShell.`,
    );
  if (phase === 'between') return refusal(`${program} has not shown its prompt`, PROMPT_MS);
  if (phase === 'running' || foreground !== group) return refusal(`it is running ${program}`);
  if (exec) return refusal(`${program} has yet to start another line`, ECHO_MS);
  const isHooked = phase === 'prompt';
  if (!isHooked && !SUPPORTED_SHELL.test(program))
    return refusal(`it is running ${program}, which is not a shell that berth can drive`);
  if (commands.hasDraft(screen)) return draft;
  if (!isHooked && !(program === 'nu' ? isAtNushellPrompt(screen) : isAtShellPrompt(screen.emulator)))
    return refusal(`${program} shows no prompt`, UNHOOKED_PROMPT_MS);
  const shell = SUPPORTED_SHELL.test(program) ? program : launched;
  return {
    isReady: true,
    shell,
    pastes: (isHooked || shell === 'nu') && isModeSet(screen.settings, Mode.bracketedPaste),
    // Keys that left the line empty may have been an Escape.
    mayBeInCommandMode: hasTyped || (isHooked ? hasViKeys : MAY_START_IN_COMMAND_MODE.test(shell)),
  };
}

/** nushell turns bracketed paste on only while it reads a line. Its prompt is no guide: with vi's keys it ends in a colon. */
function isAtNushellPrompt({ settings, emulator }: Screen): boolean {
  return isModeSet(settings, Mode.bracketedPaste) || isAtShellPrompt(emulator);
}

function mayBeAtPrompt(terminal: Terminal): boolean {
  const { phase } = commandsOf(terminal.running()).state;
  return phase === 'unhooked'
    ? platform.foregroundOf(terminal.record.pid)?.pid === shellOf(terminal).group
    : phase !== 'running';
}

export async function untilReady(terminal: Terminal, cancelled: AbortSignal): Promise<ShellPrompt> {
  const startedAt = performance.now();
  await sleep(Math.max(0, ECHO_MS - terminal.input.sinceTypedMs));
  for (; ; await sleep(POLL_MS, undefined, { signal: cancelled })) {
    const waitedMs = performance.now() - startedAt;
    if (!(await hasSettled(terminal)) && waitedMs < SETTLE_MS && mayBeAtPrompt(terminal)) continue;
    const foreground = await foregroundGroupOf(terminal);
    const readiness = await terminal.running().readScreen((screen) => readinessOf(terminal, screen, foreground));
    if (readiness.isReady) return readiness;
    if (waitedMs >= readiness.timeoutMs) {
      throw new BerthError(
        'terminal_busy',
        `${terminal.record.name} is busy: ${readiness.reason}. Wait for its prompt, or use a fresh terminal.`,
      );
    }
  }
}
