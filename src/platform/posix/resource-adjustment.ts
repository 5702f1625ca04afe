// Starts a program with the niceness and limits of whoever opened its terminal.

import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Limit, Resources } from '../../protocol/resources.ts';
import { attainable } from '../../protocol/resources.ts';
import { ownResources } from '../resources.ts';

const TOOL_FOLDERS = ['/usr/bin', '/bin', '/run/current-system/sw/bin'];
const MAX_TOOL_POLLS = 500;

function findTool(name: string): string | undefined {
  return TOOL_FOLDERS.map((folder) => `${folder}/${name}`).find(existsSync);
}

export interface Adjuster {
  processName(pid: number): string | undefined;
  setLimit(pid: number, name: string, limit: Limit): void;
  /** The name of the program through which the PTY library starts every other, if it uses one. */
  spawnHelper?: string;
}

export interface Adjustment {
  /** What goes before the command. Empty if the program is to have what this process has. */
  prefix: string[];
  /** Call this straight after the fork. It resolves once the spawn helper and the prefix's tools have execed the program. */
  finish(pid: number, started: Promise<void>): Promise<void>;
}

/**
 * No code of ours can run between fork and exec, and this process could not take back what it set on itself. So nice(1)
 * and prlimit(1) do it, which keep the pid and the environment. Without prlimit(1), the limits are set from outside.
 */
export function adjustmentFor(wanted: Resources | undefined, adjuster: Adjuster): Adjustment {
  const { processName, setLimit, spawnHelper } = adjuster;
  const own = ownResources();
  const { niceness, limits } = wanted ? attainable(wanted, own) : own;
  const changed = Object.entries(limits).filter(
    ([name, { soft, hard }]) => soft !== own.limits[name]?.soft || hard !== own.limits[name]?.hard,
  );
  const flags = changed.map(([name, { soft, hard }]) => `--${name}=${soft ?? 'unlimited'}:${hard ?? 'unlimited'}`);
  const nice = niceness !== own.niceness && findTool('nice');
  const limiter = changed.length > 0 && findTool('prlimit');
  const prefix = [
    ...(nice ? [nice, '-n', `${niceness - own.niceness}`, '--'] : []),
    ...(limiter ? [limiter, ...flags, '--'] : []),
  ];
  const tools = [spawnHelper, nice && 'nice', limiter && 'prlimit'].filter(Boolean);
  return {
    prefix,
    async finish(pid, started) {
      if (!limiter) for (const [name, limit] of changed) setLimit(pid, name, limit);
      await started;
      const isInTool = (): boolean => tools.length > 0 && tools.includes(processName(pid));
      for (let polls = 0; polls < MAX_TOOL_POLLS && isInTool(); polls++) await sleep(1);
    },
  };
}
