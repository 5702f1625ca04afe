// The default shell. `npm run test:powershell` tries the hooks in depth, on Linux.

import { mkdirSync } from 'node:fs';
import { expect } from 'vitest';
import { isWine, LONG, test } from './home.ts';

test.for([
  ['the default shell', undefined],
  ['Windows PowerShell', `${process.env.SystemRoot}\\System32\\WindowsPowerShell\\v1.0\\powershell.exe`],
])('%s has marks, a journal and exec --in', async ([, SHELL], { home, skip }) => {
  skip(isWine, 'Wine has no PowerShell.');
  const inner = home.path('é inner');
  mkdirSync(inner, { recursive: true });
  const { id } = await home.open(undefined, { callerEnv: { ...home.env, SHELL } });
  const prompt = () => home.client.wait(id, { prompt: true, timeoutMs: LONG });
  for (const text of ["cd 'é inner'", 'cmd /c exit 7']) {
    await prompt();
    await home.client.write(id, { text, enter: true });
  }
  await prompt();
  expect((await home.client.journal({ terminal: id })).reverse()).toMatchObject([
    { command: "cd 'é inner'", cwd: home.work, exitCode: 0, detectedBy: 'marker' },
    { command: 'cmd /c exit 7', cwd: inner, exitCode: 7, detectedBy: 'marker' },
  ]);
  expect((await home.client.get(id)).cwd).toBe(inner);
  expect(await home.berth(['exec', '--in', id, '--', "'ñ' + 6 * 7"])).toMatchObject({ code: 0, stdout: 'ñ42\n' });
});
