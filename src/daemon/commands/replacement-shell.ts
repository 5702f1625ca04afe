// Notices that another program has taken a hooked shell's place, as after `exec zsh` or `tmux` in an rc file.
// The shell cannot say so itself, and its next mark would be waited for in vain.

import { basename } from 'node:path';
import { platform } from '../../platform/index.ts';
import { type JobMember, jobOf } from '../../platform/process-tree.ts';
import type { LaunchSpec } from '../../protocol/keeper.ts';
import type { Paths } from '../../protocol/paths.ts';
import type { ReplacementShell } from '../keepers/notes.ts';
import { takesCommands } from '../shell-analysis/interactive.ts';
import { startsPowerShell } from '../shell-analysis/powershell.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { commandsOf } from './command-observer.ts';
import { removeNonceFiles } from './shell-integration.ts';

const MULTIPLEXER = /^(tmux|screen|zellij)\b/;

/** A wrapper script may run the shell from another path, but hands its arguments on. */
function isLaunched({ argv }: JobMember, { file, args }: LaunchSpec, hasReturned: boolean): boolean {
  if (!argv.join(' ').endsWith(args.join(' '))) return false;
  // Several arguments are berth's own. A lone `-l` is also what an rc file gives the shell that it runs.
  return args.length > 1 || argv.includes(file) || (hasReturned && basename(argv[0] ?? '') === basename(file));
}

function showsPrompt({ name, argv }: JobMember): boolean {
  return MULTIPLEXER.test(name) || takesCommands(argv) === 'shell';
}

export function asReplacementShell({ pid, argv }: JobMember, group: number): ReplacementShell {
  // Its arguments may hold a secret, and their length is enough to tell a later `exec` by.
  return { pid, group, signature: `${basename(argv[0] ?? '')} ${argv.join(' ').length}` };
}

/** Call this after output has settled. It puts a note into the log if the shell has been replaced. */
export async function noteReplacementShell(terminal: Terminal, paths: Paths): Promise<void> {
  const { launch, record } = terminal;
  if (!launch) return;
  const { phase, hasReturned = false, standIn } = commandsOf(launch).state;
  const isStarting = phase === 'between' && !hasReturned;
  const tty = isStarting || phase === 'running' ? await terminal.probe() : undefined;
  if (!tty || (!isStarting && tty.foregroundGroup !== record.pid)) return;
  const group = tty.foregroundGroup;
  const found = (await jobOf(record.pid, group)).find((member) => {
    if (isLaunched(member, launch.handle.held.launch, hasReturned)) return false;
    if (member.pid !== record.pid) return isStarting && !tty.canonical && showsPrompt(member);
    if (!platform.canReplaceProgram) return false;
    // After `exec make` the command is still running, and its exit will be the terminal's.
    return isStarting || (showsPrompt(member) && asReplacementShell(member, group).signature !== standIn?.signature);
  });
  if (!found) return;
  // fish, nushell and PowerShell read their nonce after the user's files, so they have left it behind.
  if (isStarting && found.pid === record.pid && launch.handle.held.launch.args.length > 1)
    removeNonceFiles(paths, record.id);
  await launch.handle.note({ standIn: asReplacementShell(found, group) }).catch(() => {});
}

/** The process that shows the terminal's prompt, and the process group that has the foreground then. */
export function shellOf({ launch, record }: Terminal): Pick<ReplacementShell, 'pid' | 'group'> {
  const standIn = launch && commandsOf(launch).state.standIn;
  return standIn && platform.processName(standIn.pid) ? standIn : { pid: record.pid, group: record.pid };
}

/** PowerShell waits for no child while it shows its marked prompt, whichever one the OS takes for the foreground. */
export function isAtPowerShellPrompt({ launch, record }: Terminal): boolean {
  return startsPowerShell(record.command) && launch !== undefined && commandsOf(launch).state.phase === 'prompt';
}

/** The process group that reads the terminal. Undefined once its program has ended. */
export async function foregroundGroupOf(terminal: Terminal): Promise<number | undefined> {
  const tty = await terminal.probe();
  return tty && (isAtPowerShellPrompt(terminal) ? terminal.record.pid : tty.foregroundGroup);
}

/**
 * Where a process of the terminal works. Marks tell it for PowerShell, whose location is not its process's directory.
 * They also do where no program can replace another: Git Bash's first process only waits for the real shell.
 */
export function directoryOfProcess({ launch, record }: Terminal, pid: number): string | undefined {
  const state = launch && commandsOf(launch).state;
  const isMarked = pid === record.pid && state?.hasReturned && state.phase !== 'unhooked';
  const needsMarks = startsPowerShell(record.command) || !platform.canReplaceProgram;
  return isMarked && needsMarks ? state.cwd : platform.workingDirectoryOf(pid);
}
