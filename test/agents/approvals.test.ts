import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { LONG, nextApproval, startAgent } from '../support/agent.ts';
import { filesHolding } from '../support/files.ts';
import { BERTH, eventually } from '../support/home.ts';
import { test } from '../support/shared-daemon.ts';
import { PREFIX } from '../support/window.ts';

test('a command waits for a person, who sees it whole, and then runs once', async ({ home }) => {
  const { call, ask } = await startAgent(home);
  const input = { command: 'echo "$MODE" >> log', env: { MODE: 'fast' } };
  const { id } = await ask('exec', input);
  expect(await home.json(['approvals'])).toMatchObject([{ id, terminal: null, cwd: home.work, ...input }]);
  expect((await home.berth(['approve', id], { input: 'y\n' })).stderr).toContain('needs a terminal');

  const declining = home.window(['approve', id]);
  for (const text of ['echo "$MODE" >> log', home.work, 'MODE=fast', 'running this once', '[y/N]'])
    await declining.shows(text);
  await declining.type('\r');
  await declining.shows('still pending');
  expect(existsSync(home.path('log'))).toBe(false);
  const window = home.window(['approve', id]);
  await window.shows('[y/N]');
  await window.type('y\r');
  await eventually(() => home.file('log'));
  // The same call again collects the result.
  expect(await call('exec', { ...input, waitMs: LONG })).toMatchObject({
    outcome: 'exited',
    exitCode: 0,
    approval: id,
  });
  expect(home.file('log')).toBe('fast\n');
  expect(await home.client.journal()).toMatchObject([{ approval: id, actor: { kind: 'agent' } }]);
  expect((await ask('exec', input)).id).not.toBe(id);
});

test('a denial gives the agent its reason, and a request expires', async ({ home }) => {
  const { call } = await startAgent(home);
  const calling = call('exec', { command: 'touch ran', waitMs: LONG });
  const { id } = await nextApproval(home);
  await home.berth(['deny', id, 'use', 'staging']);
  expect(await calling).toMatchObject({ outcome: 'denied', reason: expect.stringContaining('use staging') });
  await expect(home.client.approve(id)).rejects.toMatchObject({ code: 'already_answered' });
  home.configure('[approvals]\nexpire = "1ms"\n');
  expect(await call('open', { command: 'touch ran', waitMs: LONG })).toMatchObject({
    outcome: 'denied',
    reason: expect.stringContaining('expired'),
  });
  expect(existsSync(home.path('ran'))).toBe(false);
});

test('a grant covers that command or prefix, in that workspace, until it is revoked', async ({ home }) => {
  mkdirSync(`${home.root}/other`);
  const [{ call, ask, approved }, elsewhere] = await Promise.all([
    startAgent(home),
    startAgent(home, { cwd: `${home.root}/other` }),
  ]);
  await approved('exec', { command: 'echo one' }, { always: true });
  expect(await call('exec', { command: 'echo one' })).toMatchObject({ output: 'one', approval: 'grant' });
  for (const command of ['echo one two', 'echo one; touch ran', 'echo one > ran', 'echo one $(touch ran)'])
    await ask('exec', { command });
  await elsewhere.ask('exec', { command: 'echo one' });
  await approved('exec', { command: 'printf %s a' }, { prefix: 'printf %s' });
  expect((await call('exec', { command: 'printf %s b' })).output).toBe('b');
  const grants = await home.json(['grants']);
  expect(grants).toMatchObject([{ covers: 'echo one' }, { covers: "printf '%s' *" }]);
  await home.berth(['grants', 'revoke', grants[0].id]);
  await ask('exec', { command: 'echo one' });
});

test('tiers and lists decide, but what is irreversible is always asked, and has no always', async ({ home }) => {
  const { call, ask } = await startAgent(home);
  home.configure('[approvals]\ntier = "allowlist"\nallow = ["echo", "rm"]\ndeny = ["echo forbidden"]\n');
  expect(await call('exec', { command: 'echo fine' })).toMatchObject({ output: 'fine', approval: 'allowlist' });
  expect(await call('exec', { command: 'env echo forbidden' })).toMatchObject({ outcome: 'denied' });
  await ask('exec', { command: 'pwd' });
  home.configure('[approvals]\ntier = "auto"\n');
  const { id, irreversible, always } = await ask('exec', { command: 'true && rm -rf ./scratch' });
  expect([irreversible, always]).toEqual([true, null]);
  await expect(home.client.approve(id, { always: true })).rejects.toThrow('irreversible');
  expect((await home.berth(['approvals'])).stdout).toContain('IRREVERSIBLE');
});

test('a request outlives the daemon, and its values stay off the disk', async ({ home }) => {
  const { call, ask } = await startAgent(home);
  // With no terminal there would be no keeper to replace the daemon.
  await call('open');
  const { id } = await ask('exec', { command: 'printf %s "$VALUE" | wc -c', env: { VALUE: 'marker-5c1e77' } });
  await home.killDaemon();
  await eventually(async () =>
    expect(await home.client.approvals()).toMatchObject([{ id, env: { VALUE: 'marker-5c1e77' } }]),
  );
  await home.client.approve(id);
  expect((await call('wait', { approval: id, waitMs: LONG })).output).toBe('13');
  expect(filesHolding(home.dir, 'marker-5c1e77')).toEqual([]);
});

test('a request reaches hooks and attached viewers, escaped, and is answered in attach', async ({ home }) => {
  home.configure(`[[hooks]]\nevents = ["approval.requested"]\ncommand = "cat >> ${home.path('hooked')}"\n`);
  const { call, ask } = await startAgent(home);
  const puppet = await home.puppet();
  const window = await home.attach(puppet, { cols: 100, env: { TERM_PROGRAM: 'iTerm.app' } });
  const { id, command } = await ask('exec', { command: 'echo "\x1b[2K\u202eok"' });
  expect(command).toBe('echo "\\u001b[2K\\u202eok"');
  await window.shows('r answers: builder asks to run: echo "\\u001b[2K\\u202eok"');
  await window.until(() => window.raw.includes('\x1b]9;berth: builder asks'));
  await eventually(() =>
    expect(JSON.parse(readFileSync(home.path('hooked'), 'utf8')).data).toMatchObject({ id, command }),
  );
  await window.type(`${PREFIX}r`);
  await window.shows('y approve once');
  await window.type('nnot that\r');
  expect((await call('wait', { approval: id, waitMs: LONG })).reason).toContain('not that');

  const second = await ask('exec', { command: 'echo fine' });
  await window.type(`${PREFIX}r`);
  await window.shows('a always');
  await window.type('a');
  expect((await call('wait', { approval: second.id, waitMs: LONG })).output).toBe('fine');
  expect([(await home.client.grants()).length, puppet.input()]).toEqual([1, '']);
});

test('the requests of a run that has ended are withdrawn', async ({ home }) => {
  const { ask, mcp } = await startAgent(home);
  const { id } = await ask('exec', { command: 'touch ran' });
  await mcp.close();
  expect((await home.client.approval(id, { timeoutMs: LONG })).state).toBe('withdrawn');
});

test('a command that is approved in its own terminal runs once that is free', async ({ home }) => {
  const { call, ask } = await startAgent(home);
  const terminal = await home.shell();
  const { id } = await ask('exec', { terminal: terminal.id, command: 'echo ran' });
  const window = await home.attach(terminal);
  await window.type(`${process.execPath} ${BERTH} approve ${id}\r`);
  await window.shows('[y/N]');
  await window.type('y\r');
  expect(await call('wait', { approval: id, waitMs: LONG })).toMatchObject({ outcome: 'exited', output: 'ran' });

  const second = await ask('exec', { terminal: terminal.id, command: 'echo later' });
  await home.client.take(terminal.id);
  await home.client.approve(second.id);
  expect((await call('wait', { approval: second.id, waitMs: 0 })).next).toContain('as soon as the terminal is free');
  await home.client.yield(terminal.id);
  expect((await call('wait', { approval: second.id, waitMs: LONG })).output).toBe('later');
});

test('a result that was never collected does not stand in for a later run', async ({ home }) => {
  home.configure('[approvals]\ntier = "allowlist"\nallow = ["sleep"]\n');
  const { call, ask } = await startAgent(home);
  const input = { command: 'echo x >> log' };
  await home.client.approve((await ask('exec', input)).id);
  await eventually(async () => expect(await home.client.journal()).toMatchObject([{ outcome: 'exited' }]));
  for (const _ of [1, 2]) await call('exec', { command: 'sleep 0.2' });
  await ask('exec', input);
});
