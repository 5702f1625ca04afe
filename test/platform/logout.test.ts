// A logout under systemd, whose files and programs are stand-ins.

import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, vi } from 'vitest';
import { killsLogins, Systemd } from '../../src/platform/linux/systemd.ts';
import { test } from '../support/home.ts';
import { standIns } from '../support/stand-in-programs.ts';

const LOGIN = '0::/user.slice/user-1234.slice/session-7.scope\n';
const OLD_LOGIN = '2:cpu:/\n1:name=systemd:/user.slice/user-1234.slice/session-c2.scope\n0::/\n';
const DESKTOP = '0::/user.slice/user-1234.slice/user@1234.service/app.slice/vte-spawn-1.scope\n';
const CRON = '0::/system.slice/cron.service\n';

function system(home, { cgroup, kills = false, mayLinger = true }) {
  const { root } = home;
  for (const path of ['run/systemd/system', 'run/user/1234/systemd', 'var/lib/systemd/linger', 'proc/self'])
    mkdirSync(join(root, path), { recursive: true });
  for (const path of ['cgroup', 'proc/self/cgroup']) writeFileSync(join(root, path), cgroup);
  const linger = mayLinger ? `touch ${root}/var/lib/systemd/linger/ada` : 'exit 1';
  return standIns(home, {
    loginctl: `if [ $1 = show-session ]; then echo KillUserProcesses=${kills ? 'yes' : 'no'}; else ${linger}; fi`,
    busctl: '',
    'systemd-run': 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"',
  });
}

function preloaded({ root }) {
  cpSync(join(import.meta.dirname, '../support/under-systemd.cjs'), join(root, 'preload.cjs'));
  return { NODE_OPTIONS: `--require ${root}/preload.cjs` };
}

afterEach(() => vi.unstubAllEnvs());

describe.runIf(process.platform === 'linux')('a logout', () => {
  test.for([
    ['KillUserProcesses=yes', 'ada', true],
    ['KillUserProcesses=no', 'ada', false],
    ['KillUserProcesses=yes', 'root', false],
    ['KillExcludeUsers=bob ada\nKillUserProcesses=yes', 'ada', false],
    ['KillExcludeUsers=adam\nKillUserProcesses=yes', 'root', true],
    ['KillOnlyUsers=ada\nKillUserProcesses=no', 'ada', true],
    ['KillOnlyUsers=bob\nKillUserProcesses=yes', 'ada', false],
  ])('with %j, ends the processes of %s: %s', ([properties, user, kills]) => {
    expect(killsLogins(properties, user)).toBe(kills);
  });

  test.for([
    ['a login that logind spares', { cgroup: LOGIN }, false, 'node', undefined],
    ['a login that logind ends', { cgroup: OLD_LOGIN, kills: true }, true, 'systemd-run', /run: berth shutdown/],
    [
      'the same, with no right to linger',
      { cgroup: LOGIN, kills: true, mayLinger: false },
      false,
      'node',
      /linger ada &&/,
    ],
    ['a desktop', { cgroup: DESKTOP }, true, 'systemd-run', undefined],
    ['the same, with no right to linger', { cgroup: DESKTOP, mayLinger: false }, false, 'systemd-run', /linger ada$/],
    ['a desktop with an unused tree', { cgroup: `1:name=systemd:/\n${DESKTOP}` }, true, 'systemd-run', undefined],
    ['a system service', { cgroup: CRON, kills: true }, false, 'node', undefined],
  ])('from %s', async ([, facts, lingers, file, problemOfStayer], { home }) => {
    vi.stubEnv('PATH', system(home, facts).PATH);
    const systemd = new Systemd(home.root, { uid: 1234, username: 'ada' });
    await systemd.allowOutliving();
    expect(systemd.lingers).toBe(lingers);
    expect(systemd.entryPoints({ file: 'node', args: [], env: {} }, 'berth-keeper-1')[0].file).toBe(file);
    expect(await systemd.problemOf('self')).toEqual(problemOfStayer && expect.stringMatching(problemOfStayer));
  });

  test.for([
    ['CORP\\ada', 'CORP\\\\ada'],
    ["o'né", "o\\'n\\303\\251"],
  ])('finds that %s lingers', ([username, file], { home }) => {
    system(home, { cgroup: DESKTOP });
    writeFileSync(join(home.root, 'var/lib/systemd/linger', file), '');
    expect(new Systemd(home.root, { uid: 1234, username }).lingers).toBe(true);
  });

  test.for([
    [DESKTOP, 'Name=bob\nLinger=no', /another user's manager.*run: berth shutdown/],
    [DESKTOP, 'Name=bob\nLinger=yes', undefined],
    [LOGIN, 'Name=bob\nLinger=yes', /KillUserProcesses/],
    [LOGIN, 'Name=root\nLinger=no', undefined],
  ])('after sudo -u in %j, depends on who logged in: %j', async ([cgroup, owner, problem], { home }) => {
    system(home, { cgroup: cgroup.replaceAll('1234', '77') });
    writeFileSync(join(home.root, 'var/lib/systemd/linger/ada'), '');
    const loginctl = `if [ "$*" = 'show-user 77' ]; then echo '${owner}'; else echo KillUserProcesses=yes; fi`;
    vi.stubEnv('PATH', standIns(home, { loginctl }).PATH);
    const systemd = new Systemd(home.root, { uid: 1234, username: 'ada' });
    expect(await systemd.problemOf('self')).toEqual(problem && expect.stringMatching(problem));
  });

  test('an installation in the temporary directory neither turns on lingering nor warns', async ({ home }) => {
    const { calls } = system(home, { cgroup: LOGIN, kills: true });
    writeFileSync(join(home.root, 'temporary'), '');
    const env = { ...preloaded(home), BERTH_HOME: undefined, XDG_STATE_HOME: home.root };
    try {
      expect(await home.berth(['open', '--detach', '--', 'cat'], { env })).toMatchObject({ code: 0, stderr: '' });
      expect(calls()).toEqual([]);
      expect((await home.berth(['doctor'], { env })).stdout).toContain('Terminals will end');
    } finally {
      await home.berth(['shutdown', '--force'], { env });
    }
  });

  test('the first terminal turns on lingering, and the daemon and the keeper get scopes', async ({ home }) => {
    const { calls } = system(home, { cgroup: DESKTOP });
    const env = { ...preloaded(home), BERTH_HOME: undefined, XDG_STATE_HOME: home.root };
    try {
      const { daemon } = await home.json(['status'], { env });
      expect(calls()).toEqual([]);
      expect(await home.berth(['open', '--detach', '--', 'cat'], { env })).toMatchObject({ code: 0, stderr: '' });
      expect(calls()).toEqual([
        'loginctl --no-ask-password enable-linger 1234',
        expect.stringMatching(
          `^busctl --user call .* berth-daemon-${daemon.pid}.scope fail 2 PIDs au 1 ${daemon.pid} `,
        ),
        expect.stringMatching(/^systemd-run --user --scope .*keeper\.js/),
      ]);
    } finally {
      await home.berth(['shutdown', '--force'], { env });
    }
  });

  test('where terminals would end, the first one says so, and so does doctor', async ({ home }) => {
    const { calls } = system(home, { cgroup: LOGIN, kills: true });
    const env = preloaded(home);
    await home.window(['open', '--', 'cat'], { env }).shows('Terminals will end with the login');
    expect(await home.berth(['open', '--detach', '--', 'cat'], { env })).toMatchObject({ code: 0, stderr: '' });
    expect((await home.client.doctor()).at(-1)).toMatchObject({
      name: 'logout',
      result: 'warn',
      detail: expect.stringContaining('sudo loginctl enable-linger ada && berth shutdown && berth restore'),
    });
    expect(new Set(calls())).toEqual(new Set(['loginctl show-session']));
  });
});
