// The journal, in SQLite's Windows build.

import { expect } from 'vitest';
import { test } from './home.ts';

test('has each command with its directory and code, also after the daemon is killed', async ({ home }) => {
  expect((await home.berth(['exec', '--', 'exit 0'])).code).toBe(0);
  expect((await home.berth(['exec', '--', 'exit 5'])).code).toBe(5);
  await home.killDaemon();
  const row = { cwd: home.work, outcome: 'exited', detectedBy: 'exec' };
  expect(await home.client.journal()).toMatchObject([
    { ...row, command: 'exit 5', exitCode: 5 },
    { ...row, command: 'exit 0', exitCode: 0 },
  ]);
  const { stdout } = await home.berth(['journal', '--failed']);
  expect([stdout.includes('exit 5'), stdout.includes('exit 0')]).toEqual([true, false]);
});
