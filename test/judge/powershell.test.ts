import { expect, test } from 'vitest';
import { takesCommands } from '../../src/daemon/shell-analysis/interactive.ts';
import { quoteForPowerShell, readsAlikeInPowerShell } from '../../src/daemon/shell-analysis/powershell.ts';
import { textFor } from '../../src/daemon/uploads/upload-paths.ts';
import { inEveryTier, verdictOn } from './verdicts.ts';

const ASKED = { decision: 'ask', reason: expect.stringContaining('PowerShell or cmd'), always: undefined };

test.each(['pwsh', '-pwsh', 'pwsh-preview', 'PowerShell.EXE', 'C:\\Program Files\\PowerShell\\7\\pwsh.exe', 'cmd.exe'])(
  'even plain words at the prompt of %s are asked about in every tier',
  (shell) => {
    for (const line of ['ls', 'git status', ''])
      expect(inEveryTier(line, { shell })).toMatchObject([ASKED, ASKED, ASKED]);
  },
);

test.each([
  'pwsh -c ls',
  'pwsh',
  'pwsh -NoProfile -EncodedCommand bABzAA==',
  'pwsh -e bABzAA==',
  'pwsh script.ps1',
  'powershell.exe ls',
  '/mnt/c/Windows/System32/cmd.exe /c dir',
  "'C:\\Windows\\System32\\CMD.EXE' /C dir",
  'cmd //c dir',
  'cmd.exe/c dir',
  './build.bat a',
  'wine cmd /c dir',
  'ls && env A=b timeout 5 pwsh -c ls',
  'sh -c "ssh box powershell ls"',
  'echo $(pwsh -c ls)',
  'echo ls | pwsh -',
])('%s is asked about in every tier', (line) => {
  expect(inEveryTier(line)).toMatchObject([ASKED, ASKED, ASKED]);
});

test('a line that only names them is judged as usual', () => {
  for (const line of ['echo pwsh -c ls', 'go build ./cmd', 'cat build.bat', './cmd/serve'])
    expect(verdictOn(line, { tier: 'auto' }).decision).toBe('allow');
});

test('the deny list and the warning of an irreversible command still hold', () => {
  expect(verdictOn('git push', { shell: 'pwsh', deny: ['git push'] }).decision).toBe('deny');
  expect(verdictOn('pwsh -Command git push', { deny: ['git push'] }).decision).toBe('deny');
  expect(verdictOn('cmd /c git reset --hard').isIrreversible).toBe(true);
});

const encoded = (line) => Buffer.from(line, 'utf16le').toString('base64');

test.each([
  '& git push',
  'git.exe push',
  "& 'C:\\Program Files\\Git\\cmd\\Git.EXE' push",
  '. git push',
  'g`it `\n push',
  'git ‘push’',
  '$out = git push',
  '[string]$out=git push',
  'if ($ok) { git push } else { 1 }',
  'foreach ($row in git push) { $row }',
  '1..3 | % { return git push }',
  'echo "said $(git push)"',
  "echo 'C:\\' <# it's #>; git push",
  "iex 'git push'",
  'Start-Process git -ArgumentList "-C . push" -Wait',
  "saps -FilePath git -Args '-C','.','push'",
  'cmd.exe /c git.exe push',
  `pwsh -ec ${encoded('& git push')}`,
])('the deny list finds the command in %j', (line) => {
  expect(verdictOn(line, { shell: 'pwsh', deny: ['git push'] }).decision).toBe('deny');
  const started = `pwsh -EncodedCommand ${encoded(line)}`;
  expect(verdictOn(started, { deny: ['git push'] }).decision).toBe('deny');
});

test.each(["echo 'git push'", 'git status # git push', "echo 'a; git push'", "echo '$(git push)'", 'git log; push'])(
  '%j is only asked about',
  (line) => expect(verdictOn(line, { shell: 'pwsh', deny: ['git push'] })).toMatchObject(ASKED),
);

test.each([
  ['rm', 'Remove-Item a'],
  ['rm -rf', 'del a -Rec -Force'],
  ['Remove-Item', 'ri a'],
  ['curl', '(iwr example.com).Content'],
  ['cat .env', 'Get-Content -Path .env'],
])('the entry %j denies %j', (entry, line) => {
  expect(verdictOn(line, { shell: 'pwsh', deny: [entry] }).decision).toBe('deny');
});

test.each([
  ['Remove-Item -Recurse -Force build', true],
  ['gci | ri -r -fo', true],
  ['if ($ok) { git.exe reset --hard }', true],
  ['Remove-Item -Force a', false],
  ['Remove-Item -Recurse -Confirm a', false],
])('%j is irreversible: %s', (line, isIrreversible) => {
  expect(verdictOn(line, { shell: 'pwsh' })).toMatchObject({ decision: 'ask', isIrreversible });
});

test.each(['"', "'", '`', '"$(', '<#', 'iex ', 'ri;', '$a='])(
  'a line that is full of %j is still asked about',
  (part) => {
    expect(verdictOn(part.repeat(2 ** 13 / part.length), { shell: 'pwsh' }).decision).toBe('ask');
  },
);

test.each([
  ['pwsh -l', 'shell'],
  ['pwsh -ExecutionPolicy Bypass', 'shell'],
  ['pwsh -noe -c ls', 'shell'],
  ['pwsh -Command -', 'shell'],
  ['cmd.exe /k dir', 'shell'],
  ['cmd', 'shell'],
  ['pwsh -NoProfile -Command ls', undefined],
  ['powershell -File a.ps1', undefined],
  ['cmd /c dir', undefined],
])('%s takes commands as: %s', (line, kind) => {
  expect(takesCommands(line.split(' '))).toBe(kind);
});

test('quotes are doubled, typographic ones too', () => {
  expect(quoteForPowerShell("it's ‘$a’ \\")).toBe("'it''s ‘‘$a’’ \\'");
  expect(textFor("/o'neil/a.txt", undefined, 'pwsh')).toBe("'/o''neil/a.txt'");
  expect(textFor('/plain/a.txt', undefined, 'pwsh')).toBe('/plain/a.txt');
});

test("a resume line is not entered if bash's quotes would not hold", () => {
  expect(readsAlikeInPowerShell("claude --add-dir 'C:\\a b' --resume 1")).toBe(true);
  for (const line of ["claude 'it'\\''s'", 'claude a\\; b', "claude '’ b'"])
    expect(readsAlikeInPowerShell(line)).toBe(false);
});
