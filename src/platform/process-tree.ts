// Where a process comes from, and what has come from it.

import { basename } from 'node:path';
import { platform } from './index.ts';
import type { ProcessEntry } from './platform.ts';

const MAX_FAMILY = 1000;

/** The process and then each parent in turn. Empty if it has gone. */
export async function ancestryOf(pid: number): Promise<ProcessEntry[]> {
  const { find } = await platform.processTree();
  const chain: ProcessEntry[] = [];
  for (
    let entry = find(pid);
    entry && chain.length < MAX_FAMILY;
    entry = entry.parent > 1 ? find(entry.parent) : undefined
  )
    chain.push(entry);
  return chain;
}

/** Whether an ancestry ends inside a launch. A process on Windows gets no new parent when its own has gone. */
export function isCutShort(ancestry: ProcessEntry[]): boolean {
  const top = ancestry.at(-1);
  return top?.parent === 0 && top.isFromKeeper === true;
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
  const tree = await platform.processTree();
  const first = tree.find(root);
  const family = first ? [first] : [];
  const job = new Map<number, JobMember>();
  for (const { pid, parent, group: own, name, commandLine } of family) {
    // A shell's background jobs are no part of what it does in the foreground.
    if (own === group || (job.has(parent) && parent !== root)) {
      const file = basename(platform.executableOf(pid) ?? '') || name;
      job.set(pid, { pid, name, file, argv: platform.argumentsOf(pid) ?? commandLine.split(' ') });
    }
    if (family.length < MAX_FAMILY) family.push(...tree.childrenOf(pid));
  }
  return [...job.values()];
}
