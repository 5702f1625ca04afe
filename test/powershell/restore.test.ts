import { mkdirSync } from 'node:fs';
import { expect } from 'vitest';
import { eventually, test } from '../support/home.ts';
import { restore } from '../support/reboot.ts';
import { openPowerShell } from './powershell.ts';

test('a restored PowerShell has its directory, and its line of several rows waits for Enter', async ({ home }) => {
  mkdirSync(home.path('sub'));
  const shell = await openPowerShell(home);
  await shell.run('cd sub');
  const command = "'once' >>ran\n'runs' + 1; Start-Sleep 1000";
  await home.client.exec({ terminal: shell.id, command, timeoutMs: 1 });
  await home.shows(shell, 'runs1');
  await home.stop();
  expect(Object.values(await restore(home))).toMatchObject([{ outcome: 'restored' }]);
  await eventually(async () => expect(await home.text(shell)).toMatch(/Start-Sleep 1000$/));
  expect(home.file('sub/ran')).toBe('once\n');
  await home.client.keys(shell.id, ['Enter']);
  await eventually(() => expect(home.file('sub/ran')).toBe('once\nonce\n'));
});
