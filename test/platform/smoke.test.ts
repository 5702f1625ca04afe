// The built command, from a first terminal to a shutdown. Unlike most tests it reads no /proc, so it runs on any platform.

import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { connect } from '../../dist/client.js';
import { platform } from '../../src/platform/index.ts';
import { eventually } from '../support/eventually.ts';

const BERTH = join(import.meta.dirname, '../../dist/berth.cjs');
const root = realpathSync(mkdtempSync(join(tmpdir(), 'berth-')));
const env = { PATH: process.env.PATH, HOME: root, SHELL: '/bin/bash', BERTH_HOME: join(root, 'home') };
const client = connect({ home: env.BERTH_HOME });
const berth = async (...args) =>
  (await promisify(execFile)(process.execPath, [BERTH, ...args], { env, cwd: root })).stdout;
const type = (text) => berth('write', 'shell', text, '--enter');
let id: string;
const becomes = (facts) => eventually(async () => expect(await client.get(id)).toMatchObject(facts));

beforeAll(async () => {
  ({ id } = JSON.parse(await berth('--json', 'open', '--detach', '--clean-env', '--name', 'shell')));
  await berth('wait', 'shell', '--prompt');
});

afterAll(async () => {
  await berth('shutdown', '--force');
  rmSync(root, { recursive: true, maxRetries: 5 });
});

test('a terminal runs a command, in a UTF-8 locale, and follows its directory', async () => {
  mkdirSync(join(root, 'inner'));
  expect(await berth('exec', '--in', 'shell', '--', 'cd inner && locale charmap')).toBe('UTF-8\n');
  await becomes({ cwd: join(root, 'inner') });
});

test.runIf(process.platform === 'darwin')("a terminal is in the user's Mach namespace, not the login's", async () => {
  expect(await berth('exec', '--in', 'shell', '--', 'launchctl managername')).toBe('Background\n');
});

test('a terminal outlives its keeper, and then its daemon', async () => {
  const { pid } = await client.get(id);
  const { daemon, keepers, lastEventId } = await client.status();
  process.kill(keepers[0].pid, 'SIGKILL');
  for await (const event of client.events({ after: lastEventId })) if (event.type === 'terminal.handed_over') break;
  process.kill(daemon.pid, 'SIGKILL');
  await eventually(async () => expect((await client.status()).daemon.pid).not.toBe(daemon.pid));
  expect(await berth('exec', '--in', 'shell', '--', 'echo $$')).toBe(`${pid}\n`);
});

test('an agent is known by its program, shows its port, and ends with its terminal', async () => {
  symlinkSync(process.execPath, join(root, 'claude'));
  await type(`~/claude -e 'net.createServer().listen(0, "127.0.0.1", () => console.log("pid", process.pid))'`);
  await becomes({ agent: { kind: 'claude' }, ports: [expect.any(Number)] });
  const pid = Number(await eventually(async () => /^pid (\d+)/m.exec((await client.read(id)).text)[1]));
  expect(platform.readProcess(pid)).toBeDefined();
  await berth('kill', 'shell');
  await eventually(() => expect(platform.readProcess(pid)).toBeUndefined());
});
