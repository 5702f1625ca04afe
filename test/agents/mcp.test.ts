// The tools, through the official client.

import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { expect } from 'vitest';
import { LONG, nextApproval, startAgent } from '../support/agent.ts';
import { eventually, isAlive } from '../support/home.ts';
import { need } from '../support/programs.ts';
import { isolatedTest, test } from '../support/shared-daemon.ts';

const TRUSTING = '[approvals]\ntier = "auto"\ntyping = "auto"\n';

function trusted(home, options) {
  home.configure(TRUSTING);
  return startAgent(home, options);
}

isolatedTest('offers fifteen described tools, and starts no daemon until one is called', async ({ home }) => {
  const { tools, call } = await startAgent(home, { name: ' -odd/\x1b name' });
  expect(
    tools
      .map(({ name }) => name.replace('terminal_', ''))
      .sort()
      .join(' '),
  ).toBe('agent_ask agent_start claim close exec journal list open read request_input search signal wait write yield');
  for (const tool of tools)
    expect(tool).toMatchObject({
      description: expect.any(String),
      annotations: { readOnlyHint: expect.any(Boolean) },
      outputSchema: { type: 'object' },
    });
  expect(existsSync(`${home.dir}/daemon.log`)).toBe(false);
  expect((await call('open')).openedBy).toEqual({ kind: 'agent', name: 'odd name' });
});

isolatedTest('runs a build, with its environment, and journals it under the name of the client', async ({ home }) => {
  const { raw, call } = await trusted(home, { env: { TARGET: 'out' } });
  writeFileSync(
    home.path('build.js'),
    `require('fs').writeFileSync(process.env.TARGET, 'x'); console.log('\\x1b[32mbuilt\\x1b[0m'); process.exit(3)`,
  );
  const { content, structuredContent } = await raw('exec', { command: 'node build.js', waitMs: LONG });
  expect(structuredContent).toMatchObject({
    outcome: 'exited',
    exitCode: 3,
    output: 'built',
    approval: 'auto',
    untrusted: expect.stringContaining('output'),
  });
  expect(content[0].text).toMatch(/exitCode: 3\n.*<(untrusted-output-\w+)>\nbuilt\n<\/\1>/s);
  expect(home.file('out')).toBe('x');
  expect((await call('journal', { failed: true })).rows).toMatchObject([
    { command: 'node build.js', actor: { kind: 'agent', name: 'builder' } },
  ]);
});

test('drives a Python REPL', async ({ home, skip }) => {
  need('python3', skip);
  const { call } = await trusted(home);
  const python = execFileSync('python3', ['-c', 'import sys; print(sys.executable)'], { encoding: 'utf8' }).trim();
  const { terminal } = await call('open', { command: [python, '-q'] });
  await call('wait', { terminal, text: '^>>> ', waitMs: LONG });
  await call('write', { terminal, text: 'def twice(n):\n  return 2 * n\n\n' });
  await call('write', { terminal, text: 'twice(21)', enter: true });
  expect(await call('wait', { terminal, text: '^4\\d$', waitMs: LONG })).toMatchObject({
    match: '42',
    timedOut: false,
  });
  await call('write', { terminal, keys: ['C-d'] });
  expect(await call('wait', { terminal, waitMs: LONG })).toMatchObject({ outcome: 'exited', exitCode: 0 });
});

test('edits a file in vim, on one approval', async ({ home, skip }) => {
  need('vim', skip);
  const { call, approved } = await startAgent(home);
  const { terminal } = await call('open');
  expect(await approved('exec', { terminal, command: 'vim -u NONE -N notes.txt' })).toMatchObject({
    outcome: 'fullscreen',
  });
  await call('write', { terminal, text: 'ielse: print("hi!")\nsecond' });
  await call('wait', { terminal, text: 'second', waitMs: LONG });
  await call('write', { terminal, keys: ['Esc', 'k', 'd', 'd'] });
  await call('write', { terminal, text: ':wq\n' });
  expect(await call('wait', { terminal, waitMs: LONG })).toMatchObject({ outcome: 'exited', exitCode: 0 });
  expect(home.file('notes.txt')).toBe('second\n');
});

isolatedTest(
  'leaves a dev server running, reads only what is new, and frees it when the run ends',
  async ({ home }) => {
    const { call, mcp } = await trusted(home);
    writeFileSync(
      home.path('server.js'),
      `const s = require('http').createServer((q, r) => r.end('hi', () => console.log('GET', q.url))).listen(0, '127.0.0.1', () => console.log('port', s.address().port, 'up'))`,
    );
    const { terminal, pid } = await call('open', { name: 'web', command: 'node server.js' });
    const [port] = /\d+/.exec((await call('wait', { terminal, text: 'port \\d+ up', waitMs: LONG })).match);
    expect((await call('read', { terminal, new: true })).text).toBe(`port ${port} up`);
    await fetch(`http://127.0.0.1:${port}/one`);
    await call('wait', { terminal, text: 'GET /one', waitMs: LONG });
    expect((await call('read', { terminal, new: true })).text).toBe('GET /one');
    expect((await call('read', { terminal, new: true })).text).toBe('');
    await call('claim', { terminal });
    await mcp.close();
    await eventually(async () =>
      expect(await home.client.get('web')).toMatchObject({ state: 'running', controller: null, pid }),
    );
    expect(await (await fetch(`http://127.0.0.1:${port}/two`)).text()).toBe('hi');
    expect(await home.client.tokens()).toEqual([]);
  },
);

test('bounds a result, and says how to page', async ({ home }) => {
  const { call } = await trusted(home);
  const { output, truncated, terminal, page, next } = await call('exec', { command: 'seq 20000', waitMs: LONG });
  expect([truncated, Buffer.byteLength(output) <= 16_384, next]).toEqual([
    true,
    true,
    expect.stringContaining('terminal_read'),
  ]);
  const from = Number(/lines (\d+)-\d+ omitted\]/.exec(output)[1]);
  expect((await call('read', { terminal, ...page, lines: { from, to: from + 1 } })).text).toBe(`${from}\n${from + 1}`);
  const history = await call('read', { terminal, scrollback: true });
  expect([history.truncated, Buffer.byteLength(history.text) <= 16_384]).toEqual([true, true]);
});

test('pastes several lines where the program asks for that, and presses Enter apart', async ({ home }) => {
  const { call } = await trusted(home);
  const puppet = await home.puppet();
  await call('write', { terminal: puppet.id, text: 'a\nb\n' });
  await puppet.print('\x1b[?2004h');
  await call('write', { terminal: puppet.id, text: 'c\nd\n' });
  await eventually(() => expect(puppet.input()).toBe('a\rb\r\x1b[200~c\rd\x1b[201~\r'));
});

test('writes on condition only while the screen is as it was read', async ({ home }) => {
  const { call } = await trusted(home);
  const puppet = await home.puppet();
  await puppet.print('Delete one file? ');
  const { screen } = await call('read', { terminal: puppet.id });
  await puppet.print('\rDelete everything? ');
  await expect(call('write', { terminal: puppet.id, text: 'y', ifScreen: screen })).rejects.toMatchObject({
    code: 'screen_changed',
  });
  await call('write', {
    terminal: puppet.id,
    text: 'n',
    ifScreen: (await call('read', { terminal: puppet.id })).screen,
  });
  await eventually(() => expect(puppet.input()).toBe('n'));
});

test('a long call sends progress; cancelling it leaves the command running', async ({ home }) => {
  const { call } = await trusted(home);
  const { terminal } = await call('open');
  const cancelling = new AbortController();
  const how = { signal: cancelling.signal, onprogress: () => cancelling.abort() };
  await expect(call('exec', { terminal, command: 'sleep 1000', waitMs: LONG }, how)).rejects.toThrow();
  await eventually(async () =>
    expect(await home.client.get(terminal)).toMatchObject({ controller: null, foreground: { name: 'sleep' } }),
  );
  await call('signal', { terminal });
  expect(await call('wait', { terminal, waitMs: LONG })).toMatchObject({ outcome: 'exited', exitCode: 130 });
});

isolatedTest('cancelling a call withdraws its request for approval', async ({ home }) => {
  const { call } = await startAgent(home);
  const cancelling = new AbortController();
  const calling = call('exec', { command: 'touch ran', waitMs: LONG }, { signal: cancelling.signal });
  const { id } = await nextApproval(home);
  cancelling.abort();
  await expect(calling).rejects.toThrow();
  expect((await home.client.approval(id, { timeoutMs: LONG })).state).toBe('withdrawn');
});

test('a run, its control and its running command survive a daemon kill', async ({ home }) => {
  const { call } = await trusted(home);
  const { terminal } = await call('open');
  await call('claim', { terminal });
  const running = call('exec', {
    terminal,
    command: 'echo once >> log; until [ -e go ]; do sleep 0.05; done; echo done',
    waitMs: LONG,
  });
  await eventually(() => home.file('log'));
  await home.killDaemon();
  writeFileSync(home.path('go'), '');
  expect(await running).toMatchObject({ outcome: 'exited', output: 'done', controller: { name: 'builder' } });
  expect(home.file('log')).toBe('once\n');
});

isolatedTest('errors say what to do next, and a run has its own limit', async ({ home }) => {
  home.configure('[limits]\nterminals_per_run = 1\n');
  const { call } = await startAgent(home);
  await expect(call('read', { terminal: 'nope' })).rejects.toThrow(/no terminal "nope".*terminal_list/);
  await expect(call('read', { terminal: 'x', tail: 5 })).rejects.toThrow(/tail/);
  const { terminal, pid } = await call('open');
  await expect(call('open')).rejects.toThrow(/terminals_per_run.*terminal_close/);
  expect(await call('wait', { terminal, text: 'never', waitMs: 0 })).toMatchObject({ timedOut: true });
  await call('close', { terminal });
  expect(isAlive(pid)).toBe(false);
  expect((await call('open')).state).toBe('running');
});

test('the skill is shipped, and names only tools that exist', async ({ home }) => {
  const { stdout } = await home.berth(['mcp', '--skill']);
  const named = [...new Set(stdout.match(/(terminal|agent)_[a-z_]+/g))];
  expect(named.length).toBeGreaterThan(5);
  expect((await startAgent(home)).tools.map(({ name }) => name)).toEqual(expect.arrayContaining(named));
});
