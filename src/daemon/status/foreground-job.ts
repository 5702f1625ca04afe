// The processes in a terminal's foreground that could be a coding agent.

import type { Process } from '../../agents/recognition.ts';
import { platform } from '../../platform/index.ts';
import { isPowerShell } from '../shell-analysis/powershell.ts';

/** These start an agent and stay. Any other program's children are its own business, as an editor's plug-ins are. */
const LAUNCHER =
  /^(node|nodejs|MainThread|node-MainThread|bun|bunx|deno|npm|npx|pnpm|yarn|uvx?|mise|[Pp]ython[\d.]*|(ba|da|z)?sh)\b/;
const MAX_PROCESSES = 8;

export interface JobProcess extends Process {
  pid: number;
}

export function processOf(pid: number, name = platform.processName(pid) ?? ''): JobProcess {
  return { pid, name, argv: platform.argumentsOf(pid) ?? [] };
}

/** PowerShell has no job control, so what it runs is its newest child in its own group. */
export async function programRunByPowerShell(group: number): Promise<{ pid: number; name: string } | undefined> {
  const children = (await platform.processTree()).childrenOf(group).filter((child) => child.group === group);
  const [newest] = children.sort((a, b) => platform.startOf(b) - platform.startOf(a));
  return newest && { pid: newest.pid, name: newest.name };
}

/** Returns the job's leader and then what launchers have started. Empty where the OS does not tell. */
export async function foregroundJobOf(root: number): Promise<JobProcess[]> {
  const leader = platform.foregroundOf(root);
  if (!leader) return [];
  const job = [leader];
  for (const { pid, name } of job) {
    // PowerShell has no job control, so it leads the job of whatever it runs.
    if (!LAUNCHER.test(name) && !isPowerShell(name)) continue;
    const children = (await platform.processTree()).childrenOf(pid).filter(({ group }) => group === leader.pid);
    job.push(...children.slice(0, MAX_PROCESSES - job.length));
  }
  return job.map(({ pid, name }) => processOf(pid, name));
}
