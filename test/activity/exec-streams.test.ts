// An exec's output is whole, and comes as it is printed. Without a tty, input and output are exact.

import { spawn } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { expect } from 'vitest';
import { connect } from '../../dist/client.js';
import { nextApproval } from '../support/agent.ts';
import { BERTH, eventually } from '../support/home.ts';
import { need } from '../support/programs.ts';
import { test } from '../support/shared-daemon.ts';
import { openShell } from '../support/shells.ts';

const digest = (bytes) => `${bytes.length} ${createHash('sha256').update(bytes).digest('hex')}`;
const numbers = (count) => Array.from({ length: count }, (_, index) => `${index + 1}\n`).join('');

function start(home, args) {
  const options = { env: home.env, cwd: home.work };
  const child = spawn(process.execPath, [BERTH, 'exec', '--timeout', '0', ...args], options);
  child.stdin.on('error', () => {});
  return Object.assign(child, { code: once(child, 'exit').then(([code]) => code) });
}

test('without a tty, binary data passes both ways exactly, also across daemon kills and a slow reader', async ({
  home,
}) => {
  home.configure('[limits]\nescape_string = "4 KiB"\nheld_output = "1 MiB"');
  const data = randomBytes(6_000_000);
  const child = start(home, ['--no-tty', 'echo ran >>runs; tee /dev/stderr </dev/stdin; exit 7']);
  child.stdin.end(data);
  const errors = buffer(child.stderr);
  await once(child.stdout, 'readable');
  await home.killDaemon();
  const parts = [];
  for await (const part of child.stdout) if (parts.push(part) === 50) await home.killDaemon();
  expect([digest(Buffer.concat(parts)), digest(await errors), await child.code, home.file('runs')]).toEqual([
    digest(data),
    digest(data),
    7,
    'ran\n',
  ]);
});

test('on a tty, all lines are given once, also across a daemon kill', async ({ home }) => {
  const { id } = await home.shell();
  for (const place of [[], ['--in', id]]) {
    const child = start(home, [...place, 'seq -f %099.0f 40000 | cat; seq 3']);
    await once(child.stdout, 'readable');
    await home.killDaemon();
    const expected = numbers(40_000).replace(/\d+/g, (number) => number.padStart(99, '0')) + numbers(3);
    expect([digest(await buffer(child.stdout)), await child.code]).toEqual([digest(Buffer.from(expected)), 0]);
  }
});

test('output comes while the command runs, and a reader that has had enough ends it', async ({ home }) => {
  for (const flags of [[], ['--no-tty']]) {
    const child = start(home, [
      ...flags,
      `echo first; until [ -e go${flags.length} ]; do sleep 0.02; done; exec yes ${'y'.repeat(78)}`,
    ]);
    expect(`${await once(child.stdout, 'data')}`).toBe('first\n');
    child.stdout.destroy();
    writeFileSync(home.path(`go${flags.length}`), '');
    expect(await child.code).toBe(141);
    await eventually(async () => expect(await home.client.list()).toEqual([]));
  }
});

test.for(['bash', 'zsh', 'fish'])(
  "at %s's prompt only the command's own lines are given",
  async (name, { home, skip }) => {
    need(name, skip);
    const { id } = await openShell(home, name);
    const run = async (line) => (await home.berth(['exec', '--in', id, line])).stdout;
    expect([await run('echo; echo a; echo'), await run('printf b'), await run('true')]).toEqual(['\na\n\n', 'b\n', '']);
  },
);

test('with --json, standard input is passed on too, and a finished exec leaves the keeper little to describe', async ({
  home,
}) => {
  const input = 'x'.repeat(300_000);
  expect(await home.json(['exec', '--no-tty', 'wc -c'], { input })).toMatchObject({ output: '300000\n' });
  const request = {
    command: 'head -c 900000 /dev/zero; echo end',
    tty: false,
    maxOutputBytes: 2 ** 20,
    requestId: 'a',
  };
  const first = await home.client.exec(request);
  await eventually(async () => expect((await home.client.get(first.terminal)).parked).toBe(true));
  await home.killDaemon();
  expect([first.output.length, (await home.client.exec(request)).output === first.output]).toEqual([900_004, true]);
});

test('a command that is cut off says so, and output that is no longer held is an error', async ({ home }) => {
  const child = start(home, ['--no-tty', '--timeout', '1s', 'cat; echo ended >done']);
  expect([`${await buffer(child.stderr)}`, await child.code]).toEqual([
    expect.stringContaining('its standard input was ended early'),
    124,
  ]);
  await eventually(() => home.file('done'));
  const request = { command: 'echo once', requestId: 'same' };
  await home.client.exec(request, { onOutput() {} });
  await expect(home.client.exec(request, { onOutput() {} })).rejects.toMatchObject({ code: 'output_lost' });
});

test("what an agent pipes to a shell needs a typing grant, and nobody else can write to a command's input", async ({
  home,
}) => {
  home.configure('[approvals]\ntier = "allowlist"\nallow = ["cat"]');
  const agent = await home.guest({ kind: 'agent', workspaceOf: home.work });
  const run = (command, text) => agent.exec({ command, tty: false, timeoutMs: 0 }, { stdin: [Buffer.from(text)] });
  expect(await run('cat', 'data')).toMatchObject({ output: 'data' });
  const running = run('sh', 'echo piped');
  await home.client.approve((await nextApproval(home)).id);
  const typing = await nextApproval(home);
  expect(typing).toMatchObject({ kind: 'typing' });
  const intruder = connect({ home: home.dir }).requester.call(`/terminals/${typing.terminal}/stdin`, {
    body: { requestId: 'x', offset: 0, data: '' },
  });
  await expect(intruder).rejects.toMatchObject({ code: 'invalid_request' });
  await home.client.approve(typing.id);
  expect(await running).toMatchObject({ output: 'piped\n' });
});
