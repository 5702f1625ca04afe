// The parts of the Windows platform that call nothing, and so run on any system.

import { describe, expect, test } from 'vitest';
import { shownTitle } from '../../src/daemon/terminals/titles.ts';
import { toArgv } from '../../src/mcp/command-line.ts';
import { commandLineOf, pathsOfProgram } from '../../src/platform/windows/command-line.ts';
import { pathsOf } from '../../src/platform/windows/paths.ts';
import { parseAccess } from '../../src/platform/windows/private-directory.ts';
import { shellNameOf } from '../../src/platform/windows/shells.ts';
import { mergeVariables, variableList } from '../../src/platform/windows/variables.ts';

const raw = String.raw;

describe('a command line', () => {
  test.each([
    [
      raw`C:\a b\x.exe`,
      ['', 'a b', 'c:\\d\\', 'e f\\', raw`g\"h`],
      raw`"C:\a b\x.exe" "" "a b" c:\d\ "e f\\" "g\\\"h"`,
    ],
    [raw`C:\CMD.EXE`, ['-l'], raw`C:\CMD.EXE`],
    [raw`C:\cmd.exe`, ['-l', '-i', '-c', 'echo "a b" & dir'], raw`C:\cmd.exe /s /c "echo "a b" & dir"`],
    [raw`C:\cmd.exe`, ['/d', '/c', 'echo', 'a b'], raw`C:\cmd.exe /d /c echo "a b"`],
    [raw`C:\powershell.exe`, ['-l', '-c', 'ls -l'], raw`C:\powershell.exe -c "ls -l"`],
    [raw`C:\pwsh.exe`, ['x.ps1', '-l'], raw`C:\pwsh.exe x.ps1 -l`],
    [raw`C:\bash.exe`, ['-l'], raw`C:\bash.exe -l`],
  ])('of %s %j', (file, args, line) => {
    expect(commandLineOf(file, args)).toBe(line);
  });

  test.each(['x.cmd', 'X.BAT', 'x.cmd. .'])("keeps the arguments of %s from being cmd's syntax", (file) => {
    const line = commandLineOf(file, ['plain', 'a&b', '" & del x', '%PATH%']);
    expect(line).toMatch(/cmd\.exe \/e:on \/v:off \/d \/s \/c "/i);
    expect(line.slice(line.indexOf(' plain'))).toBe(' plain "a&b" """ & del x" "%%cd:~,%PATH%%cd:~,%""');
  });

  test('is refused if cmd would drop a part of it, or Windows all', () => {
    expect(() => commandLineOf('x.cmd', ['a\nb'])).toThrow('line break');
    expect(() => commandLineOf('cmd.exe', ['/c', 'a\nb'])).toThrow('only one line');
    expect(() => commandLineOf('x.exe', ['a'.repeat(40_000)])).toThrow('32,766');
  });
});

test("a program is looked for by PATH and PATHEXT, and never as npm's script without an extension", () => {
  const env = { Path: raw`"C:\a b";;D:\c`, PATHEXT: '.EXE;.JS;.CMD' };
  const paths = (program) => pathsOfProgram(program, raw`C:\work`, env);
  expect(paths('x')).toEqual([raw`C:\a b\x.exe`, raw`C:\a b\x.cmd`, raw`D:\c\x.exe`, raw`D:\c\x.cmd`]);
  expect(paths('x.EXE')).toEqual([raw`C:\a b\x.EXE`, raw`D:\c\x.EXE`]);
  expect(paths('./py3.12')).toEqual([raw`C:\work\py3.12.exe`, raw`C:\work\py3.12.cmd`]);
});

test('variables whose names differ only in case are one', () => {
  expect(mergeVariables({ PATH: 'a', ComSpec: 'b' }, { Path: 'c', COMSPEC: 'd' })).toEqual({ PATH: 'c', COMSPEC: 'd' });
  expect(variableList({ b: '1', C: '2', a: '3', A: '4' })).toEqual(['A=4', 'b=1', 'C=2']);
});

test('state is local to the machine, and apart for an elevated console', () => {
  const env = { APPDATA: raw`C:\u\Roaming`, LOCALAPPDATA: raw`C:\u\Local` };
  expect(pathsOf(env, () => false)).toMatchObject({
    config: raw`C:\u\Roaming\berth\config.toml`,
    socket: raw`C:\u\Local\berth\run\daemon.sock`,
    env,
  });
  expect(pathsOf(env, () => true).state).toBe(raw`C:\u\Local\berth-elevated`);
  expect(pathsOf({ BERTH_HOME: 'D:/x/' }, () => true).env).toEqual({ BERTH_HOME: raw`D:\x` });
});

test.each([
  ['O:BAD:PAI(A;OICI;FA;;;SY)(D;;FA;;;BG)(A;OICIID;0x1200a9;;;S-1-5-21-7)', 'BA', ['SY', 'S-1-5-21-7']],
  ['O:S-1-5-21-7D:(XA;;FR;;;WD;(Member_of {SID(BA)}))', 'S-1-5-21-7', ['WD']],
  ['O:SYD:NO_ACCESS_CONTROL', 'SY', ['WD']],
  ['O:SY', 'SY', ['WD']],
])('reads who may reach a directory from %s', (sddl, owner, allowed) => {
  expect(parseAccess(sddl)).toEqual({ owner, allowed });
});

test.each([
  [raw`C:\Program Files\Git\bin\bash.exe`, '', 'bash'],
  [raw`C:\tools\NU.EXE`, '', 'nu'],
  ['bash', raw`C:\Git\usr\bin;C:\Windows\system32`, 'bash'],
  ['bash', raw`C:\Windows\system32;C:\Git\usr\bin`, ''],
  [raw`C:\Users\a\AppData\Local\Microsoft\WindowsApps\bash.exe`, '', ''],
  [raw`C:\msys64\usr\bin\zsh.exe`, '', ''],
])('%s, with the PATH "%s", gets the hooks of "%s"', (program, PATH, name) => {
  expect(shellNameOf(program, { PATH }, (file) => /\.exe$/i.test(file))).toBe(name);
});

test.each([
  [raw`C:\Program Files\PowerShell\7\pwsh.exe`, ''],
  [raw`Administrateur : C:\WINDOWS\system32\cmd.EXE`, ''],
  [raw`Administrator:  C:\Windows\System32\cmd.exe - ping  C:\x.exe`, raw`ping  C:\x.exe`],
  [raw`C:\project\notes.txt - VIM`, raw`C:\project\notes.txt - VIM`],
  ['building app.exe', 'building app.exe'],
])('the title %s is shown as "%s"', (title, shown) => {
  expect([shownTitle(title, raw`C:\project`), shownTitle(title, '/project')]).toEqual([shown, title]);
});

test.each([
  ['/project/src', undefined, 'cmd.exe'],
  ['/project', 'local', 'sh'],
  ['/other', undefined, 'sh'],
  [raw`C:\other`, 'desktop', 'cmd.exe'],
  [raw`C:\app`, undefined, 'cmd.exe'],
  [raw`C:\app`, 'server', 'sh'],
])("an agent's line in %s on the host %s is run by %s", async (cwd, host, shell) => {
  const workspaces = async () => [
    { host: 'desktop', directories: { local: '/project', desktop: raw`D:\project` } },
    { host: 'local', directories: { local: raw`C:\app`, server: '/app' } },
  ];
  expect(await toArgv('a && b', { workspaces }, cwd, host)).toEqual([shell, '-c', 'a && b']);
});
