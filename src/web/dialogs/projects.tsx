// Brings a terminal's project up or down, and shows how each of its terminals fares.

import type { ReactNode } from 'react';
import { create } from 'zustand';
import type { ProjectOptions, ProjectResult, ProjectStep, TerminalInfo } from '../../client/browser/index.ts';
import { isWithin, pathBelow } from '../../common/host-paths.ts';
import { printable } from '../../common/text.ts';
import { forPage } from '../../protocol/advice.ts';
import { Button } from '../components/button.tsx';
import { Dialog } from '../components/dialog.tsx';
import { Confirm } from '../components/form.tsx';
import { baseName } from '../components/format.ts';
import { ErrorMessage } from '../components/messages.tsx';
import { askToConfirmProject } from '../operations/project-confirmation.tsx';
import { useDaemonState } from '../state/daemon-state.ts';
import { refresh } from '../state/daemon-sync.ts';
import { closeDialog, openDialog, runOrToast, toast, useOverlays } from '../state/overlays.ts';
import { client } from '../state/session.ts';
import { showTerminal } from '../state/window-state.ts';

const TAGS: Record<ProjectStep['state'], [tone: string, label: string]> = {
  waiting: ['', 'Waiting'],
  starting: ['working', 'Starting'],
  ending: ['working', 'Ending'],
  started: ['done', 'Started'],
  running: ['done', 'Already running'],
  done: ['done', 'Done'],
  ended: ['ended', 'Ended'],
  stopped: ['ended', 'Not running'],
  skipped: ['blocked', 'Skipped'],
  failed: ['error', 'Failed'],
};

function Step({ step: { name, state, terminal, message, error, lastLines } }: { step: ProjectStep }): ReactNode {
  const [tone, label] = TAGS[state];
  function show(id: string): void {
    closeDialog();
    showTerminal(id);
  }
  return (
    <li>
      <header>
        <b className="truncate grow">{printable(name)}</b>
        <span className={`tag ${tone}`}>{label}</span>
        <Button
          tone="quiet"
          aria-label={`Show ${name}`}
          disabled={!terminal}
          onPress={() => terminal && show(terminal)}
        >
          Show
        </Button>
      </header>
      {message && <p className="muted">{printable(message.replace(/^(?!berth)./, (first) => first.toUpperCase()))}.</p>}
      <ErrorMessage>{error && printable(forPage(error.message))}</ErrorMessage>
      {lastLines.length > 0 && <pre>{lastLines.map(printable).join('\n')}</pre>}
    </li>
  );
}

function ProgressDialog({ title, useSteps }: { title: string; useSteps(): ProjectStep[] }): ReactNode {
  return (
    <Dialog title={title} isWide>
      <div className="body steps">
        <ul aria-live="polite">
          {useSteps().map((step) => (
            <Step key={step.name} step={step} />
          ))}
        </ul>
        <footer>
          <Button data-first onPress={closeDialog}>
            Close
          </Button>
        </footer>
      </div>
    </Dialog>
  );
}

/** The dialog opens with the first step. The work goes on if it is closed, and a toast then tells the result. */
async function showProgress(
  direction: 'up' | 'down',
  send: (options: ProjectOptions) => Promise<ProjectResult>,
): Promise<void> {
  const useSteps = create<ProjectStep[]>(() => []);
  const dialog = <ProgressDialog title={`Project ${direction}`} useSteps={useSteps} />;
  function onProgress(_: ProjectStep, all: ProjectStep[]): void {
    if (useSteps.getState().length === 0) openDialog(dialog);
    useSteps.setState(all, true);
  }
  const isShown = (): boolean => useOverlays.getState().dialog === dialog;
  const { root, ok, terminals } = await send({ onProgress }).catch((error) => {
    if (isShown()) closeDialog();
    throw error;
  });
  useSteps.setState(terminals, true);
  await refresh();
  const needsReading = !ok || terminals.some(({ changed }) => changed);
  if (isShown() && needsReading) return;
  if (isShown()) closeDialog();
  const failed = terminals.flatMap(({ name, error }) => (error ? name : [])).join(', ');
  const outcome =
    terminals.length === 0 ? 'has no terminals' : ok ? `is ${direction}` : `is not ${direction}: ${failed} failed`;
  const action = needsReading ? { label: 'Details', run: () => openDialog(dialog) } : undefined;
  toast({ text: printable(`${baseName(root)} ${outcome}.`), isError: !ok, action });
}

export async function projectUp(terminal: TerminalInfo): Promise<void> {
  const { host, profile, project, cwd } = terminal;
  const request = { host, cwd: project?.root ?? cwd };
  await showProgress('up', (options) => client.inProfile(profile).up(request, options)).catch((error) =>
    askToConfirmProject(error, () => projectUp(terminal)),
  );
}

/** The running terminals of the project that a terminal belongs to, or is in. */
export function runningInProject({ host, profile, workspace, project, cwd }: TerminalInfo): TerminalInfo[] {
  const started = useDaemonState
    .getState()
    .terminals.filter((one) => one.project && one.host === host && one.profile === profile);
  const around = started.flatMap(({ project: other, workspace: its }) =>
    other && isWithin(cwd, other.root) && (its === workspace || !pathBelow(workspace, other.root)) ? other.root : [],
  );
  const root = project?.root ?? around.sort().at(-1);
  return started.filter((one) => one.project?.root === root && one.state === 'running');
}

export function projectDown(terminal: TerminalInfo): void {
  const running = runningInProject(terminal);
  const { host, profile } = terminal;
  const cwd = running[0]?.project?.root ?? terminal.cwd;
  const end = (): Promise<void> =>
    showProgress('down', (options) => client.inProfile(profile).down({ host, cwd }, options));
  function onConfirm(): void {
    closeDialog();
    void runOrToast(end);
  }
  openDialog(
    <Confirm
      title={printable(`Bring ${baseName(cwd)} down?`)}
      label="End terminals"
      isDestructive
      staysOpen
      onConfirm={onConfirm}
    >
      This ends {printable(running.map(({ name }) => name).join(', '))}, and all that they started.
    </Confirm>,
  );
}
