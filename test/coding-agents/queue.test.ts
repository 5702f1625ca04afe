// Prompts that wait in the daemon, stopping a turn, and following a transcript.

import { describe, expect, test as pure } from 'vitest';
import { RecentEntries } from '../../src/daemon/agents/recent-entries.ts';
import { nextBatch } from '../../src/daemon/operations/agents/delivery-rules.ts';
import { test } from '../support/fleet.ts';
import { eventually } from '../support/home.ts';
import { startStandIn } from '../support/stand-in.ts';

async function withAgent(home) {
  const { client } = home;
  const agent = await startStandIn(home);
  const { id } = agent;
  const queue = async () => (await client.queuedPrompts(id)).prompts;
  return {
    agent,
    id,
    queue,
    add: (text, requestId = text) => client.queuePrompt(id, { text, requestId }),
    reaches: (...states) => eventually(async () => expect((await queue()).map(({ state }) => state)).toEqual(states)),
    prompts: async () =>
      (await client.transcript(id)).entries.flatMap(({ kind, text }) => (kind === 'prompt' ? text : [])),
  };
}

test('a queued prompt outlasts the daemon and a draft, and is typed once', async ({ home }) => {
  const { client } = home;
  const { agent, id, add, queue, reaches, prompts } = await withAgent(home);
  await agent.ask('HOLD', { wait: false });
  for (const text of ['one', 'regretted', 'two', 'one']) await add(text);
  await client.withdrawPrompt(id, 'regretted');
  await client.write(id, { text: 'x' });
  await home.berth(['daemon', 'restart']);
  process.kill(agent.pid, 'SIGUSR2');
  await eventually(async () =>
    expect((await queue())[0]).toMatchObject({ state: 'waiting', problem: expect.stringContaining('did not enter') }),
  );
  await client.keys(id, ['C-u']);
  await reaches('delivered', 'delivered');
  await add('one');
  await reaches('delivered', 'delivered');
  expect(await prompts()).toEqual(['HOLD', 'one\n\ntwo']);
  await expect(client.withdrawPrompt(id, 'two')).rejects.toThrow('already has');
});

test('stopping clears the prompt that comes back, and an ended agent loses no text', async ({ home }) => {
  const { client } = home;
  const { agent, id, add, queue, reaches, prompts } = await withAgent(home);
  expect(await client.interruptAgent(id)).toEqual({ interrupted: false });
  const asked = agent.ask('HOLD');
  await eventually(async () => expect(await prompts()).toEqual(['HOLD']));
  await add('HOLD again');
  expect(await client.interruptAgent(id)).toEqual({ interrupted: true });
  expect(await asked).toMatchObject({ outcome: 'error', message: 'Request interrupted by user' });
  await reaches('delivered');
  expect(await prompts()).toEqual(['HOLD', 'HOLD again']);

  await add('too late');
  await expect(add('x'.repeat(120 * 1024), 'long')).rejects.toMatchObject({ code: 'limit_reached' });
  await client.kill(id);
  await reaches('delivered', 'failed');
  await client.restart(id);
  await eventually(async () => expect(await queue()).toMatchObject([{ text: 'too late', state: 'failed' }]));
});

test('a prompt is never typed into the shell that its agent has left', async ({ home }) => {
  const { client } = home;
  await withAgent(home);
  const shell = await home.shell({ callerEnv: home.env });
  await expect(client.queuePrompt(shell.id, { text: 'touch typed' })).rejects.toMatchObject({ code: 'no_agent' });
  await client.write(shell.id, { text: `${home.path('bin/claude')}\r` });
  await client.askAgent(shell.id, { text: 'HOLD', wait: false });
  await client.queuePrompt(shell.id, { text: 'touch typed' });
  await client.keys(shell.id, ['C-d']);
  await eventually(async () =>
    expect((await client.queuedPrompts(shell.id)).prompts).toMatchObject([{ state: 'failed' }]),
  );
  expect(await home.text(shell)).not.toContain('touch');
});

test.for(['here', 'on a host'])(
  'a prompt that is queued %s ends with the token that sent it',
  async (where, { home, fleet }) => {
    const host = where === 'here' ? home : await fleet.byNats();
    const { agent, id, queue, reaches, prompts } = await withAgent(host);
    await agent.ask('HOLD', { wait: false });
    for (const name of ['lost', 'kept']) {
      const device = await home.guest({ name });
      await device.queuePrompt(host === home ? id : `box/${id}`, { text: name });
    }
    await host.killDaemon();
    await home.client.revokeToken('lost');
    await reaches('failed', 'waiting');
    process.kill(agent.pid, 'SIGUSR2');
    await reaches('failed', 'delivered');
    expect((await queue())[0]).toMatchObject({ text: 'lost', problem: expect.stringContaining('token ended') });
    expect(await prompts()).toEqual(['HOLD', 'kept']);
  },
);

test('a start fails if the agent does not take its first prompt', async ({ home }) => {
  const started = startStandIn(home, { args: ['--deaf', '9'], prompt: 'SAY 1' });
  await expect(started).rejects.toMatchObject({ code: 'prompt_not_taken' });
});

describe('the rules', () => {
  pure("one sender's prompts go together, but an agent's own command goes alone", () => {
    const batch = (texts, takesLines = true) => {
      const queue = texts.map((one) => ({ text: one.slice(2), actor: { id: one[0] }, state: 'waiting' }));
      return nextBatch(queue, { ownCommand: /^\//, takesLines }).map(({ text }) => text);
    };
    expect(batch(['a 1', 'a 2', 'b 3', 'a 4'])).toEqual(['1', '2']);
    expect(batch(['a 1', 'a /clear'])).toEqual(['1']);
    expect(batch(['a /clear', 'a 1'])).toEqual(['/clear']);
    expect(batch(['a 1', 'a 2'], false)).toEqual(['1']);
  });

  pure('changes are told only while none is missing', () => {
    const recent = new RecentEntries();
    for (const id of 'ab') recent.add({ id });
    const { cursor } = recent;
    expect(recent.changesSince(cursor)).toEqual([]);
    for (const id of 'ca') recent.add({ id });
    expect(recent.changesSince(cursor)).toEqual([{ id: 'a' }, { id: 'c' }]);
    expect(new RecentEntries().changesSince(cursor)).toBeUndefined();
    for (let id = 0; id < 30; id++) recent.add({ id });
    expect(recent.changesSince(cursor)).toBeUndefined();
  });
});
