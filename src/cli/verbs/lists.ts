// The verbs that list terminals and events.

import { setTimeout as sleep } from 'node:timers/promises';
import { printable, shellWord } from '../../common/text.ts';
import { describeActor } from '../../protocol/actors.ts';
import { describeExit } from '../../protocol/attention.ts';
import { LOCAL_HOST } from '../../protocol/names.ts';
import { byAttentionAndRepository } from '../../protocol/repositories.ts';
import type { ListPage, TerminalInfo } from '../../protocol/schemas.ts';
import { CSI, setMode } from '../../screen/ansi.ts';
import type { Invocation } from '../invocation.ts';
import { restoreNotices } from '../restore-notice.ts';
import { describeBranch, describeListeners, describeProcesses, describeState, terminalTable } from '../summaries.ts';
import { facts } from '../table.ts';
import { toJson } from '../text.ts';

/** How often last lines and ages are refreshed. A change of status is shown at once. */
const REFRESH_MS = 1000;

interface ListOptions {
  here?: boolean;
  watch?: boolean;
  limit?: number;
  cursor?: string;
}

/** A page keeps the API's order, so that pages can be joined. */
async function fetchList({ client }: Invocation, { here, watch, limit, cursor }: ListOptions): Promise<ListPage> {
  const request = { repositoryOf: here ? process.cwd() : undefined, fresh: watch ? undefined : true };
  if (!limit && cursor === undefined)
    return { terminals: byAttentionAndRepository(await client.list(request)), next: undefined };
  return client.listPage({ ...request, limit: limit === 0 ? Number.MAX_SAFE_INTEGER : limit, cursor });
}

export async function list(invocation: Invocation, options: ListOptions): Promise<void> {
  const { client, isJson } = invocation;
  const none = options.cursor === undefined ? 'No terminals. Open one with: berth' : 'No more terminals.';
  const linesOf = (terminals: TerminalInfo[]): string[] => (terminals.length > 0 ? terminalTable(terminals) : [none]);
  if (!options.watch) {
    const { terminals, next } = await fetchList(invocation, options);
    if (isJson) return invocation.report(terminals);
    invocation.report(terminals, linesOf(terminals).join('\n'));
    // On standard error, so that the table stays all that a pipe gets.
    for (const notice of restoreNotices(terminals)) process.stderr.write(`${notice}\n`);
    if (next) process.stderr.write(`For the next page, give: --cursor ${printable(next)}\n`);
    return;
  }

  const isScreen = process.stdout.isTTY && !isJson;
  const events = client.events();
  let nextEvent = events.next();
  let shown = '';
  if (isScreen) {
    process.stdout.write(setMode(1049, true));
    for (const signal of ['SIGINT', 'SIGTERM'])
      process.on(signal, () => process.stdout.write(setMode(1049, false), () => process.exit(0)));
  }
  for (await client.status(); ; ) {
    // Watching must not restart a daemon after `daemon stop` or `shutdown`.
    const isRunning = await invocation.transport.isListening();
    const terminals = isRunning ? (await fetchList(invocation, options)).terminals : [];
    const lines = isRunning ? linesOf(terminals) : ['The daemon is not running.'];
    const page = `${CSI}H${lines
      .slice(0, process.stdout.rows - 1)
      .map((line) => `${CSI}2K${line}\n`)
      .join('')}${CSI}J`;
    const text = isJson ? `${toJson(terminals)}\n` : isScreen ? page : `${lines.join('\n')}\n\n`;
    if (text !== shown) process.stdout.write(text);
    shown = text;
    if (await Promise.race([nextEvent, sleep(REFRESH_MS)])) nextEvent = events.next();
  }
}

/** A terminal that is gone, or out of the caller's reach, is known only by its id. */
function nameOf({ client }: Invocation, id: string): Promise<string> {
  return client.get(id).then(
    ({ name }) => `${name} (${id})`,
    () => id,
  );
}

function describeHandOvers({ count, interruptedWrites }: NonNullable<TerminalInfo['handOvers']>): string {
  return `${count} to a new keeper${interruptedWrites > 0 ? `, ${interruptedWrites} while input was being written` : ''}`;
}

export async function get(invocation: Invocation, reference: string): Promise<void> {
  const terminal = await invocation.client.get(reference, { fresh: true });
  const { git, exit, status, harness, foreground, survivors = [], keeperAlive, keeperReachable, handOvers } = terminal;
  const from = terminal.startedBy?.terminal;
  const text = facts([
    ['name', terminal.name],
    ['id', terminal.id],
    ['host', terminal.host !== LOCAL_HOST && terminal.host],
    ['restorable', terminal.restorable && 'yes, with berth restore'],
    ['moved to', terminal.movedTo],
    ['state', terminal.state === 'lost' ? 'was lost' : exit ? describeExit(exit) : describeState(terminal)],
    ['status', `${status.state}${status.message ? `: ${status.message}` : ''} (by ${status.source})`],
    ['since', status.since && `${status.since}${status.unread ? ', unread' : ''}`],
    ['agent', terminal.agent?.kind],
    ['conversation', terminal.agent?.conversation],
    ['harness', harness && harness.state + (harness.needsResume ? '; resume it with berth restart' : '')],
    ['recording', terminal.recording],
    ['journal', terminal.auditBlocked && 'cannot be written, so input is blocked'],
    ['command', terminal.command.map(shellWord).join(' ')],
    ['pid', terminal.pid],
    ['foreground', foreground && describeProcesses([foreground])],
    ['survivors', describeProcesses(survivors)],
    ['ports', describeListeners(terminal)],
    ['title', terminal.title],
    ['directory', terminal.cwd],
    ['workspace', terminal.workspace],
    ['repository', git?.repository],
    ['branch', git && describeBranch(git)],
    ['changed files', git?.changed],
    ['profile', terminal.profile],
    ['size', `${terminal.cols}x${terminal.rows} (${terminal.sizePolicy})`],
    ['opened by', describeActor(terminal.openedBy)],
    ['opened from', from && (await nameOf(invocation, from))],
    ['controller', terminal.controller && describeActor(terminal.controller)],
    ['viewers', terminal.viewers],
    ['watched by', terminal.watchers.map(describeActor).join(', ')],
    ['keeper', keeperReachable ? 'alive' : keeperAlive ? 'alive, not answering' : 'dead'],
    ['hand-overs', handOvers && describeHandOvers(handOvers)],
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
