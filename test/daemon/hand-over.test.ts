// The keeper may die at any moment: the daemon hands its terminals to a new one.

import { existsSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { release } from 'node:os';
import { expect } from 'vitest';
import { connect } from '../../dist/client.js';
import { linkOrEmpty } from '../../src/platform/files.ts';
import { BERTH, descriptors, eventually, isAlive, test } from '../support/home.ts';

const keeperOf = async ({ client }) => (await client.status()).keepers[0].pid;
const mastersOf = (pid) =>
  readdirSync(`/proc/${pid}/fd`).filter(
    (fd) => existsSync(`/proc/${pid}/fd/${fd}`) && /ptmx/.test(readlinkSync(`/proc/${pid}/fd/${fd}`)),
  );
/** Earlier kernels forget the exit code of a process once init has reaped it. */
const keepsExitCodes = release().localeCompare('6.15', 'en', { numeric: true }) >= 0;

test('an exited terminal outlives keepers without a descriptor of its own, and one that was removed stays away', async ({
  home,
}) => {
  await home.open('exec cat');
  const { daemon } = await home.client.status();
  const stores = () =>
    readdirSync(`/proc/${daemon.pid}/fd`).filter((fd) => linkOrEmpty(`/proc/${daemon.pid}/fd/${fd}`).includes('memfd'))
      .length;
  await eventually(() => expect(stores()).toBe(2));
  const [kept, removed] = [await home.open('echo kept'), await home.open('echo removed')];
  await Promise.all([kept, removed].map((terminal) => home.ends(terminal)));
  await eventually(() => expect(stores()).toBe(2));
  await home.client.remove(removed.id);
  await home.killKeeper();
  await home.killKeeper();
  expect(await home.text(kept)).toBe('kept');
  expect(await home.client.list()).toMatchObject([{ state: 'running' }, { id: kept.id, exit: { code: 0 } }]);
});

test('live, parked and exited terminals go on, through the deaths of keepers and daemons in turn', async ({ home }) => {
  const { client } = home;
  home.configure('park_after = "0ms"');
  const [parked, exited] = [await home.open('seq 100; exec cat'), await home.open('seq 50; exit 3')];
  const live = await home.puppet({ name: 'live' });
  const view = await home.view(live).ready;
  const recording = await client.record(live.id, true);
  await live.print('red: \x1b[3');
  await home.shows(parked, '^100$');
  const describe = async () => {
    const all = await Promise.all([parked, exited].map(({ id }) => client.get(id)));
    return all.map(({ pid, epoch, state, exit, sequence, parked }) => ({ pid, epoch, state, exit, sequence, parked }));
  };
  await eventually(async () => expect(await describe()).toMatchObject([{ parked: true }, { parked: true }]));
  const before = await describe();

  await home.killKeeper();
  expect(await describe()).toEqual(before);
  await live.print('1mhere\x1b[m');
  await view.attachment.write('typed');
  await eventually(() => expect([view.screen.rows()[0], live.input()]).toEqual(['red: here', 'typed']));
  expect(view).toMatchObject({ connections: 1, snapshots: 1 });

  await home.killDaemon();
  await home.killKeeper();
  await home.killDaemon();
  expect(await describe()).toEqual(before);
  for (const [terminal, count] of [
    [parked, 100],
    [exited, 50],
  ])
    expect((await home.text(terminal, { scrollback: true })).split('\n').map(Number)).toEqual(
      Array.from({ length: count }, (_, index) => index + 1),
    );
  expect(await home.text(live, { ansi: true })).toContain('\x1b[0;31mhere');
  await client.record(live.id, false);
  expect(readFileSync(recording.path, 'utf8')).toContain('here');
  expect((await home.berth(['get', 'live'])).stdout).toMatch(/hand-overs +2 to a new keeper\n/);
  expect((await home.berth(['doctor'])).stdout).toContain('terminals outlive their keeper, and 3 did');
  expect(await client.restart(live.id)).not.toHaveProperty('handOvers');
});

test('calls that a keeper dies with take effect once, also if its successor dies before it answers', async ({
  home,
}) => {
  const { client } = home;
  const [shell, puppet] = [await home.shell(), await home.puppet()];
  const { attachment } = await home.view(puppet).ready;
  const gated = (name) => `echo $$ >${name}; echo before; until [ -e go ]; do sleep 0.02; done; echo after; exit 7`;
  const execs = [
    client.exec({ terminal: shell.id, command: `(${gated('typed')})`, timeoutMs: 0 }),
    client.exec({ command: gated('piped'), tty: false, cwd: home.work, timeoutMs: 0 }),
  ];
  await eventually(() => ['typed', 'piped'].map((name) => home.file(name)));
  const { daemon, keepers } = await client.status();

  process.kill(keepers[0].pid, 'SIGSTOP');
  attachment.write('once');
  const opened = home.open('echo started >>starts; exec cat');
  const resized = client.resize(puppet.id, { cols: 50, rows: 10 });
  process.kill(keepers[0].pid, 'SIGKILL');
  const successor = await eventually(() => {
    const children = readFileSync(`/proc/${daemon.pid}/task/${daemon.pid}/children`, 'utf8').split(' ').map(Number);
    const found = children.find((pid) => pid && pid !== keepers[0].pid && isAlive(pid));
    expect(readFileSync(`/proc/${found}/cmdline`, 'utf8')).toContain('keeper');
    return found;
  });
  process.kill(successor, 'SIGKILL');

  expect(await resized).toMatchObject({ cols: 50, rows: 10 });
  await client.write((await opened).id, { text: 'alive\n' });
  await home.shows(await opened, 'alive\nalive');
  await attachment.delivered();
  writeFileSync(home.path('go'), '');
  const [typed, piped] = await Promise.all(execs);
  expect(typed).toMatchObject({ outcome: 'exited', exitCode: 7, output: 'before\nafter' });
  expect(piped).toMatchObject({ outcome: 'exited', output: 'before\nafter\n' });
  expect(keepsExitCodes ? [7] : [7, null]).toContain(piped.exitCode);
  expect([puppet.input(), home.file('starts')]).toEqual(['once', 'started\n']);
  expect(await client.journal({ terminal: shell.id })).toMatchObject([{ exitCode: 7 }]);
});

test('an adopted terminal keeps its secrets, takes signals, and leaves nothing behind when it ends', async ({
  home,
}) => {
  const { client } = home;
  const bystander = await home.open('exec cat');
  const { daemon } = await client.status();
  const asker = await home.open('stty -echo; echo Password:; read word; echo ok; read x; echo "is $word"; exec cat');
  await home.shows(asker, 'Password:');
  const request = await client.requestInput(asker.id, { reason: 'A test', secret: true });
  await client.respond(request.id, { value: 'swordfish' });
  const parent = await home.open('(setsid sleep 600 & echo $! >stray); echo ready; exec cat');
  await Promise.all([home.shows(asker, '^ok$'), home.shows(parent, 'ready')]);
  await home.killKeeper();

  await client.write(asker.id, { text: '\n' });
  await home.shows(asker, '^is \\*{9}$');
  await client.signal(asker.id, 'TERM');
  const { exit } = await home.ends(asker);
  expect(keepsExitCodes ? ['SIGTERM'] : ['SIGTERM', null]).toContain(exit.signal);
  const { ended } = await client.kill(parent.id);
  expect(ended.map(({ pid }) => pid).sort()).toEqual([parent.pid, Number(home.file('stray'))].sort());

  // No later program inherits a duplicate, and neither process keeps one of a PTY that has closed.
  const later = await home.open(undefined, { command: ['cat'] });
  await eventually(() => expect(descriptors(later.pid)).toBe(3));
  await client.kill(later.id);
  for (const pid of [daemon.pid, await keeperOf(home)]) await eventually(() => expect(mastersOf(pid)).toHaveLength(1));
  expect(await client.get(bystander.id)).toMatchObject({ state: 'running', childAlive: true });
});

test('what an agent started does not act as the owner once its keeper has died, even without its marker', async ({
  home,
}) => {
  const { client } = home;
  const { socket } = await client.status();
  const { token } = await client.startRun({ name: 'worker', workspaceOf: home.work });
  const run = connect({ url: `unix:${socket}`, token });
  const who = (name) => `env -i BERTH_HOME=${home.dir} ${process.execPath} ${BERTH} --json token list >${name}`;
  writeFileSync(home.path('orphan'), `ulimit -x hard; until [ -e go ]; do sleep 0.02; done; ${who('from-orphan')}`);
  const line = `(env -i setsid bash orphan &); echo ready; until [ -e go ]; do sleep 0.02; done; ${who('from-child')}; cat`;
  const request = { command: ['sh', '-c', line], cwd: home.work, requestId: 'open', timeoutMs: 1 };
  const { approval } = await run.open(request).catch((error) => error);
  await client.approve(approval);
  await home.shows(await run.open(request), 'ready');
  await home.killKeeper();
  writeFileSync(home.path('go'), '');
  for (const name of ['from-child', 'from-orphan'])
    expect(await eventually(() => JSON.parse(home.file(name)))).toMatchObject({ error: { code: 'forbidden' } });
  expect(await home.json(['token', 'list'])).not.toHaveProperty('error');
});
