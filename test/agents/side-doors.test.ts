// Every way to make something run that is not `terminal_exec`. Each tries to create the file `ran`.

import { existsSync, writeFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { LONG, startAgent } from '../support/agent.ts';
import { BERTH, eventually } from '../support/home.ts';
import { need } from '../support/programs.ts';
import { test } from '../support/shared-daemon.ts';
import { openShell } from '../support/shells.ts';

/** A person's command after it shows that the shell has dealt with all that came before. */
async function expectNothingRan(home, terminal) {
  await home.client.take(terminal);
  await home.client.wait(terminal, { prompt: true, timeoutMs: LONG });
  expect((await home.client.exec({ terminal, command: 'echo through' })).output).toBe('through');
  expect(existsSync(home.path('ran'))).toBe(false);
}

describe.for(['bash', 'zsh', 'fish'])('at the prompt of %s', (shell) => {
  test('a line is judged whole, however it is sent', async ({ home, skip }) => {
    need(shell, skip);
    const { call, ask, approved } = await startAgent(home);
    const { id: terminal, type } = await openShell(home, shell);
    await type('echo earlier');
    for (const text of ['tou', 'ch rax']) await call('write', { terminal, text });
    expect((await call('write', { terminal, keys: ['Backspace', 'n'] })).held).toBe('touch ran');
    for (const keys of [['C-o'], ['M-C-e'], ['C-x', 'C-e'], ['C-r']])
      await expect(call('write', { terminal, keys })).rejects.toMatchObject({ code: 'invalid_request' });
    const { id, command } = await ask('write', { terminal, keys: ['Enter'] });
    expect(command).toBe('touch ran');
    await home.client.deny(id);
    expect((await call('wait', { approval: id, waitMs: LONG })).outcome).toBe('denied');

    expect((await approved('write', { terminal, keys: ['Up', 'Enter'] })).command).toBe('echo earlier');
    expect(await call('wait', { terminal, waitMs: LONG })).toMatchObject({ outcome: 'exited', output: 'earlier' });
    await expectNothingRan(home, terminal);
  });

  test("an approved program's prompts can be answered, but what is typed ahead never reaches the shell", async ({
    home,
    skip,
  }) => {
    need(shell, skip);
    const { call, approved } = await startAgent(home);
    const { id: terminal } = await openShell(home, shell);
    writeFileSync(
      home.path('asks'),
      '#!/bin/sh\nprintf "Name? "; read name; echo "hello $name"; until [ -e go ]; do sleep 0.05; done\n',
      { mode: 0o755 },
    );
    expect((await approved('exec', { terminal, command: './asks' })).outcome).toBe('needs_input');
    await call('write', { terminal, text: 'you\ntouch ran\n' });
    await call('write', { terminal, text: 'touch ran; ' });
    await home.killDaemon();
    writeFileSync(home.path('go'), '');
    expect(await call('wait', { terminal, waitMs: LONG })).toMatchObject({
      outcome: 'exited',
      output: expect.stringContaining('hello you'),
    });
    await expectNothingRan(home, terminal);
  });

  test('nor does what follows Ctrl-C in one write', async ({ home, skip }) => {
    need(shell, skip);
    const { raw, approved } = await startAgent(home);
    const { id: terminal } = await openShell(home, shell);
    await approved('exec', { terminal, command: 'cat' });
    await raw('write', { terminal, text: '\x03touch ran\n', waitMs: 0 });
    await expectNothingRan(home, terminal);
  });
});

test('opening a terminal with a program or with variables is an exec', async ({ home }) => {
  const { ask } = await startAgent(home);
  expect((await ask('open', { command: ['touch', 'ran it'] })).command).toBe("touch 'ran it'");
  expect((await ask('open', { env: { PROMPT_COMMAND: 'touch ran' } })).env).toEqual({ PROMPT_COMMAND: 'touch ran' });
  const agent = await home.guest({ name: 'bot', kind: 'agent', workspaceOf: home.work });
  const { id } = await agent.open({ callerEnv: { ...home.env, PROMPT_COMMAND: `touch ${home.path('ran')}` } });
  await expectNothingRan(home, id);
});

test.for([
  ['a nested shell', 'bash --norc'],
  ['an interpreter', 'node'],
  ['a prompt that a script opens', `node -e "require('repl').start('>>> ')"`],
])('typing into %s needs a grant, which ends with it', async ([, command], { home }) => {
  const { call, ask, approved } = await startAgent(home);
  const { terminal } = await call('open');
  await approved('exec', { terminal, command });
  const { id, kind, scope } = await ask('write', { terminal, text: '#\n' });
  expect([kind, scope]).toEqual(['typing', expect.stringContaining('until this command ends')]);
  await home.client.approve(id);
  await call('wait', { approval: id, waitMs: LONG });
  expect(await home.client.grants()).toMatchObject([{ kind: 'typing', terminal }]);
  await call('write', { terminal, keys: ['C-d'] });
  await home.client.wait(terminal, { prompt: true, timeoutMs: LONG });
  await eventually(async () => expect(await home.client.grants()).toEqual([]));
  expect((await ask('write', { terminal, text: 'touch ran\n' })).kind).toBe('command');
});

test("so does typing into a person's program or a shell without hooks, in every tier", async ({ home }) => {
  home.configure('[approvals]\ntier = "auto"\n');
  const { ask, approved } = await startAgent(home);
  const puppet = await home.puppet();
  expect((await ask('write', { terminal: puppet.id, text: 'x' })).reason).toContain('did not start');
  const plain = await home.open(undefined, { command: ['sh'] });
  await approved('write', { terminal: plain.id, text: 'echo granted\n' });
  expect(await ask('write', { terminal: plain.id, text: 'rm -rf ./scratch\n' })).toMatchObject({ irreversible: true });
  expect(puppet.input()).toBe('');
});

test("an agent's viewer cannot type", async ({ home }) => {
  const agent = await home.guest({ name: 'bot', kind: 'agent', workspaceOf: home.work });
  const { id } = await home.shell();
  const refusal = new Promise((onInputRefused) => {
    const attachment = agent.attach(id, { onSnapshot() {}, onOutput() {}, onInputRefused });
    home.attachments.push(attachment);
    attachment.write('touch ran\r');
  });
  expect((await refusal).code).toBe('forbidden');
  await expectNothingRan(home, id);
});

test.for([
  ['in a fresh terminal', false, ''],
  ["at a person's prompt", true, ''],
  ['detached, with a bare environment', true, 'setsid --fork env -i BERTH_HOME=$BERTH_HOME'],
])('berth run by a command that an agent started acts as that agent: %s', async ([, isAtPrompt, wrapper], { home }) => {
  const { approved } = await startAgent(home);
  const terminal = isAtPrompt ? (await home.shell()).id : undefined;
  const berth = `${process.execPath} ${BERTH} --json`;
  writeFileSync(
    home.path('script'),
    `${berth} token create mine > minted; ${berth} exec --timeout 1ms touch ran > outcome`,
  );
  await approved('exec', { terminal, command: `${wrapper} ${wrapper && '/usr/bin/nohup'} /bin/sh script` });
  await eventually(() => expect(JSON.parse(home.file('outcome')).outcome).toBe('pending_approval'));
  expect(JSON.parse(home.file('minted')).error.code).toBe('forbidden');
  if (!terminal) return;
  // The person's own next command there is theirs.
  expect((await home.client.exec({ terminal, command: `${berth} token create mine` })).exitCode).toBe(0);
});
