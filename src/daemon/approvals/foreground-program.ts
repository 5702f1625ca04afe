// The program that would read an agent's input when the shell is not at its prompt, and whether typing there needs a grant.

import { basename } from 'node:path';
import { platform } from '../../platform/index.ts';
import { ancestryOf, type JobMember, jobOf } from '../../platform/process-tree.ts';
import type { TtyFacts } from '../../protocol/keeper.ts';
import type { KnownActor } from '../base/principal.ts';
import { commandsOf } from '../commands/command-observer.ts';
import type { Command } from '../commands/command-state.ts';
import { textBeforeCursor } from '../commands/typed-line.ts';
import { findInteractiveProgram, takesCommands } from '../shell-analysis/interactive.ts';
import { startsPowerShell } from '../shell-analysis/powershell.ts';
import { quoteWords } from '../shell-analysis/quotes.ts';
import { dialectOf } from '../shell-analysis/shells.ts';
import { processOf } from '../status/foreground-job.ts';
import { StatusMonitor } from '../status/monitor.ts';
import type { Terminal } from '../terminals/terminal.ts';

const VI = /^(n?vim?|view|ex|vimdiff)\b/;

/** How the usual editors and pagers are told to run a command. It goes by the keys alone, so it errs towards asking. */
const SHELL_ESCAPES: [programs: RegExp, keys: RegExp][] = [
  [/^(less|more|most|pager)$/, /[!|#]/],
  [
    VI,
    /(^|[\x1b\r\n\x03\x0f])(\d*!|Q|[^\r\n\x1b:]{0,8}:(?![a-z]{1,5}!\s*([\r\n]|$))[^\r\n\x1b]*(!|`|\b(sh|shell|ter\w*|mak\w*|gr\w*|exe\w*|norm\w*|so|source|call|py\w*|lua\w*|perl\w*|ruby\w*)\b|system))/,
  ],
  [/^(nano|pico)$/, /\x12\x18|\x14/],
  [/^emacs/, /\x1b[x:!&|]/],
];

/** A program can open one of these whatever its arguments were. */
const INTERPRETER_PROMPT =
  /^(>>> |\.\.\. |\((Pdb\+*|gdb|lldb|byebug|rdbg)\) |ipdb> |In \[\d+\]: |debug> |irb\S*[>*] |\[\d+\] pry\S*> )/;
/** What vi takes as text: from a key that starts inserting, up to one that leaves off. */
const INSERTED = /(^|\x1b)[aAiIoO][^\x1b\x03\x0f]*/g;

export interface ForegroundProgram {
  command: Command | undefined;
  /** The command's line, or the terminal's program. */
  line: string;
  /** It takes shell lines. */
  isShell: boolean;
  /** Its name, if it is PowerShell or cmd. */
  opaqueShell: string | undefined;
  /** Why typing into it needs a grant, if it does. */
  reason: string | undefined;
  /** Why these keys need a grant: they can make the program run a command. */
  escapes(keys: string): string | undefined;
}

/** The names that a process goes by, if it takes commands. */
function namesIfInteractive({ argv, file }: Pick<JobMember, 'argv' | 'file'>): string[] {
  return (takesCommands(argv) ?? takesCommands([file, ...argv.slice(1)])) ? [argv[0] ?? '', file] : [];
}

/** The shells that wait for the foreground job, and get what it leaves unread. PowerShell's hook drops that itself. */
async function shellsBehind(terminal: Terminal, { foregroundGroup }: TtyFacts): Promise<string[]> {
  const { pid: own, command } = terminal.record;
  const ancestry = await ancestryOf(foregroundGroup);
  const top = ancestry.findIndex(({ pid }) => pid === own);
  const nested = ancestry.slice(1, top < 0 ? undefined : top).map(({ pid }) => pid);
  const dropsInput = startsPowerShell(command) && commandsOf(terminal.running()).state.phase === 'running';
  return [...nested, ...(dropsInput ? [] : [own])]
    .map((pid) => processOf(pid))
    .flatMap(({ argv, name }) => namesIfInteractive({ argv, file: name }));
}

function findInteractiveMember(job: JobMember[]): ReturnType<typeof findInteractiveProgram> {
  for (const { argv, file } of job.toReversed()) {
    const kind = takesCommands(argv) ?? takesCommands([file, ...argv.slice(1)]);
    if (kind) return { kind, program: basename(argv[0] ?? file) };
  }
  return undefined;
}

export async function findForegroundProgram(
  terminal: Terminal,
  actor: KnownActor,
  tty: TtyFacts,
): Promise<ForegroundProgram> {
  const { record } = terminal;
  const members = await jobOf(record.pid, tty.foregroundGroup);
  const { open: command, state } = commandsOf(terminal.running());
  // The shell itself is reading for a builtin, as long as the tty gives it whole lines.
  // PowerShell has no job control, so it is also in the job of each program that it runs.
  const isShellWaiting = tty.canonical || (startsPowerShell(record.command) && members.length > 1);
  const job = members.filter(({ pid }) => pid !== record.pid || state.phase !== 'running' || !isShellWaiting);
  const line = command?.entry.command || quoteWords(record.command);
  const { prompt, isInserting } = await terminal.running().readScreen(({ emulator }) => ({
    prompt: textBeforeCursor(emulator),
    isInserting: emulator.text(emulator.active, emulator.rows - 1).startsWith('-- INSERT --'),
  }));
  const opened = INTERPRETER_PROMPT.test(prompt)
    ? { kind: 'interpreter', program: job.at(-1)?.name ?? 'it' }
    : undefined;
  // Its shell mode runs a line unasked.
  const { agent } = terminal.features.get(StatusMonitor);
  const codingAgent = agent?.ownCommand && { kind: 'interpreter', program: agent.name };
  const [launched = ''] = record.command;
  // A program that the line has yet to start would get the input that is typed ahead.
  const named =
    command && findInteractiveProgram(command.entry.command, dialectOf(launched) === 'opaque' ? launched : 'bash');
  const interactive = findInteractiveMember(job) ?? named ?? opened ?? codingAgent;
  // Only a shell with hooks waits for unread input to be flushed. An exec's own terminal ends with its command.
  const canFlush = platform.capabilities.ttyModes;
  const isGuarded = (state.phase === 'running' && canFlush) || record.exec !== undefined;
  const unguarded = canFlush
    ? 'this shell has no hooks, so what is typed ahead could reach it'
    : 'this system cannot discard what is typed ahead, so that could reach the shell';
  const reason = interactive
    ? `${interactive.program} runs whatever is typed into it`
    : command?.actor.id !== actor.id
      ? 'the agent did not start this program'
      : isGuarded
        ? undefined
        : unguarded;
  function escapes(keys: string): string | undefined {
    const commandsOf = (name: string): string =>
      VI.test(name) ? `${isInserting ? 'i' : ''}${keys}`.replace(INSERTED, '$1') : keys;
    const found = job.find(({ name }) =>
      SHELL_ESCAPES.some(([programs, pattern]) => programs.test(name) && pattern.test(commandsOf(name))),
    );
    return found && `these keys can make ${found.name} run a command`;
  }
  // What is typed ahead into its program would reach a PowerShell without hooks too.
  const behind = canFlush ? [] : await shellsBehind(terminal, tty);
  const shells = [...job.flatMap(namesIfInteractive), interactive?.program, ...behind];
  const isShell = interactive?.kind === 'shell' || behind.length > 0;
  const opaqueShell = shells.find((name = '') => dialectOf(name) === 'opaque');
  return { command, line, isShell, opaqueShell, reason, escapes };
}
