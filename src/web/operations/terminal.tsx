// Operations on one terminal: taking control, restarting, ending, removing and recording.

import { create } from 'zustand';
import type { TerminalInfo } from '../../client/browser/index.ts';
import { forPage } from '../../protocol/advice.ts';
import { codeOf } from '../../protocol/errors.ts';
import { Confirm } from '../components/form.tsx';
import { storeTerminal } from '../state/daemon-state.ts';
import { refresh } from '../state/daemon-sync.ts';
import { openDialog, runOrToast, toast } from '../state/overlays.ts';
import { client } from '../state/session.ts';
import { closePanes, focusCurrentTerminal } from '../state/window-state.ts';

/** The terminals that this window is restarting. */
export const useRestarts = create<Record<string, boolean>>(() => ({}));

export async function takeControl({ id }: Pick<TerminalInfo, 'id'>): Promise<void> {
  const takeFrom = async (from?: string): Promise<void> => {
    storeTerminal(await client.take(id, { from }));
    focusCurrentTerminal();
  };
  await takeFrom().catch(async (error) => {
    if (codeOf(error) !== 'confirmation_required') throw error;
    const { name, controller } = await client.get(id);
    openDialog(
      <Confirm
        title={`Take ${name} from ${controller?.name}?`}
        label="Take control"
        onConfirm={() => takeFrom(controller?.name)}
      >
        They are working in it, and would be interrupted.
      </Confirm>,
    );
  });
}

export async function handBackControl({ id }: TerminalInfo): Promise<void> {
  storeTerminal(await client.yield(id));
}

export function restart({ id, name, state }: TerminalInfo): unknown {
  async function run(): Promise<void> {
    useRestarts.setState({ [id]: true });
    const restarted = storeTerminal(
      await client.restart(id).finally(() => useRestarts.setState(({ [id]: _, ...rest }) => rest, true)),
    );
    if (restarted.name !== name)
      toast({ text: `Another terminal is named ${name} now, so this one is ${restarted.name}.` });
  }
  if (state !== 'running') return run();
  return openDialog(
    <Confirm title={`Restart ${name}?`} label="Restart" isDestructive onConfirm={() => void runOrToast(run)}>
      What runs in it is ended, and it starts anew with the same name, in the directory that it was opened in.
    </Confirm>,
  );
}

export async function restore({ id }: TerminalInfo): Promise<void> {
  useRestarts.setState({ [id]: true });
  const { error, notes } = await client
    .restore(id)
    .finally(() => useRestarts.setState(({ [id]: _, ...rest }) => rest, true));
  if (error) throw new Error(forPage(error.message));
  for (const text of notes) toast({ text });
  await refresh();
}

export function endTerminal({ id, name, runningCommand }: TerminalInfo): void {
  openDialog(
    <Confirm
      title={`End ${name}?`}
      label="End terminal"
      isDestructive
      onConfirm={async () => storeTerminal(await client.kill(id))}
    >
      This ends {runningCommand ? <code>{runningCommand.command.slice(0, 80)}</code> : 'its program'} and all that it
      started. To leave it running, close its tab instead.
    </Confirm>,
  );
}

export async function remove({ id }: TerminalInfo): Promise<void> {
  await client.remove(id);
  closePanes(id);
  await refresh();
}

export async function toggleRecording({ id, recording }: TerminalInfo): Promise<void> {
  await client.record(id, !recording);
  await refresh();
}
