// `berth host`, and `berth stdio`, which a gateway runs over ssh.

import { hostname } from 'node:os';
import { age, plural, printable } from '../../common/text.ts';
import { BerthError, codeOf, messageOf } from '../../protocol/errors.ts';
import type { BrokerInfo, HostInfo, JoinRequest, Switched } from '../../protocol/hosts.ts';
import { LOCAL_HOST } from '../../protocol/names.ts';
import { CLOSE_DAEMON_STOPPED } from '../../protocol/stream.ts';
import { API_PREFIX, EXIT_DAEMON_STOPPED, LINK_GREETING, LINK_VERSION } from '../../protocol/version.ts';
import { absolute, type Invocation } from '../invocation.ts';
import { confirm } from '../prompts.ts';
import { table } from '../table.ts';

type Files = NonNullable<JoinRequest['files']>;

const COLUMNS = ['NAME', 'STATE', 'BY', 'TERMINALS', 'VERSION', 'PINNED'].map((title) => ({ title, least: 12 }));

function hostCells({ name, state, lastSeenAt, transport, address, terminals, version, pinned }: HostInfo): string[] {
  const way = transport === 'local' ? '' : `${transport} ${address ?? ''}`.trim();
  return [name, lastSeenAt ? `${state} ${age(lastSeenAt)}` : state, way, `${terminals}`, version ?? '', pinned ?? ''];
}

function brokerLines({ servers, name, gateway, connected, problem, key, removed = [] }: BrokerInfo): string[] {
  if (servers.length === 0) return [];
  const roles = [name && `the host ${name}`, gateway && 'a gateway'].filter(Boolean).join(' and ');
  return [
    `${connected ? 'Joined to' : 'Trying to join'} ${servers.join(', ')} as ${roles}. ${problem ?? ''}`.trim(),
    ...(gateway ? [`A host lets this gateway in with: berth host trust ${key}`] : []),
    ...(name ? [`A gateway makes sure that it reaches this host with: berth host accept ${name} ${key}`] : []),
    ...(gateway && removed.length > 0
      ? [`Removed: ${removed.join(', ')}. Bring one back with: berth host accept NAME`]
      : []),
  ].map(printable);
}

export async function list(invocation: Invocation): Promise<void> {
  const { client } = invocation;
  const [all, broker] = await Promise.all([client.hosts(), client.broker().catch(() => undefined)]);
  const problems = all.flatMap(({ name, problem }) => (problem ? printable(`${name}: ${problem}`) : []));
  const notes = [...problems, ...(broker ? brokerLines(broker) : [])];
  const advice = all.length === 1 && notes.length === 0 ? ['Add one with: berth host add NAME user@box'] : notes;
  invocation.report(
    all,
    [...table(COLUMNS, all.map(hostCells)), ...(advice.length > 0 ? ['', ...advice] : [])].join('\n'),
  );
}

function reportOnline(invocation: Invocation, host: HostInfo): void {
  const { name, terminals } = host;
  invocation.report(
    host,
    `${name} is online, with ${plural(terminals, 'running terminal')}. Open one with: berth open --host ${name}`,
  );
}

export async function add(
  invocation: Invocation,
  name: string,
  target: string,
  sshArguments: string[],
  { command, pin }: { command?: string; pin?: string },
): Promise<void> {
  const { callerEnv } = invocation.caller();
  // The daemon runs ssh from another directory.
  const anchored = sshArguments.map((word, index) =>
    /^-[Fi]$/.test(sshArguments[index - 1] ?? '') && !/^(~|none$)/.test(word) ? absolute(word) : word,
  );
  reportOnline(
    invocation,
    await invocation.client.addHost({ name, target, sshArguments: anchored, command, pinned: pin, callerEnv }),
  );
}

export async function reconnect(invocation: Invocation, name: string): Promise<void> {
  const { callerEnv } = invocation.caller();
  reportOnline(invocation, await invocation.client.reconnectHost(name, { callerEnv }));
}

export async function remove(invocation: Invocation, name: string): Promise<void> {
  const removed = await invocation.client.removeHost(name);
  const more = removed.transport === 'nats' ? ` Bring it back with: berth host accept ${name}` : '';
  invocation.report(removed, `Removed ${name}. Its terminals go on running there.${more}`);
}

export async function join(
  invocation: Invocation,
  urls: string[],
  { name, gateway, trust: keys = [], ...given }: Files & { name?: string; gateway?: boolean; trust?: string[] },
): Promise<void> {
  const { client } = invocation;
  for (const key of keys) await client.trustGateway({ key });
  const joined = await client.joinBroker({
    servers: urls.flatMap((url) => url.split(',')),
    name: name ?? (gateway ? undefined : hostname().replace(/\..*/, '')),
    gateway,
    files: Object.fromEntries(Object.entries(given).map(([kind, path]) => [kind, absolute(path)])),
    callerEnv: invocation.caller().callerEnv,
  });
  const hasGateway = !joined.name || (await client.tokens()).some(({ type }) => type === 'gateway');
  const advice = hasGateway ? [] : ['No gateway is trusted yet. Let one in with: berth host trust KEY'];
  invocation.report(joined, [...brokerLines(joined), ...advice].join('\n'));
}

export async function leave(invocation: Invocation): Promise<void> {
  invocation.report(await invocation.client.leaveBroker(), 'Left the broker. No terminal has ended.');
}

export async function key(invocation: Invocation, name = LOCAL_HOST): Promise<void> {
  const { client } = invocation;
  const { key } =
    name === LOCAL_HOST ? await client.broker() : ((await client.hosts()).find((host) => host.name === name) ?? {});
  if (!key) throw new BerthError('host_not_found', `No broker's host "${name}" is listed with a key. See: berth host`);
  invocation.report({ key }, key);
}

export async function accept(invocation: Invocation, name: string, key: string | undefined): Promise<void> {
  const accepted = await invocation.client.acceptHost(name, { key });
  const proof = accepted.key ? `, if it has the key ${accepted.key}` : '';
  invocation.report(accepted, `${name} is let in from the broker${proof}. See how it is with: berth host`);
}

export async function trust(
  invocation: Invocation,
  key: string,
  { expires, ...options }: { name?: string; scope?: 'observe' | 'exec'; expires?: number },
): Promise<void> {
  const token = await invocation.client.trustGateway({ ...options, key, expiresInMs: expires });
  const extent = token.scope === 'exec' ? 'run anything in this account' : 'watch every terminal here';
  invocation.report(token, `That gateway may now ${extent}. Undo it with: berth token revoke ${token.id}`);
}

interface SwitchOptions {
  workspace?: string;
  on?: string;
  endOld?: boolean;
}

function requestSwitch(
  invocation: Invocation,
  host: string,
  directory: string | undefined,
  { workspace = '.', on }: SwitchOptions,
  mapOnly: boolean,
): Promise<Switched> {
  return invocation.client.switchHost({
    ...{
      ...invocation.caller(),
      host,
      on,
      mapOnly,
      workspaceOf: (on ?? LOCAL_HOST) === LOCAL_HOST ? absolute(workspace) : workspace,
    },
    directory: directory !== undefined && host === LOCAL_HOST ? absolute(directory) : directory,
  });
}

export async function map(
  invocation: Invocation,
  host: string,
  directory: string,
  options: SwitchOptions,
): Promise<void> {
  const mapped = await requestSwitch(invocation, host, directory, options, true);
  invocation.report(mapped, printable(`On ${host} this workspace is ${mapped.directories[host]}.`));
}

async function switchHost(
  invocation: Invocation,
  host: string,
  directory: string | undefined,
  options: SwitchOptions,
): Promise<void> {
  const switched = await requestSwitch(invocation, host, directory, options, false);
  const { moved, left, directories } = switched;
  const say = (line: string): unknown => invocation.isJson || process.stdout.write(`${printable(line)}\n`);
  say(`This workspace is now on ${host}, in ${directories[host]}.`);
  for (const { name, newName } of moved) say(`  ${name} continues as ${newName}`);
  for (const { name, reason } of left) say(`  ${name} stays where it is. ${reason}`);
  const asks = moved.length > 0 && invocation.isInteractive && !invocation.isJson;
  if (options.endOld || (asks && (await confirm(`End the ${plural(moved.length, 'old terminal')}?`)))) {
    // This command may be running in one of the old terminals, so that one is killed last.
    const isOwn = ({ from }: Switched['moved'][0]): number => Number(from === process.env.BERTH_TERMINAL);
    for (const { from, name } of moved.toSorted((a, b) => isOwn(a) - isOwn(b)))
      await invocation.client.kill(from).catch((error) => {
        const isUnknown = codeOf(error) === 'host_interrupted' || codeOf(error) === 'daemon_unreachable';
        const outcome = isUnknown ? 'may not have ended' : 'was not ended';
        process.stderr.write(`berth: ${printable(`${name} ${outcome}: ${messageOf(error)}`)}\n`);
        invocation.exitCode = 1;
      });
  } else if (moved.length > 0)
    say(`The old ones go on running. berth kill ends each: ${moved.map(({ from }) => from).join(' ')}`);
  invocation.report(switched);
}

export { switchHost as switch };

/** Joins standard input and output to this machine's daemon, for a gateway that has logged in. */
export async function stdio({ local, client }: Invocation, { start }: { start: boolean }): Promise<void> {
  const { stdin, stdout } = process;
  if (stdin.isTTY) throw new BerthError('invalid_request', 'This is what berth host add runs over ssh.');
  if (!start && !(await local.isListening())) process.exit(EXIT_DAEMON_STOPPED);
  if ((await client.whoami()).scope !== 'owner')
    throw new BerthError('forbidden', 'Only the owner can let a gateway in.');
  let isOpen = false;
  const socket = await local.openSocket(`${API_PREFIX}/link`, {
    open() {
      isOpen = true;
      socket.send(Buffer.from(JSON.stringify(process.env)));
      stdout.write(`\n${LINK_GREETING}${LINK_VERSION}\n`);
      stdin.on('data', socket.send).on('end', () => process.exit(0));
    },
    message: (bytes) => void stdout.write(bytes),
    close(code) {
      const cause = isOpen
        ? 'Its daemon has gone.'
        : 'The daemon there is too old. Restart it with: berth daemon restart';
      process.stderr.write(`${cause}\n`);
      stdout.write('', () => process.exit(code === CLOSE_DAEMON_STOPPED ? EXIT_DAEMON_STOPPED : 1));
    },
  });
}
