// The shells with hooks. `npm run test:powershell` tries the hooks in depth, on Linux.

import { existsSync, mkdirSync } from 'node:fs';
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

test('Git Bash has marks, a journal and exec --in', async ({ home, skip }) => {
  const SHELL = `${process.env.ProgramFiles}\\Git\\bin\\bash.exe`;
  skip(!existsSync(SHELL), 'Git for Windows is not installed. Its bash cannot start a command under Wine.');
  mkdirSync(home.path('for bash'));
  const { id } = await home.open(undefined, { callerEnv: { ...home.env, SHELL } });
  await home.client.wait(id, { prompt: true, timeoutMs: LONG });
  expect(await home.berth(['exec', '--in', id, '--', "cd 'for bash'"])).toMatchObject({ code: 0 });
  expect(await home.berth(['exec', '--in', id, '--', 'echo $((6*7))'])).toMatchObject({ code: 0, stdout: '42\n' });
  expect((await home.client.journal({ terminal: id }))[0]).toMatchObject({ cwd: home.path('for bash') });
  expect((await home.client.get(id)).cwd).toBe(home.path('for bash'));
});
