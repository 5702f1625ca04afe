// Keys that were meant for a field never reach a terminal, whatever happens to the field.

import { expect } from 'vitest';
import { LONG, startAgent } from '../support/agent.ts';
import { PHONE, sharedTest as test } from '../support/browser.ts';

test('a card that is being typed in outlasts its request, and a lost field swallows its keys', async ({
  home,
  web,
}) => {
  const { call, ask, approved } = await startAgent(home);
  const { terminal: id } = await call('open', { name: 'build' });
  const app = await web.open({ terminal: { id } });
  const { page, keyboard } = app;
  async function finishes(field, rest) {
    await app.sees('This request is gone');
    await app.enter(rest);
    expect(await field.and(page.locator(':focus')).inputValue()).toMatch(new RegExp(`.${rest}$`));
  }

  await approved('exec', { terminal: id, command: `read -rsp 'Password: ' x`, waitMs: LONG });
  const secret = page.getByLabel('Secret', { exact: true });
  await secret.click();
  await keyboard.type('hun');
  await home.client.signal(id, 'INT');
  await finishes(secret, 'ter2-secret');
  await keyboard.press('Escape');

  const approval = await ask('exec', { terminal: id, command: 'make' });
  await app.button('Deny with a reason').click();
  await keyboard.type('not ');
  await home.client.deny(approval.id);
  await finishes(page.getByLabel('Reason', { exact: true }), 'this-one');
  await app.button('Dismiss').click();
  await page.locator('.request').waitFor({ state: 'detached' });

  const other = await home.puppet();
  await app.goTo(other);
  await keyboard.press('Control+Shift+KeyF');
  await keyboard.type('nee');
  await home.client.kill(other.id);
  await home.client.remove(other.id);
  await app.pane({ id }).waitFor();
  await app.enter('dle');
  await app.sees('your keys are ignored');
  await keyboard.press('Escape');
  await app.enter('echo $((6 * 7))');
  await app.shows('\n42');
  expect(await home.text({ id })).not.toMatch(/ter2|this-one|dle/);
});

test("a phone's field stays masked and sends nothing after its prompt has gone", async ({ home, web }) => {
  const terminal = await home.shell();
  const app = await web.open({ terminal, ...PHONE });
  const field = app.page.getByLabel('Type in the terminal');
  await field.tap();
  await app.enter("read -sp 'Password: '");
  const masked = app.page.locator('.key-bar [type=password]');
  await masked.pressSequentially('hun');
  await home.client.signal(terminal.id, 'INT');
  await app.sees('That prompt is gone');
  await app.enter('ter2');
  expect(await masked.inputValue()).toBe('ter2');
  await app.button('Dismiss').tap();
  await app.enter('echo $((6 * 7))');
  await app.shows('\n42');
  expect(await home.text(terminal)).not.toContain('ter2');
});
