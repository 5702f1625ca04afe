// Describes processes.

import { basename } from 'node:path';
import { markerIn } from '../launch-marker.ts';
import type { ProcessEntry } from '../platform.ts';
import { sessionOf } from '../posix/libc.ts';
import { readInSteps } from '../process-steps.ts';
import type { Invocation } from './decoding.ts';
import { allPids, childPidsOf, infoOf, invocationOf, openFilesOf, pidsInGroup } from './libproc.ts';

/** The kernel's own name follows links, and so would call `claude` after the version that it links to. */
function nameIn(invocation: Invocation | undefined): string | undefined {
  return basename(invocation?.path ?? '') || undefined;
}

export function processName(pid: number): string | undefined {
  return nameIn(invocationOf(pid)) ?? infoOf(pid)?.fileName;
}

export function argumentsOf(pid: number): string[] | undefined {
  return invocationOf(pid)?.argv;
}

export function readProcess(pid: number): ProcessEntry | undefined {
  const info = infoOf(pid);
  if (!info) return undefined;
  const invocation = invocationOf(pid);
  return {
    pid,
    parent: info.parent,
    group: info.group,
    session: sessionOf(pid),
    startTime: `${info.startTime}`,
    name: nameIn(invocation) ?? info.fileName,
    commandLine: invocation?.argv.join(' ').trim() ?? info.fileName,
    ignoresHangup: info.ignoresHangup,
    markers: markerIn(invocation?.environment ?? ''),
  };
}

export function readAllProcesses(): Promise<ProcessEntry[]> {
  return readInSteps(allPids(), (pid) => readProcess(pid) ?? []);
}

export function childrenOf(pid: number): ProcessEntry[] {
  return childPidsOf(pid).flatMap((child) => readProcess(child) ?? []);
}

/** The kernel notes a start by the time of day, so that is the clock. */
export function processClock(): number {
  return Date.now();
}

export function startOf({ startTime }: ProcessEntry): number {
  return Math.floor(Number(startTime) / 1000);
}

export function foregroundOf(pid: number): { pid: number; name: string } | undefined {
  const group = infoOf(pid)?.foregroundGroup ?? 0;
  return group > 0 ? { pid: group, name: processName(group) ?? '' } : undefined;
}

export function jobControlOf(leader: number): { isStopped: boolean; catchesContinue: boolean } {
  const members = pidsInGroup(leader).flatMap((pid) => infoOf(pid) ?? []);
  return {
    isStopped: members.some(({ isStopped }) => isStopped),
    catchesContinue: members.some(({ catchesContinue }) => catchesContinue),
  };
}

export function filesOpenIn(title: string): string[] {
  return allPids()
    .filter((pid) => argumentsOf(pid)?.[0] === title)
    .flatMap(openFilesOf);
}
