import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { clickGuarded, test } from '../support/browser.ts';
import { makeRepository } from '../support/git.ts';
import { eventually } from '../support/home.ts';
import { installStandIn } from '../support/stand-in.ts';

test('starts an agent in a worktree after its setup, lists it under its repository, and removes it', async ({
  home,
  web,
}) => {
  installStandIn(home);
  const cwd = makeRepository(home.path('app'), {
    'berth.toml': `setup = 'command -v claude && echo Go on? && read line'`,
  });
  const app = await web.open({ terminal: await home.shell({ cwd }) });
  await app.button('Open in a worktree of app').click();
  await app.page.getByLabel('Run').selectOption('claude');
  await app.page.getByLabel('Prompt').fill('RUN touch draft');
  await app.page.getByLabel('Branch').fill('a b');
  await clickGuarded(app.button('Open'));
  await app.sees('"a b" is not a name for a branch');
  await app.page.getByLabel('Branch').fill('fix/x');
  await clickGuarded(app.button('Open'));
  await clickGuarded(app.button('Allow'));
  await app.shows('Go on?');
  await app.enter('');

  const worktree = app.page.locator('section', { hasText: 'app main' }).locator('.worktree', { hasText: 'fix/x' });
  await worktree.getByText('1 changed').waitFor();
  expect(await home.client.get(await app.currentId())).toMatchObject({ agent: { kind: 'claude' }, worktreeOf: cwd });

  await app.button('Remove the worktree fix/x').click();
  await app.sees('This ends x, and deletes');
  await clickGuarded(app.button('Remove'));
  await app.sees('1 uncommitted file (draft)');
  await clickGuarded(app.button('Discard and remove'));
  await worktree.waitFor({ state: 'detached' });
  await eventually(() => expect(existsSync(`${cwd}.worktrees`)).toBe(false));
});
