// The PowerShell that berth writes for others to run: an agent's hook, the completion script, and a notification.

import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { expect } from 'vitest';
import { powerShellHookLine } from '../../src/agents/setup.ts';
import { toastCommand } from '../../src/platform/windows/toast.ts';
import { BERTH } from '../support/home.ts';
import { pathOf } from '../support/programs.ts';
import { test } from '../support/shared-daemon.ts';
import { OFFLINE } from './powershell.ts';

function run(home, script, { env = {}, input = '' } = {}) {
  const all = { ...home.env, ...OFFLINE, PATH: `${home.path('bin')}:${home.env.PATH}`, ...env };
  const args = ['-NoProfile', '-NonInteractive', '-Command', script];
  return execFileSync(pathOf('pwsh'), args, { env: all, input, encoding: 'utf8', cwd: home.path('') });
}

function install(home, name, line) {
  mkdirSync(home.path('bin'), { recursive: true });
  writeFileSync(home.path(`bin/${name}`), `#!/bin/sh\n${line}\n`, { mode: 0o755 });
}

test("a hook passes its input on in berth's terminals only, and always succeeds in silence", ({ home }) => {
  const [line, seen] = [powerShellHookLine('claude'), home.path('seen')];
  const inBerth = { env: { BERTH_TERMINAL: 't1' }, input: '{"session_id":"é"}' };
  expect(run(home, line, inBerth)).toBe('');
  install(home, 'berth.cmd', `{ echo "$@"; cat; } >'${seen}'; echo noise; exit 3`);
  expect([run(home, line), existsSync(seen)]).toEqual(['', false]);
  expect([run(home, line, inBerth), readFileSync(seen, 'utf8')]).toEqual(['', `agent hook claude\n${inBerth.input}`]);
});

test('Tab completes verbs, flags and terminals', async ({ home }) => {
  await home.open('exec cat', { name: 'tabbed' });
  install(home, 'berth', `exec '${process.execPath}' '${BERTH}' "$@"`);
  const lines = ['berth atta', 'berth exec --no-t', 'berth attach ', 'berth daemon re'];
  const asked = lines.map((line) => `(TabExpansion2 '${line}' ${line.length}).CompletionMatches.CompletionText`);
  const script = ['berth completion powershell | Out-String | Invoke-Expression', ...asked].join('; ');
  expect(run(home, script).trim().split('\n')).toEqual(['attach', '--no-tty', 'tabbed', 'restart']);
});

test("a notification's text is data, whatever it holds", ({ home }) => {
  const texts = ['berth: it’s \'done\' "now"', '$(echo no) <b>&amp; 日本'];
  const assigned = `[Management.Automation.Language.Parser]::ParseInput($env:SCRIPT, [ref]$null, [ref]$errors).EndBlock.Statements |
    Where-Object { "$($_.Left)".EndsWith('InnerText') } | ForEach-Object { Invoke-Expression "$($_.Right)" }`;
  const env = { SCRIPT: toastCommand(...texts).at(-1) };
  expect(run(home, `$errors = @(); ${assigned}; $errors.Count`, { env }).trim().split('\n')).toEqual([...texts, '0']);
});
