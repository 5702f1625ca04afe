// One agent drives another through MCP. The other is a script that the user has defined as an agent.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { LONG, nextApproval, startAgent } from '../support/agent.ts';
import { eventually } from '../support/home.ts';
import { test } from '../support/shared-daemon.ts';

const RULES = String.raw`
[[harness]]
name = "toy"
programs = ["toy"]
input_box = '^toy>(?<draft>.*)$'
rules = [
  { state = "blocked", screen = '^(?<message>May I\?)' },
  { state = "working", input_box = false },
  { state = "idle", input_box = true },
]
`;
const TOY = String.raw`#!/bin/sh
while printf 'toy> '; read -r line; do
  echo "$line" >>prompts
  printf '\033[H\033[2Jthinking\n'
  if [ "$line" = ask ]; then printf 'May I? '; read -r line; fi
  if [ "$line" = slow ]; then until [ -e go ]; do sleep 0.05; done; fi
  printf '\033[H\033[2JYou said %s.\n' "$line"
done
`;

async function withToy(home) {
  writeFileSync(join(home.dir, 'status-rules.toml'), RULES);
  writeFileSync(home.path('toy'), TOY, { mode: 0o755 });
  home.env.PATH = `${home.work}:${home.env.PATH}`;
  await eventually(async () => expect((await home.client.agentKinds()).map(({ kind }) => kind)).toContain('toy'));
  return startAgent(home);
}

test('starts an agent on one approval, prompts it once, and waits for its answers', async ({ home }) => {
  const { call, approved } = await withToy(home);
  await expect(call('agent_start', { kind: 'none' })).rejects.toThrow(/no agent "none".*toy/);
  const started = await approved('agent_start', { kind: 'toy', name: 'fix', prompt: 'first' });
  expect(started).toMatchObject({ outcome: 'working', name: 'fix' });
  const ask = (input) => call('agent_ask', { terminal: 'fix', waitMs: LONG, ...input });
  expect(await ask()).toMatchObject({
    outcome: 'done',
    message: 'You said first.',
    untrusted: expect.stringMatching(/^message:/),
  });
  expect((await ask({ offset: 4 })).message).toBe('said first.');
  expect((await call('list')).terminals).toMatchObject([{ name: 'fix', agent: { kind: 'toy' } }]);

  expect(await ask({ text: 'slow', waitMs: 0 })).toMatchObject({ outcome: 'working', terminal: started.terminal });
  writeFileSync(home.path('go'), '');
  expect(await ask()).toMatchObject({ outcome: 'done', message: 'You said slow.' });

  expect(await ask({ text: 'ask' })).toMatchObject({ outcome: 'blocked', message: 'May I?' });
  await expect(ask({ text: 'yes' })).rejects.toMatchObject({ code: 'dialog_open' });
  const waiting = ask();
  await home.client.write('fix', { text: 'please', enter: true });
  expect(await waiting).toMatchObject({ outcome: 'done', message: 'You said please.' });
  expect(home.file('prompts')).toBe('first\nslow\nask\n');
});

test("prompting a person's agent needs approval, which a cancellation withdraws", async ({ home }) => {
  const { call, approved } = await withToy(home);
  const { id: terminal } = await home.client.startAgent({ kind: 'toy', cwd: home.work, callerEnv: home.env });
  const cancelling = new AbortController();
  const calling = call('agent_ask', { terminal, text: 'never', waitMs: LONG }, { signal: cancelling.signal });
  const { id } = await nextApproval(home);
  cancelling.abort();
  await expect(calling).rejects.toThrow();
  expect((await home.client.approval(id, { timeoutMs: LONG })).state).toBe('withdrawn');
  expect(await approved('agent_ask', { terminal, text: 'hello' })).toMatchObject({ message: 'You said hello.' });
  expect(home.file('prompts')).toBe('hello\n');
});

test('waits for several states, and for the first or all of several terminals', async ({ home }) => {
  const { call } = await startAgent(home);
  const [a, b] = await Promise.all(['a', 'b'].map((name) => home.puppet({ name })));
  const wait = (input) => call('wait', { terminals: ['a', 'b'], waitMs: LONG, ...input });
  expect(await wait({ waitMs: 0 })).toMatchObject({ timedOut: true, terminals: [{ status: 'working' }, { id: b.id }] });
  await b.print('\x1b]7501;state=done\x07');
  expect(await wait()).toMatchObject({ timedOut: false, terminal: b.id, status: 'done' });
  expect((await wait({ all: true, waitMs: 300 })).timedOut).toBe(true);
  await a.print('\x1b]7501;state=blocked\x07');
  expect((await wait({ status: 'blocked' })).terminal).toBe(a.id);
  expect((await wait({ status: ['done', 'blocked'], all: true })).timedOut).toBe(false);
  expect((await call('wait', { terminal: 'a', status: ['done', 'blocked'] })).status).toBe('blocked');
  await expect(wait({ terminal: 'a' })).rejects.toThrow(/neither terminal/);
});
