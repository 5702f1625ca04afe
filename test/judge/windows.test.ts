// A Windows host is known by its workspace's path. Every line here is only text.

import { expect, test } from 'vitest';
import { findInteractiveProgram, takesCommands } from '../../src/daemon/shell-analysis/interactive.ts';
import { quoteWords } from '../../src/daemon/shell-analysis/quotes.ts';
import { inEveryTier, verdictOn } from './verdicts.ts';

const location = { cwd: 'C:\\work\\app', workspace: 'C:\\work' };
const onWindows = (line, options = {}) => verdictOn(line, { location, shell: 'sh', tier: 'auto', ...options });

test.each([
  [['rm.exe', '-rf', 'build']],
  [['C:\\Program Files\\Git\\usr\\bin\\RM.EXE', '-rf', 'build']],
  [['C:rm.exe. ', '-rf', 'build']],
  [['git.exe', 'push', '--force']],
  [['C:\\Git\\bin\\bash.exe', '-c', 'git reset --hard']],
  [['cmd', '/c', 'rd /S /Q build']],
  [['del', '/q/s', 'build']],
  [['format.com', 'D:']],
  [['reg', 'DELETE', 'HKCU\\Software\\App']],
  [['robocopy', 'a', 'b', '//MIR']],
  [['wsl', '--unregister', 'Debian']],
])('%j is irreversible', (argv) => {
  expect(onWindows(quoteWords(argv), { allow: ['*'] })).toMatchObject({ decision: 'ask', isIrreversible: true });
});

test.each(['CMD.EXE', 'C:\\x\\pwsh.exe', 'PowerShell', 'x.cmd', 'x.BAT.', 'C:cmd.exe', 'cmd.exe.'])(
  '%s is never allowed unasked',
  (program) => {
    for (const verdict of inEveryTier(quoteWords([program, 'a']), { location }))
      expect(verdict).toMatchObject({ decision: 'ask', always: undefined });
  },
);

test('the deny list finds a program under any spelling', () => {
  expect(onWindows("'C:\\Git\\cmd\\GIT.EXE' push", { deny: ['git push'] }).decision).toBe('deny');
  expect(onWindows('git push', { deny: ['git.exe push'] }).decision).toBe('deny');
});

test('the auto tier runs only git and what a person has allowed', () => {
  const lines = ['git status', 'node a.js', 'schtasks /delete /tn a', 'git status && wmic os'];
  expect(lines.map((line) => onWindows(line, { allow: ['node'] }).decision)).toEqual(['allow', 'allow', 'ask', 'ask']);
  expect(onWindows('git status', { shell: 'tcc.exe' }).decision).toBe('ask');
  expect(onWindows('git status', { shell: 'bash.exe' }).decision).toBe('allow');
});

test.each([
  ['..\\lib', 'allow'],
  ['c:/work/lib', 'allow'],
  ['..\\..\\other', 'ask'],
  ['D:\\work', 'ask'],
  ['D:lib', 'ask'],
  ['\\other', 'ask'],
  ['/work', 'ask'],
  ['\\\\server\\share', 'ask'],
])('an allowed command in %s: %s', (path, decision) => {
  expect(onWindows(quoteWords(['make', '-C', path]), { allow: ['make'] }).decision).toBe(decision);
});

test("any pid may be another's", () => {
  for (const line of ['kill 12', 'taskkill //PID 12'])
    expect(onWindows(line, { allow: ['*'], isOthers: () => false }).decision).toBe('ask');
});

test("Windows' spellings of programs that take commands", () => {
  const argvs = [['C:\\Python\\python.exe'], ['NODE.EXE'], ['wsl'], ['cmd', '/e'], ['cmd', '/kdir', '/c']];
  expect(argvs.map(takesCommands)).toEqual(['interpreter', 'interpreter', 'shell', 'shell', 'shell']);
  expect(findInteractiveProgram('C:\\Windows\\cmd.exe', 'pwsh.exe')?.kind).toBe('shell');
});
