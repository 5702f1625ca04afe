// The package as it is installed on Windows.

import { execSync } from 'node:child_process';
import { expect } from 'vitest';
import { version } from '../../package.json';
import { test } from './home.ts';

test('the command is on the path', ({ home }) => {
  expect(execSync('berth --version', { env: home.env, cwd: home.work, encoding: 'utf8' })).toContain(version);
});

test('a script can import the SDK', async ({ home }) => {
  const script = "import { connect } from 'berth-terminal/client'; console.log(process.platform, typeof connect)";
  expect(await home.script(script)).toEqual({ code: 0, stdout: 'win32 function\n', stderr: '' });
});
