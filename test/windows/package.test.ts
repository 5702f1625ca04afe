// The package as it is installed on Windows.

import { execFileSync, execSync } from 'node:child_process';
import { copyFileSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { version } from '../../package.json';
import { BERTH, eventually, isWine, test } from './home.ts';

test('the command is on the path', ({ home }) => {
  expect(execSync('berth --version', { env: home.env, cwd: home.work, encoding: 'utf8' })).toContain(version);
});

test('a script can import the SDK', async ({ home }) => {
  const script = "import { connect } from 'berth-terminal/client'; console.log(process.platform, typeof connect)";
  expect(await home.script(script)).toEqual({ code: 0, stdout: 'win32 function\n', stderr: '' });
});

test("a program keeps its options when PowerShell runs npm's script", async ({ home }) => {
  home.save('print.cjs', "require('fs').writeFileSync('arguments.json', JSON.stringify(process.argv.slice(2)))");
  const line = 'open --detach -- node print.cjs --name x --json';
  const options = { env: home.env, cwd: home.work };
  // Wine has no PowerShell. There a Node of that name passes on what the script would.
  const words = [BERTH, ...line.replace(' -- ', ' ').split(' ')];
  const standIn = `require('child_process').execFileSync('node', ${JSON.stringify(words)})`;
  if (isWine) {
    copyFileSync(process.execPath, home.path('pwsh.exe'));
    execFileSync(home.path('pwsh.exe'), ['-e', standIn], options);
  } else execFileSync('powershell', ['-NoProfile', '-ExecutionPolicy', 'Bypass', '-Command', `berth ${line}`], options);
  const given = await eventually(() => JSON.parse(readFileSync(home.path('arguments.json'), 'utf8')));
  expect(given).toEqual(['--name', 'x', '--json']);
});
