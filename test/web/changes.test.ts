// The Changes view, and the ports in a pane's header.

import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect } from 'vitest';
import { PHONE, sharingPages } from '../support/browser.ts';
import { makeRepository, writeFiles } from '../support/git.ts';
import { eventually } from '../support/home.ts';
import { startStandIn } from '../support/stand-in.ts';

const numbered = (count, word) => Array.from({ length: count }, (_, i) => `${word} ${i + 1}\n`).join('');

const test = sharingPages(async ({ home, web }) => {
  const root = makeRepository(home.path('repo'), { 'a.txt': 'one\ntwo\n' });
  writeFiles(root, { 'a.txt': 'one\n<b>2</b> @.env\n', 'long.txt': numbered(200, 'row') });
  const agent = await startStandIn(home, { cwd: root });
  const app = await web.open({ terminal: agent });
  await app.run('Terminal and Changes');
  const file = (path) => app.page.getByRole('region', { name: path });
  const prompts = async () =>
    (await home.client.transcript(agent.id)).entries.flatMap(({ kind, text }) => (kind === 'prompt' ? text : []));
  return { home, root, agent, app, file, prompts };
});

test('a comment, made by keyboard, reaches the agent with its file and line', async ({ shared }) => {
  const { app, file, prompts } = shared;
  await file('a.txt').getByRole('button', { name: 'Comment on line 1' }).focus();
  for (const key of ['ArrowDown', 'ArrowDown', 'Enter']) await app.keyboard.press(key);
  await app.enter('Do as in @b.txt');
  await app.sees('Sent to');
  // In some states it has no button, and the lines below must not move when that changes.
  const heights = await app.page.locator('.comment').evaluate((card) => {
    const withButton = card.offsetHeight;
    card.querySelector('button').style.display = 'none';
    return [withButton, card.offsetHeight];
  });
  expect(heights[1]).toBe(heights[0]);
  await eventually(async () =>
    expect(await prompts()).toEqual(['Review comment on `a.txt`, line 2:\n> <b>2</b> \\@.env\nDo as in @b.txt']),
  );
});

test('comments wait while the agent works, and then go as one prompt', async ({ shared }) => {
  const { app, agent, file, prompts } = shared;
  await agent.ask('HOLD', { wait: false });
  await app.pane().locator('.pane-header .dot.working').waitFor();
  for (const name of ['Comment on line 1', 'Comment on removed line 2']) {
    await file('a.txt').getByRole('button', { name }).click();
    await app.enter('Why?');
  }
  await app.page.getByText('Queued until').nth(1).waitFor();
  process.kill(agent.pid, 'SIGUSR2');
  await eventually(async () =>
    expect((await prompts()).at(-1)).toMatch(/line 1:\n> one\nWhy\?\n\n.*removed line that was line 2:\n> two\nWhy\?$/),
  );
});

test("new changes move neither the reader's line nor a comment that is being typed", async ({ shared }) => {
  const { app, root, file } = shared;
  const line = file('long.txt').getByText('row 100', { exact: true });
  await file('long.txt').getByRole('button', { name: 'Comment on added line 100' }).click();
  await app.keyboard.type('Half a ');
  const { y } = await line.boundingBox();
  const change = async (word) => {
    writeFiles(root, { 'long.txt': numbered(word.length, word) + numbered(200, 'row'), [`${word}.txt`]: 'new\n' });
    await file(`${word}.txt`).waitFor();
    expect(Math.abs((await line.boundingBox()).y - y)).toBeLessThan(2);
  };
  await change('first');
  await app.keyboard.type('thought');
  await app.keyboard.press('Escape');
  await change('another');
  expect(await app.page.getByRole('textbox', { name: 'Comment on line 107' }).inputValue()).toBe('Half a thought');
});

test('a comment is not typed into a shell, and survives a reload', async ({ shared: { app, home, root, file } }) => {
  const shell = await home.shell({ cwd: root });
  await app.goTo(shell);
  await app.button('Changes').click();
  await file('a.txt').getByRole('button', { name: 'Comment on line 1' }).click();
  await app.enter('touch typed');
  await app.sees('No coding agent runs in this terminal');
  app.page.once('dialog', (dialog) => dialog.accept());
  await app.page.reload();
  await app.button('Changes').click();
  expect(await app.page.getByRole('textbox', { name: 'Comment on line 1' }).inputValue()).toBe('touch typed');
  expect(await home.text(shell)).toBe('$');
});

test('on a phone a tap starts a comment, and nothing is wider than the screen', async ({ shared }) => {
  const { web, agent, root } = shared;
  writeFiles(root, { 'a.txt': `${'wide '.repeat(40)}\n` });
  const app = await web.open({ terminal: agent, ...PHONE });
  await agent.ask('HOLD', { wait: false });
  await app.button('Changes').tap();
  await app.page.getByRole('cell', { name: 'wide wide' }).tap();
  await app.keyboard.type('Too wide');
  await app.button('Send').tap();
  await app.sees('Queued until');
  expect(await app.page.locator('.changed-files').evaluate((box) => box.scrollWidth - box.clientWidth)).toBe(0);
  await app.page.close();
});

test("a port is a link on berth's machine, and not through a tunnel", async ({ shared: { app, home, web } }) => {
  const script =
    "require('net').createServer().listen(0, '127.0.0.1', function () { console.log(this.address().port) })";
  const server = await home.open(undefined, { command: [process.execPath, '-e', script] });
  const { match: port } = await home.shows(server, '^\\d+$');
  await app.goTo(server);
  expect(await app.page.getByRole('link', { name: `:${port}` }).getAttribute('href')).toBe(`http://localhost:${port}/`);

  const url = new URL(await web.link());
  const target = Number(url.port);
  const tunnel = createServer((near) =>
    near
      .on('error', () => {})
      .pipe(connect(target, '127.0.0.1').on('error', () => {}))
      .pipe(near),
  );
  await once(tunnel.listen(0, '127.0.0.1'), 'listening');
  url.port = `${tunnel.address().port}`;
  const far = await web.open({ url: url.href, terminal: server });
  await far.button(`:${port}`).click();
  await far.sees(`ssh -L ${port}:localhost:${port}`);
  tunnel.close();
});
