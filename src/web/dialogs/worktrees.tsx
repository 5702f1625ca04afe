// The dialogs that open a terminal in a worktree, and remove a worktree.

import { type ReactNode, useState } from 'react';
import type { TerminalInfo, WorktreeInfo } from '../../client/browser/index.ts';
import { printable } from '../../common/text.ts';
import { codeOf, messageOf } from '../../protocol/errors.ts';
import { Confirm, Form, NO_AUTOCORRECT } from '../components/form.tsx';
import { baseName, shortPath } from '../components/format.ts';
import { useLoaded } from '../components/hooks.ts';
import { ErrorMessage } from '../components/messages.tsx';
import { startInWorktree } from '../operations/worktree-start.ts';
import { hostProblem, useDaemonState } from '../state/daemon-state.ts';
import { refresh } from '../state/daemon-sync.ts';
import { closeDialog, openDialog, toast } from '../state/overlays.ts';
import { client } from '../state/session.ts';

/** Any checkout of the repository. */
interface CheckoutProps {
  host: string;
  workspace: string;
  worktreeOf?: string;
}

/** A shell may have gone into a repository from a workspace that is none. */
export function checkoutOf({ host, workspace, worktreeOf, git }: TerminalInfo): CheckoutProps {
  const repository = git?.repository ?? worktreeOf;
  return repository && repository !== worktreeOf ? { host, workspace: repository } : { host, workspace, worktreeOf };
}

function nameOf({ branch, path }: Pick<WorktreeInfo, 'branch' | 'path'>): string {
  return printable(branch ?? baseName(path));
}

export function OpenWorktreeDialog({ host, workspace: cwd }: CheckoutProps): ReactNode {
  const disabledReason = useDaemonState((daemon) => hostProblem(host, daemon));
  const { value: worktrees = [] } = useLoaded(() => client.worktrees({ host, cwd }), []);
  const { value: kinds = [] } = useLoaded(() => client.agentKinds(), []);
  const [kind, setKind] = useState('');
  const here = worktrees.find(({ path }) => path === cwd);
  const start = ({ branch = '', prompt = '' }: Record<string, string>): Promise<void> =>
    startInWorktree({ host, cwd, worktree: branch.trim(), kind, prompt: prompt.trim() || undefined });
  return (
    <Form title="Open in a worktree" label="Open" disabledReason={disabledReason} staysOpen onConfirm={start}>
      <label>
        Branch
        <input name="branch" list="worktree-branches" required maxLength={255} {...NO_AUTOCORRECT} />
      </label>
      <datalist id="worktree-branches">
        {worktrees.map(({ branch, path }) => branch && <option key={path} value={branch} />)}
      </datalist>
      <p className="muted">
        A new branch begins at {printable(here?.branch ?? 'the current commit')} in {shortPath(cwd, host)}.
      </p>
      <label>
        Run
        <select value={kind} onChange={({ target }) => setKind(target.value)}>
          <option value="">Shell</option>
          {kinds
            .filter(({ program }) => program)
            .map((one) => (
              <option key={one.kind} value={one.kind}>
                {one.name}
              </option>
            ))}
        </select>
      </label>
      {kind && (
        <label>
          Prompt
          <textarea name="prompt" rows={3} placeholder="Optional" />
        </label>
      )}
    </Form>
  );
}

async function remove(worktree: WorktreeInfo, force = false): Promise<void> {
  const { host, repository: cwd, path } = worktree;
  try {
    const { branch } = await client.removeWorktree({ host, cwd, worktree: path, force });
    closeDialog();
    toast({ text: `Removed ${shortPath(path, host)}.${branch ? ` The branch ${printable(branch)} is kept.` : ''}` });
    await refresh();
  } catch (error) {
    if (codeOf(error) !== 'uncommitted_work') throw error;
    openDialog(
      <Confirm
        title={`Discard the work in ${nameOf(worktree)}?`}
        label="Discard and remove"
        isDestructive
        staysOpen
        onConfirm={() => remove(worktree, true)}
      >
        {printable(messageOf(error))}
      </Confirm>,
    );
  }
}

/** It also offers the worktrees that have no terminal, which the sidebar does not show. */
export function RemoveWorktreeDialog({ host, workspace, worktreeOf }: CheckoutProps): ReactNode {
  const { value: all, problem } = useLoaded(() => client.worktrees({ host, cwd: worktreeOf ?? workspace }), []);
  const [path, setPath] = useState(worktreeOf && workspace);
  const linked = all?.filter((one) => one.path !== one.repository) ?? [];
  const chosen = linked.find((one) => one.path === (path ?? one.path));
  const names = chosen?.terminals.map(({ name }) => name).join(', ');
  return (
    <Form title="Remove a worktree" label="Remove" isDestructive staysOpen onConfirm={() => chosen && remove(chosen)}>
      <label>
        Worktree
        <select value={chosen?.path} onChange={({ target }) => setPath(target.value)}>
          {linked.map((one) => (
            <option key={one.path} value={one.path}>
              {nameOf(one)}
              {one.changed ? ` (${one.changed} changed)` : ''}
            </option>
          ))}
        </select>
      </label>
      {chosen && (
        <p>
          This {names && `ends ${printable(names)}, and `}deletes {shortPath(chosen.path, host)} with the files that git
          ignores there.{chosen.branch && ' The branch is kept.'}
        </p>
      )}
      <ErrorMessage>{problem ?? (all && !chosen && 'There is no worktree to remove.')}</ErrorMessage>
    </Form>
  );
}
