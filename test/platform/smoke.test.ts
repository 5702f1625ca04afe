// The built command, from a first terminal to a shutdown. Unlike most tests it reads no /proc, so it runs on any platform.

import { execFile } from 'node:child_process';
import { copyFileSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { connect } from '../../dist/client.js';
import { platform } from '../../src/platform/index.ts';
import { eventually } from '../support/eventually.ts';
import { isWine, onConsole } from '../support/wine.ts';

const BERTH = join(import.meta.dirname, '../../dist/berth.cjs');
const isWindows = platform.name === 'windows';
const root = realpathSync.native(mkdtempSync(join(tmpdir(), 'berth-')));
const user = isWindows ? { USERPROFILE: root } : { HOME: root, SHELL: '/bin/bash' };
const env = { PATH: process.env.PATH, ...user, BERTH_HOME: join(root, 'home') };
const client = connect({ home: env.BERTH_HOME });
const berth = async (...args) =>
  (await promisify(execFile)(process.execPath, [BERTH, ...args], { env, cwd: root })).stdout;
const type = (text) => berth('write', 'shell', text, '--enter');
const run = (line) => berth('exec', '--in', 'shell', '--', line);
let id: string;
const becomes = (facts) => eventually(async () => expect(await client.get(id)).toMatchObject(facts));
const shows = (pattern) => eventually(async () => pattern.exec((await client.read(id)).text)[1]);

/** The shell works this out, so the echo of the line cannot be taken for the answer. */
async function expectAnswer(number) {
  await type(isWine ? `set /a ${number}*1001` : `echo $((${number}*1001))`);
  await shows(new RegExp(`^(${number * 1001})`, 'm'));
}

beforeAll(async () => {
  // Wine has no PowerShell, and cmd has no hooks.
  const shell = isWine ? ['--', ...onConsole('cmd.exe')] : [];
  ({ id } = JSON.parse(await berth('--json', 'open', '--detach', '--clean-env', '--name', 'shell', ...shell)));
  await berth('wait', 'shell', ...(isWine ? ['--text', '>'] : ['--prompt']));
});

afterAll(async () => {
  await berth('shutdown', '--force');
  // Windows removes no file that a process still has open.
  await eventually(() => rmSync(root, { recursive: true }));
});

test('a terminal follows its directory', async ({ skip }) => {
  skip(isWine, "Under Wine the shell is a child of the terminal's program.");
  mkdirSync(join(root, 'inner'));
  await type('cd inner');
  await becomes({ cwd: join(root, 'inner') });
});

test('a terminal runs a command at its prompt, in UTF-8', async ({ skip }) => {
  skip(isWine, 'Wine has no shell with hooks.');
  await berth('wait', 'shell', '--prompt');
  expect(await run(isWindows ? "'é'.ToUpper()" : 'locale charmap')).toBe(isWindows ? 'É\n' : 'UTF-8\n');
});

test.runIf(process.platform === 'darwin')("a terminal is in the user's Mach namespace, not the login's", async () => {
  expect(await run('launchctl managername')).toBe('Background\n');
});

test.runIf(platform.capabilities.handOver)('a terminal outlives its keeper', async () => {
  const { pid } = await client.get(id);
  const { keepers, lastEventId } = await client.status();
  process.kill(keepers[0].pid, 'SIGKILL');
  for await (const event of client.events({ after: lastEventId })) if (event.type === 'terminal.handed_over') break;
  expect(await run('echo $$')).toBe(`${pid}\n`);
});

test('a terminal outlives its daemon', async () => {
  const { pid } = await client.get(id);
  const { daemon } = await client.status();
  process.kill(daemon.pid, 'SIGKILL');
  await eventually(async () => expect((await client.status()).daemon.pid).not.toBe(daemon.pid));
  await expectAnswer(123);
  await becomes({ pid, state: 'running' });
});

test('an agent is known by its program, shows its port, and ends with its terminal', async () => {
  const agent = join(root, isWindows ? 'claude.exe' : 'claude');
  const script = join(root, 'server.cjs');
  // Windows lets few users make links.
  (isWindows ? copyFileSync : symlinkSync)(process.execPath, agent);
  writeFileSync(script, "require('net').createServer().listen(0, '127.0.0.1', () => console.log('pid', process.pid))");
  await type(`${agent} ${script}`);
  await becomes({ agent: { kind: 'claude' } });
  // Wine does not tell which process has a socket.
  if (!isWine) await becomes({ ports: [expect.any(Number)] });
  const pid = Number(await shows(/^pid (\d+)/m));
  expect(platform.readProcess(pid)).toBeDefined();
  await berth('kill', 'shell');
  await eventually(() => expect(platform.readProcess(pid)).toBeUndefined());
});
