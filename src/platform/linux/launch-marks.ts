// Marks a launch so that everything it starts can be found later, whatever that does to get away.

import { accessSync, constants, mkdirSync, readdirSync, rmdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { readOrEmpty } from '../files.ts';
import { MARKER_CEILING } from '../launch-marker.ts';
import { systemCall } from '../posix/libc.ts';

const getrlimit = systemCall('int getrlimit(int resource, void *limits)');
const setrlimit = systemCall('int setrlimit(int resource, void *limits)');
/** Linux has ignored this limit since 2.4, yet hands it down through `env -i`, `setsid` and a rewritten title. */
const RLIMIT_LOCKS = 10;

/** This process's cgroup, if it is berth's to divide: writable, and named `berth…` as our own systemd scope is. */
function delegatedCgroup(): string | undefined {
  const own = /^0::(.+)$/m.exec(readOrEmpty('/proc/self/cgroup'))?.[1];
  const mount = /^\S+ (\S+) cgroup2 /m.exec(readOrEmpty('/proc/self/mounts'))?.[1];
  if (!own || !mount || !basename(own).startsWith('berth')) return undefined;
  try {
    accessSync(join(mount, own), constants.W_OK);
    return join(mount, own);
  } catch {
    return undefined;
  }
}

function enterCgroup(path: string): boolean {
  try {
    mkdirSync(path, { recursive: true });
    writeFileSync(join(path, 'cgroup.procs'), `${process.pid}`);
    return true;
  } catch {
    return false;
  }
}

/** Succeeds only once nothing is left in it. */
export function removeCgroup(path: string): void {
  try {
    rmdirSync(path);
  } catch {}
}

/** A child inherits the limit and the cgroup, so this process sets them on itself while it forks. */
export function forkMarked<T>(marker: number, fork: () => T): { child: T; cgroup: string | null } {
  const limits = new BigUint64Array(2);
  getrlimit(RLIMIT_LOCKS, limits);
  const [, hard = 0n] = limits;
  const ceiling = hard < MARKER_CEILING ? hard : BigInt(MARKER_CEILING);
  const setMarker = (value: bigint): boolean => setrlimit(RLIMIT_LOCKS, BigUint64Array.of(value, ceiling)) === 0;
  const hasLimit = setMarker(BigInt(marker));
  const home = delegatedCgroup();
  const cgroup = home && enterCgroup(join(home, `launch-${marker}`)) ? join(home, `launch-${marker}`) : null;
  try {
    return { child: fork(), cgroup };
  } finally {
    if (hasLimit) setMarker(ceiling);
    if (home && cgroup && enterCgroup(home)) removeCgroup(cgroup);
  }
}

export function cgroupMembers(path: string): number[] {
  const own = readOrEmpty(join(path, 'cgroup.procs')).split('\n').filter(Boolean).map(Number);
  try {
    const children = readdirSync(path, { withFileTypes: true }).filter((entry) => entry.isDirectory());
    return own.concat(children.flatMap((child) => cgroupMembers(join(path, child.name))));
  } catch {
    return own;
  }
}
