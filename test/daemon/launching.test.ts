// Opening and restarting: what a program is given, and what a failure leaves.

import { execFile, execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect } from 'vitest';
import { BERTH, descriptors, eventually, Home } from '../support/home.ts';
import { isolatedTest, test } from '../support/shared-daemon.ts';

async function environmentOf(home, opening) {
  await home.ends(await opening);
  return Object.fromEntries(
    home
      .file('env')
      .split('\0')
      .filter(Boolean)
      .map((pair) => pair.split(/=(.*)/s, 2)),
  );
}

const DUMP = ['sh', '-c', 'env -0 >env'];

test("refuses another system's path, which would be a relative one here", async ({ home }) => {
  const { client } = home;
  const refusal = { code: 'bad_directory', message: expect.stringContaining('is not an absolute path on this host') };
  const cwd = 'C:\\x/../tmp';
  await expect(client.open({ cwd })).rejects.toMatchObject(refusal);
  await expect(client.launcher({ cwd })).rejects.toMatchObject(refusal);
  await expect(client.project({ cwd })).rejects.toMatchObject(refusal);
  await expect(client.worktrees({ cwd })).rejects.toMatchObject(refusal);
  await expect(client.createToken({ workspaceOf: cwd })).rejects.toMatchObject(refusal);
  await expect(client.startWeb({ serving: { cert: cwd, key: cwd } })).rejects.toMatchObject(refusal);
});

describe('the environment', () => {
  const outer = {
    TERM: 'xterm-kitty',
    TMUX: '/tmp/x',
    KITTY_WINDOW_ID: '1',
    TERM_PROGRAM: 'iTerm.app',
    BERTH_CONTEXT_OLD: 'x',
  };

  test("of berth open is its caller's, less the outer terminal's identity", async ({ home }) => {
    const args = ['open', '-d', '--env', 'GIVEN=a=b', '--context', 'channel=général', '--', ...DUMP];
    const terminal = await home.json(args, { env: { ...outer, MINE: 'kept' } });
    const env = await environmentOf(home, terminal);
    expect(env).toMatchObject({
      MINE: 'kept',
      GIVEN: 'a=b',
      TERM: 'xterm-256color',
      COLORTERM: 'truecolor',
      TERM_PROGRAM: 'berth',
    });
    expect(env).toMatchObject({
      BERTH_TERMINAL: terminal.id,
      BERTH_WORKSPACE: home.work,
      BERTH_CONTEXT_CHANNEL: Buffer.from('général').toString('latin1'),
    });
    expect(Object.keys(env).filter((name) => /TMUX|KITTY|_OLD/.test(name))).toEqual([]);
  });

  test('with --clean-env, or through the API, is built from an allow-list', async ({ home }) => {
    const caller = { env: { SECRET: 'x', LC_TIME: 'C', PATH: `/odd:${process.env.PATH}` } };
    const clean = await environmentOf(home, home.json(['open', '-d', '--clean-env', '--', ...DUMP], caller));
    const byApi = await environmentOf(home, home.client.open({ command: DUMP, cwd: home.work }));
    expect(clean).toMatchObject({ LC_TIME: 'C', HOME: home.work, PATH: byApi.PATH });
    expect([clean.SECRET, byApi.PATH]).toEqual([undefined, expect.stringMatching(/^\/usr\/local\/sbin:.*:\/bin$/)]);
    expect((await home.client.open()).command).toEqual([expect.stringMatching(/sh$/), '-l']);
  });

  isolatedTest('that the daemon was born with never leaks', async ({ home }) => {
    const daemon = home.window(['daemon', 'run'], { env: { BORN_WITH: 'x', LANG: 'born' } });
    await daemon.shows('daemon started');
    for (const opening of [() => home.client.open({ command: DUMP, cwd: home.work }), () => home.open('env -0 >env')]) {
      expect(JSON.stringify(await environmentOf(home, opening()))).not.toMatch(/born/i);
    }
    expect(readFileSync(`/proc/${(await home.client.status()).keepers[0].pid}/environ`, 'utf8')).not.toMatch(/born/i);
  });

  isolatedTest('holds no descriptor of whoever first started the daemon', async ({ home }) => {
    const { stdout } = await promisify(execFile)(
      'bash',
      ['-c', `${process.execPath} ${BERTH} open -d -- cat 200>held`],
      { env: home.env, cwd: home.work },
    );
    const { daemon, keepers } = await home.client.status();
    for (const { pid } of [daemon, ...keepers, await home.client.get(stdout.trim())])
      expect(readdirSync(`/proc/${pid}/fd`)).not.toContain('200');
  });

  test("has the caller's umask, and a tty that knows UTF-8", async ({ home }) => {
    const terminal = await home.open('umask; stty -a | grep -o -- "-*iutf8"', { umask: 0o027 });
    await home.ends(terminal);
    expect(await home.text(terminal)).toBe('0027\niutf8');
  });
});

describe('a launch that fails', () => {
  isolatedTest('says why, and leaves no row, process or descriptor', async ({ home }) => {
    writeFileSync(home.path('data'), '');
    writeFileSync(home.path('windows.sh'), '#!/bin/sh\r\necho\r\n', { mode: 0o755 });
    const bystander = await home.open('exec cat');
    const { daemon, keepers } = await home.client.status();
    const before = [daemon.pid, keepers[0].pid].map(descriptors);
    for (const [args, code, words] of [
      [['--', 'no-such-program'], 'program_not_found', 'no program "no-such-program" on the PATH'],
      [['--', 'ls -l'], 'program_not_found', 'sh -c'],
      [['--', './data'], 'program_not_executable', 'chmod +x'],
      [['--', './windows.sh'], 'program_not_found', 'Unix line endings'],
      [['--cwd', 'nowhere'], 'bad_directory', `${home.path('nowhere')} does not exist`],
      [['--cwd', 'data'], 'bad_directory', 'is not a directory'],
      [['--name', 'a/b'], 'host_not_found', 'There is no host "a"'],
      [['--name', 'local/a/b'], 'invalid_request', 'name: must be'],
    ]) {
      expect((await home.json(['open', '-d', ...args])).error).toEqual({
        code,
        message: expect.stringContaining(words),
      });
    }
    expect(await home.client.list()).toMatchObject([{ id: bystander.id }]);
    await eventually(() =>
      [daemon.pid, keepers[0].pid].map((pid, i) => expect(descriptors(pid)).toBeLessThanOrEqual(before[i])),
    );
  });

  isolatedTest('for want of descriptors says so, and harms no other terminal', async ({ home }) => {
    const bystander = await home.open('cat');
    const [{ pid }] = (await home.client.status()).keepers;
    const before = descriptors(pid);
    const limit = (soft) => execFileSync('prlimit', ['--pid', `${pid}`, `--nofile=${soft}:`]);
    const free = Array.from({ length: 200 }, (_, fd) => fd).filter(
      (fd) => !readdirSync(`/proc/${pid}/fd`).includes(`${fd}`),
    );
    for (const spare of [0, 2, 3]) {
      limit(free[spare]);
      await expect(home.open('cat')).rejects.toMatchObject({
        code: 'out_of_descriptors',
        message: expect.stringContaining('End terminals'),
      });
      await eventually(() => expect(descriptors(pid)).toBe(before));
    }
    limit(1000);
    await home.open('cat');
    expect(await home.client.list()).toMatchObject([{ id: bystander.id, state: 'running' }, { state: 'running' }]);
  });

  isolatedTest.for([
    ['a program', 'sleep 600'],
    ['one that is still forking', 'for i in $(seq 500); do sleep 90 & done; wait'],
  ])('because its opener went away leaves nothing of %s', async ([, script], { home }) => {
    const bystander = await home.open('exec cat');
    const [{ pid }] = (await home.client.status()).keepers;
    process.kill(pid, 'SIGSTOP');
    const leaving = new AbortController();
    const opening = home.client
      .open({ command: ['sh', '-c', `trap "" HUP; ${script}`] }, { signal: leaving.signal })
      .catch(({ code }) => code);
    // With its keeper stopped, a terminal cannot be known to be idle.
    await expect(home.client.wait(bystander.id, { idleMs: 1, timeoutMs: 300 })).rejects.toMatchObject({
      code: 'timeout',
    });
    leaving.abort();
    expect(await opening).toBe('cancelled');
    await home.client.status();
    process.kill(pid, 'SIGCONT');
    await home.ends(await home.open('true', { name: 'next' }));
    await eventually(() =>
      expect(readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').trim()).toBe(`${bystander.pid}`),
    );
    expect(await home.client.list()).toMatchObject([{ id: bystander.id }, { name: 'next' }]);
  });
});

describe('a name', () => {
  test('that is running is reused, is taken for another program, and is free at once after the exit', async ({
    home,
  }) => {
    const first = await home.open('cat', { name: 'job' });
    expect([(await home.open('cat', { name: 'job' })).id, (await home.open(undefined, { name: 'job' })).id]).toEqual([
      first.id,
      first.id,
    ]);
    await expect(home.open('sleep 9', { name: 'job' })).rejects.toMatchObject({ code: 'name_taken' });
    await expect(home.client.rename((await home.open('cat')).id, 'job')).rejects.toMatchObject({ code: 'name_taken' });
    await home.client.kill('job');
    const second = await home.open('sleep 600', { name: 'job' });
    expect([(await home.client.get('local/job')).id, (await home.client.get(first.id)).state]).toEqual([
      second.id,
      'exited',
    ]);
    await expect(home.client.restart(first.id)).rejects.toMatchObject({ code: 'name_taken' });
  });
});

test('an exited terminal stays as it is until restart, which keeps its name, directory and environment', async ({
  home,
}) => {
  mkdirSync(home.path('place'));
  home.client = home.client.inProfile('work');
  const request = { name: 'once', cwd: home.path('place'), env: { GIVEN: 'kept' }, profile: 'work' };
  const terminal = await home.open('echo run >>runs; echo "$GIVEN $(wc -l <runs)"; cd /', request);
  await home.ends(terminal);
  await home.killDaemon();
  await expect(home.client.write('once', { text: 'x' })).rejects.toMatchObject({ code: 'terminal_exited' });
  expect(await home.text(terminal)).toBe('kept 1');
  expect(await home.client.restart('once')).toMatchObject({
    id: terminal.id,
    epoch: 2,
    profile: 'work',
    workspace: terminal.workspace,
  });
  await home.ends(terminal);
  expect(await home.text(terminal)).toBe('kept 2');
});

test('get tells the foreground program and the current directory', async ({ home }) => {
  const terminal = await home.shell();
  expect(await home.client.get(terminal.id)).toMatchObject({
    foreground: { pid: terminal.pid, name: 'bash' },
    status: { state: 'idle' },
  });
  await home.client.write(terminal.id, { text: 'cd /usr; sleep 600', enter: true });
  await eventually(async () =>
    expect(await home.client.get(terminal.id)).toMatchObject({ foreground: { name: 'sleep' }, cwd: '/usr' }),
  );
  await home.client.signal(terminal.id, 'int');
  await home.client.wait(terminal.id, { prompt: true });
  expect(await home.client.get(terminal.id)).toMatchObject({
    childAlive: true,
    keeperAlive: true,
    foreground: { name: 'bash' },
  });
});

test('a home whose path is too long for a socket works', async () => {
  const home = new Home(`a long name ${'é'.repeat(60)}`);
  await home.shows(await home.open('echo works; cat'), 'works');
  const { socket } = await home.client.status();
  await home.dispose();
  execFileSync('rmdir', [join(socket, '..')]);
});

isolatedTest('without BERTH_HOME, the XDG directories hold the installation', async ({ home }) => {
  const berth = (...args) =>
    execFileSync(process.execPath, [BERTH, ...args], { env: { HOME: home.work }, encoding: 'utf8' });
  expect(berth('config', 'path')).toBe(`${home.work}/.config/berth/config.toml\n`);
  expect(JSON.parse(berth('status', '--json')).socket).toBe(`${home.work}/.local/state/berth/run/daemon.sock`);
  berth('shutdown');
});
