// The verbs that change a terminal.

import type { Grid } from '../../protocol/grid.ts';
import type { KillRequest } from '../../protocol/schemas.ts';
import type { Invocation } from '../invocation.ts';
import { describeProcesses } from '../summaries.ts';
import { printable } from '../text.ts';

export async function resize(invocation: Invocation, terminal: string, grid: Grid): Promise<void> {
  invocation.report(await invocation.client.resize(terminal, grid));
}

export async function signal(invocation: Invocation, terminal: string, name: string): Promise<void> {
  invocation.report(await invocation.client.signal(terminal, name));
}

export async function rename(invocation: Invocation, terminal: string, name: string): Promise<void> {
  invocation.report(await invocation.client.rename(terminal, name));
}

export async function restart(invocation: Invocation, terminal: string): Promise<void> {
  invocation.report(await invocation.client.restart(terminal, invocation.caller()));
}

export async function remove(invocation: Invocation, terminal: string): Promise<void> {
  invocation.report(await invocation.client.remove(terminal));
}

export async function kill(invocation: Invocation, terminal: string, options: KillRequest): Promise<void> {
  const killed = await invocation.client.kill(terminal, options);
  const { name, ended, spared } = killed;
  const lines = [
    ended.length > 0 ? `Ended ${name}: ${describeProcesses(ended)}` : `${name} had already ended.`,
    ...(spared.length > 0 ? [`Spared: ${describeProcesses(spared)}`] : []),
  ];
  invocation.report(killed, lines.map(printable).join('\n'));
}
