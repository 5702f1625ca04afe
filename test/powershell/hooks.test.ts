// The marks, the journal and `exec --in` in a real PowerShell.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { eventually } from '../support/home.ts';
import { pathOf } from '../support/programs.ts';
import { test } from '../support/shared-daemon.ts';
import { OFFLINE, openPowerShell } from './powershell.ts';

const EXIT_7 = "sh -c 'exit 7'";

test('gives one row for each command, with its whole line, directory and code', async ({ home }) => {
  const terminal = await openPowerShell(home);
  const lines = [
    ['cd /usr', 0],
    ['echo "100%; é"', 0],
    [EXIT_7, 7],
    [EXIT_7, 7],
    ['Get-Item nothing', 1],
    ['Get-Item nothing -ErrorAction Ignore', 1],
    ['Get-Date', 0],
    [`Get-Item nothing; ${EXIT_7}`, 7],
    [`${EXIT_7}; Get-Item nothing`, 1],
    [`${EXIT_7}; throw 'up'`, 1],
    ['no-such-program', 1],
    // As version 5.1 leaves things after a program has written to a redirected standard error.
    ['sh -c true; Write-Error warning -ErrorId NativeCommandError', 0],
    ['sh -c true; Get-Item nothing', 1],
    ['Get-Date', 0],
    ['echo )', 1],
    ['cd env:', 0],
    ['Get-Date', 0],
  ];
  await terminal.type(...lines.map(([line]) => line), '', ' echo private', "echo 'two\rlines'");
  expect(await terminal.ran()).toEqual([...lines, ['', 0], ["echo 'two\nlines'", 0]]);
  const rows = await terminal.rows();
  expect([rows[0].cwd, rows[1].cwd, rows.at(-1).cwd]).toEqual([home.work, '/usr', '/usr']);
  await eventually(async () => expect((await home.client.get(rows[0].terminal)).cwd).toBe('/usr'));
  expect(rows[1].detectedBy).toBe('marker');
  expect((await home.client.get(terminal.id)).cwd).toBe('/usr');
});

test('Ctrl-C gives 130 in a command, and no row at the prompt', async ({ home }) => {
  const terminal = await openPowerShell(home);
  const lines = ["'go' + 1; Start-Sleep 600", "sh -c 'echo go$((1+1)); exec sleep 600'"];
  for (const [index, line] of lines.entries()) {
    await terminal.type();
    await home.client.write(terminal.id, { text: `${line}\r` });
    await home.shows(terminal, `go${index + 1}`);
    await home.client.keys(terminal.id, ['C-c']);
  }
  await terminal.type();
  await home.client.write(terminal.id, { text: 'half' });
  await home.shows(terminal, 'half');
  await expect(terminal.run('echo no')).rejects.toMatchObject({ code: 'terminal_busy' });
  await home.client.keys(terminal.id, ['C-c']);
  await eventually(async () => expect(await terminal.run('echo yes')).toEqual([0, 'yes']));
  expect(await terminal.ran()).toEqual([...lines.map((line) => [line, 130]), ['echo yes', 0]]);
});

test("keeps the profile's prompt, settings and status, also when they are set anew", async ({ home }) => {
  const profile = `
    $LASTEXITCODE = 0
    Set-StrictMode -Version Latest
    $ErrorActionPreference = 'Stop'
    function prompt { "own $? $LASTEXITCODE> " }
    Set-PSReadLineOption -EditMode Vi
    Set-PSReadLineKeyHandler -Chord '"' -ScriptBlock { [Microsoft.PowerShell.PSConsoleReadLine]::Insert('""') }`;
  const terminal = await openPowerShell(home, profile);
  expect(await terminal.run(EXIT_7)).toEqual([7, '']);
  await home.shows(terminal, 'own False 7>');
  expect(await terminal.run('"$? $LASTEXITCODE $($Error.Count)"')).toEqual([0, 'False 7 0']);
  await home.shows(terminal, 'own True 7>');
  await home.client.keys(terminal.id, ['Escape']);
  expect(await terminal.run('"$((Get-PSReadLineOption).EditMode)"')).toEqual([0, 'Vi']);
  await terminal.run('$old = $function:prompt; function prompt { "(venv) " + (& $old) }');
  await home.shows(terminal, 'venv. own');
  await terminal.run('Set-PSReadLineOption -EditMode Windows; Import-Module PSReadLine -Force');
  expect(await terminal.run('echo still')).toEqual([0, 'still']);
  await terminal.run('function prompt { throw }');
  expect(await terminal.run('echo even so')).toEqual([0, 'even\nso']);
});

test('runs awkward lines through exec, and gives only their output', async ({ home }) => {
  const { run, rows } = await openPowerShell(home);
  const lines = Array.from({ length: 200 }, (_, i) => `line ${i} !! $x`).join('\n');
  expect(await run("cd /usr; $kept = 'yes'")).toEqual([0, '']);
  expect(await run('"$PWD $kept"')).toEqual([0, '/usr yes']);
  expect(await run(`'${'x'.repeat(5000)}'.Length`)).toEqual([0, '5000']);
  expect(await run(`@'\n${lines}\n'@`)).toEqual([0, lines]);
  expect(await run(`'a\t日本 🙂'.Replace("\`t", 'T')`)).toEqual([0, 'aT日本 🙂']);
  for (const wrong of ['echo "it’s unclosed', 'if ($true) {', 'echo a |', 'echo )'])
    expect(await run(wrong)).toEqual([1, expect.stringMatching(/ParserError|Invoke-Expression/)]);
  expect(await run('echo after')).toEqual([0, 'after']);
  expect((await rows()).map(({ detectedBy }) => detectedBy)).toEqual(Array(10).fill('exec'));
});

test('keeps its nonce from children, transcripts and the disk', async ({ home }) => {
  const terminal = await openPowerShell(home, 'Start-Transcript transcript');
  const [, nonce] = await terminal.run('Stop-Transcript >$null; & (Get-Command __berth_prompt).Module { $nonce }');
  await terminal.type('env >child');
  expect(nonce).toMatch(/^[0-9a-f]{32}$/);
  const files = readdirSync(home.dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const stored = files.map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'));
  const environ = readFileSync(`/proc/${terminal.pid}/environ`, 'utf8');
  for (const place of [home.file('child'), home.file('transcript'), environ, ...stored])
    expect(place.includes(nonce)).toBe(false);
  expect(home.file('child')).not.toContain('BERTH_NONCE_FILE');
});

test("has a new login's values by its next command, and keeps its own", async ({ home }) => {
  const old = { SSH_CONNECTION: 'old', DISPLAY: 'old:1', KRB5CCNAME: 'old' };
  const terminal = await openPowerShell(home, "$env:KRB5CCNAME = 'mine'", old);
  await terminal.type();
  await home.view(terminal, { login: { SSH_CONNECTION: 'new = 2', KRB5CCNAME: 'new' } }).ready;
  const show = '"$env:SSH_CONNECTION|$(Test-Path env:DISPLAY)|$env:KRB5CCNAME"';
  expect(await terminal.run(show)).toEqual([0, 'new = 2|False|mine']);
});

test('without PSReadLine, exec is refused', async ({ home }) => {
  const terminal = await openPowerShell(home);
  await terminal.run('Remove-Module PSReadLine');
  await expect(terminal.run('echo no')).rejects.toThrow(/not a shell that berth can drive/);
});

test('in a constrained language mode, it starts without marks and without an error', async ({ home }) => {
  const terminal = await openPowerShell(home, "$ExecutionContext.SessionState.LanguageMode = 'ConstrainedLanguage'");
  await terminal.type('"mode $($ExecutionContext.SessionState.LanguageMode)"');
  await home.shows(terminal, 'mode Constrained');
  expect(await home.text(terminal)).not.toMatch(/Cannot|6973/);
  await expect(terminal.run('echo no')).rejects.toThrow(/not a shell that berth can drive/);
  expect(readdirSync(join(home.dir, 'run'))).not.toContain(`nonce-${terminal.id}`);
});

test('the program that it runs is the foreground one, and one in the background is not', async ({ home }) => {
  const terminal = await openPowerShell(home);
  const foreground = async () => (await home.client.get(terminal.id)).foreground.name;
  await terminal.type('Start-Process sleep 600');
  expect(await foreground()).toBe('pwsh');
  await home.client.write(terminal.id, { text: 'cat\r' });
  await eventually(async () => expect(await foreground()).toBe('cat'));
});

test.for([
  [EXIT_7, 7, ''],
  [`${EXIT_7}; 'on' # it's a comment`, 0, 'on'],
  [`Get-Item /usr | Select-Object Name; ${EXIT_7}`, 7, 'usr'],
  ['Set-StrictMode -Version 3; Get-Item nothing', 1, 'Cannot find'],
  ['exit 4', 4, ''],
  ['echo a |', 1, 'ParserError'],
  ["end { 'named' }", 0, 'named'],
])('a fresh exec of %j exits with %i', async ([command, exitCode, text], { home }) => {
  const callerEnv = { ...home.env, ...OFFLINE, SHELL: pathOf('pwsh') };
  const result = await home.client.exec({ command, cwd: home.work, callerEnv });
  expect(result).toMatchObject({ exitCode, output: expect.stringContaining(text) });
  expect(result.output).not.toContain('LASTEXITCODE');
});
