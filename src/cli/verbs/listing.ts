// The verbs that tell what there is, and what happens.

import { type Invocation, shellWord } from '../invocation.ts';
import { describeExit, describeProcesses, describeState, terminalTable } from '../summaries.ts';
import { facts } from '../table.ts';
import { toJson } from '../text.ts';

export async function list(invocation: Invocation, { here }: { here?: boolean }): Promise<void> {
  const terminals = await invocation.client.list({ workspaceOf: here ? process.cwd() : undefined });
  const runningFirst = terminals.toSorted((a, b) => Number(b.state === 'running') - Number(a.state === 'running'));
  invocation.report(
    runningFirst,
    terminals.length > 0 ? terminalTable(runningFirst).join('\n') : 'No terminals. Open one with: berth',
  );
}

export async function get(invocation: Invocation, reference: string): Promise<void> {
  const terminal = await invocation.client.get(reference);
  const { exit, foreground, survivors = [], keeperAlive, keeperReachable } = terminal;
  const text = facts([
    ['name', terminal.name],
    ['id', terminal.id],
    ['state', exit ? describeExit(exit) : describeState(terminal)],
    ['status', terminal.status.state],
    ['command', terminal.command.map(shellWord).join(' ')],
    ['pid', terminal.pid],
    ['foreground', foreground && describeProcesses([foreground])],
    ['survivors', describeProcesses(survivors)],
    ['title', terminal.title],
    ['directory', terminal.cwd],
    ['workspace', terminal.workspace],
    ['profile', terminal.profile],
    ['size', `${terminal.cols}x${terminal.rows} (${terminal.sizePolicy})`],
    ['viewers', terminal.viewers],
    ['keeper', keeperReachable ? 'alive' : keeperAlive ? 'alive, not answering' : 'dead'],
    ['screen', terminal.screenReset && 'was reset, since its output could not be replayed'],
    ['epoch', terminal.epoch],
    ['sequence', terminal.sequence],
    ['created', terminal.createdAt],
    ['ended', terminal.endedAt],
  ]);
  invocation.report(terminal, text);
}

export async function events({ client, isJson }: Invocation, { after }: { after?: number }): Promise<void> {
  for await (const event of client.events({ after })) {
    const { time, type, terminal, data } = event;
    const line = isJson ? toJson(event) : `${time}  ${type.padEnd(18)}  ${(terminal ?? '').padEnd(8)}  ${toJson(data)}`;
    await new Promise((resolve) => process.stdout.write(`${line}\n`, resolve));
  }
}
