// Machines that share a home. Each is this one under another name, with a statfs that says NFS.

import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs, { cpSync, existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterEach, describe, expect, vi } from 'vitest';
import { machineDirectory, noteMachine } from '../../src/platform/linux/network-home.ts';
import { DIST, test } from '../support/home.ts';

const NFS = 0x6969;
const EXT4 = 0xef53;

function machine(home, name) {
  const env = { BERTH_HOME: undefined, XDG_STATE_HOME: home.root };
  if (name) {
    const preload = join(home.root, `${name}.cjs`);
    cpSync(join(import.meta.dirname, '../support/other-machine.cjs'), preload);
    env.NODE_OPTIONS = `--require ${preload}`;
  }
  return { env, json: (...args) => home.json(args, { env }) };
}

function become(name, type = NFS) {
  vi.spyOn(os, 'hostname').mockReturnValue(name);
  vi.spyOn(fs, 'statfsSync').mockImplementation((path) => fs.statSync(path) && { type });
  syncBuiltinESMExports();
}

function earlierState(home) {
  const shared = home.path('berth');
  mkdirSync(shared);
  for (const name of ['berth.db', 'daemon.lock', 'keeper-1.lock']) writeFileSync(join(shared, name), '');
  return shared;
}

afterEach(() => {
  vi.restoreAllMocks();
  syncBuiltinESMExports();
});

describe.runIf(process.platform === 'linux')('a shared home', () => {
  test('running terminals stay with their machine, and another machine has its own', async ({ home }) => {
    const [before, first, second] = [undefined, 'first', 'second'].map((name) => machine(home, name));
    const names = async (on) => (await on.json('list')).map(({ name }) => name);
    const shared = join(home.root, 'berth');
    try {
      const { pid } = await before.json('open', '--detach', '--name', 'old', '--', 'cat');
      expect(await first.json('daemon', 'restart')).toMatchObject({ socket: `${shared}/run/daemon.sock` });
      expect(await first.json('get', 'old')).toMatchObject({ pid, state: 'running' });

      await second.json('open', '--detach', '--name', 'new', '--', 'cat');
      expect([await names(first), await names(second)]).toEqual([['old'], ['new']]);
      const files = readdirSync(join(shared, 'machines/second')).filter((name) => /^berth\.db(-shm|-wal)?$/.test(name));
      expect(files).toEqual(['berth.db', 'berth.db-wal']);

      const script = `import { connect } from '${DIST}/client.js'; console.log((await connect().list())[0].name)`;
      const options = { env: { ...home.env, ...second.env } };
      const sdk = await promisify(execFile)(process.execPath, ['--input-type=module', '--eval', script], options);
      expect(sdk.stdout).toBe('new\n');
    } finally {
      await Promise.all([first, second].map((on) => on.json('shutdown', '--force')));
    }
  });

  test('a new home has a directory for each machine, and a local one has none', ({ home }) => {
    const shared = home.path('state/berth');
    become('One.example.org');
    expect(machineDirectory(shared)).toBe(`${shared}/machines/one.example.org`);
    become('one', EXT4);
    expect(machineDirectory(shared)).toBe(shared);
    expect(existsSync(shared)).toBe(false);
  });

  test('state that nothing runs on goes to the first machine that asks, for good', ({ home }) => {
    const shared = earlierState(home);
    const on = (name, type) => {
      become(name, type);
      return machineDirectory(shared);
    };
    expect([on('one'), on('two'), on('one'), on('server', EXT4)]).toEqual([
      shared,
      `${shared}/machines/two`,
      shared,
      `${shared}/machines/server`,
    ]);
  });

  test('the state of the machine that exports the home is left to it', ({ home }) => {
    const shared = earlierState(home);
    become('server', EXT4);
    noteMachine(shared);
    become('client');
    expect(machineDirectory(shared)).toBe(`${shared}/machines/client`);
  });

  test('state that a keeper on another machine has locked is left to it', async ({ home }) => {
    const shared = earlierState(home);
    // Under another name, the file is locked but is open in no process here.
    fs.linkSync(join(shared, 'keeper-1.lock'), home.path('elsewhere'));
    const holder = spawn('flock', [home.path('elsewhere'), 'sh', '-c', 'echo; cat']);
    await once(holder.stdout, 'data');
    become('two');
    const whileLocked = machineDirectory(shared);
    holder.stdin.end();
    await once(holder, 'exit');
    expect([whileLocked, machineDirectory(shared)]).toEqual([`${shared}/machines/two`, shared]);
  });
});
