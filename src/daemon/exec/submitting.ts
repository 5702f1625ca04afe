// Puts an exec's line to a terminal's prompt, if the shell is at one and nobody is typing there.

import { randomBytes } from 'node:crypto';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { processName } from '../../platform/processes.ts';
import { BerthError } from '../../protocol/errors.ts';
import { PASTE_END, PASTE_START } from '../../screen/ansi.ts';
import type { Screen } from '../../screen/screen.ts';
import { isModeSet, Mode } from '../../screen/state.ts';
import { maskCredentials } from '../journal/masking.ts';
import { isAtShellPrompt } from '../journal/typed-line.ts';
import { probe } from '../terminals/ending.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { assertWritable, sendInput } from '../terminals/writing.ts';
import { lineForHookedShell, lineWithMarks } from './lines.ts';

const POSIX_SHELL = /^-?(a|ba|da|k|mk|z)?sh$/;
/** For what was just typed to show, and for a line that was just entered to start. */
const ECHO_MS = 150;
/** For a shell that is starting, or between a command and its prompt. */
const PROMPT_MS = 10_000;
const UNHOOKED_PROMPT_MS = 1000;
const POLL_MS = 10;

type Readiness = { isReady: true; pastes: boolean } | { isReady: false; reason: string; patienceMs: number };

function judge(terminal: Terminal, screen: Screen, foreground: number | undefined): Readiness {
  const { commands } = terminal.running().witness;
  const { phase, hasTyped, exec } = commands.state;
  const { pid, command } = terminal.record;
  const program = processName(foreground ?? pid) ?? basename(command[0] ?? '');
  const refusal = (reason: string, patienceMs = 0): Readiness => ({ isReady: false, reason, patienceMs });
  const draft = refusal(`someone has half a line typed at the prompt of ${program}`);
  if (phase === 'between') return refusal(`${program} has not shown its prompt`, PROMPT_MS);
  if (phase === 'running' || foreground !== pid) return refusal(`it is running ${program}`);
  if (exec) return refusal(`${program} has yet to start another line`, ECHO_MS);
  if (phase === 'prompt')
    return commands.hasDraft(screen)
      ? draft
      : { isReady: true, pastes: isModeSet(screen.settings, Mode.bracketedPaste) };
  if (!POSIX_SHELL.test(program)) return refusal(`it is running ${program}, which is not a shell that berth can drive`);
  if (hasTyped) return draft;
  return isAtShellPrompt(screen.emulator)
    ? { isReady: true, pastes: false }
    : refusal(`${program} shows no prompt`, UNHOOKED_PROMPT_MS);
}

async function untilReady(terminal: Terminal, cancelled: AbortSignal): Promise<{ pastes: boolean }> {
  const startedAt = Date.now();
  await sleep(Math.max(0, terminal.typedAt + ECHO_MS - startedAt));
  for (; ; await sleep(POLL_MS, undefined, { signal: cancelled })) {
    const foreground = (await probe(terminal))?.foregroundGroup;
    const readiness = await terminal.running().withScreen(function* (screen) {
      yield;
      return judge(terminal, screen, foreground);
    });
    if (readiness.isReady) return readiness;
    if (Date.now() - startedAt >= readiness.patienceMs) {
      throw new BerthError(
        'terminal_busy',
        `${terminal.record.name} is busy: ${readiness.reason}. Wait for its prompt, or use a fresh terminal.`,
      );
    }
  }
}

/** Does nothing if this exec has been submitted before, so a repeated request rejoins and does not rerun. */
export function submit(terminal: Terminal, id: string, line: string, cancelled: AbortSignal): Promise<void> {
  return terminal.senders.run(async () => {
    const pipeline = terminal.readable();
    await pipeline.replayed();
    const { state } = pipeline.witness.commands;
    const isKnown = (): boolean => state.exec?.id === id || state.recent.some(({ exec }) => exec === id);
    if (isKnown()) return;
    assertWritable(terminal);
    const { pastes } = await untilReady(terminal, cancelled);
    const nonce =
      state.phase === 'unhooked' || state.historyNumber === 'late' ? randomBytes(8).toString('hex') : undefined;
    const typed = nonce
      ? lineWithMarks(line, nonce, processName(terminal.record.pid) ?? '')
      : lineForHookedShell(line, basename(terminal.record.command[0] ?? ''));
    const bytes = Buffer.from(`${pastes ? PASTE_START + typed + PASTE_END : typed}\r`);
    const note = { exec: { id, line: maskCredentials(line), nonce } };
    const outcome = await sendInput(terminal, { writer: `exec ${id}`, number: 0 }, bytes, false, note);
    if (outcome === 'closed') throw terminal.exitedError();
    if (outcome === 'accepted') await pipeline.until(isKnown);
  });
}
