// Shells start and take lines as they do in any other terminal.

import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { describe, expect } from 'vitest';
import { eventually, newerBuild } from '../support/home.ts';
import { need, pathOf } from '../support/programs.ts';
import { isolatedTest, test } from '../support/shared-daemon.ts';
import { openShell } from '../support/shells.ts';

const PREEXEC = resolve('../shared/bash-preexec');
const preexecVersions = existsSync(PREEXEC) ? readdirSync(PREEXEC).filter((name) => name.endsWith('.sh')) : [];

test("bash-preexec's hooks see each command once, and the journal does too", async ({ home, skip }) => {
  if (preexecVersions.length === 0) skip('Put releases of bash-preexec in ../shared/bash-preexec, as VERSION.sh.');
  for (const version of preexecVersions) {
    const rc = `PROMPT_COMMAND='PS1="$ "'; . ${PREEXEC}/${version}
      preexec() { echo "run $1" >>~/${version}.log; }; precmd() { echo "got $?" >>~/${version}.log; echo prompting; }`;
    const terminal = await openShell(home, 'bash', rc);
    await terminal.type('echo one', '', 'sh -c "exit 3"');
    const view = home.view(terminal, { login: { DISPLAY: 'new:1' } });
    await view.ready;
    await terminal.type('echo $DISPLAY >shown');
    expect(await terminal.run('echo last'), version).toEqual([0, 'last']);
    await terminal.type();
    expect(home.file(`${version}.log`).trim().split('\n').slice(1), version).toEqual([
      ...['run echo one', 'got 0', 'got 0', 'run sh -c "exit 3"', 'got 3'],
      ...['run echo $DISPLAY >shown', 'got 0', 'run echo last', 'got 0'],
    ]);
    expect(home.file('shown')).toBe('new:1\n');
    expect((await terminal.ran()).map(([, code]) => code)).toEqual([0, 3, 0, 0]);
  }
});

test('a bash on Windows reports its directory as Windows spells it, and asks once for each', async ({ home }) => {
  const cygpath = '#!/bin/sh\necho >>~/asked; printf \'C:\\\\%s\\n\' "$(basename "$3")"\n';
  writeFileSync(home.path('cygpath'), cygpath, { mode: 0o755 });
  const terminal = await openShell(home, 'bash', 'OSTYPE=msys PATH=$PATH:~; cd /usr');
  await terminal.type('cd /etc', 'false', 'true');
  expect((await terminal.rows()).map(({ cwd, exitCode }) => [cwd, exitCode])).toEqual([
    ['C:\\usr', 0],
    ['C:\\etc', 1],
    ['C:\\etc', 0],
  ]);
  expect(home.file('asked')).toBe('\n\n');
});

test('bash is a login shell, with the options and variables of one that berth did not start', async ({ home }) => {
  const report = '{ shopt; set -o; echo $HISTFILE $MAILCHECK $ENV $POSIXLY_CORRECT; a-b; compgen -e; } >~/report';
  const env = { ENV: "/it's/mine", 'BASH_FUNC_a-b%%': '() { echo imported; }' };
  writeFileSync(home.path('.bash_logout'), 'echo bye >~/left');
  const terminal = await openShell(home, 'bash', report, env);
  await terminal.type();
  const lines = () =>
    home
      .file('report')
      .replace(
        /^(BERTH_(TERMINAL|WORKSPACE|LAUNCH)|CODEX_EXEC_SERVER_URL|COLORTERM|TERM_PROGRAM|USER|LOGNAME)\n/gm,
        '',
      );
  const inBerth = lines();
  await home.client.write(terminal.id, { text: 'logout', enter: true });
  await home.ends(terminal);
  expect(home.file('left')).toBe('bye\n');
  rmSync(home.path('left'));
  home.run(['bash', '-l'], { env }).type('logout\r');
  await eventually(() => home.file('left'));
  expect(inBerth).toBe(lines());
  expect(inBerth).toMatch(/^login_shell\s+on$.*^imported$/ms);
});

test.for([
  ['bash', 'exec zsh', 'zsh'],
  ['zsh', 'exec fish -l', 'fish'],
  ['fish', 'zsh', 'zsh'],
  ['bash', 'exec NU', 'nu'],
])('after %s has run `%s` in its rc file, there is a prompt to wait for', async ([shell, rc, next], { home, skip }) => {
  for (const program of [shell, next]) need(program, skip);
  writeFileSync(home.path('.zshrc'), '');
  const terminal = await openShell(home, shell, rc.replace('NU', pathOf(next)));
  await terminal.type();
  expect(await terminal.run(`sh -c 'echo "it works"; exit 3'`)).toEqual([3, 'it works']);
});

test('after `exec tmux` in an rc file the wait ends, and an exec is refused', async ({ home, skip }) => {
  need('tmux', skip);
  const terminal = await openShell(home, 'bash', `exec tmux -S ${home.path('tmux')} new-session sh`);
  await terminal.type();
  await expect(terminal.run('true')).rejects.toThrow(/tmux.*not a shell/);
  execFileSync('tmux', ['-S', home.path('tmux'), 'kill-server']);
});

test.for([
  ['bash', 'set -o vi', true],
  ['zsh', 'bindkey -v', true],
  ['zsh', 'bindkey -v; zle-line-init() { zle vi-cmd-mode }; zle -N zle-line-init', false],
  ['fish', 'fish_vi_key_bindings', true],
  ['nu', '$env.config.edit_mode = "vi"', true],
  ['bash', 'exec bash --norc -o vi', true],
])("%s with `%s` runs an exec in vi's command mode", async ([shell, rc, escapes], { home, skip }) => {
  need(shell, skip);
  const terminal = await openShell(home, shell, rc);
  await terminal.type();
  if (escapes) await home.client.keys(terminal.id, ['Escape']);
  expect(await terminal.run('echo dd xp')).toEqual([0, expect.stringMatching(/^\W*(0\W*)?dd\W*(1\W*)?xp\W*$/)]);
  expect(await terminal.run('sh -c "echo inserting"')).toEqual([0, 'inserting']);
});

describe('nushell', () => {
  test('gives rows, and runs any line through exec with its state kept', async ({ home, skip }) => {
    need('nu', skip);
    const terminal = await openShell(home, 'nu', '$env.PROMPT_INDICATOR = {|| "? " }');
    await terminal.type('sh -c "exit 4"');
    expect(await terminal.run('cd /usr; let kept = "a!!b"')).toEqual([0, '']);
    expect(await terminal.run('[$env.PWD\n$kept] | str join " é "')).toEqual([0, '/usr é a!!b']);
    expect(await terminal.run('echo "unclosed')).toEqual([1, expect.stringMatching(/unexpected/i)]);
    expect(await terminal.run('sh -c "exit 7"')).toEqual([7, '']);
    expect(await terminal.run('echo after')).toEqual([0, 'after']);
    expect((await terminal.ran())[0]).toEqual(['sh -c "exit 4"', 4]);
    await terminal.type();
    expect(readdirSync(join(home.dir, 'run')).filter((name) => name.startsWith('nonce'))).toEqual([]);
  });
});

isolatedTest(
  'shells read their rc files and give rows after the installation has been removed',
  async ({ home, skip }) => {
    for (const shell of ['zsh', 'fish']) need(shell, skip);
    const command = newerBuild(home, 1);
    execFileSync(process.execPath, [command, 'daemon', 'start'], { env: home.env });
    await home.open('cat');
    rmSync(dirname(command), { recursive: true });
    for (const shell of ['bash', 'zsh', 'fish']) {
      const terminal = await openShell(home, shell, 'export FROM_RC=yes');
      await terminal.type('test "$FROM_RC" = yes');
      expect(await terminal.rows()).toMatchObject([{ detectedBy: 'marker', exitCode: 0 }]);
      rmSync(join(home.dir, 'run/hooks'), { recursive: true });
    }
  },
);
