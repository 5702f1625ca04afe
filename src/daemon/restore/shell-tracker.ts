// Keeps a shell's directory and its running command in its record. It derives both from the launch's state and not from
// events, so a replay changes nothing twice.

import { isDeepStrictEqual } from 'node:util';
import { platform } from '../../platform/index.ts';
import { commandsOf } from '../commands/command-observer.ts';
import type { Command } from '../commands/command-state.ts';
import { shellOf } from '../commands/replacement-shell.ts';
import type { Launch } from '../launch/launch.ts';
import { StatusObserver } from '../status/status-observer.ts';
import type { Ending, ShellCommand, ShellState } from '../terminals/restore-state.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { inputBefore } from './end-evidence.ts';
import { endingOf } from './interruption-rules.ts';

const shellCommand = ({ entry: { key, command, cwd } }: Command): ShellCommand => ({ key, line: command, cwd });

/** Without hooks a command has no exit code, and its end is seen only now. */
function endingOfCommand(terminal: Terminal, launch: Launch, { entry }: Command): Ending | undefined {
  const { startedAt = 0, endedAt = launch.clock.last } = launch.observer(StatusObserver).state.lastCommand ?? {};
  const input = inputBefore(terminal, launch, 0, endedAt);
  // The Enter that started it counts too, also if an exec has sent it.
  const sinceKeyMs = Math.min(input.sinceKeyMs ?? Infinity, terminal.record.agentRun ? Infinity : endedAt - startedAt);
  const evidence = {
    code: entry.exitCode,
    signal: null,
    ...inputBefore(terminal, launch, startedAt, endedAt),
    sinceKeyMs,
  };
  return endingOf(evidence, entry.endedAt ?? new Date().toISOString());
}

/** The shell's newest command, and whether it still ran when the shell was last seen. */
export function latestCommand(terminal: Terminal, launch: Launch): { command?: Command; isRunning: boolean } {
  const { phase, recent, estimated } = commandsOf(launch).state;
  if (phase === 'unhooked') {
    const foreground = terminal.isRunning ? platform.foregroundOf(terminal.record.pid) : undefined;
    return { command: estimated, isRunning: foreground?.pid !== shellOf(terminal).group };
  }
  const command = recent.findLast(({ start }) => start > 0);
  // The shell's own exit ends its command too.
  const hasReturned = command?.end !== undefined && (terminal.isRunning || command.end < launch.position);
  return { command, isRunning: command !== undefined && !hasReturned };
}

function commandOf(terminal: Terminal, launch: Launch): ShellCommand | undefined {
  const known = terminal.record.shellState?.command;
  const { command, isRunning } = latestCommand(terminal, launch);
  // A command that a restore has typed is kept for the next one, until another has been run.
  if (!command) return known;
  const isKnown = known?.key === command.entry.key;
  if (isRunning) return isKnown ? known : terminal.isRunning ? shellCommand(command) : undefined;
  const ending = isKnown ? (known.ending ?? endingOfCommand(terminal, launch, command)) : undefined;
  return ending && { ...shellCommand(command), ending };
}

export function trackShell(terminal: Terminal, launch: Launch): void {
  const { shellState: before, restoration, cwd: first } = terminal.record;
  const { phase, hasReturned, cwd: marked } = commandsOf(launch).state;
  // A mark has the path as the user sees it, with its links. It is still that of the prompt while a command runs.
  const seen = terminal.isRunning ? platform.workingDirectoryOf(shellOf(terminal).pid) : undefined;
  const cwd = (phase !== 'unhooked' && hasReturned ? marked : seen) ?? before?.cwd ?? restoration?.cwd ?? first;
  const command = commandOf(terminal, launch);
  const shellState: ShellState = { cwd, ...(command && { command }) };
  if (!isDeepStrictEqual(shellState, before)) terminal.update({ shellState });
}
