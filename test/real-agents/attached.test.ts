// Working in one terminal while a real agent in another asks, and is answered from there.

import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { eventually } from '../support/home.ts';
import { PREFIX } from '../support/window.ts';
import { test } from './fixture.ts';

const notifications = ({ raw }) => Array.from(raw.matchAll(/\x1b\]9;berth: ([^\x1b]*)/g), ([, text]) => text);
const isTold = (window, count) => window.until(() => notifications(window).length >= count);

async function beside(home, cwd, kind, prompt) {
  const own = await home.puppet({ name: 'own' });
  const window = await home.attach(own, { cols: 100, rows: 40, env: { TERM_PROGRAM: 'iTerm.app' } });
  const agent = await home.client.startAgent({ kind, name: 'fix', cwd, callerEnv: home.env, prompt, timeoutMs: 0 });
  await isTold(window, 1);
  await window.type(`${PREFIX}r`);
  await window.shows('g go there');
  return { own, window, agent };
}

test.for(['claude', 'gemini', 'opencode', 'qwen'])(
  '%s asks to run a command, and is allowed',
  async (kind, { home, agents }) => {
    const { own, window, agent } = await beside(home, agents.project, kind, 'SHELL touch made');
    expect(window.screen.modes().title.at(-1)).toBe('(1) own');
    await window.type('y');
    await isTold(window, 2);
    expect(notifications(window)).toEqual([
      `${kind} in fix asks to run: touch made`,
      expect.stringMatching(/^fix is done: ./),
    ]);
    expect([existsSync(`${agents.project}/made`), own.input()]).toEqual([true, '']);
    await window.type(`${PREFIX}a`);
    await eventually(async () =>
      expect((await home.client.get(agent.id)).status).toMatchObject({ state: 'done', unread: false }),
    );
  },
);

test('a command that cannot be undone is marked, and denied', async ({ home, agents }) => {
  const { window } = await beside(home, agents.project, 'claude', 'SHELL git reset --hard');
  expect(window.screen.rows()[0]).toContain('IRREVERSIBLE');
  await window.type('n\r');
  await window.shows('berth: denied');
});

test('a question is answered in your own words', async ({ home, agents }) => {
  const options = ['Red', 'Blue'].map((label) => ({ label, description: label }));
  const questions = [{ question: 'Which colour?', header: 'Colour', multiSelect: false, options }];
  const { window, agent } = await beside(
    home,
    agents.project,
    'claude',
    `CALL AskUserQuestion ${JSON.stringify({ questions })}`,
  );
  await window.type('3mauve\r');
  await isTold(window, 2);
  expect(notifications(window)[0]).toBe('claude in fix asks: Which colour?');
  expect((await home.berth(['agent', 'transcript', agent.id, '--json'])).stdout).toContain('mauve');
});

test('a menu whose dialog has gone does not answer the next', async ({ home, agents }) => {
  const { own, window, agent } = await beside(home, agents.project, 'claude', 'SHELL touch first\nSHELL touch second');
  await home.client.keys(agent.id, ['Enter']);
  await window.shows('no longer pending');
  await isTold(window, 2);
  await window.type('y1\r');
  await window.shows('r answers');
  expect(await home.client.approvals()).toMatchObject([{ command: 'touch second' }]);
  expect([existsSync(`${agents.project}/second`), own.input()]).toEqual([false, '']);
});
