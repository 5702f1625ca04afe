// The pipes, the state directory, and what Windows cannot do.

import { closeSync, mkdirSync, openSync, readdirSync, readFileSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { openPipeNamed } from '../../src/platform/windows/pipes.ts';
import { parseAccess } from '../../src/platform/windows/private-directory.ts';
import { OWNER_AND_RULES, ownAccount, sddlOf, securityDescriptor } from '../../src/platform/windows/security.ts';
import { apiCall, closeHandle, output } from '../../src/platform/windows/win32.ts';
import { eventually, Home, isAlive, isWine, test } from './home.ts';

const STAY = 'console.log("ready"); setInterval(() => {}, 1e6)';
const RULES = 4;
const setFileSecurity = apiCall('advapi32', 'int SetFileSecurityW(str16, uint32_t, intptr_t)');
const getSecurity = apiCall(
  'advapi32',
  'uint32_t GetSecurityInfo(intptr_t, int, uint32_t, void *, void *, void *, void *, void *)',
);
const createPipe = apiCall(
  'kernel32',
  'intptr_t CreateNamedPipeW(str16, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, void *)',
);
const accessOf = (descriptor) => parseAccess(sddlOf(descriptor));

function ownHome() {
  const home = new Home();
  onTestFinished(() => home.dispose());
  return home;
}

/** A program that exits with 42 at this signal. It has no cmd before it, which would end first. */
async function openCatching(home, signal) {
  const source = `process.on('${signal}', () => process.exit(42)); require('fs').writeFileSync('${signal}', ''); setInterval(() => {}, 1e6)`;
  const terminal = await home.client.open({ command: ['node', '-e', source], cwd: home.work, callerEnv: home.env });
  await eventually(() => readFileSync(home.path(signal)));
  return terminal;
}

test("only the user may open the daemon's and the keeper's pipes", async ({ home }) => {
  await home.openNode(STAY);
  const { owner: user } = accessOf(securityDescriptor(`O:${ownAccount().user}`));
  const access = readdirSync(join(home.dir, 'run'))
    .filter((name) => name.endsWith('.sock'))
    .map((name) => {
      const pipe = openPipeNamed(readFileSync(join(home.dir, 'run', name), 'utf8'));
      const descriptor = output((target) => getSecurity(pipe, 6, OWNER_AND_RULES, null, null, null, null, target));
      closeHandle(pipe);
      return accessOf(descriptor);
    });
  expect(access).toEqual(Array(2).fill({ owner: user, allowed: [user] }));
});

test("a command does not talk to a pipe of a dead daemon's name that has another owner", async ({ skip }) => {
  if (!ownAccount().isElevated) skip('Only an administrator can give a pipe another owner.');
  const home = ownHome();
  await home.json(['status']);
  await home.json(['daemon', 'stop']);
  const name = `\\\\.\\pipe\\berth-test-${process.pid}`;
  const attributes = BigInt64Array.of(24n, BigInt(securityDescriptor('O:BAD:(A;;GA;;;WD)')), 0n);
  // It never answers, so a command that used it would hang.
  const pipes = Array.from({ length: 8 }, () => createPipe(name, 3, 0, 255, 4096, 4096, 0, attributes));
  onTestFinished(() => pipes.forEach(closeHandle));
  expect(pipes).not.toContain(-1);
  writeFileSync(join(home.dir, 'run/daemon.sock'), name);
  expect(isAlive((await home.json(['status'])).daemon.pid)).toBe(true);
});

test('a pipe that denies access is named as the cause, and no other daemon is started', async () => {
  const home = new Home();
  const name = `\\\\.\\pipe\\berth-denied-${process.pid}`;
  const attributes = BigInt64Array.of(24n, BigInt(securityDescriptor('D:P(A;;GA;;;LS)')), 0n);
  // Wine enforces no rules on a pipe, but denies access to one that cannot be read.
  const pipe = createPipe(name, isWine ? 1 : 3, 0, 255, 4096, 4096, 0, attributes);
  onTestFinished(() => {
    closeHandle(pipe);
    return home.dispose();
  });
  mkdirSync(join(home.dir, 'run'), { recursive: true });
  writeFileSync(join(home.dir, 'run/daemon.sock'), name);
  for (const args of [['list'], ['daemon', 'stop']])
    expect(await home.berth(args)).toMatchObject({ code: 1, stderr: expect.stringContaining('administrator') });
  expect(home.log()).toBe('');
});

test("the state directory is private, and doctor's advice makes it so again", async () => {
  const home = ownHome();
  const check = async () =>
    JSON.parse((await home.berth(['--json', 'doctor'])).stdout).find(({ name }) => name === 'socket');
  expect(await check()).toMatchObject({ result: 'ok' });
  expect(setFileSecurity(home.dir, RULES, securityDescriptor('D:P(A;OICI;FA;;;WD)'))).toBeTruthy();
  expect(JSON.stringify(await check())).toMatch(/fail.*berth daemon restart/);
  await home.json(['daemon', 'restart']);
  expect(await check()).toMatchObject({ result: 'ok' });
});

test('more callers at once than the pipe has instances are all served', async ({ home }) => {
  const answers = await Promise.all(Array.from({ length: 150 }, () => home.client.status()));
  expect(new Set(answers.map(({ daemon }) => daemon.pid)).size).toBe(1);
});

test('status says what is lacking, and a signal that Windows lacks is refused', async ({ home }) => {
  expect((await home.json(['status'])).capabilities).toEqual({
    ttyModes: false,
    signals: false,
    handOver: false,
    pipes: false,
  });
  expect((await home.berth(['status'])).stdout).toMatch(/^lacks +hand-over/m);
  const terminal = await openCatching(home, 'SIGINT');
  for (const name of ['STOP', 'USR1', 'WINCH'])
    await expect(home.client.signal(terminal.id, name)).rejects.toMatchObject({ code: 'unsupported' });
  await home.client.signal(terminal.id, 'INT');
  await home.ends(terminal);
});

test.for(['INT', 'HUP'])('a program can catch %s', async (name, { home, skip }) => {
  if (isWine) skip("Wine ends Node without running the program's handler.");
  const terminal = await openCatching(home, `SIG${name}`);
  await home.client.signal(terminal.id, name);
  await home.ends(terminal);
  expect((await home.client.get(terminal.id)).exit.code).toBe(42);
});

test("a keeper's death loses its terminals, and they can be restarted", async () => {
  const home = ownHome();
  const terminal = await home.openNode(STAY);
  await home.shows(terminal, 'ready');
  process.kill((await home.client.status()).keepers[0].pid);
  await eventually(async () => expect((await home.client.get(terminal.id)).state).toBe('lost'));
  await home.json(['restart', terminal.id]);
  await home.shows(terminal, 'ready');
});

test('a damaged database is repaired, though Windows cannot move an open file', async () => {
  const home = ownHome();
  const terminal = await home.openNode(STAY);
  await home.json(['daemon', 'stop']);
  const file = openSync(join(home.dir, 'berth.db'), 'r+');
  writeSync(file, Buffer.alloc(3 * 4096, 0xff), 0, 3 * 4096, 20 * 4096);
  closeSync(file);
  expect((await home.json(['status'])).damage).toMatch(/damaged/);
  expect(readdirSync(home.dir).filter((name) => /\.(damaged-\d+|whole-\d+|partial)$/.test(name))).toEqual([
    expect.stringContaining('damaged'),
  ]);
  await home.client.rename(terminal.id, 'stored');
  await home.json(['daemon', 'restart']);
  expect(await home.client.get(terminal.id)).toMatchObject({ name: 'stored', state: 'running' });
});

test('a batch file gets its arguments as text', async ({ home }) => {
  const args = ['a b', 'x&echo y', 'q"r', 'end\\', '', ...(isWine ? [] : ['%PATH%'])];
  home.save('print.cjs', "require('fs').writeFileSync('arguments.json', JSON.stringify(process.argv.slice(2)))");
  home.save('print.cmd', '@node.exe print.cjs %*\r\n');
  await home.ends(await home.client.open({ command: ['.\\print', ...args], cwd: home.work, callerEnv: home.env }));
  expect(JSON.parse(readFileSync(home.path('arguments.json'), 'utf8'))).toEqual(args);
});
