import { type ReactNode, useState } from 'react';
import type { TerminalInfo } from '../../client/browser/index.ts';
import { abbreviate, expandHome, isWithin } from '../../common/host-paths.ts';
import { LOCAL_HOST } from '../../protocol/names.ts';
import { Form, NO_AUTOCORRECT } from '../components/form.tsx';
import { baseName } from '../components/format.ts';
import { useLoaded } from '../components/hooks.ts';
import { goTo } from '../operations/navigation.ts';
import { openTerminal, sourceTerminal, withShell } from '../operations/new-terminal.ts';
import { hostProblem, storeTerminal, useDaemonState } from '../state/daemon-state.ts';
import { closeDialog } from '../state/overlays.ts';
import { client } from '../state/session.ts';
import { useWindowState } from '../state/window-state.ts';
import { HostField } from './hosts.tsx';

function nameInUse(name: string): Error {
  return new Error(`A terminal named "${name}" is already in this workspace. Choose another name.`);
}

/** Opening a terminal with a stopped agent's name would resume that agent. */
function isStoppedAgent({ state, harness }: TerminalInfo): boolean {
  return state !== 'running' && Boolean(harness?.resume);
}

export function NewTerminalDialog(): ReactNode {
  const daemon = useDaemonState();
  const [beside] = useState(sourceTerminal);
  const [host, setHost] = useState(beside?.host ?? LOCAL_HOST);
  const disabledReason = hostProblem(host, daemon);
  const { value: remoteLauncher } = useLoaded(
    async () => (host === LOCAL_HOST ? undefined : { host, ...(await client.launcher({ host })) }),
    [host, disabledReason],
  );
  const launcher = host === LOCAL_HOST ? daemon.launcher : remoteLauncher?.host === host ? remoteLauncher : undefined;
  const { shells = [], home = '/', cwd: start = '' } = launcher ?? {};
  async function create({ name = '', cwd = '', shell: chosen, line = '' }: Record<string, string>): Promise<void> {
    // The form can be submitted before the host's list of shells has arrived.
    const shell = chosen ?? (await client.launcher({ host })).shells[0] ?? '';
    const directory = expandHome(cwd.trim(), home);
    const { profile } = useWindowState.getState();
    const sameName = daemon.terminals.filter(
      (one) => one.name === name.trim() && one.host === host && one.profile === profile,
    );
    if (sameName.some((one) => isStoppedAgent(one) && isWithin(directory, one.workspace))) throw nameInUse(name.trim());
    const terminal = await openTerminal({
      ...withShell(shell),
      host,
      name: name.trim() || undefined,
      cwd: directory,
      command: line.trim() ? [shell, '-l', '-i', '-c', line] : undefined,
    });
    if (terminal.reused) throw nameInUse(terminal.name);
    closeDialog();
    await goTo(terminal);
  }
  return (
    <Form title="New terminal" label="Open" disabledReason={disabledReason} onConfirm={create}>
      {daemon.hosts.length > 1 && <HostField hosts={daemon.hosts} value={host} onChange={setHost} />}
      <label>
        Name
        <input name="name" maxLength={64} placeholder="Optional" {...NO_AUTOCORRECT} />
      </label>
      <label>
        Directory
        <input
          key={`${host} ${home}`}
          name="cwd"
          required
          defaultValue={abbreviate(beside?.host === host ? beside.cwd : start, home)}
          {...NO_AUTOCORRECT}
        />
      </label>
      <label>
        Shell
        <select name="shell">
          {shells.map((shell) => (
            <option key={shell} value={shell}>
              {baseName(shell)}
            </option>
          ))}
        </select>
      </label>
      <label>
        Command
        <input name="line" placeholder="Optional; the terminal ends with it" {...NO_AUTOCORRECT} />
      </label>
    </Form>
  );
}

export function RenameDialog({ terminal: { id, name } }: { terminal: TerminalInfo }): ReactNode {
  return (
    <Form
      title={`Rename ${name}`}
      label="Rename"
      onConfirm={async (fields) => storeTerminal(await client.rename(id, fields.name?.trim() ?? ''))}
    >
      <label>
        Name
        <input
          name="name"
          required
          maxLength={64}
          defaultValue={name}
          onFocus={({ target }) => target.select()}
          {...NO_AUTOCORRECT}
        />
      </label>
    </Form>
  );
}
