// Which processes belong to a launch, and which of those a kill spares. Pure: it only reads a process table.

import type { ProcessEntry } from '../../platform/platform.ts';
import type { TerminalRecord } from './records.ts';

export interface LaunchIdentifiers {
  /** The program's pid, which is also its session's id. */
  pid: number;
  markers: number[];
  cgroupMembers: number[];
  /** Processes that were found to belong to the launch before, as `identify` names them. */
  known: string[];
  /** Whether the keeper has just confirmed that the program runs, so that its pid cannot be another's. */
  isAlive: boolean;
}

export interface KillExemptions {
  /** Names or command lines, with `*` for any text. */
  helpers: string[];
  keepDetached: boolean;
  foregroundGroup: number | undefined;
  /** Servers that have been handed over to other terminals, as `identify` names them. */
  shared?: string[];
}

/** A daemon or keeper can be started from inside a terminal, and then has that terminal's markers. */
const OWN_PROCESSES = ['berth-daemon*', 'berth-keeper*'];

export function identify({ pid, startTime }: ProcessEntry): string {
  return `${pid}@${startTime}`;
}

/** Those of its present launch and of the earlier ones. */
export function markersOf({ marker, earlierMarkers = [] }: TerminalRecord): number[] {
  return [marker, ...earlierMarkers];
}

export function identifiersOf(
  record: TerminalRecord,
  facts: Pick<LaunchIdentifiers, 'isAlive'> & Partial<LaunchIdentifiers>,
): LaunchIdentifiers {
  const { pid, sharedServers = [] } = record;
  const { isAlive, cgroupMembers = [], known = [] } = facts;
  return { pid, markers: markersOf(record), cgroupMembers, known: [...known, ...sharedServers], isAlive };
}

/** The process and then each parent in turn, as far as the table has them. */
export function ancestorsOf(table: readonly ProcessEntry[], pid: number): ProcessEntry[] {
  const ancestors = new Set(table.filter((entry) => entry.pid === pid));
  for (const child of ancestors) for (const entry of table) if (entry.pid === child.parent) ancestors.add(entry);
  return [...ancestors];
}

function withDescendants(table: readonly ProcessEntry[], roots: ProcessEntry[]): Set<ProcessEntry> {
  const family = new Set(roots);
  for (const parent of family) for (const entry of table) if (entry.parent === parent.pid) family.add(entry);
  return family;
}

export function processesOf(table: readonly ProcessEntry[], launch: LaunchIdentifiers): ProcessEntry[] {
  const hasMarker = (entry: ProcessEntry): boolean =>
    entry.markers.some((marker) => launch.markers.includes(marker)) ||
    launch.cgroupMembers.includes(entry.pid) ||
    launch.known.includes(identify(entry));
  const marked = table.filter(hasMarker);
  // A session's id is not reused while it has a member, so one known member proves that the session is this launch's.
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

/** Returns the processes that left the session, lost their parent, or run in the background under nohup. */
export function detachedAmong(
  owned: ProcessEntry[],
  programPid: number,
  foregroundGroup: number | undefined,
): ProcessEntry[] {
  const attached = withDescendants(
    owned,
    owned.filter(({ pid }) => pid === programPid),
  );
  const isDetached = (entry: ProcessEntry): boolean =>
    entry.session !== programPid || !attached.has(entry) || (entry.ignoresHangup && entry.group !== foregroundGroup);
  return owned.filter((entry) => entry.pid !== programPid && isDetached(entry));
}

/** What a spared process started is spared with it: a tmux server is no use without its panes. */
export function sparedAmong(owned: ProcessEntry[], programPid: number, exemptions: KillExemptions): Set<ProcessEntry> {
  const isNamed = (patterns: string[], { name, commandLine }: ProcessEntry): boolean =>
    patterns.some((pattern) => matches(pattern, name) || matches(pattern, commandLine));
  const isSpared = (entry: ProcessEntry): boolean =>
    isNamed(OWN_PROCESSES, entry) ||
    Boolean(exemptions.shared?.includes(identify(entry))) ||
    (entry.pid !== programPid && isNamed(exemptions.helpers, entry));
  const detached = exemptions.keepDetached ? detachedAmong(owned, programPid, exemptions.foregroundGroup) : [];
  return withDescendants(owned, [...owned.filter(isSpared), ...detached]);
}
