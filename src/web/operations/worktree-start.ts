// Opens a shell or an agent in a worktree, and shows the worktree's setup meanwhile.

import type { Opened, OpenOptions } from '../../client/browser/index.ts';
import { codeOf, messageOf } from '../../protocol/errors.ts';
import { storeTerminal } from '../state/daemon-state.ts';
import { closeDialog, runOrToast, toast, useOverlays } from '../state/overlays.ts';
import { client } from '../state/session.ts';
import { closePanes, currentTerminal, showTerminal, useWindowState } from '../state/window-state.ts';
import { revealTerminal } from './navigation.ts';
import { gridForNewTerminal } from './new-terminal.ts';
import { askToConfirmProject } from './project-confirmation.tsx';

export interface WorktreeStart {
  host: string;
  /** A directory in the repository. A new branch begins at its HEAD. */
  cwd: string;
  worktree: string;
  /** A kind of agent. Without it, the shell starts. */
  kind?: string;
  prompt?: string;
}

function send({ kind, prompt, ...place }: WorktreeStart, options: OpenOptions): Promise<Opened> {
  const inProfile = client.inProfile(useWindowState.getState().profile ?? 'default');
  const request = { ...place, grid: gridForNewTerminal() };
  // The agent is shown as it starts, and gets its prompt once it is ready.
  return kind
    ? inProfile.startAgent({ ...request, kind, prompt, timeoutMs: 1 }, options)
    : inProfile.open(request, options);
}

/** It closes the open dialog as soon as there is a terminal to show. Until then it throws, so that the dialog can say why. */
export async function startInWorktree(start: WorktreeStart): Promise<void> {
  const { dialog } = useOverlays.getState();
  const steps: string[] = [];
  /** A setup can take minutes, and nobody is taken away from what they have turned to. */
  const isWatched = (): boolean =>
    useOverlays.getState().dialog === (steps.length === 0 ? dialog : undefined) &&
    (steps.length === 0 || currentTerminal() === steps.at(-1));
  function onPreparing({ terminal }: { terminal: string }): void {
    if (isWatched()) {
      closeDialog();
      showTerminal(terminal);
    }
    steps.push(terminal);
  }
  const retry = (): Promise<void> => runOrToast(() => startInWorktree(start));
  try {
    const terminal = storeTerminal(await send(start, { onPreparing }));
    const show = (): void => revealTerminal(terminal);
    if (!isWatched()) return toast({ text: `${terminal.name} has started.`, action: { label: 'Show', run: show } });
    closeDialog();
    show();
    closePanes(...steps);
  } catch (error) {
    if (codeOf(error) === 'project_unconfirmed') return askToConfirmProject(error, retry);
    if (dialog && steps.length === 0 && isWatched()) throw error;
    const [text = ''] = messageOf(error).split('\n');
    toast({ text, isError: true, action: { label: 'Try again', run: retry } });
  }
}
