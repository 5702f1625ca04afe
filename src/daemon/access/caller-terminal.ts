// Finds the terminal that a local caller runs in, from its process. A variable could be missing, stale or forged.

import type { ProcessEntry } from '../../platform/platform.ts';
import { ancestryOf, isCutShort } from '../../platform/process-tree.ts';
import type { Registry } from '../terminals/registry.ts';
import type { Terminal } from '../terminals/terminal.ts';

export interface CallerTerminal {
  terminal: Terminal;
  /** The caller and then each parent in turn, up to the terminal's program. */
  ancestry: ProcessEntry[];
}

export async function terminalOfCaller(
  registry: Registry,
  peer: number | undefined,
): Promise<CallerTerminal | undefined> {
  if (peer === undefined) return undefined;
  const programs = new Map(registry.running().map((terminal) => [terminal.record.pid, terminal]));
  const ancestry = await ancestryOf(peer);
  // Git's bash leaves most programs without a parent. They are still on the terminal's console.
  const session = isCutShort(ancestry) ? ancestry.at(-1)?.session : undefined;
  if (session !== undefined && programs.has(session)) ancestry.push(...(await ancestryOf(session)));
  const top = ancestry.findIndex(({ pid }) => programs.has(pid));
  const terminal = programs.get(ancestry[top]?.pid ?? 0);
  return terminal && { terminal, ancestry: ancestry.slice(0, top + 1) };
}
