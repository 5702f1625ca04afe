// The plan for restoring terminals, and its progress.

import { type ReactNode, useState } from 'react';
import type { Restored, TerminalInfo } from '../../client/browser/index.ts';
import { abbreviate } from '../../common/host-paths.ts';
import { printable } from '../../common/text.ts';
import { forPage } from '../../protocol/advice.ts';
import { fullName, hostOf, LOCAL_HOST } from '../../protocol/names.ts';
import { describeRestore, remarksOn } from '../../protocol/restore-summary.ts';
import { Button } from '../components/button.tsx';
import { Dialog } from '../components/dialog.tsx';
import { Confirm } from '../components/form.tsx';
import { useLoaded } from '../components/hooks.ts';
import { ErrorMessage, Spinner } from '../components/messages.tsx';
import { useDaemonState } from '../state/daemon-state.ts';
import { refresh } from '../state/daemon-sync.ts';
import { closeDialog, openDialog, toast } from '../state/overlays.ts';
import { client } from '../state/session.ts';
import { closePanes } from '../state/window-state.ts';

const TAGS: Record<Restored['outcome'], [tone: string, label: string] | undefined> = {
  planned: undefined,
  restored: ['done', 'Restored'],
  unneeded: ['ended', 'Not needed'],
  skipped: ['blocked', 'Skipped'],
  failed: ['error', 'Cannot start'],
};

export const countOfTerminals = (count: number): string => `${count} ${count === 1 ? 'terminal' : 'terminals'}`;

function Step({ step, showsProfile }: { step: Restored; showsProfile: boolean }): ReactNode {
  const { terminal: id, name, cwd, profile, outcome } = step;
  const home = useDaemonState(({ launcher }) => launcher?.home);
  const [tone, label] = TAGS[outcome] ?? [];
  return (
    <li>
      <header>
        <b className="truncate">{fullName({ id, name })}</b>
        {showsProfile && <span className="tag">{profile}</span>}
        <span className="muted truncate grow">
          {printable(home && hostOf(id) === LOCAL_HOST ? abbreviate(cwd, home) : cwd)}
        </span>
        {label && <span className={`tag ${tone}`}>{label}</span>}
      </header>
      {(outcome === 'planned' || outcome === 'restored') && (
        <code>{printable(describeRestore(step).replaceAll('\n', ' '))}</code>
      )}
      {remarksOn(step).map((remark) => (
        <p key={remark} className="muted">
          {printable(forPage(remark))}
        </p>
      ))}
    </li>
  );
}

async function removeAll(steps: Restored[]): Promise<void> {
  for (const { terminal } of steps) {
    await client.remove(terminal);
    closePanes(terminal);
  }
  await refresh();
}

export function RestoreDialog({ terminals }: { terminals: TerminalInfo[] }): ReactNode {
  const { value: plan, problem } = useLoaded(() => client.restoreAll(terminals, { dryRun: true }), [terminals]);
  const [results, setResults] = useState<Record<string, Restored>>({});
  const [progress, setProgress] = useState<{ done: number; total: number }>();
  const steps = plan?.map((step) => results[step.terminal] ?? step) ?? [];
  const planned = terminals.filter((_, index) => steps[index]?.outcome === 'planned');
  const left = steps.filter(({ outcome }) => outcome !== 'restored' && outcome !== 'unneeded');
  const showsProfile = steps.some(({ profile }) => profile !== steps[0]?.profile);

  async function restore(): Promise<void> {
    const onProgress = (result: Restored, done: number, total: number): void => {
      setResults((earlier) => ({ ...earlier, [result.terminal]: result }));
      setProgress({ done, total });
    };
    setProgress({ done: 0, total: planned.length });
    const done = await client.restoreAll(planned, {}, { onProgress }).finally(() => setProgress(undefined));
    await refresh();
    if ([...steps, ...done].some(({ error }) => error)) return;
    closeDialog();
    toast({ text: `Restored ${countOfTerminals(done.filter(({ outcome }) => outcome === 'restored').length)}.` });
  }

  const confirmRemoval = (): void =>
    openDialog(
      <Confirm
        title={`Remove ${countOfTerminals(left.length)}?`}
        label="Remove"
        isDestructive
        onConfirm={() => removeAll(left)}
      >
        They can then no longer be restored. The journal keeps their commands.
      </Confirm>,
    );

  return (
    <Dialog title="Restore terminals" isWide>
      <div className="body steps">
        {!plan && !problem && <Spinner>Making the plan…</Spinner>}
        <ul>
          {steps.map((step) => (
            <Step key={step.terminal} step={step} showsProfile={showsProfile} />
          ))}
        </ul>
        <ErrorMessage>{problem}</ErrorMessage>
        <footer>
          <Button tone="quiet" disabled={left.length === 0 || progress !== undefined} onPress={confirmRemoval}>
            Dismiss…
          </Button>
          <Button className="push" onPress={closeDialog}>
            Close
          </Button>
          <Button tone="primary" isGuarded disabled={planned.length === 0 && !progress} onPress={restore}>
            {progress ? `Restoring ${progress.done} of ${progress.total}…` : `Restore ${planned.length || ''}`}
          </Button>
        </footer>
      </div>
    </Dialog>
  );
}
