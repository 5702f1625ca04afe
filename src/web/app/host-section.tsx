// One host's part of the sidebar: its workspaces with their terminals, and each worktree under its repository.

import { Bot, GitBranch, GitBranchPlus, Plus, Server, Trash2 } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import type { GitSummary, HostInfo, TerminalInfo } from '../../client/browser/index.ts';
import { isWithin } from '../../common/host-paths.ts';
import { printable } from '../../common/text.ts';
import { hostOf, onHost } from '../../protocol/names.ts';
import { repositoryOf } from '../../protocol/repositories.ts';
import { Button, type ButtonProps } from '../components/button.tsx';
import { baseName, shortPath } from '../components/format.ts';
import { StatusDot, statusLabelOf, summaryOf } from '../components/terminal-status.tsx';
import { OpenWorktreeDialog, RemoveWorktreeDialog } from '../dialogs/worktrees.tsx';
import { linkTo } from '../operations/navigation.ts';
import { openAndShow } from '../operations/new-terminal.ts';
import { hostProblem, useDaemonState } from '../state/daemon-state.ts';
import { openDialog } from '../state/overlays.ts';
import { activeActorOf } from '../view/active-actor.ts';

const Row = memo(function Row({ terminal, isCurrent }: { terminal: TerminalInfo; isCurrent: boolean }): ReactNode {
  const { name, state, hostState, movedTo, controller, openedBy } = terminal;
  const activeActor = activeActorOf(terminal);
  const agent = [activeActor, openedBy].find((actor) => actor?.kind === 'agent');
  const role = agent === controller ? 'Controlled' : agent === activeActor ? 'Used' : 'Opened';
  return (
    <a
      className={`entry ${state === 'running' && hostState === 'online' && !movedTo ? '' : 'is-inactive'}`}
      aria-current={isCurrent ? 'page' : undefined}
      {...linkTo(terminal)}
    >
      <StatusDot terminal={terminal} />
      <span className="name truncate">{name}</span>
      <span className="detail truncate">
        {movedTo
          ? `Moved to ${hostOf(movedTo)}`
          : state === 'running'
            ? summaryOf(terminal)
            : statusLabelOf(terminal).label}
      </span>
      {agent && <Bot className="agent" role="img" aria-label={`${role} by ${agent.name}`} />}
    </a>
  );
});

function HostButton({ host, label, ...button }: ButtonProps & { host: string }): ReactNode {
  const disabledReason = useDaemonState((daemon) => hostProblem(host, daemon));
  return (
    <Button
      tone="quiet"
      label={label}
      title={disabledReason ?? label}
      disabled={disabledReason !== undefined}
      {...button}
    />
  );
}

function NewShell({ label, host, cwd }: { label: string; host: string; cwd?: string }): ReactNode {
  return <HostButton host={host} icon={Plus} label={label} onPress={() => openAndShow({ host, cwd })} />;
}

function Changed({ git }: { git: GitSummary | undefined }): ReactNode {
  return git?.changed ? <span className="changed">{git.changed} changed</span> : null;
}

interface WorkspaceProps {
  host: string;
  workspace: string;
  /** All those of its repository. */
  terminals: TerminalInfo[];
  current: string | undefined;
}

/** A terminal's `git` is about its present directory, which it may have changed. */
function gitOf({ workspace, terminals }: WorkspaceProps): GitSummary | undefined {
  const inside = terminals.filter(
    (one) => one.workspace === workspace && one.git?.repository === repositoryOf(one) && isWithin(one.cwd, workspace),
  );
  return (inside.find(({ cwd }) => cwd === workspace) ?? inside[0])?.git ?? undefined;
}

function Rows({ workspace, terminals, current }: WorkspaceProps): ReactNode {
  return terminals
    .filter((terminal) => terminal.workspace === workspace)
    .sort((a, b) => Number(b.state === 'running') - Number(a.state === 'running'))
    .map((terminal) => <Row key={terminal.id} terminal={terminal} isCurrent={terminal.id === current} />);
}

function WorktreeSection({ repository, ...props }: WorkspaceProps & { repository: string }): ReactNode {
  const { host, workspace } = props;
  const git = gitOf(props);
  const name = printable(git?.branch ?? baseName(workspace));
  const remove = (): void =>
    openDialog(<RemoveWorktreeDialog host={host} workspace={workspace} worktreeOf={repository} />);
  return (
    <div className="worktree">
      <div className="heading">
        <GitBranch aria-hidden />
        <h3 className="truncate" title={shortPath(workspace, host)}>
          {name}
        </h3>
        <Changed git={git} />
        <HostButton host={host} icon={Trash2} label={`Remove the worktree ${name}`} onPress={remove} />
        <NewShell label={`New shell in ${onHost(host, name)}`} host={host} cwd={workspace} />
      </div>
      <Rows {...props} />
    </div>
  );
}

function WorkspaceSection(props: WorkspaceProps): ReactNode {
  const { host, workspace, terminals } = props;
  const git = gitOf(props);
  const name = onHost(host, baseName(workspace));
  const worktrees = [...new Set(terminals.flatMap((one) => (one.worktreeOf ? one.workspace : [])))].sort();
  const open = (): void => openDialog(<OpenWorktreeDialog host={host} workspace={workspace} />);
  return (
    <section>
      <div className="heading">
        <h2 className="truncate" title={shortPath(workspace, host)}>
          {baseName(workspace)}
          {git?.branch && <span className="branch"> {printable(git.branch)}</span>}
        </h2>
        <Changed git={git} />
        {(git || worktrees.length > 0) && (
          <HostButton host={host} icon={GitBranchPlus} label={`Open in a worktree of ${name}`} onPress={open} />
        )}
        <NewShell label={`New shell in ${name}`} host={host} cwd={workspace} />
      </div>
      <Rows {...props} />
      {worktrees.map((worktree) => (
        <WorktreeSection key={worktree} {...props} workspace={worktree} repository={workspace} />
      ))}
    </section>
  );
}

interface HostSectionProps {
  host: HostInfo;
  isAlone: boolean;
  terminals: TerminalInfo[];
  current: string | undefined;
}

export function HostSection({
  host: { name, state, problem },
  isAlone,
  terminals,
  current,
}: HostSectionProps): ReactNode {
  const workspaces = [...new Set(terminals.map(repositoryOf))].sort((a, b) => baseName(a).localeCompare(baseName(b)));
  return (
    <>
      {!isAlone && (
        <div className="heading host" data-host={name}>
          <Server aria-hidden />
          <h2 className="truncate">{name}</h2>
          {state !== 'online' && <span className={`tag ${state === 'offline' ? 'error' : 'blocked'}`}>{state}</span>}
          <NewShell label={`New shell on ${name}`} host={name} />
        </div>
      )}
      {state === 'offline' && problem && <small className="host-problem">{problem}</small>}
      {workspaces.map((workspace) => (
        <WorkspaceSection
          key={workspace}
          host={name}
          workspace={workspace}
          terminals={terminals.filter((one) => repositoryOf(one) === workspace)}
          current={current}
        />
      ))}
    </>
  );
}
