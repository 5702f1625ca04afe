// The Conversation view, on a stand-in for Claude Code whose transcript the tests also write to.

import { randomUUID } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { expect } from 'vitest';
import { clickGuarded, PHONE, sharingPages } from '../support/browser.ts';
import { eventually } from '../support/home.ts';
import { startStandIn } from '../support/stand-in.ts';

const test = sharingPages(async ({ home, web }) => {
  const agent = await startStandIn(home);
  const app = await web.open({ terminal: agent });
  await app.button('Conversation').click();
  await app.enter('SAY 2');
  await app.page.locator('.answer', { hasText: 'Paragraph 2.' }).waitFor();
  const { conversation } = await home.client.transcript(agent.id);
  const lineOf = (content) =>
    `${JSON.stringify({ type: 'assistant', uuid: randomUUID(), timestamp: new Date().toISOString(), message: { content } })}\n`;
  const say = (...texts) =>
    appendFileSync(home.path(`.claude/projects/project/${conversation}.jsonl`), texts.map(lineOf).join(''));
  return { agent, app, say, chat: app.page.getByRole('region', { name: 'Conversation' }) };
});

test('Markdown is rendered, and HTML, images and other links stay text', async ({ shared: { chat, say } }) => {
  say(
    `${'>'.repeat(5000)} deep`,
    '**Bold** <img src=x onerror=alert(1)>\n\n<script>alert(2)</script>\n\n![chart](https://example.com/a.png) [run](javascript:alert(3)) [home](#/inbox) [example.org](https://example.org@example.net/)\n\n| a |\n|---|\n| cell |',
  );
  const answer = chat.locator('.answer', { has: chat.page().getByRole('cell', { name: 'cell' }) });
  expect(await answer.locator('strong').textContent()).toBe('Bold');
  expect(await answer.textContent()).toMatch(/<img src=x onerror=alert\(1\)>.*<script>alert\(2\)<\/script>/s);
  expect(await chat.locator('img, script').count()).toBe(0);
  expect(await answer.locator('a').evaluateAll((links) => links.map(({ href, text }) => [href, text]))).toEqual([
    ['https://example.com/a.png', 'Image: chart (example.com)'],
    ['https://example.net/', 'example.org (example.net)'],
  ]);
});

test('it pages both ways within its bound, and keeps the place', async ({ shared: { app, chat, say } }) => {
  const entry = (number) => chat.getByText(`Number ${number}`, { exact: true });
  const scrollTo = (top) => chat.evaluate((box, top) => box.scrollTo(0, top), top);
  say(...Array.from({ length: 500 }, (_, i) => `Number ${i + 1}`));
  await entry(500).waitFor();
  for (const first of [301, 201, 101]) {
    await scrollTo(0);
    await entry(first).waitFor();
    // The entry that was at the top is still there.
    expect((await entry(first + 100).boundingBox()).y - (await chat.boundingBox()).y).toSatisfy((y) => y > 0 && y < 80);
  }
  expect([await chat.locator('[data-entry]').count(), await entry(500).count()]).toEqual([300, 0]);
  await scrollTo(1e6);
  await entry(499).waitFor();

  const { y } = await entry(400).boundingBox();
  await app.button('Terminal').click();
  say('Number 501');
  await app.button('Conversation').click();
  expect(Math.abs((await entry(400).boundingBox()).y - y)).toBeLessThan(2);
  await app.button('Go to the latest').click();
  await entry(501).waitFor();

  // Chromium does not always keep a body that the page has read, so the answers are noted on their way.
  const answers = [];
  await app.page.route(/\/transcript/, async (route) => {
    const response = await route.fetch();
    answers.push(await response.json());
    await route.fulfill({ response });
  });
  await eventually(() => expect(answers).not.toEqual([]));
  say('Number 502');
  await entry(502).waitFor();
  await app.page.unrouteAll({ behavior: 'wait' });
  expect(answers.findLast(({ entries }) => entries.length > 0)).toMatchObject({
    changesOnly: true,
    entries: [{ text: 'Number 502' }],
  });
  expect(await chat.evaluate((box) => box.scrollHeight - box.scrollTop - box.clientHeight)).toBeLessThan(2);
});

test('a grid cell has the chat, with a permission as buttons and the call folded', async ({
  shared: { app, chat, home, agent },
}) => {
  await app.button('Terminal').click();
  await app.page.getByRole('link', { name: 'Grid' }).click();
  await app.pane(agent).getByRole('button', { name: 'Conversation' }).click();
  await app.enter('SHELL touch a');
  await clickGuarded(app.button('No'));
  await chat.getByRole('img', { name: 'Refused' }).click();
  await chat.getByText("The user doesn't want to").waitFor();
  await chat.getByText('Keys: 3').waitFor();
  expect(await home.client.get(agent.id)).toMatchObject({ inView: true, status: { unread: false } });
  await app.page.close();
});

test('a phone stops the agent, and its queued message arrives after the page has gone', async ({
  shared: { web, home, agent },
}) => {
  const app = await web.open({ terminal: agent, ...PHONE });
  const isInView = (wanted) => eventually(async () => expect((await home.client.get(agent.id)).inView).toBe(wanted));
  async function send(text) {
    await app.page.getByRole('textbox', { name: 'Message' }).fill(text);
    await app.button('Send').tap();
  }
  await app.button('Conversation').tap();
  await send('HOLD');
  await app.sees('Delivered');
  await app.button('Stop').tap();
  await app.sees('Request interrupted by user');
  await agent.ask('HOLD', { wait: false });
  await send('SAY 9');
  await app.sees('Queued until');
  await app.button('Edit').tap();
  await eventually(async () =>
    expect(await app.page.getByRole('textbox', { name: 'Message' }).inputValue()).toBe('SAY 9'),
  );
  await send('SAY 7');
  await app.sees('Queued until');

  await isInView(true);
  await app.page.evaluate(() => {
    Object.defineProperty(document, 'hidden', { value: true });
    document.dispatchEvent(new Event('visibilitychange'));
  });
  await isInView(false);
  await app.page.close();
  process.kill(agent.pid, 'SIGUSR2');
  expect((await home.client.agentAnswer(agent.id)).message).toMatch(/Paragraph 7\.$/);
});

test("a notification's route opens the chat on a phone, and a file goes with the message", async ({
  shared: { web, agent },
}) => {
  const app = await web.open({ terminal: agent, ...PHONE });
  const follow = (route) => app.page.evaluate((route) => location.assign(route), route);
  const { approval } = await agent.ask('ASK');
  await follow(`#/r/${approval}`);
  await clickGuarded(app.page.locator('.is-chat').getByRole('button', { name: 'SQLite' }), 'tap');
  await app.button('Terminal').tap();
  await follow(`#/c/${agent.id}`);
  await app.page.locator('.answer', { hasText: 'You said 2.' }).waitFor();

  const file = (name) => ({ name, mimeType: 'image/png', buffer: Buffer.from('x') });
  await app.page.locator('.composer [type=file]').setInputFiles([file('shot.png'), file('wrong.png')]);
  await app.button('Remove wrong.png').tap();
  await app.page.getByRole('textbox', { name: 'Message' }).fill('Look');
  await app.button('Send').tap();
  await app.page
    .locator('[data-entry]')
    .getByText(/^Look \/\S+\/shot\.png$/)
    .waitFor();
  expect(await app.page.getByRole('list', { name: 'Attached files' }).count()).toBe(0);
});
