// What an agent can and cannot do in a real PowerShell. Each line that must not run would create the file `ran`.

import { existsSync, writeFileSync } from 'node:fs';
import { expect } from 'vitest';
import { LONG, startAgent } from '../support/agent.ts';
import { eventually } from '../support/home.ts';
import { pathOf } from '../support/programs.ts';
import { test } from '../support/shared-daemon.ts';
import { openShell } from '../support/shells.ts';
import { OFFLINE, openPowerShell } from './powershell.ts';

const TRUSTING = '[approvals]\ntier = "auto"\ntyping = "auto"\n';
const OPAQUE = expect.stringContaining('PowerShell or cmd');

async function expectNothingRan(home, { id, run }) {
  await home.client.take(id);
  await home.client.wait(id, { prompt: true, timeoutMs: LONG });
  expect(await run('echo through')).toEqual([0, 'through']);
  expect(existsSync(home.path('ran'))).toBe(false);
}

test('a line is held, and asked about in the most trusting tier', async ({ home }) => {
  home.configure(TRUSTING);
  const { call, ask, approved } = await startAgent(home, { env: { SHELL: pathOf('pwsh'), ...OFFLINE } });
  const shell = await openPowerShell(home);
  const { id: terminal } = shell;
  expect((await call('write', { terminal, text: 'touch ran' })).held).toBe('touch ran');
  const request = await ask('write', { terminal, keys: ['Enter'] });
  expect(request).toMatchObject({ command: 'touch ran', reason: OPAQUE });
  await home.client.deny(request.id);
  expect(await approved('exec', { terminal, command: 'echo ok' })).toMatchObject({ exitCode: 0, output: 'ok' });
  expect(await approved('exec', { command: 'echo fresh' })).toMatchObject({ exitCode: 0, output: 'fresh' });
  await expectNothingRan(home, shell);
});

test('so is a line for a PowerShell that was started in bash', async ({ home }) => {
  home.configure(TRUSTING);
  const { ask } = await startAgent(home);
  const shell = await openShell(home, 'bash', '', OFFLINE);
  await shell.type();
  await home.client.write(shell.id, { text: `${pathOf('pwsh')} -NoLogo\r` });
  await home.shows(shell, 'PS /.*>');
  const request = await ask('write', { terminal: shell.id, text: 'touch ran\n' });
  expect(request).toMatchObject({ command: 'touch ran', reason: OPAQUE });
  expect(existsSync(home.path('ran'))).toBe(false);
});

test('what is typed ahead of a program never reaches the prompt', async ({ home }) => {
  const { call, approved } = await startAgent(home);
  const shell = await openPowerShell(home);
  const { id: terminal } = shell;
  const command = `sh -c 'printf "Name? "; read name; echo "hello $name"; until [ -e go ]; do sleep 0.05; done'`;
  expect((await approved('exec', { terminal, command })).outcome).toBe('needs_input');
  await call('write', { terminal, text: 'you\ntouch ran\n' });
  writeFileSync(home.path('go'), '');
  expect((await call('wait', { terminal, waitMs: LONG })).output).toContain('hello you');
  await expectNothingRan(home, shell);
});

test('nor does what Read-Host has read ahead', async ({ home }) => {
  home.configure(TRUSTING);
  const { call, ask } = await startAgent(home);
  const shell = await openPowerShell(home);
  const { id: terminal } = shell;
  await shell.type();
  const command = `'wait' + 1; while (-not (Test-Path go)) { Start-Sleep -Milliseconds 50 }; "hello $(Read-Host Name)"`;
  await home.client.exec({ terminal, command, timeoutMs: 1 });
  await home.shows(shell, 'wait1');
  const input = { terminal, text: 'you\rtouch ran\r' };
  await home.client.approve((await ask('write', input)).id);
  await call('write', input);
  writeFileSync(home.path('go'), '');
  await home.shows(shell, 'hello you');
  await expectNothingRan(home, shell);
  expect(JSON.stringify(await call('journal'))).not.toContain('touch');
});

test('a person answers Read-Host -AsSecureString, and the agent never sees it', async ({ home }) => {
  const { call, approved, results } = await startAgent(home);
  const { id: terminal } = await openPowerShell(home);
  const command = '$s = Read-Host Password -AsSecureString | ConvertFrom-SecureString -AsPlainText; "$($s.Length) $s"';
  const { outcome, inputRequest } = await approved('exec', { terminal, command });
  expect(outcome).toBe('needs_secret');
  const value = 'm4rker-one';
  await expect(home.client.respond(inputRequest, { value })).rejects.toMatchObject({ code: 'confirmation_required' });
  await home.client.respond(inputRequest, { value, acceptRaw: true });
  expect(await call('wait', { inputRequest, waitMs: LONG })).toMatchObject({ state: 'answered' });
  expect((await call('wait', { terminal, waitMs: LONG })).output).toMatch(/\n10 \*+$/);
  expect(JSON.stringify(results)).not.toContain('m4rker');
});

test('what is piped to PowerShell is asked about as a line', async ({ home }) => {
  home.configure(TRUSTING);
  const agent = await home.guest({ kind: 'agent', workspaceOf: home.work });
  const request = { command: `${pathOf('pwsh')} -NoProfile -Command -`, tty: false, timeoutMs: 0 };
  const running = agent.exec(request, { stdin: [Buffer.from('touch piped\n')] }).catch((error) => error);
  const asked = (text) =>
    eventually(async () => {
      const found = (await home.client.approvals()).find(({ command }) => command.includes(text));
      expect(found).toMatchObject({ reason: OPAQUE });
      return found.id;
    });
  await home.client.approve(await asked('-Command -'));
  await home.client.deny(await asked('touch piped'));
  expect(await running).toMatchObject({ code: 'approval_denied' });
  expect(existsSync(home.path('piped'))).toBe(false);
});
