// Which processes belong to a launch, and which of those a kill spares. Pure: it only reads a process table.

import type { ProcessEntry } from '../../platform/processes.ts';

export interface LaunchTraces {
  /** The program's pid, which is also its session's id. */
  pid: number;
  markers: number[];
  cgroupMembers: number[];
  /** Processes that were found to belong to it before, as `identify` gives them. */
  known: string[];
  /** Whether the keeper has just confirmed that the program runs, so that its pid cannot be another's. */
  isAlive: boolean;
}

export interface Mercy {
  /** Names or command lines, with `*` for any text. */
  helpers: string[];
  keepDetached: boolean;
  foregroundGroup: number | undefined;
}

/** A daemon or keeper can be started from inside a terminal, and then bears that terminal's marks. */
const OWN_PROCESSES = ['berth-daemon*', 'berth-keeper*'];

export function identify({ pid, startTime }: ProcessEntry): string {
  return `${pid}@${startTime}`;
}

function withDescendants(table: readonly ProcessEntry[], roots: ProcessEntry[]): Set<ProcessEntry> {
  const family = new Set(roots);
  for (const parent of family) for (const entry of table) if (entry.parent === parent.pid) family.add(entry);
  return family;
}

export function processesOf(table: readonly ProcessEntry[], launch: LaunchTraces): ProcessEntry[] {
  const bearsMark = (entry: ProcessEntry): boolean =>
    entry.markers.some((marker) => launch.markers.includes(marker)) ||
    launch.cgroupMembers.includes(entry.pid) ||
    launch.known.includes(identify(entry));
  const marked = table.filter(bearsMark);
  // A session's id is not given out again while it has a member, so one known member vouches for them all.
  const sessionIsOurs = launch.isAlive || marked.some(({ session }) => session === launch.pid);
  const inSession = sessionIsOurs ? table.filter(({ session }) => session === launch.pid) : [];
  return [...withDescendants(table, [...marked, ...inSession])];
}

function matches(pattern: string, text: string): boolean {
  const [first = '', ...rest] = pattern.split('*');
  const last = rest.pop();
  if (last === undefined) return text === first;
  let from = text.startsWith(first) ? first.length : -1;
  for (const part of rest) {
    const at = from < 0 ? -1 : text.indexOf(part, from);
    from = at < 0 ? -1 : at + part.length;
  }
  return from >= 0 && text.slice(from).endsWith(last);
}

/** What a spared process started is spared with it: a tmux server is no use without its panes. */
export function sparedAmong(owned: ProcessEntry[], programPid: number, mercy: Mercy): Set<ProcessEntry> {
  const isNamed = (patterns: string[], { name, commandLine }: ProcessEntry): boolean =>
    patterns.some((pattern) => matches(pattern, name) || matches(pattern, commandLine));
  const attached = withDescendants(
    owned,
    owned.filter(({ pid }) => pid === programPid),
  );
  // It left the session, lost its parent, or runs in the background under nohup.
  const isDetached = (entry: ProcessEntry): boolean =>
    entry.session !== programPid ||
    !attached.has(entry) ||
    (entry.ignoresHangup && entry.group !== mercy.foregroundGroup);
  const isSpared = (entry: ProcessEntry): boolean =>
    isNamed(OWN_PROCESSES, entry) ||
    (entry.pid !== programPid && (isNamed(mercy.helpers, entry) || (mercy.keepDetached && isDetached(entry))));
  return withDescendants(owned, owned.filter(isSpared));
}
