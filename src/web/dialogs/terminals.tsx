import type { ReactNode } from 'react';
import type { TerminalInfo } from '../../client/browser/index.ts';
import { goTo, openTerminal, withShell } from '../actions/navigating.ts';
import { baseName, shortPath } from '../parts/facts.tsx';
import { benchOf } from '../state/desk.ts';
import { learn, terminalOf, useFleet } from '../state/fleet.ts';
import { closeDialog } from '../state/overlays.ts';
import { client } from '../state/session.ts';
import { Form } from './forms.tsx';

export const VERBATIM = { autoComplete: 'off', autoCapitalize: 'off', autoCorrect: 'off', spellCheck: false };

export function NewTerminal(): ReactNode {
  const { shells = [], home = '/', cwd: start = '/' } = useFleet(({ launcher }) => launcher) ?? {};
  async function create({ name = '', cwd = '', shell = '/bin/sh', line = '' }: Record<string, string>): Promise<void> {
    const terminal = await openTerminal({
      ...withShell(shell),
      name: name.trim() || undefined,
      cwd: cwd.trim().replace(/^~(?=\/|$)/, () => home),
      command: line.trim() ? [shell, '-l', '-i', '-c', line] : undefined,
    });
    closeDialog();
    await goTo(terminal);
  }
  return (
    <Form title="New terminal" label="Open" onConfirm={create}>
      <label>
        Name
        <input name="name" maxLength={64} placeholder="Optional" {...VERBATIM} />
      </label>
      <label>
        Directory
        <input
          name="cwd"
          required
          defaultValue={shortPath(terminalOf(benchOf().current)?.cwd ?? start)}
          {...VERBATIM}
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
        <input name="line" placeholder="Optional; the terminal ends with it" {...VERBATIM} />
      </label>
    </Form>
  );
}

export function Rename({ terminal: { id, name } }: { terminal: TerminalInfo }): ReactNode {
  return (
    <Form
      title={`Rename ${name}`}
      label="Rename"
      onConfirm={async (fields) => learn(await client.rename(id, fields.name?.trim() ?? ''))}
    >
      <label>
        Name
        <input
          name="name"
          required
          maxLength={64}
          defaultValue={name}
          onFocus={({ target }) => target.select()}
          {...VERBATIM}
        />
      </label>
    </Form>
  );
}
