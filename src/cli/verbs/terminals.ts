// The verbs that change a terminal.

import { untilApproved } from '../../client/approval-wait.ts';
import { printable, shellWord } from '../../common/text.ts';
import { describeActor } from '../../protocol/actors.ts';
import { BerthError, codeOf } from '../../protocol/errors.ts';
import type { Grid } from '../../protocol/grid.ts';
import { DEFAULT_WAIT_MS } from '../../protocol/limits.ts';
import type { Killed, KillRequest, RestartRequest } from '../../protocol/schemas.ts';
import type { Invocation } from '../invocation.ts';
import { forEachTerminal } from '../several-terminals.ts';
import { describeProcesses } from '../summaries.ts';

/** Waits for approval if the call needs it, as it may when an agent runs `berth`. */
function approved<Answer>({ client }: Invocation, call: () => Promise<Answer>): Promise<Answer> {
  return untilApproved(client, call, DEFAULT_WAIT_MS);
}

export async function resize(invocation: Invocation, terminal: string, grid: Grid): Promise<void> {
  invocation.report(await invocation.client.resize(terminal, grid));
}

export async function signal(invocation: Invocation, terminal: string, name: string): Promise<void> {
  invocation.report(await approved(invocation, () => invocation.client.signal(terminal, name)));
}

export async function rename(invocation: Invocation, terminal: string, name: string): Promise<void> {
  invocation.report(await invocation.client.rename(terminal, name));
}

export function restart(invocation: Invocation, terminals: string[], { env }: RestartRequest): Promise<void> {
  return forEachTerminal(invocation, terminals, {
    run: (terminal) => invocation.client.restart(terminal, { ...invocation.caller(), env }),
  });
}

export function remove(invocation: Invocation, terminals: string[]): Promise<void> {
  return forEachTerminal(invocation, terminals, {
    run: (terminal) => approved(invocation, () => invocation.client.remove(terminal)),
  });
}

function describeKill({ name, ended, spared }: Killed): string {
  const lines = [
    ended.length > 0 ? `Ended ${name}: ${describeProcesses(ended)}` : `${name} had already ended.`,
    ...(spared.length > 0 ? [`Spared: ${describeProcesses(spared)}`] : []),
  ];
  return lines.map(printable).join('\n');
}

export function kill(invocation: Invocation, terminals: string[], options: KillRequest): Promise<void> {
  return forEachTerminal(invocation, terminals, {
    run: (terminal) => approved(invocation, () => invocation.client.kill(terminal, options)),
    describe: describeKill,
  });
}

export async function take(invocation: Invocation, reference: string, { from }: { from?: string }): Promise<void> {
  const { client } = invocation;
  const taken = await client.take(reference, { from }).catch(async (error) => {
    if (codeOf(error) !== 'confirmation_required') throw error;
    const { id, name, controller } = await client.get(reference);
    const situation = `${controller?.name} has ${name}, and would be interrupted.`;
    if (!invocation.isInteractive)
      throw new BerthError('confirmation_required', `${situation} Confirm with --from and their name.`);
    const { confirm } = await import('../prompts.ts');
    if (await confirm(printable(`${situation} Take it from them?`))) return client.take(id, { from: controller?.name });
    throw new BerthError('cancelled', `${controller?.name} keeps it.`);
  });
  invocation.report(
    taken,
    printable(
      `You control ${taken.name}. Hand it back with: berth yield ${shellWord(await invocation.referenceTo(taken.id))}`,
    ),
  );
}

async function yieldControl(invocation: Invocation, reference: string): Promise<void> {
  const terminal = await invocation.client.yield(reference);
  const { name, controller } = terminal;
  invocation.report(
    terminal,
    printable(`${name} is ${controller ? `back with ${describeActor(controller)}` : 'free'}.`),
  );
}

export { yieldControl as yield };
