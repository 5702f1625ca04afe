// Terminals in words, for lists and messages.

import { homedir } from 'node:os';
import { abbreviate, lastPartOf } from '../common/host-paths.ts';
import { age } from '../common/text.ts';
import { hasCrashed } from '../protocol/attention.ts';
import { fullName, LOCAL_HOST, sharesName } from '../protocol/names.ts';
import { repositoryOf } from '../protocol/repositories.ts';
import type { ProcessInfo, TerminalInfo } from '../protocol/schemas.ts';
import { type Column, table } from './table.ts';

const [LOWEST, LOW, MIDDLE, HIGH] = [1, 2, 3, 4];

const COLUMNS: Column[] = [
  { title: 'NAME', least: 14, priority: HIGH },
  { title: 'ID', priority: LOW },
  { title: 'WORKSPACE', least: 12, keepsEnd: true, priority: HIGH },
  { title: 'REPOSITORY', least: 10, priority: HIGH },
  { title: 'BRANCH', least: 12, priority: HIGH },
  { title: 'CHANGED', priority: MIDDLE },
  { title: 'STATE', priority: HIGH },
  { title: 'STATUS', priority: HIGH },
  { title: 'PORTS', least: 11, priority: MIDDLE },
  { title: 'PROFILE', least: 8, priority: MIDDLE },
  { title: 'CONTROLLER', least: 10, priority: MIDDLE },
  { title: 'AGE', priority: LOW },
  { title: 'LAST LINE', least: 16, priority: HIGH },
  { title: 'PROGRAM', least: 7 },
  { title: 'VIEWERS' },
  { title: 'DIRECTORY', least: 12, keepsEnd: true },
  { title: 'TITLE', least: 8 },
];

export function describeProcesses(processes: ProcessInfo[]): string {
  return processes.map(({ name, pid }) => `${name} (${pid})`).join(', ');
}

export function describeListeners({ listeners = [] }: TerminalInfo): string {
  return listeners.map(({ address, port }) => `${address.includes(':') ? `[${address}]` : address}:${port}`).join(', ');
}

export function describeState({
  state,
  exit,
  keeperReachable,
  killRequestedAt,
  harness,
  auditBlocked,
  hostState,
  movedTo,
}: TerminalInfo): string {
  if (hostState !== 'online') return hostState;
  if (movedTo && state === 'running') return 'moved';
  if (harness && harness.state !== 'running') return harness.state;
  if (auditBlocked) return 'audit-blocked';
  if (state === 'exited') return `exited ${exit?.signal ?? exit?.code ?? '(code unknown)'}`;
  if (state === 'lost') return state;
  return keeperReachable ? (killRequestedAt ? 'ending' : state) : 'unreachable';
}

export function describeBranch({ branch }: { branch: string | null }): string {
  return branch ?? '(detached)';
}

export function fromHome(path: string): string {
  try {
    return abbreviate(path, homedir());
  } catch {
    // A uid with neither HOME nor a passwd entry.
    return path;
  }
}

/** Some columns are shown only where they tell terminals apart. */
export function terminalTable(terminals: TerminalInfo[], width?: number): string[] {
  const outsideWorktrees = terminals.filter(({ worktreeOf }) => !worktreeOf);
  const isShown: Record<string, boolean> = {
    WORKSPACE: outsideWorktrees.some((terminal) => sharesName(terminal, outsideWorktrees)),
    REPOSITORY: outsideWorktrees.length < terminals.length && new Set(terminals.map(repositoryOf)).size > 1,
    BRANCH: terminals.some(({ git }) => git),
    CHANGED: terminals.some(({ git }) => git?.changed),
    PORTS: terminals.some(({ ports }) => ports?.length),
    CONTROLLER: terminals.some(({ controller }) => controller),
    PROFILE: terminals.some(({ profile }) => profile !== terminals[0]?.profile),
  };
  const shown = <Cell>(cells: Cell[]): Cell[] =>
    cells.filter((_, index) => isShown[COLUMNS[index]?.title ?? ''] ?? true);
  const rows = terminals.map((terminal) => {
    const { id, host, git, agent, foreground, command, viewers, activeAt, cwd, title } = terminal;
    const program = agent?.kind || foreground?.name || lastPartOf(command[0] ?? '');
    const { state, message, since, unread } = terminal.status;
    const isTelling = terminal.state === 'running' ? state !== 'working' && state !== 'idle' : hasCrashed(terminal);
    const lastLine = (isTelling && message) || terminal.lastLine;
    const stateCells = [
      describeState(terminal),
      unread ? `${state} (unread)` : state,
      terminal.ports?.join(',') ?? '',
      terminal.profile,
      terminal.controller?.name ?? '',
    ];
    const showPath = (path: string): string => (host === LOCAL_HOST ? fromHome(path) : path);
    return shown([
      fullName(terminal),
      id,
      showPath(terminal.workspace),
      git ? lastPartOf(git.repository) : '',
      git ? describeBranch(git) : '',
      `${git?.changed || ''}`,
      ...stateCells,
      // An agent redraws its screen all the time, so its output says nothing of how long it has waited.
      age((agent && since) || activeAt),
      lastLine,
      program,
      `${viewers}`,
      showPath(cwd),
      title,
    ]);
  });
  const areAllRunning = terminals.every((terminal) => describeState(terminal) === 'running');
  const columns = COLUMNS.map((one) => (one.title === 'STATE' && areAllRunning ? { ...one, priority: LOWEST } : one));
  return table(shown(columns), rows, width);
}
