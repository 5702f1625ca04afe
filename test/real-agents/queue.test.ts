// Each real agent is stopped while it works, and then takes the prompts that were queued meanwhile.

import { expect } from 'vitest';
import { eventually } from '../support/home.ts';
import { KINDS, test } from './fixture.ts';

test.for(KINDS)('%s is stopped, and takes what was queued', async (kind, { home, agents: { project: cwd } }) => {
  const { client } = home;
  await home.berth(['setup', kind, '--yes'], { cwd });
  const { id } = await client.startAgent({ kind, cwd, callerEnv: home.env, timeoutMs: 300_000 });
  await client.askAgent(id, { text: 'NOTE zero', timeoutMs: 300_000 });
  await client.queuePrompt(id, { text: 'SLOW 500' });
  await eventually(async () => {
    expect((await client.queuedPrompts(id)).prompts).toMatchObject([{ state: 'delivered' }]);
    expect((await client.get(id)).status.state).toBe('working');
  });
  for (const text of ['Please.', 'SAY 2']) await client.queuePrompt(id, { text });
  expect(await client.interruptAgent(id)).toEqual({ interrupted: true });
  const answer = await client.agentAnswer(id, { timeoutMs: 60_000 });
  const { entries } = await client.transcript(id);
  expect(entries.findLast((entry) => entry.kind === 'prompt').text.trim(), await home.text({ id })).toBe(
    'Please.\n\nSAY 2',
  );
  expect(answer).toMatchObject({ outcome: 'done', message: expect.stringContaining('Paragraph 2 of 2') });
});
