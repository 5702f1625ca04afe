// Where a process comes from, and what has come from it.

import { readdirSync } from 'node:fs';
import { basename } from 'node:path';
import { IS_LINUX } from './libc.ts';
import { readOrEmpty } from './marks.ts';
import { argumentsOf, linkOrEmpty, listProcesses, type ProcessEntry, readProc, readProcSurely } from './processes.ts';

/** /proc counts in hundredths of a second, whatever the kernel's own tick. */
const TICK_MS = 10;
const MAX_FAMILY = 1000;

/** The clock that start times are read from, as coarse as they are. Setting the time does not move it on Linux. */
export function processClock(): number {
  if (!IS_LINUX) return Math.floor(Date.now() / 1000) * 1000;
  return Math.round(Number.parseFloat(readOrEmpty('/proc/uptime')) * 1000);
}

/** By `processClock`. */
export function startOf({ startTime }: ProcessEntry): number {
  return IS_LINUX ? Number(startTime) * TICK_MS : Date.parse(startTime);
}

/** The process and then each parent in turn. Empty if it has gone. */
export async function ancestryOf(pid: number): Promise<ProcessEntry[]> {
  const table = IS_LINUX ? undefined : await listProcesses();
  const find = (wanted: number): ProcessEntry | undefined =>
    table ? table.find((entry) => entry.pid === wanted) : readProcSurely(wanted);
  const chain: ProcessEntry[] = [];
  for (
    let entry = find(pid);
    entry && chain.length < MAX_FAMILY;
    entry = entry.parent > 1 ? find(entry.parent) : undefined
  )
    chain.push(entry);
  return chain;
}

function childrenOf(pid: number): ProcessEntry[] {
  try {
    return readdirSync(`/proc/${pid}/task`)
      .flatMap((task) => readOrEmpty(`/proc/${pid}/task/${task}/children`).split(' ').filter(Boolean))
      .flatMap((child) => readProc(Number(child)) ?? []);
  } catch {
    return [];
  }
}

export interface JobMember {
  pid: number;
  name: string;
  argv: string[];
  /** The name of the file that it runs, whatever it calls itself. */
  file: string;
}

/** A process group under `root`, parents first, with what it has started: that may be on a tty of its own. */
export async function jobOf(root: number, group: number): Promise<JobMember[]> {
  const table = IS_LINUX ? undefined : await listProcesses();
  const first = table ? table.find(({ pid }) => pid === root) : readProc(root);
  const family = first ? [first] : [];
  const job = new Map<number, JobMember>();
  for (const { pid, parent, group: own, name, commandLine } of family) {
    // A shell's background jobs are no part of what it does in the foreground.
    if (own === group || (job.has(parent) && parent !== root)) {
      const file = basename(linkOrEmpty(`/proc/${pid}/exe`)) || name;
      job.set(pid, { pid, name, file, argv: argumentsOf(pid) ?? commandLine.split(' ') });
    }
    if (family.length < MAX_FAMILY) family.push(...(table?.filter((entry) => entry.parent === pid) ?? childrenOf(pid)));
  }
  return [...job.values()];
}
