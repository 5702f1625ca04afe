// A daemon finds and serves its keepers, whatever they hold and whichever files have been removed.

import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { expect } from 'vitest';
import { KeeperLink } from '../../src/daemon/keepers/link.ts';
import { platform } from '../../src/platform/index.ts';
import { FrameSplitter } from '../../src/protocol/frames.ts';
import { fromKeeper } from '../../src/protocol/keeper.ts';
import { EXIT_ALREADY_RUNNING } from '../../src/protocol/paths.ts';
import { DIST, eventually, test } from '../support/home.ts';

const KEEPERS = {
  released: join(import.meta.dirname, '../compat/releases/1/keeper.js'),
  current: join(DIST, 'keeper.js'),
};
const ENTRY = { file: 'true', args: [], env: {}, log: '/dev/null' };

/** One of the home's own, started before its daemon. */
async function startKeeper(home, kind) {
  const files = { socket: join(home.dir, 'run/keeper-test.sock'), lock: join(home.dir, 'keeper-test.lock') };
  const child = spawn(process.execPath, [KEEPERS[kind], files.socket, files.lock], { stdio: 'ignore' });
  home.strays.push(child.pid);
  const link = new KeeperLink('test', files, ENTRY, { isStarting: () => true });
  await once(link, 'hello');
  async function hold(name, summary = undefined, changes = {}) {
    const launch = {
      file: 'cat',
      args: [],
      cwd: '/',
      env: home.env,
      cols: 80,
      rows: 24,
      umask: 0,
      marker: 2 ** 41 + child.pid,
    };
    const createdAt = new Date().toISOString();
    const identity = { id: name, name, epoch: 1, workspace: '/', profile: 'default', cwd: '/', command: ['cat'] };
    const held = { nonce: '', isHooked: false, original: { command: ['cat'], env: home.env } };
    const label = {
      ...identity,
      ...held,
      shell: false,
      context: {},
      sizePolicy: null,
      createdAt,
      launchedAt: createdAt,
      ...changes,
    };
    await link.call('spawn', {
      key: `${name}.1`,
      launch,
      label,
      limits: { outputBytes: 2 ** 20, inputBytes: 2 ** 20 },
    });
    const checkpoint = { key: `${name}.1`, position: 0, summary };
    if (summary) await link.exchange('putCheckpoint', checkpoint, undefined, { keepsWaiting: true });
  }
  return { files, link, hold };
}

async function greeting(files, options) {
  const link = new KeeperLink('test', files, ENTRY, options);
  const [terminals] = await once(link, 'hello');
  link.close();
  return terminals;
}

test.for([
  ['released', 45],
  ['current', 5],
])('a %s keeper is greeted when its terminals do not fit a frame', async ([kind, mebibytes], { home }) => {
  const { files, link, hold } = await startKeeper(home, kind);
  const summary = 'x'.repeat(mebibytes * 2 ** 20);
  for (const name of ['a', 'b', 'c']) await hold(name, summary);
  if (kind === 'current')
    expect((await link.call('hello', { entry: ENTRY, mayDefer: true })).deferred).toEqual(['b.1', 'c.1']);
  link.close();
  const terminals = await greeting(files);
  expect(terminals.map(({ key, checkpoint }) => [key, checkpoint.summary === summary])).toEqual(
    ['a.1', 'b.1', 'c.1'].map((key) => [key, true]),
  );
  process.kill(home.strays[0], 'SIGKILL');
});

test("a label that cannot be read leaves the keeper's other terminals within reach", async ({ home }) => {
  const { link, hold } = await startKeeper(home, 'current');
  await hold('broken', undefined, { original: null });
  await hold('sound');
  await link.call('goodbye', {});
  link.close();
  expect(await home.client.list()).toMatchObject([{ name: 'sound', keeperReachable: true }]);
});

test('a released keeper whose hello fails is asked for each stored launch', async ({ home }) => {
  const { files, link, hold } = await startKeeper(home, 'released');
  await hold('kept');
  link.close();
  // It takes 512 MiB of JSON to fail it, so its answer is exchanged on the way.
  const relay = createServer((daemon) => {
    const keeper = connect(files.socket);
    for (const end of [daemon, keeper]) end.on('error', () => {});
    const splitter = new FrameSplitter(2 ** 20, (frame) => {
      const { id, value } = fromKeeper.decode(frame).header;
      const failure = fromKeeper.encode('failure', { id, code: 'internal_error', message: 'Invalid string length' });
      if (daemon.writable) daemon.write(value?.terminals ? failure : frame);
    });
    daemon.pipe(keeper).on('data', (chunk) => splitter.push(chunk));
  }).listen(home.path('relay'));
  const terminals = await greeting(
    { ...files, socket: home.path('relay') },
    { storedKeys: () => ['gone.1', 'kept.1'] },
  );
  expect(terminals).toMatchObject([{ key: 'kept.1', label: { name: 'kept' } }]);
  relay.close();
  process.kill(home.strays[0], 'SIGKILL');
});

test.for(['released', 'current'])('a %s keeper outlives the removal of locks and sockets', async (kind, { home }) => {
  const { files, link, hold } = await startKeeper(home, kind);
  await hold('kept');
  link.close();
  rmSync(files.lock);
  rmSync(join(home.dir, 'run'), { recursive: true });
  await eventually(async () => expect(await home.client.get('kept')).toMatchObject({ keeperReachable: true }));

  for (const name of readdirSync(home.dir)) if (name.endsWith('.lock')) rmSync(join(home.dir, name));
  const second = spawnSync(process.execPath, [join(DIST, 'daemon.js')], { env: home.env, timeout: 60_000 });
  expect(second.status).toBe(EXIT_ALREADY_RUNNING);
  await eventually(() =>
    expect([existsSync(files.lock), platform.isLocked(join(home.dir, 'daemon.lock'))]).toEqual([true, true]),
  );
  await home.killDaemon();
  await home.client.write('kept', { text: 'still here\n' });
  await home.shows({ id: 'kept' }, 'still here');

  process.kill(home.strays[0], 'SIGKILL');
  const fate = kind === 'released' ? { state: 'lost' } : { state: 'running', handOvers: { count: 1 } };
  await eventually(async () => expect(await home.client.get('kept')).toMatchObject(fate));
});

test('hidden execs evict only each other', async ({ home }) => {
  home.configure('[limits]\nexited_terminals = 1');
  const server = await home.open('echo crashed; exit 1');
  await home.ends(server);
  const run = () => home.client.exec({ command: 'true', cwd: home.work });
  const [older] = [await run(), await run()];
  await eventually(() => expect(home.client.get(older.terminal)).rejects.toMatchObject({ code: 'terminal_not_found' }));
  expect(await home.text(server)).toBe('crashed');
});
