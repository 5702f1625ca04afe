// Reads processes from /proc.

import { readdirSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { isOutOfDescriptors } from '../../protocol/errors.ts';
import { linkOrEmpty, readOrEmpty, readUnlessGone } from '../files.ts';
import { MARKER_CEILING, markerIn } from '../launch-marker.ts';
import type { ProcessEntry } from '../platform.ts';

const PROCESSES_IN_STEP = 50;
/** Among the flags in /proc/PID/stat. */
const PF_KTHREAD = 0x200000;
/** /proc counts in hundredths of a second, whatever the kernel's own tick. */
const TICK_MS = 10;

/** Like `readProc`, but throws if no file descriptor is left, rather than report the process as gone. */
export function readProcOrThrow(pid: number): ProcessEntry | undefined {
  return readProc(pid, readUnlessGone);
}

export function readProc(pid: number, read = readOrEmpty): ProcessEntry | undefined {
  const [, name, rest] = /^\d+ \((.*)\) (.*)/s.exec(read(`/proc/${pid}/stat`)) ?? [];
  const fields = rest?.split(' ') ?? [];
  // A zombie has ended, unless it is only the first of several threads.
  if (name === undefined || (/[ZX]/.test(fields[0] ?? '') && Number(fields[17]) <= 1)) return undefined;
  // Kernel threads are most of a quiet machine's table, and never belong to a terminal.
  if (Number(fields[6]) & PF_KTHREAD) return undefined;
  const [, soft = MARKER_CEILING, hard] = (
    /^Max file locks +(\d+) +(\w+)/m.exec(read(`/proc/${pid}/limits`)) ?? []
  ).map(Number);
  return {
    pid,
    parent: Number(fields[1]),
    group: Number(fields[2]),
    session: Number(fields[3]),
    startTime: fields[19] ?? '',
    name,
    commandLine: read(`/proc/${pid}/cmdline`).replaceAll('\0', ' ').trim(),
    ignoresHangup: (Number(fields[30]) & 1) === 1,
    markers: [...(soft < MARKER_CEILING ? [soft] : []), ...markerIn(read(`/proc/${pid}/environ`))],
    isFromKeeper: hard === MARKER_CEILING,
  };
}

export async function readAllProc(): Promise<ProcessEntry[]> {
  const entries: ProcessEntry[] = [];
  const pids = readdirSync('/proc').map(Number).filter(Boolean);
  for (const [index, pid] of pids.entries()) {
    const entry = readProcOrThrow(pid);
    if (entry) entries.push(entry);
    if (index % PROCESSES_IN_STEP === 0) await setImmediate();
  }
  return entries;
}

export function threadsOf(pid: number): string[] {
  try {
    return readdirSync(`/proc/${pid}/task`);
  } catch {
    return [];
  }
}

/** The children that one thread has started. By default that is the main thread. */
export function childPidsOf(pid: number, thread = `${pid}`): number[] {
  return readOrEmpty(`/proc/${pid}/task/${thread}/children`).split(' ').filter(Boolean).map(Number);
}

export function childrenOf(pid: number): ProcessEntry[] {
  return threadsOf(pid)
    .flatMap((thread) => childPidsOf(pid, thread))
    .flatMap((child) => readProc(child) ?? []);
}

export function processAndDescendants(pid: number): number[] {
  return [pid, ...childPidsOf(pid).flatMap(processAndDescendants)];
}

/** Empty if it has gone, or is another user's. */
export function openFilesOf(pid: number | string): string[] {
  try {
    return readdirSync(`/proc/${pid}/fd`).map((fd) => linkOrEmpty(`/proc/${pid}/fd/${fd}`));
  } catch (error) {
    if (isOutOfDescriptors(error)) throw error;
    return [];
  }
}

export function foregroundOf(pid: number): { pid: number; name: string } | undefined {
  const group = Number(/.*\) (?:\S+ ){5}(\d+)/s.exec(readOrEmpty(`/proc/${pid}/stat`))?.[1]);
  return group > 0 ? { pid: group, name: processName(group) ?? '' } : undefined;
}

export function argumentsOf(pid: number): string[] | undefined {
  const text = readOrEmpty(`/proc/${pid}/cmdline`);
  return text ? text.split('\0').slice(0, -1) : undefined;
}

export function filesOpenIn(title: string): string[] {
  const pids = readdirSync('/proc').filter(Number);
  // The name comes first, since reading a command line waits for a process that is stuck.
  const hasTitle = (pid: string): boolean =>
    readUnlessGone(`/proc/${pid}/comm`).startsWith(title.split(' ')[0] ?? '') &&
    readUnlessGone(`/proc/${pid}/cmdline`).split('\0')[0] === title;
  return pids
    .filter(hasTitle)
    .flatMap(openFilesOf)
    .map((path) => path.replace(/ \(deleted\)$/, ''));
}

export function workingDirectoryOf(pid: number): string | undefined {
  return linkOrEmpty(`/proc/${pid}/cwd`) || undefined;
}

export function processName(pid: number): string | undefined {
  return readOrEmpty(`/proc/${pid}/comm`).trimEnd() || undefined;
}

export function executableOf(pid: number): string | undefined {
  return linkOrEmpty(`/proc/${pid}/exe`) || undefined;
}

/** Returns the uptime, which setting the time does not move. */
export function processClock(): number {
  return Math.round(Number.parseFloat(readOrEmpty('/proc/uptime')) * 1000);
}

export function startOf({ startTime }: ProcessEntry): number {
  return Number(startTime) * TICK_MS;
}
