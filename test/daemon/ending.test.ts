// `kill`. Every process here is one that the test's own terminal started.

import { execFileSync, spawn } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect } from 'vitest';
import { sparedAmong } from '../../src/daemon/terminals/process-ownership.ts';
import { configSchema } from '../../src/protocol/config.ts';
import { BERTH, eventually, isAlive } from '../support/home.ts';
import { need } from '../support/programs.ts';
import { isolatedTest, test } from '../support/shared-daemon.ts';

/** A shell line that leaves `command` running in another session and directory, with no parent and its pid in a file. */
const daemonize = (file, command = 'sleep 600', wrapper = '') =>
  `(setsid ${wrapper} sh -c 'echo $$ >${file}; cd /; exec ${command}' </dev/null >/dev/null 2>&1 &)`;

async function pidsIn(home, ...files) {
  const read = () => files.map((file) => Number(/^(\d+)\n/.exec(home.file(file))[1]));
  const pids = await eventually(read);
  home.strays.push(...pids);
  return pids;
}

const pidsOf = (processes) => processes.map(({ pid }) => pid);

test('ends children that double-forked, changed directory and cleared their environment, and no others', async ({
  home,
}) => {
  const bystander = spawn('sleep', ['600'], { cwd: home.work });
  home.strays.push(bystander.pid);
  await home.open(`${daemonize('neighbour')}; cat`);
  const terminal = await home.open(`${daemonize('plain')}; ${daemonize('bare', 'sleep 600', 'env -i')}; exec cat`);
  const [neighbour, ...children] = await pidsIn(home, 'neighbour', 'plain', 'bare');
  const killed = await home.json(['kill', terminal.id]);
  expect(killed).toMatchObject({ state: 'exited', exit: { cause: 'signaled', signal: 'SIGHUP' }, spared: [] });
  expect(pidsOf(killed.ended).sort()).toEqual([terminal.pid, ...children].sort());
  await eventually(() => expect(children.filter((pid) => existsSync(`/proc/${pid}`))).toEqual([]));
  expect([bystander.pid, neighbour].map(isAlive)).toEqual([true, true]);
  expect(await home.json(['kill', terminal.id])).toMatchObject({
    state: 'exited',
    ended: [],
    killRequestedAt: killed.killRequestedAt,
  });
});

test('hangs up, then escalates, and keeps the last words', async ({ home }) => {
  home.configure('[kill]\ngrace = "600ms"');
  const terminal = await home.open('trap "echo hup" HUP; trap "echo term" TERM; echo ready; while :; do read x; done');
  await home.shows(terminal, 'ready');
  expect((await home.client.kill(terminal.id)).exit.signal).toBe('SIGKILL');
  expect(await home.text(terminal)).toBe('ready\nhup\nterm');
});

test('ends a program that is stopped', async ({ home }) => {
  const terminal = await home.open('exec cat');
  await home.client.signal(terminal.id, 'STOP');
  expect((await home.client.kill(terminal.id)).exit.signal).toBe('SIGHUP');
});

test('spares shared helpers, and those that the config names', async ({ home }) => {
  for (const name of ['ssh-agent', 'my-helper']) copyFileSync('/bin/sleep', home.path(name));
  const helpers = ['ssh-agent', 'my-helper'].map((name) => daemonize(`${name}.pid`, `${home.path(name)} 600`));
  const terminal = await home.open(`${helpers.join(';')}; cat`);
  const [agent, mine] = await pidsIn(home, 'ssh-agent.pid', 'my-helper.pid');
  await eventually(() =>
    expect([agent, mine].map((pid) => readFileSync(`/proc/${pid}/comm`, 'utf8'))).toEqual([
      'ssh-agent\n',
      'my-helper\n',
    ]),
  );
  home.configure('[kill]\nspare = ["ssh-agent", "my-*"]');
  expect(pidsOf((await home.client.kill(terminal.id)).spared).sort()).toEqual([agent, mine].sort());
  home.configure('');
  expect((await home.berth(['kill', terminal.id])).stdout).toBe(
    `Ended sh: my-helper (${mine})\nSpared: ssh-agent (${agent})\n`,
  );
});

test('spares a tmux server with its panes', async ({ home, skip }) => {
  need('tmux', skip);
  const terminal = await home.open(`tmux -S tmux -f /dev/null new -d 'echo $$ >pane; exec cat'; cat`);
  const [pane] = await pidsIn(home, 'pane');
  expect(pidsOf((await home.client.kill(terminal.id)).spared)).toContain(pane);
  expect(isAlive(pane)).toBe(true);
  execFileSync('tmux', ['-S', home.path('tmux'), 'kill-server']);
});

isolatedTest('spares a daemon that was started from inside the terminal', async ({ home }) => {
  const terminal = await home.open(`${process.execPath} ${BERTH} daemon restart >status; echo restarted; cat`);
  await eventually(() => expect(home.file('status')).toContain('daemon'));
  const { daemon } = await home.client.status();
  expect(pidsOf((await home.client.kill(terminal.id)).spared)).toEqual([daemon.pid]);
  expect((await home.client.status()).daemon.pid).toBe(daemon.pid);
});

test('--keep-detached spares all that detached, and ends the rest', async ({ home }) => {
  const terminal = await home.shell();
  const jobs = `${daemonize('forked')}; nohup sh -c 'echo $$ >nohup; exec sleep 600' >/dev/null 2>&1 & disown; sh -c 'echo $$ >job; exec sleep 600' &`;
  await home.client.write(terminal.id, { text: jobs, enter: true });
  const pids = await pidsIn(home, 'forked', 'nohup', 'job');
  await home.berth(['kill', terminal.id, '--keep-detached']);
  expect(pids.map(isAlive)).toEqual([true, true, false]);
});

test('what outlives a shell that just exits is left alone, listed, and ended by a later kill', async ({ home }) => {
  const terminal = await home.open(`${daemonize('left')}; read x`);
  const [left] = await pidsIn(home, 'left');
  await home.client.keys(terminal.id, ['Enter']);
  await home.ends(terminal);
  expect(pidsOf((await home.client.get(terminal.id)).survivors)).toEqual([left]);
  expect(pidsOf((await home.client.kill(terminal.id)).ended)).toEqual([left]);
  expect((await home.client.get(terminal.id)).survivors).toEqual([]);
});

test('what an earlier launch left is still listed and ended after a restart', async ({ home }) => {
  const terminal = await home.open(`[ -e left ] || ${daemonize('left')}; read x`);
  const [left] = await pidsIn(home, 'left');
  await home.client.keys(terminal.id, ['Enter']);
  await home.ends(terminal);
  await home.client.restart(terminal.id);
  expect(pidsOf((await home.client.kill(terminal.id)).ended)).toContain(left);
});

test('spares an ssh master, and no other ssh', () => {
  const isSpared = (commandLine) => {
    const rules = { helpers: configSchema.parse({}).kill.spare, keepDetached: false };
    return sparedAmong([{ pid: 2, name: 'ssh', commandLine }], 1, rules).size === 1;
  };
  expect(['ssh: /tmp/cm [mux]', 'ssh -f -M -S s box', 'ssh -N -i /home/Mary/key box'].map(isSpared)).toEqual([
    true,
    true,
    false,
  ]);
});

test('ends a program whose output is made to be slow to parse', async ({ home }) => {
  const terminal = await home.open(`yes "$(printf 'a\\33[65535b')"`, { grid: { cols: 1000, rows: 500 } });
  await home.client.wait(terminal.id, { text: 'aaa', timeoutMs: 0 });
  expect((await home.client.kill(terminal.id)).state).toBe('exited');
});

isolatedTest('in a delegated cgroup, finds even a child that shed every marker', async ({ home, skip }) => {
  const mount = /^\S+ (\S+) cgroup2 /m.exec(readFileSync('/proc/self/mounts', 'utf8'))?.[1];
  const own = /^0::(.*)$/m.exec(readFileSync('/proc/self/cgroup', 'utf8'))?.[1];
  const cgroup = join(`${mount}`, `${own}`, basename(home.root));
  try {
    mkdirSync(cgroup);
  } catch {
    skip('no cgroup can be made here');
  }
  writeFileSync(home.path('start'), `echo $$ >${cgroup}/cgroup.procs; exec ${process.execPath} ${BERTH} daemon start`);
  execFileSync('sh', [home.path('start')], { env: home.env });
  writeFileSync(home.path('shed'), 'ulimit -x unlimited; exec env -i "$@"');
  const terminal = await home.open(`${daemonize('hidden', 'sleep 600', 'bash shed')}; cat`);
  const [hidden] = await pidsIn(home, 'hidden');
  expect(pidsOf((await home.client.kill(terminal.id)).ended)).toContain(hidden);
  expect(readdirSync(cgroup).filter((name) => name.startsWith('launch-'))).toEqual([]);
  await home.berth(['shutdown', '--force']);
  await eventually(() => rmdirSync(cgroup));
});

isolatedTest('stopping the daemon ends no terminal, and shutdown ends everything', async ({ home }) => {
  const terminal = await home.open(`${daemonize('child')}; cat`);
  const [child] = await pidsIn(home, 'child');
  const { daemon, keepers } = await home.client.status();
  await home.berth(['daemon', 'stop']);
  expect([daemon.pid, keepers[0].pid, terminal.pid].map(isAlive)).toEqual([false, true, true]);
  expect((await home.berth(['daemon', 'stop'])).stdout).toBe('The daemon was not running.\n');
  expect((await home.berth(['shutdown'])).code).toBe(0);
  expect([keepers[0].pid, terminal.pid, child].map(isAlive)).toEqual([false, false, false]);
  expect(await home.client.list()).toMatchObject([{ id: terminal.id, state: 'lost', restorable: true }]);
});
