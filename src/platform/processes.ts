// The process table: /proc on Linux, ps(1) on macOS.

import { execFile } from 'node:child_process';
import { readdirSync, readlinkSync } from 'node:fs';
import { basename } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { IS_LINUX, systemCall } from './libc.ts';
import { MARKER_VARIABLE, readOrEmpty } from './marks.ts';

export interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
  session: number;
  /** With the pid, this names a process even after pids have been reused. */
  startTime: string;
  name: string;
  commandLine: string;
  ignoresHangup: boolean;
  /** The markers of the launches that it claims to come from. */
  markers: number[];
}

const getsid = systemCall('int getsid(int pid)');
const procName = systemCall('int proc_name(int pid, void *buffer, uint32_t size)');

const MARKER_IN_ENVIRONMENT = new RegExp(`(?:^|[\\0 ])${MARKER_VARIABLE}=(\\d+)`);
const PROCESSES_IN_STEP = 50;

function markersIn(...found: (RegExpExecArray | null)[]): number[] {
  return found.flatMap((match) => (match ? [Number(match[1])] : []));
}

function readProc(pid: number): ProcessEntry | undefined {
  const [, name, rest] = /^\d+ \((.*)\) (.*)/s.exec(readOrEmpty(`/proc/${pid}/stat`)) ?? [];
  const fields = rest?.split(' ') ?? [];
  // A zombie has ended, unless it is only the first of several threads.
  if (name === undefined || (/[ZX]/.test(fields[0] ?? '') && Number(fields[17]) <= 1)) return undefined;
  return {
    pid,
    parent: Number(fields[1]),
    group: Number(fields[2]),
    session: Number(fields[3]),
    startTime: fields[19] ?? '',
    name,
    commandLine: readOrEmpty(`/proc/${pid}/cmdline`).replaceAll('\0', ' ').trim(),
    ignoresHangup: (Number(fields[30]) & 1) === 1,
    markers: markersIn(
      /^Max file locks +(\d+)/m.exec(readOrEmpty(`/proc/${pid}/limits`)),
      MARKER_IN_ENVIRONMENT.exec(readOrEmpty(`/proc/${pid}/environ`)),
    ),
  };
}

function ps(...args: string[]): Promise<Map<number, string>> {
  return new Promise((resolve) => {
    execFile('/bin/ps', ['-axww', ...args], { maxBuffer: 2 ** 28, env: { LC_ALL: 'C' } }, (_error, output) => {
      const rows = Array.from(output.matchAll(/^ *(\d+) +(.*)$/gm));
      resolve(new Map(rows.map(([, pid, rest]) => [Number(pid), rest ?? ''])));
    });
  });
}

async function readPs(): Promise<ProcessEntry[]> {
  const [rows, environments] = await Promise.all([
    ps('-o', 'pid=,ppid=,pgid=,state=,lstart=,command='),
    ps('-E', '-o', 'pid=,command='),
  ]);
  return Array.from(rows).flatMap(([pid, row]) => {
    const [, parent, group, startTime, commandLine] = /^(\d+) +(\d+) +[^Z\s]\S* +(.{24}) +(.*)$/.exec(row) ?? [];
    if (startTime === undefined || commandLine === undefined) return [];
    const name = processName(pid) ?? basename(commandLine);
    const markers = markersIn(MARKER_IN_ENVIRONMENT.exec(environments.get(pid) ?? ''));
    const place = { pid, parent: Number(parent), group: Number(group), session: getsid(pid) };
    return [{ ...place, startTime, name, commandLine, ignoresHangup: false, markers }];
  });
}

export async function listProcesses(): Promise<ProcessEntry[]> {
  if (!IS_LINUX) return readPs();
  const entries: ProcessEntry[] = [];
  const pids = readdirSync('/proc').map(Number).filter(Boolean);
  for (const [index, pid] of pids.entries()) {
    const entry = readProc(pid);
    if (entry) entries.push(entry);
    if (index % PROCESSES_IN_STEP === 0) await setImmediate();
  }
  return entries;
}

export function processName(pid: number): string | undefined {
  if (IS_LINUX) return readOrEmpty(`/proc/${pid}/comm`).trimEnd() || undefined;
  const name = Buffer.alloc(256);
  return name.toString('utf8', 0, Math.max(0, procName(pid, name, name.length))) || undefined;
}

export function sessionOf(pid: number): number {
  return pid > 0 ? getsid(pid) : -1;
}

/** Known only on Linux. */
export function workingDirectoryOf(pid: number): string | undefined {
  try {
    return readlinkSync(`/proc/${pid}/cwd`);
  } catch {
    return undefined;
  }
}
