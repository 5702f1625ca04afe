// The official MCP client, on the installed `berth mcp`.

import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { LONG, onConsole, test } from './home.ts';

test('a command runs only once it is approved, and is journalled under the agent', async ({ home }) => {
  const call = await home.startAgent();
  const command = 'mkdir made';
  const { outcome, approval } = await call('exec', { command, waitMs: 0 });
  expect([outcome, existsSync(home.path('made'))]).toEqual(['pending_approval', false]);
  await home.client.approve(approval);
  expect(await call('wait', { approval, waitMs: LONG })).toMatchObject({ outcome: 'exited', exitCode: 0 });
  expect(existsSync(home.path('made'))).toBe(true);
  expect((await call('journal')).rows).toMatchObject([{ command, actor: { kind: 'agent', name: 'builder' } }]);
});

test('an agent opens a program, reads it and closes it', async ({ home }) => {
  const call = await home.startAgent();
  const command = onConsole('node', home.save('answer.cjs', "console.log('answer', 6 * 7); process.stdin.resume()"));
  const { approval } = await call('open', { command, waitMs: 0 });
  await home.client.approve(approval);
  const { terminal } = await call('wait', { approval, waitMs: LONG });
  await call('wait', { terminal, text: 'answer 42', waitMs: LONG });
  expect((await call('read', { terminal })).text).toContain('answer 42');
  await call('close', { terminal });
  expect((await home.client.get(terminal)).state).not.toBe('running');
});
