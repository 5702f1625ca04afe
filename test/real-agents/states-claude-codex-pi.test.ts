import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { BUILT_IN_AGENTS } from '../../src/agents/index.ts';
import { eventually } from '../support/home.ts';
import { test } from './fixture.ts';

/** pi asks only through an extension. */
const PI_GATE = `export default (pi) => pi.on('tool_call', async ({ input }, { ui }) =>
  (await ui.confirm('Run this?', input.command)) ? undefined : { block: true });`;

async function start(home, kind, cwd, args = []) {
  const { client } = home;
  const { id } = await home
    .json(['agent', 'start', kind, '--cwd', cwd, '--', ...args])
    .then((opened) => opened.terminal ?? opened);
  const reaches = (state) => eventually(async () => expect((await client.get(id)).status.state).toBe(state));
  const dialog = (question) =>
    eventually(async () => {
      const [request] = await client.approvals({ state: 'pending' });
      expect(request?.dialog.question).toMatch(question);
      return request;
    });
  const ask = (text, more) => client.askAgent(id, { text, timeoutMs: 0, ...more });
  const answer = () => client.agentAnswer(id, { timeoutMs: 0 });
  return { id, client, reaches, dialog, ask, answer };
}

test.for([
  ['claude', ['--model', 'sonnet']],
  ['codex', ['-m', 'other']],
  ['pi', ['-e', './gate.js']],
])('%s goes through each state, and resumes', async ([kind, args], { home, agents: { project } }) => {
  writeFileSync(join(project, 'gate.js'), PI_GATE);
  const { id, client, reaches, dialog, ask } = await start(home, kind, project, args);
  await reaches('idle');
  expect(await ask('NOTE first')).toMatchObject({ outcome: 'done', message: expect.stringMatching(/Notes: first$/) });
  expect(await ask('FAIL 400')).toMatchObject({ outcome: 'error', message: expect.stringContaining('400') });

  expect(await ask('SHELL touch allowed; exit 3')).toMatchObject({ outcome: 'blocked' });
  const first = await dialog(/\?/);
  expect(first.command).toBe('touch allowed; exit 3');
  await client.approve(first.id);
  await reaches('done');
  await ask('SHELL touch denied');
  await client.deny((await dialog(/\?/)).id);
  await reaches(kind === 'pi' ? 'done' : 'idle');
  expect(['allowed', 'denied'].map((name) => existsSync(join(project, name)))).toEqual([true, false]);

  await ask('SLOW 600', { wait: false });
  await reaches('working');
  await home.berth(['keys', id, 'Escape']);
  await reaches('idle');

  // Only a hook tells which conversation pi has.
  const definition = BUILT_IN_AGENTS.find((agent) => agent.kind === kind);
  const sessions = home.path('.pi/agent/sessions');
  const [file] =
    kind === 'pi' ? readdirSync(sessions, { recursive: true }).filter((name) => name.endsWith('.jsonl')) : [];
  const conversation = file ? /_([^_]+)\.jsonl$/.exec(file)[1] : (await client.transcript(id)).conversation;
  const entries = file
    ? await definition.openTranscript({ id: conversation, transcript: join(sessions, file) }).read()
    : (await client.transcript(id)).entries;
  expect(entries.slice(0, 4).map((entry) => entry.kind)).toEqual(['prompt', 'answer', 'prompt', 'error']);
  expect(entries.flatMap(({ tool }) => (tool?.endedAt ? tool : []))).toMatchObject([
    { command: 'touch allowed; exit 3', cwd: project, state: 'failed', exitCode: 3 },
    { command: 'touch denied', state: 'refused' },
  ]);

  await home.berth(['kill', id]);
  const resumed = await start(home, kind, project, definition.resume([...args, 'NOTE again'], conversation));
  expect((await resumed.ask('NOTE second')).message).toMatch(/Notes: first second$/);
  if (file) return;
  expect((await client.transcript(resumed.id)).conversation).toBe(conversation);
  await home.berth(['write', resumed.id, '--paste', '--enter', '/clear']);
  await eventually(async () => expect((await client.get(resumed.id)).agent.conversation).not.toBe(conversation));
  expect(await resumed.ask('NOTE third')).toMatchObject({ message: 'Notes: third', source: 'transcript' });
});

const options = [
  { label: 'Red', description: 'Warm' },
  { label: 'Blue', description: 'Cold' },
];

test.for([
  ['claude', 'AskUserQuestion', { multiSelect: false }],
  ['codex', 'request_user_input', { id: 'colour' }],
])("%s's questions are answered from outside", async ([kind, tool, more], { home, agents: _ }) => {
  const folder = home.path('untrusted');
  mkdirSync(join(folder, '.git'), { recursive: true });
  writeFileSync(join(folder, '.git/HEAD'), 'ref: refs/heads/main\n');
  const { id, client, reaches, dialog, ask, answer } = await start(home, kind, folder);
  await client.approve((await dialog('Trust this folder?')).id, { always: true });
  await reaches('idle');
  await home.berth(['write', id, '--paste', '--enter', '/plan']);
  await eventually(async () => expect(await home.text({ id })).toMatch(/plan mode/i));

  const prompt = `CALL ${tool} ${JSON.stringify({ questions: [{ question: 'Which?', header: 'Colour', options, ...more }] })}`;
  for (const [reply, expected] of [
    [{ choice: 2 }, 'Blue'],
    [{ text: 'green' }, 'green'],
  ]) {
    expect(await ask(prompt)).toMatchObject({ outcome: 'blocked' });
    await client.approve((await dialog('Which?')).id, reply);
    await reaches('done');
    expect((await answer()).message).toContain(expected);
  }
});
