// agent start, ask and transcript, on a stand-in for Claude Code. test/real-agents does the same on the real programs.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { LONG } from '../support/agent.ts';
import { eventually } from '../support/home.ts';
import { isolatedTest, test } from '../support/shared-daemon.ts';
import { installStandIn, startStandIn } from '../support/stand-in.ts';

const promptsOf = async (home, { id }) =>
  (await home.client.transcript(id)).entries.filter(({ kind }) => kind === 'prompt').map(({ text }) => text);

test('the command line starts an agent with a prompt, and prints an answer that is longer than the screen', async ({
  home,
}) => {
  installStandIn(home);
  const started = await home.berth(['agent', 'start', 'claude', '--name', 'fix', '--prompt', 'SAY 1']);
  expect(started).toMatchObject({ code: 0, stdout: expect.stringMatching(/^t\w{7}\n$/), stderr: '' });
  expect(await home.berth(['agent', 'ask', 'fix'])).toEqual({ code: 0, stdout: 'Paragraph 1.\n', stderr: '' });
  const long = await home.berth(['agent', 'ask', 'fix', '-'], { input: 'SAY 120\r\n' });
  expect(long.stdout.match(/Paragraph/g)).toHaveLength(120);
  expect(await home.berth(['agent', 'ask', 'fix', 'FAIL'])).toMatchObject({ code: 1, stdout: 'API Error: 400\n' });
  const { stdout } = await home.berth(['agent', 'transcript', 'fix', '--limit', '2']);
  expect(stdout).toBe('prompt:\n  FAIL\n\nerror:\n  API Error: 400\n');
});

test('an unknown kind, a missing program and an agent that exits are each named', async ({ home }) => {
  await expect(startStandIn(home, { kind: 'nobody' })).rejects.toThrow('Give one of: claude, codex, gemini');
  await expect(startStandIn(home, { kind: 'pi', env: { PATH: home.work } })).rejects.toMatchObject({
    code: 'program_not_found',
  });
  await expect(startStandIn(home, { args: ['--no-such-option'] })).rejects.toThrow(
    'exited with code 1 before it was ready',
  );
});

test('a shell is no agent until one is typed into it, and none after that has ended', async ({ home }) => {
  installStandIn(home);
  const { id } = await home.shell();
  const ask = () => home.client.askAgent(id, { text: 'SAY 2', timeoutMs: LONG });
  await expect(ask()).rejects.toMatchObject({ code: 'no_agent' });
  await home.client.write(id, { text: 'claude', enter: true });
  expect(await ask()).toMatchObject({ outcome: 'done', message: 'Paragraph 1.\n\nParagraph 2.', source: 'transcript' });
  expect(await home.client.get(id)).toMatchObject({
    lastLine: 'Paragraph 2.',
    agent: { kind: 'claude', conversation: expect.any(String) },
  });
  await home.client.keys(id, ['C-d']);
  await home.client.wait(id, { prompt: true, timeoutMs: LONG });
  await eventually(async () => expect((await home.client.get(id)).agent).toBeNull());
});

test("a prompt is not added to a person's draft", async ({ home }) => {
  const agent = await startStandIn(home);
  await home.client.write(agent.id, { text: 'half a thought' });
  await home.shows(agent, 'half a thought');
  await expect(agent.ask('SAY 1')).rejects.toMatchObject({ code: 'terminal_busy' });
  expect(await home.text(agent)).not.toContain('SAY');
});

test('an Enter that the agent ignores is pressed again, and a prompt that it never takes is an error', async ({
  home,
}) => {
  const [slow, deaf] = [
    await startStandIn(home, { args: ['--deaf', '1'] }),
    await startStandIn(home, { args: ['--deaf', '9'] }),
  ];
  const [answer, failure] = await Promise.all([slow.ask('SAY 1'), deaf.ask('SAY 1').catch((error) => error)]);
  expect([answer.outcome, failure.code]).toEqual(['done', 'prompt_not_taken']);
  expect(await promptsOf(home, slow)).toEqual(['SAY 1']);
});

test('two who ask at once each get their own answer', async ({ home }) => {
  const agent = await startStandIn(home);
  const answers = await Promise.all([agent.ask('SAY 1'), agent.ask('SAY 2')]);
  expect(answers.map(({ message }) => message)).toEqual(['Paragraph 1.', 'Paragraph 1.\n\nParagraph 2.']);
});

test('a working agent is not at its prompt, is sent nothing more, and can be waited for', async ({ home }) => {
  const agent = await startStandIn(home, { prompt: 'HOLD' });
  expect(await home.berth(['agent', 'ask', agent.id, '--timeout', '100ms'])).toMatchObject({ code: 124, stdout: '' });
  await expect(agent.ask('SAY 1', { timeoutMs: 100 })).rejects.toMatchObject({ code: 'terminal_busy' });
  await expect(home.client.wait(agent.id, { prompt: true, timeoutMs: 800 })).rejects.toMatchObject({ code: 'timeout' });
  process.kill(agent.pid, 'SIGUSR2');
  await home.client.wait(agent.id, { prompt: true, timeoutMs: LONG });
  expect(await home.client.agentAnswer(agent.id)).toMatchObject({ outcome: 'done', message: 'Released.' });
});

test('wait returns the first of several terminals, or all of them', async ({ home }) => {
  const [slow] = [
    await startStandIn(home, { name: 'slow', prompt: 'HOLD' }),
    await startStandIn(home, { name: 'asks', prompt: 'ASK' }),
  ];
  expect((await home.berth(['wait', 'slow', '--status', 'done,stuck'])).stderr).toContain('one or more of idle, ');
  const wait = (...more) => home.berth(['wait', 'slow', 'asks', '--status', 'done,blocked', ...more]);
  expect(await wait()).toMatchObject({ code: 0, stdout: 'asks  blocked\n' });
  expect(await wait('--all', '--timeout', '200ms')).toMatchObject({ code: 124 });
  expect((await wait('missing')).stderr).toContain('There is no terminal "missing"');
  process.kill(slow.pid, 'SIGUSR2');
  expect(await wait('--all')).toMatchObject({ code: 0, stdout: 'slow  done\nasks  blocked\n' });
});

test('a transcript comes in pages, and only to those who may read the terminal', async ({ home }) => {
  const agent = await startStandIn(home);
  await agent.ask('SAY 1');
  const last = await home.client.transcript(agent.id, { limit: 1 });
  const first = await home.client.transcript(agent.id, { before: last.entries[0].id });
  expect([first, last]).toMatchObject([
    { entries: [{ kind: 'prompt' }], more: false },
    { entries: [{ kind: 'answer' }], more: true },
  ]);
  const elsewhere = await home.guest({ workspaceOf: home.path('bin') });
  await expect(elsewhere.transcript(agent.id)).rejects.toMatchObject({ code: 'terminal_not_found' });
});

isolatedTest('a first prompt waits for a first dialog, also through a crash, and is sent once', async ({ home }) => {
  const agent = await startStandIn(home, { args: ['--trust'], prompt: 'SAY 1' });
  expect(agent.status).toMatchObject({ state: 'blocked', message: 'Trust this folder?' });
  const [{ id }] = await home.client.approvals();
  await home.killDaemon();
  await home.client.approve(id);
  expect(await home.client.agentAnswer(agent.id, { timeoutMs: LONG })).toMatchObject({ message: 'Paragraph 1.' });
  expect(await promptsOf(home, agent)).toEqual(['SAY 1']);
});

isolatedTest('an ask outlasts the daemon, prompts once, and leaves no answer on the disk', async ({ home }) => {
  const agent = await startStandIn(home);
  const asking = agent.ask('HOLD');
  await home.client.wait(agent.id, { status: 'working', timeoutMs: LONG });
  await home.killDaemon();
  process.kill(agent.pid, 'SIGUSR2');
  expect(await asking).toMatchObject({ outcome: 'done', message: 'Released.' });
  expect(await promptsOf(home, agent)).toEqual(['HOLD']);
  expect(await home.client.journal({})).toMatchObject([
    { command: '# prompt: HOLD', detectedBy: 'prompt', actor: { kind: 'person' } },
  ]);
  const files = readdirSync(home.dir, { withFileTypes: true }).filter((entry) => entry.isFile());
  expect(files.map(({ name }) => name)).toContain('berth.db');
  expect(files.filter(({ name }) => readFileSync(join(home.dir, name)).includes('Released'))).toEqual([]);
});
