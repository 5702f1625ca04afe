// A coding agent's own dialogs in the Inbox.

import { expect } from 'vitest';
import { LONG } from '../support/agent.ts';
import { test } from '../support/browser.ts';
import { startStandIn } from '../support/stand-in.ts';

test("the Inbox shows an agent's choices as text, and answers with a choice or with words", async ({ home, web }) => {
  const agent = await startStandIn(home, { name: 'fix' });
  const answer = async () => (await home.client.agentAnswer(agent.id, { timeoutMs: LONG })).message;
  const { page } = await web.open({ terminal: await home.shell() });
  await page.getByRole('link', { name: /^Inbox/ }).click();

  await agent.ask('SHELL rm -rf "<b>build</b>"');
  const card = page.getByRole('region', { name: /^claude in fix asks/ });
  await card.getByText('Irreversible', { exact: true }).waitFor();
  expect(await card.locator('pre').textContent()).toBe('rm -rf "<b>build</b>"');
  expect(await card.getByRole('button').allTextContents()).toEqual(['Yes', 'No']);
  await card.getByRole('button', { name: 'No' }).click();
  await card.waitFor({ state: 'detached' });
  expect(await answer()).toBe('Keys: 3');

  await agent.ask('ASK');
  await card.getByRole('button', { name: 'Type something.' }).click();
  await card.getByLabel('Your answer').fill('a flat file');
  await card.getByRole('button', { name: 'Send' }).click();
  await card.waitFor({ state: 'detached' });
  expect(await answer()).toBe('You said a flat file.');
});
