// Gemini CLI, opencode and Qwen Code, whose states are read from their screens.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { BUILT_IN_AGENTS } from '../../src/agents/index.ts';
import { eventually } from '../support/home.ts';
import { test } from './fixture.ts';

/** `next` moves a dialog's selection. Only Qwen Code's own files tell its conversation, so the others need their hooks. */
const AGENTS = [
  {
    kind: 'gemini',
    args: ['-m', 'gemini-2.5-pro'],
    prompt: '-i',
    shell: 'run_shell_command',
    question: 'ask_user',
    next: 'Down',
    stop: ['Esc'],
    needsHooks: true,
  },
  {
    kind: 'opencode',
    args: ['.', '--agent', 'build'],
    prompt: '--prompt',
    shell: 'bash',
    question: 'question',
    next: 'Right',
    stop: ['Esc', 'Esc'],
    needsHooks: true,
  },
  {
    kind: 'qwen',
    args: ['-m', 'mock'],
    prompt: '-i',
    shell: 'run_shell_command',
    question: 'ask_user_question',
    next: 'Down',
    stop: ['Esc'],
    needsHooks: false,
  },
];

async function start(home, { kind, needsHooks }, cwd, args = []) {
  const { client } = home;
  if (needsHooks) expect(await home.berth(['setup', kind, '--yes'])).toMatchObject({ code: 0 });
  const grid = { cols: 130, rows: 30 };
  const { id } = await client.startAgent({ kind, cwd, args, grid, callerEnv: home.env, timeoutMs: 90_000 });
  const reaches = (state) => eventually(async () => expect((await client.get(id)).status.state).toBe(state));
  const pending = (expected = {}) =>
    eventually(async () => {
      const [request] = await client.approvals({ state: 'pending' });
      expect(request).toMatchObject({ kind: 'dialog', ...expected });
      return request;
    });
  const ask = (text, more = {}) => client.askAgent(id, { text, timeoutMs: 90_000, ...more });
  async function press(keys) {
    for (const key of keys) await home.berth(['keys', id, key]);
  }
  return { id, client, reaches, pending, ask, press, answer: () => client.agentAnswer(id, { timeoutMs: 90_000 }) };
}

test.for(AGENTS)('$kind goes through each state, and resumes', async (agent, { home, agents: { project } }) => {
  const { id, client, reaches, pending, ask, press } = await start(home, agent, project, agent.args);
  await reaches('idle');
  expect(await ask('NOTE first')).toMatchObject({ outcome: 'done', message: 'Notes: first', source: 'transcript' });
  expect(await ask('FAIL 400')).toMatchObject({ outcome: 'error', message: expect.stringContaining('told to fail') });
  await reaches('error');
  expect((await ask('SAY 120')).message.split('\n\n')).toHaveLength(120);
  await reaches('done');

  expect(await ask('SHELL touch allowed; exit 3')).toMatchObject({ outcome: 'blocked' });
  await client.approve((await pending({ command: 'touch allowed; exit 3' })).id);
  await reaches('done');
  await ask('SHELL touch denied');
  await client.deny((await pending({ command: 'touch denied' })).id);
  await reaches('idle');
  expect(['allowed', 'denied'].map((name) => existsSync(join(project, name)))).toEqual([true, false]);

  await ask('SHELL touch started; sleep 600');
  await client.approve((await pending()).id);
  await eventually(() => expect(existsSync(join(project, 'started'))).toBe(true));
  await reaches('working');
  await press(agent.stop);
  await reaches('idle');

  const { conversation, entries } = await eventually(async () => {
    const transcript = await client.transcript(id);
    expect(transcript.entries.flatMap(({ tool }) => tool ?? [])).toMatchObject([
      { command: 'touch allowed; exit 3', cwd: project, state: 'failed', exitCode: 3, output: '' },
      { command: 'touch denied', state: 'refused' },
      { command: 'touch started; sleep 600', state: 'failed', exitCode: null },
    ]);
    return transcript;
  });
  expect(entries.slice(0, 4).map(({ kind }) => kind)).toEqual(['prompt', 'answer', 'prompt', 'error']);

  await home.berth(['kill', id]);
  const { resume } = BUILT_IN_AGENTS.find(({ kind }) => kind === agent.kind);
  const resumed = await start(home, agent, project, resume([...agent.args, agent.prompt, 'NOTE again'], conversation));
  expect(await resumed.ask('NOTE second')).toMatchObject({ message: 'Notes: first second', source: 'transcript' });
  const after = await client.transcript(resumed.id);
  expect(after.conversation).toBe(conversation);
  // The error for the interruption may have been written after the first reading.
  expect(after.entries.slice(0, entries.length).map((entry) => entry.id)).toEqual(entries.map((entry) => entry.id));
});

test.for(AGENTS)("$kind's dialogs are answered from outside", async (agent, { home, agents: { project } }) => {
  const { client, reaches, pending, ask, press, answer } = await start(home, agent, project);
  const options = ['Red', 'Blue'].map((label) => ({ label, description: 'A colour' }));
  const questions = [{ question: 'Which?', header: 'Colour', type: 'choice', options }];
  for (const [keys, reply, expected] of [
    [['Down', 'Down'], { choice: 2 }, 'Blue'],
    [[], { text: 'green' }, 'green'],
  ]) {
    expect(await ask(`CALL ${agent.question} ${JSON.stringify({ questions })}`)).toMatchObject({ outcome: 'blocked' });
    await press(keys);
    await client.approve((await pending({ dialog: { question: 'Which?' } })).id, reply);
    await reaches('done');
    expect((await answer()).message).toContain(expected);
  }

  // It is too long for the screen, and someone has selected a lasting choice.
  const command = ['touch first', ...Array(40).fill(`touch ${'file '.repeat(30)}`.trim()), 'touch last'].join('\n');
  await ask(`CALL ${agent.shell} ${JSON.stringify({ command, description: 'Run it' })}`);
  await press([agent.next]);
  await client.approve((await pending({ command })).id);
  await reaches('done');
  expect(existsSync(join(project, 'last'))).toBe(true);

  expect(await ask('SHELL touch again')).toMatchObject({ outcome: 'blocked' });
  await client.approve((await pending()).id, { choice: 2 });
  await reaches('done');
  expect(await ask('SHELL touch again')).toMatchObject({ outcome: 'done' });
});
