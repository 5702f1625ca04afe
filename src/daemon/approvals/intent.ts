// What an agent wants to do, as it is judged and shown to a person.

import type { Grant } from '../../protocol/requests.ts';
import type { KnownActor, RetryableCall, WorkspaceRef } from '../base/principal.ts';
import { commandsOf } from '../commands/command-observer.ts';
import { directoryOfProcess, shellOf } from '../commands/replacement-shell.ts';
import type { Terminal } from '../terminals/terminal.ts';

export interface Intent extends WorkspaceRef {
  kind: Grant['kind'];
  actor: KnownActor;
  terminal: string | null;
  name: string | null;
  command: string;
  cwd: string;
  env: Record<string, string>;
  /** For typing: when the command that reads it started. */
  during: string | null;
  /** The pid of the terminal's program, if that would read the line and the agent did not open it. */
  othersShell?: number;
}

/** The intent to run a line at this terminal's prompt. */
export function intentAt(terminal: Terminal, command: string, { actor }: RetryableCall): Intent {
  const { name } = terminal.record;
  const { pid } = shellOf(terminal);
  const cwd = directoryOfProcess(terminal, pid) ?? commandsOf(terminal.running()).state.cwd;
  const othersShell = terminal.opener.id === actor.id ? undefined : pid;
  return { ...terminal.subject, kind: 'command', actor, name, command, cwd, env: {}, during: null, othersShell };
}
