// Terminals in words, for lists and messages.

import { homedir } from 'node:os';
import type { Exit, ProcessInfo, TerminalInfo } from '../protocol/schemas.ts';
import { type Column, table } from './table.ts';

const COLUMNS: Column[] = [
  { title: 'NAME', least: 14 },
  { title: 'ID' },
  { title: 'STATE' },
  { title: 'STATUS' },
  { title: 'PROFILE', least: 8 },
  { title: 'CONTROLLER', least: 10 },
  { title: 'AGE' },
  { title: 'LAST LINE', least: 20 },
  { title: 'PROGRAM', least: 7 },
  { title: 'VIEWERS' },
  { title: 'DIRECTORY', least: 12, keepsEnd: true },
  { title: 'TITLE', least: 8 },
];

const URGENCY = ['blocked', 'maybe_blocked', 'error', 'done'];

export function needsAttention({ state, status, auditBlocked }: TerminalInfo): boolean {
  return state === 'running' && (auditBlocked || URGENCY.includes(status.state));
}

/** Those that need attention, the most urgent first; then the other running ones; then the rest. */
export function byAttention(terminals: TerminalInfo[]): TerminalInfo[] {
  const rank = (one: TerminalInfo): number =>
    needsAttention(one) ? URGENCY.indexOf(one.status.state) : URGENCY.length + Number(one.state !== 'running');
  return terminals.toSorted((a, b) => rank(a) - rank(b));
}

export function describeExit({ cause, code, signal }: Exit): string {
  return cause === 'exited' ? `exited with code ${code}` : cause === 'signaled' ? `was ended by ${signal}` : 'was lost';
}

export function describeProcesses(processes: ProcessInfo[]): string {
  return processes.map(({ name, pid }) => `${name} (${pid})`).join(', ');
}

export function describeState({
  state,
  exit,
  keeperReachable,
  killRequestedAt,
  harness,
  auditBlocked,
}: TerminalInfo): string {
  if (harness && harness.state !== 'running') return harness.state;
  if (auditBlocked) return 'audit-blocked';
  if (state === 'exited') return `exited ${exit?.signal ?? exit?.code}`;
  if (state === 'lost') return state;
  return keeperReachable ? (killRequestedAt ? 'ending' : state) : 'unreachable';
}

function age(time: string): string {
  const seconds = Math.max(0, (Date.now() - Date.parse(time)) / 1000);
  const [unit, length] = Object.entries({ d: 86_400, h: 3600, m: 60 }).find(([, least]) => seconds >= least) ?? [
    's',
    1,
  ];
  return `${Math.floor(seconds / length)}${unit}`;
}

export function fromHome(path: string): string {
  const home = homedir();
  return path === home || path.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
}

/** The controller and the profile get a column only where they tell terminals apart. */
export function terminalTable(terminals: TerminalInfo[], width?: number): string[] {
  const isShown: Record<string, boolean> = {
    CONTROLLER: terminals.some(({ controller }) => controller),
    PROFILE: terminals.some(({ profile }) => profile !== terminals[0]?.profile),
  };
  const shown = <Cell>(cells: Cell[]): Cell[] =>
    cells.filter((_, index) => isShown[COLUMNS[index]?.title ?? ''] ?? true);
  const rows = terminals.map((terminal) => {
    const { name, id, foreground, command, viewers, activeAt, cwd, title } = terminal;
    const program = foreground?.name || (command[0]?.split('/').at(-1) ?? '');
    const { state, message } = terminal.status;
    const said = (needsAttention(terminal) && message) || terminal.lastLine;
    const standing = [describeState(terminal), state, terminal.profile, terminal.controller?.name ?? ''];
    return shown([name, id, ...standing, age(activeAt), said, program, `${viewers}`, fromHome(cwd), title]);
  });
  return table(shown(COLUMNS), rows, width);
}
