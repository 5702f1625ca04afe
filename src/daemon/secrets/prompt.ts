// The question that a terminal's foreground program is asking, if it is asking one.

import { maskCredentials } from '../../common/credentials.ts';
import { platform } from '../../platform/index.ts';
import { jobOf } from '../../platform/process-tree.ts';
import type { TtyFacts } from '../../protocol/keeper.ts';
import type { ProcessInfo } from '../../protocol/schemas.ts';
import type { Screen } from '../../screen/screen.ts';
import { readLines } from '../../screen/text.ts';
import { commandsOf } from '../commands/command-observer.ts';
import { looksLikeShellPrompt, textBeforeCursor } from '../commands/typed-line.ts';
import { takesCommands } from '../shell-analysis/interactive.ts';
import { isPowerShell } from '../shell-analysis/powershell.ts';
import { quoteWords } from '../shell-analysis/quotes.ts';
import type { Terminal } from '../terminals/terminal.ts';

const LOCAL_SHELL = /^((a|ba|c|da|k|mk|tc|z)?sh|fish|nu|busybox)([-\d.]*)$/;
const ROWS_ABOVE = 8;
const MAX_PROMPT_LENGTH = 500;

export interface ProgramPrompt {
  text: string;
  tty: TtyFacts;
  program: ProcessInfo;
  /** Every process of the foreground job. */
  pids: number[];
  /** False if the kernel says that none of those processes is reading the tty. */
  isReading: boolean;
  command: string;
  /** Identifies the launch, the command and the foreground job. */
  commandKey: string;
}

/**
 * Reads the cursor's line, or the nearest line above it that is not blank. Soft wraps are joined, so a resize does not
 * change it.
 */
function* readPrompt({ emulator }: Screen): Generator<void, { text: string; beforeCursor: string }> {
  const { active, y, historyLength } = emulator;
  const from = Math.max(y - ROWS_ABOVE, active === 'primary' ? -historyLength : 0);
  const lines = yield* readLines(emulator, active, from, y + 1, { join: true });
  const text = lines.findLast((line) => line.trim())?.trim() ?? '';
  return { text: maskCredentials(text).slice(-MAX_PROMPT_LENGTH), beforeCursor: textBeforeCursor(emulator) };
}

/** Undefined if what is typed now would be, or might be, a shell's next command. */
export async function findPrompt(terminal: Terminal): Promise<ProgramPrompt | undefined> {
  const { record, launch } = terminal;
  const tty = await terminal.probe();
  if (!tty || !launch) return undefined;
  const job = await jobOf(record.pid, tty.foregroundGroup);
  const { text, beforeCursor } = await launch.withScreen(readPrompt);
  const commands = commandsOf(launch);
  const readers = job.filter(({ pid }) => platform.isReading(pid, tty.canonical) !== 'no');
  const program =
    readers.findLast(({ pid }) => platform.isReading(pid, tty.canonical) === 'yes') ?? readers.at(-1) ?? job.at(-1);
  if (!program || commands.isShellBack) return undefined;
  const isShell = job.some(({ argv }) => takesCommands(argv) === 'shell');
  // A local shell's line editor sets the tty up like a raw prompt. Only the shell's marks can show that a builtin is
  // asking.
  const isLocalShell = LOCAL_SHELL.test(program.file) || isPowerShell(program.file);
  const isLineEditor = !tty.canonical && isLocalShell && takesCommands(program.argv) === 'shell';
  const isBuiltinAsking = program.pid === record.pid && commands.state.phase === 'running';
  if ((isShell && looksLikeShellPrompt(beforeCursor)) || (isLineEditor && !isBuiltinAsking)) return undefined;
  return {
    text,
    tty,
    program: { pid: program.pid, name: program.name },
    pids: job.map(({ pid }) => pid),
    isReading: readers.length > 0,
    command: commands.open?.entry.command || quoteWords(record.command),
    commandKey: `${launch.handle.key}@${commands.open?.start} ${tty.foregroundGroup}`,
  };
}
