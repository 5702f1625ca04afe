import { appendFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { expect } from 'vitest';
import { clickGuarded, test } from '../support/browser.ts';
import { cutPower } from '../support/reboot.ts';

test('after a reboot, the web app shows the plan and restores into the open pane', async ({ home, web }) => {
  for (const name of ['bin', 'gone']) mkdirSync(home.path(name));
  // A browser has no PATH, so this is found only through the login's.
  writeFileSync(home.path('bin/serve'), '#!/bin/sh\nexec cat\n', { mode: 0o755 });
  appendFileSync(home.path('.profile'), 'PATH=$HOME/bin:$PATH\n');
  const callerEnv = { ...home.env, PATH: `${home.path('bin')}:${home.env.PATH}` };
  await home.open(undefined, { name: 'server', command: ['serve'], callerEnv });
  await home.open('exec cat', { name: 'homeless', cwd: home.path('gone') });
  const terminal = await home.shell({ name: 'dev' });
  const app = await web.open({ terminal });
  await app.enter('echo started; sleep 1000');
  await app.shows(/^started/m);
  await cutPower(home);
  rmSync(home.path('gone'), { recursive: true });
  await home.client.status();

  await app.sees('3 terminals can be restored.');
  await app.button('Restore…').click();
  await app.sees('shell, and type echo started; sleep 1000');
  await app.sees(/gone does not exist/);
  await clickGuarded(app.button('Restore 2'));
  await app.shows(/^\$ echo started; sleep 1000$/, terminal);
  await app.sees('1 terminal can be restored.');
  await app.button('Dismiss…').click();
  await clickGuarded(app.page.getByRole('dialog').getByRole('button', { name: 'Remove' }));
  await app.page.getByText('can be restored.').waitFor({ state: 'detached' });
  expect(await home.client.list()).toMatchObject([
    { name: 'server', state: 'running' },
    { name: 'dev', state: 'running' },
  ]);
});
