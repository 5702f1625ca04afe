// The marks in real shells, under rc files that make them awkward.

import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { eventually } from '../support/home.ts';
import { need } from '../support/programs.ts';
import { test } from '../support/shared-daemon.ts';
import { openShell, RC_FILES } from '../support/shells.ts';

describe.for(['bash', 'zsh', 'fish'])('%s', (shell) => {
  test('gives one row for each command, with its whole line, directory and code', async ({ home, skip }) => {
    need(shell, skip);
    const terminal = await openShell(home, shell);
    await terminal.type(
      'cd /usr',
      '',
      'echo "100%; é" | cat && sh -c "exit 7"',
      ' echo private',
      "echo 'two\rlines'",
      'true',
      'true',
    );
    expect(await terminal.ran()).toEqual([
      ['cd /usr', 0],
      ['echo "100%; é" | cat && sh -c "exit 7"', 7],
      ['', 0],
      ["echo 'two\nlines'", 0],
      ['true', 0],
      ['true', 0],
    ]);
    const [first, second] = await terminal.rows();
    expect([first.cwd, second.cwd]).toEqual([home.work, '/usr']);
    expect(second).toMatchObject({
      terminal: terminal.id,
      detectedBy: 'marker',
      outcome: 'exited',
      approval: null,
      actor: { kind: 'person', name: userInfo().username },
    });
  });

  test('keeps its nonce from children, viewers and the disk, and takes no forged mark', async ({ home, skip }) => {
    need(shell, skip);
    const terminal = await openShell(home, shell, shell === 'fish' ? '' : 'set -a');
    const window = await home.attach(terminal);
    const nonce = (await home.client.exec({ terminal: terminal.id, command: 'echo $__berth_nonce' })).output;
    const forged = String.raw`printf '\033]133;C\a\033]133;D;0\a\033]6973;wrong;end;0;/\a\033]6973;;start;;forged\a'`;
    await terminal.type(`env >child; ${forged}; sh -c "exit 5"`);
    expect(nonce).toMatch(/^[0-9a-f]{32}$/);
    expect((await terminal.ran()).slice(1)).toEqual([[expect.stringMatching(/^env/), 5]]);
    const files = readdirSync(home.dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const stored = files.map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'));
    for (const place of [home.file('child'), readFileSync(`/proc/${terminal.pid}/environ`, 'utf8'), ...stored])
      expect(place.includes(nonce)).toBe(false);
    expect(window.raw).not.toContain('\x1b]6973');
  });

  test('runs awkward lines through exec, and gives only their output', async ({ home, skip }) => {
    need(shell, skip);
    const terminal = await openShell(home, shell);
    const run = async (command) => {
      const { outcome, exitCode, output } = await home.client.exec({ terminal: terminal.id, command, timeoutMs: 0 });
      return [outcome === 'exited' ? exitCode : outcome, output];
    };
    const lines = Array.from({ length: 200 }, (_, i) => `line ${i} !! $x`).join('\n');
    expect(await run(`cd /usr; export KEPT=yes`)).toEqual([0, '']);
    expect(await run('echo $PWD $KEPT')).toEqual([0, '/usr yes']);
    expect(await run(`echo ${'x'.repeat(5000)} | wc -c`)).toEqual([0, '5001']);
    expect(await run(shell === 'fish' ? `echo '${lines}'` : `cat <<'END'\n${lines}\nEND`)).toEqual([0, lines]);
    expect(await run(`echo "hi!!" '\t' 日本 | tr '\\t' T`)).toEqual([0, 'hi!! T 日本']);
    expect(await run(String.raw`printf '10%%\r50%%\r100%%'; false`)).toEqual([1, '100%']);
    expect(await run('echo "unclosed')).toEqual([
      expect.toSatisfy((code) => code > 0),
      expect.stringMatching(/EOF|unmatched|quotes/),
    ]);
    for (const wrong of ['done', 'echo a | fi'])
      expect(await run(wrong)).toEqual([expect.toSatisfy((code) => code > 0), expect.stringMatching(/done|fi/)]);
    expect((await run('echo $?'))[0]).toEqual(expect.any(Number));
    expect(await run('echo after')).toEqual([0, 'after']);
    expect((await terminal.rows()).map(({ detectedBy }) => detectedBy)).toEqual(Array(11).fill('exec'));
  });

  test('refuses an exec while a program runs or half a line is typed', async ({ home, skip }) => {
    need(shell, skip);
    const terminal = await openShell(home, shell);
    const run = () =>
      home.client.exec({ terminal: terminal.id, command: 'echo free' }).then(
        ({ output }) => output,
        ({ code, message }) => `${code}: ${message}`,
      );
    await terminal.type();
    await home.client.write(terminal.id, { text: 'sleep 600' });
    await home.shows(terminal, 'sleep 600');
    expect(await run()).toMatch(/^terminal_busy: .*half a line/);
    await home.client.keys(terminal.id, ['Enter']);
    await eventually(async () => expect(await run()).toMatch(/^terminal_busy: .*running sleep/));
    await home.client.keys(terminal.id, ['C-c']);
    await terminal.type();
    await home.client.keys(terminal.id, ['x', 'Backspace']);
    await eventually(async () => expect(await run()).toBe('free'));
  });

  test('clears the modes of a full-screen program that was killed', async ({ home, skip }) => {
    need(shell, skip);
    const terminal = await openShell(home, shell);
    const window = await home.attach(terminal);
    await terminal.type(
      String.raw`sh -c 'printf "\033[?1049h\033[?1003;1006h\033[?25l\033[>1u"; kill -9 $$'`,
      'echo back',
    );
    await window.shows('\nback');
    expect(window.screen.state()).toMatchObject({
      active: 'primary',
      modes: { cursorHidden: false, mouse: ['NONE', 'DEFAULT'], kitty: { alternate: [0] } },
    });
  });
});

test.for([
  ['bash', 'PROMPT_COMMAND="echo prompting $?"'],
  ['bash', 'PROMPT_COMMAND="true; $PROMPT_COMMAND"'],
  ['zsh', 'mine() { :; }; precmd_functions=(mine); preexec_functions=(); precmd() { print prompting }; PROMPT="[%?] "'],
])('%s keeps one row a command, and clean output, when %s is read again', async ([shell, rc], { home, skip }) => {
  need(shell, skip);
  const terminal = await openShell(home, shell, rc);
  const again = `. ~/${RC_FILES[shell]}; (exit 4)`;
  await terminal.type(again, 'echo one', 'false');
  expect(await terminal.ran()).toEqual([
    [again, 4],
    ['echo one', 0],
    ['false', 1],
  ]);
  if (shell === 'zsh') expect(await home.text(terminal)).toMatch(/\[4\] echo one.*\[1\]$/s);
  expect((await home.client.exec({ terminal: terminal.id, command: 'echo hi' })).output).toBe('hi');
});

test.for([
  ['bash', 'set -x'],
  ['zsh', 'set -x'],
  ['bash', 'exec >log'],
])('%s shows no nonce and keeps its rows after %s', async ([shell, line], { home, skip }) => {
  need(shell, skip);
  const terminal = await openShell(home, shell);
  await terminal.type(line, 'true', 'false');
  expect(await terminal.ran()).toEqual([
    [line, 0],
    ['true', 0],
    ['false', 1],
  ]);
  expect(line === 'set -x' ? await home.text(terminal, { scrollback: true }) : home.file('log')).not.toMatch(
    /[0-9a-f]{32}|6973|berth_/,
  );
});

test.for([
  ['exec dash', []],
  ['readonly PROMPT_COMMAND=:', []],
  ['', ['exec bash --norc']],
  ['', ['unset PROMPT_COMMAND']],
])('after %j and %j, which end the marks, each command is one estimated row', async ([rc, lines], { home }) => {
  const terminal = await openShell(home, 'bash', rc);
  for (const text of [...lines, 'echo one', 'echo two']) {
    await home.shows(terminal, '[$#] $');
    await home.shows(terminal, '\\n.*[$#] $', (await home.client.write(terminal.id, { text, enter: true })).sequence);
  }
  const rows = await terminal.rows();
  expect(rows.map(({ command }) => command)).toEqual([...lines, 'echo one', 'echo two']);
  expect(rows.slice(-2)).toMatchObject(Array(2).fill({ detectedBy: 'estimated' }));
  expect((await home.client.quote(terminal.id)).markdown).toContain('$ echo two\ntwo');
  expect((await home.client.get(terminal.id)).status.state).toBe('idle');
  expect((await home.client.exec({ terminal: terminal.id, command: 'echo three' })).output).toBe('three');
});

describe('bash', () => {
  test('keeps PIPESTATUS, fires an ERR trap once, and hands a child shell a clean PS1', async ({ home }) => {
    const terminal = await openShell(
      home,
      'bash',
      `export PS1='p> '; trap 'echo TRAP' ERR; PROMPT_COMMAND='echo "\${PIPESTATUS[*]}"'`,
    );
    await terminal.type('false | true | sh -c "exit 3"', '', 'dash -i </dev/null');
    expect(await home.text(terminal)).toMatch(/^0\np> false.*\nTRAP\n1 0 3\np>\n1 0 3\np> dash.*\np>\n0\np>$/);
  });

  test('takes the lines of a paste one by one where history does not keep them', async ({ home }) => {
    const terminal = await openShell(home, 'bash', 'HISTCONTROL=ignoreboth');
    await terminal.type('echo A', '\x1b[200~echo A\r echo PRIVATE\recho B\recho B\x1b[201~');
    expect((await terminal.ran()).map(([command]) => command)).toEqual(['echo A', 'echo A', '', 'echo B', 'echo B']);
  });

  test.for(['read -p "Token> " x', 'read -p "Amount in % " x', 'bash -c "read -e -p \'Vault passphrase> \' x"'])(
    'makes no row of the answer to %s',
    async (command, { home }) => {
      const terminal = await openShell(home, 'bash');
      expect((await home.client.exec({ terminal: terminal.id, command })).outcome).toMatch(/^needs_/);
      await home.client.write(terminal.id, { text: 'hunter2', enter: true });
      await terminal.type();
      expect(await terminal.ran()).toEqual([[command, 0]]);
    },
  );

  test("keeps a DEBUG trap, an array PROMPT_COMMAND's $?, set -u and a prompt that is rewritten", async ({ home }) => {
    const rc = `set -u; trap 'echo "$BASH_COMMAND" >>~/debug' DEBUG
      PROMPT_COMMAND=('echo "first $?"' 'PS1="[$?] \\$ "')`;
    const terminal = await openShell(home, 'bash', rc);
    await terminal.type('sh -c "exit 3" last', 'echo "$?"');
    expect((await home.text(terminal)).replace(/\] #/g, '] $')).toBe(
      'first 0\n[0] $ sh -c "exit 3" last\nfirst 3\n[3] $ echo "$?"\n3\nfirst 0\n[0] $',
    );
    expect(home.file('debug')).toContain('sh -c "exit 3" last');
    expect(await terminal.ran()).toEqual([
      ['sh -c "exit 3" last', 3],
      ['echo "$?"', 0],
    ]);
  });

  test('has the right line where history does not keep it, and leaves history as it would be', async ({ home }) => {
    const terminal = await openShell(
      home,
      'bash',
      "HISTCONTROL=ignoreboth HISTIGNORE=pwd HISTTIMEFORMAT='%T ' PROMPT_COMMAND='history -a;'",
    );
    const long = `echo ${'w'.repeat(150)}`;
    await terminal.type(long, long, ' echo hidden', 'pwd', 'set +o history', 'echo unkept');
    expect((await terminal.ran()).map(([command]) => command)).toEqual([
      long,
      long,
      '',
      'pwd',
      'set +o history',
      'echo unkept',
    ]);
    expect(home.file('.bash_history').replace(/^#.*\n/gm, '')).toBe(`${long}\nset +o history\n`);
  });

  test('lets an rc file ask a question, and keeps $_', async ({ home }) => {
    const terminal = await openShell(home, 'bash', 'read -p "Update now? $ " answer');
    await home.shows(terminal, 'Update now');
    await home.client.write(terminal.id, { text: 'no', enter: true });
    await terminal.type('true last', 'echo "$answer $_"');
    await home.shows(terminal, '^no last$');
    expect(await terminal.ran()).toEqual([
      ['true last', 0],
      ['echo "$answer $_"', 0],
    ]);
  });

  test('gives a row to each command of a paste', async ({ home }) => {
    const terminal = await openShell(home, 'bash');
    await terminal.type('\x1b[200~sh -c "exit 1"\rsh -c "exit 2"\x1b[201~');
    expect(await terminal.ran()).toEqual([
      ['sh -c "exit 1"', 1],
      ['sh -c "exit 2"', 2],
    ]);
  });

  test('without PS0, as before 4.4, takes the start from Enter', async ({ home }) => {
    const terminal = await openShell(home, 'bash', '__berth_has_ps0=0');
    await terminal.type('sh -c "exit 4"', '', 'true');
    expect(await home.client.exec({ terminal: terminal.id, command: 'echo "it works"' })).toMatchObject({
      exitCode: 0,
      output: 'it works',
    });
    expect(await terminal.ran()).toEqual([
      ['sh -c "exit 4"', 4],
      ['true', 0],
      ['echo "it works"', 0],
    ]);
  });
});

test('zsh reads a custom ZDOTDIR, keeps its history there, and survives hooks that are overwritten', async ({
  home,
  skip,
}) => {
  need('zsh', skip);
  mkdirSync(home.path('zdot'));
  writeFileSync(home.path('zdot/.zshenv'), 'FROM_ENV=yes');
  const rc =
    'setopt nounset inc_append_history; HISTFILE=$ZDOTDIR/history SAVEHIST=9; theme() { PROMPT="[$?] " }; precmd_functions=(theme); preexec_functions=()';
  writeFileSync(home.path('zdot/.zshrc'), rc);
  const terminal = await openShell(home, 'zsh', '', { ZDOTDIR: home.path('zdot') });
  await terminal.type('echo $FROM_ENV $ZDOTDIR; false');
  expect(await home.text(terminal)).toBe(`[0] echo $FROM_ENV $ZDOTDIR; false\nyes ${home.path('zdot')}\n[1]`);
  expect([existsSync(home.path('zdot/history')), await terminal.ran()]).toEqual([
    true,
    [['echo $FROM_ENV $ZDOTDIR; false', 1]],
  ]);
});

test("fish keeps its prompt's $status, also when the prompt is defined anew", async ({ home, skip }) => {
  need('fish', skip);
  const terminal = await openShell(
    home,
    'fish',
    'set fish_greeting; function fish_prompt; echo above\\n"[$status] "; end',
  );
  await terminal.type('false', 'function fish_prompt; echo "new> "; end');
  expect(await home.text(terminal)).toBe('above\n[0] false\nabove\n[1] function fish_prompt; echo "new> "; end\nnew>');
});

describe('without marks', () => {
  test('commands in dash and in a nested shell are estimated, and exec works in dash', async ({ home }) => {
    const terminal = await openShell(home, 'bash');
    await home.client.wait(terminal.id, { prompt: true });
    for (const text of ['PS1="in$ " dash', 'echo nested', 'clear', 'exit']) {
      const { sequence } = await home.client.write(terminal.id, { text, enter: true });
      await home.shows(terminal, '[$#] $', sequence);
    }
    await terminal.type();
    const unknown = (command) => ({ command, detectedBy: 'estimated', outcome: 'unknown', exitCode: null });
    expect(await terminal.rows()).toMatchObject([
      { detectedBy: 'marker', exitCode: 0 },
      ...['echo nested', 'clear', 'exit'].map(unknown),
    ]);

    const dash = await home.open(undefined, { command: ['dash'] });
    for (const [command, exitCode, output] of [
      ['cd /usr', 0, ''],
      ['pwd; echo "100%!"; false', 1, '/usr\n100%!'],
      ['echo "open', 2, expect.stringContaining('Unterminated')],
    ]) {
      expect(await home.client.exec({ terminal: dash.id, command })).toMatchObject({ exitCode, output });
    }
    expect(await home.client.journal({ terminal: dash.id })).toHaveLength(3);
  });

  test('what is typed at a password prompt, into a full-screen program or to cat never becomes a row', async ({
    home,
  }) => {
    const script = String.raw`stty -echo; printf 'password $ '; read a; stty echo; printf '\n\033[?1049hfull $ '; read b; printf '\033[?1049lcat $ '; exec cat`;
    const terminal = await home.open(script);
    for (const prompt of ['password', 'full', 'cat']) {
      await home.shows(terminal, `${prompt} \\$`);
      if (prompt === 'cat')
        await eventually(async () => expect((await home.client.get(terminal.id)).foreground.name).toBe('cat'));
      await home.client.write(terminal.id, { text: 'hunter2', enter: true });
    }
    await home.shows(terminal, '^hunter2$');
    expect(await home.client.journal()).toEqual([]);
  });
});
