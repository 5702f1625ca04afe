// Which terminals a socket belongs to: those that count the process which has it open as theirs.

import { setImmediate } from 'node:timers/promises';
import { platform } from '../../platform/index.ts';
import type { ProcessEntry } from '../../platform/platform.ts';
import { ancestryOf } from '../../platform/process-tree.ts';
import { identifiersOf, processesOf } from '../terminals/process-ownership.ts';
import type { Registry } from '../terminals/registry.ts';
import type { Terminal } from '../terminals/terminal.ts';

/** Undefined if that cannot be told yet. */
function ownersOfProcess(ancestry: ProcessEntry[], registry: Registry): Terminal[] | undefined {
  // It has gone, and a child may have kept the socket.
  if (ancestry.length === 0) return undefined;
  const terminals = registry.all();
  // berth's own processes may have been started from a terminal, and then have its marker.
  const own = new Set([process.pid, ...terminals.map(({ launch }) => launch?.handle.keeperPid)]);
  const end = ancestry.findIndex(({ pid }) => own.has(pid));
  const table = end < 0 ? ancestry : ancestry.slice(0, end);
  const owners = (membersOf: (cgroup: string) => number[]): Terminal[] =>
    terminals.filter(({ record, isRunning }) => {
      const cgroupMembers = record.cgroup ? membersOf(record.cgroup) : [];
      return processesOf(table, identifiersOf(record, { isAlive: isRunning, cgroupMembers })).length > 0;
    });
  const marked = owners(() => []);
  if (marked.length > 0 || !table[0]?.isFromKeeper) return marked;
  // A program may listen before its terminal is registered.
  if (registry.admissions.jobs > 0) return undefined;
  // Reading every cgroup is slow, and only finds a process that has dropped its marker.
  return owners(platform.cgroupMembers);
}

/** By socket. One whose owners cannot be told yet is left out. */
export async function ownersOf(sockets: string[], registry: Registry): Promise<Map<string, Terminal[]>> {
  const holders = await platform.holdersOf(sockets);
  const byProcess = new Map<number | undefined, Terminal[] | undefined>([[undefined, []]]);
  for (const pid of new Set(holders.values())) {
    byProcess.set(pid, ownersOfProcess(await ancestryOf(pid), registry));
    await setImmediate();
  }
  return new Map(
    sockets.flatMap((id) => {
      const owners = byProcess.get(holders.get(id));
      return owners ? [[id, owners]] : [];
    }),
  );
}
