import { appendFileSync, chmodSync } from 'node:fs';
import { expect } from 'vitest';
import { clickGuarded, test } from '../support/browser.ts';
import { writeFiles } from '../support/git.ts';
import { READY } from '../support/projects.ts';

test('the palette brings a project up after showing its file, reports a failure, and brings it down', async ({
  home,
  web,
}) => {
  // Only the login shell's PATH has the program, as with nvm.
  writeFiles(home.work, { 'bin/db': 'echo port $((40+2)) in use; exit 3' });
  chmodSync(home.path('bin/db'), 0o755);
  appendFileSync(home.path('.profile'), 'PATH=$HOME/bin:$PATH\n');
  const failing = '[terminals.db]\ncommand = "db"';
  writeFiles(home.work, { 'berth.toml': `[terminals.web]\n${READY} # \u202e\n${failing}` });
  const app = await web.open({ terminal: await home.shell({ name: 'dev' }) });
  await app.run('Project up');
  await app.sees('# \\u202e');
  expect(await home.client.list()).toHaveLength(1);
  await clickGuarded(app.button('Allow'));
  await app.sees('db exited with code 3.');
  await app.page.getByRole('dialog').getByText('port 42 in use').waitFor();
  await app.keyboard.press('Escape');
  await app.page.locator('.sidebar').getByText('web', { exact: true }).waitFor();

  await app.run('Project down');
  await clickGuarded(app.button('End terminals'));
  await app.sees('work is down.');
  expect([(await home.client.get('web')).state, (await home.client.get('dev')).state]).toEqual(['exited', 'running']);
});
