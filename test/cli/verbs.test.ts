// The verbs as a script or a person uses them.

import { mkdirSync, symlinkSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { textWidth } from '../../src/screen/widths.ts';
import { BERTH, eventually } from '../support/home.ts';
import { need } from '../support/programs.ts';
import { isolatedTest, test } from '../support/shared-daemon.ts';

describe('read', () => {
  test('gives the visible rows, wide characters once, and with --scrollback whole lines', async ({ home }) => {
    const puppet = await home.puppet({ name: 'p', grid: { cols: 10, rows: 3 } });
    await puppet.print('first   \r\nabcdefghi日本語 \x1b[31mred\x1b[m\r\n');
    const read = async (...flags) => (await home.berth(['read', 'p', ...flags])).stdout;
    expect(await read()).toBe('abcdefghi\n日本語 red\n');
    expect(await read('--scrollback')).toBe('first\nabcdefghi日本語 red\n');
    expect(await read('--scrollback', '--grep', '^f|nothing')).toBe('first\n');
    expect(await read('--ansi', '--grep', '語 red$')).toBe('日本語 \x1b[0;31mred\x1b[0m\n');
  });

  test('--since leaves out a full screen that has been left since', async ({ home }) => {
    const puppet = await home.puppet();
    await puppet.print('\x1b[?1049h');
    const { sequence } = await home.client.get(puppet.id);
    await puppet.print('full screen\x1b[?1049lafter');
    expect(await home.text(puppet, { since: sequence })).toBe('after');
  });

  test('--since gives what is new, as it was drawn, also after a daemon kill', async ({ home }) => {
    const puppet = await home.puppet({ name: 'p' });
    await puppet.print('old\r\nprompt> ');
    const { sequence } = await home.json(['read', 'p']);
    await puppet.print('new\r\n  10%\r 100%\r\n');
    await home.killDaemon();
    expect((await home.berth(['read', 'p', '--since', `${sequence}`])).stdout).toBe('new\n 100%\n');
    await puppet.print('filler\r\n'.repeat(100_000));
    expect(await home.client.read('p', { since: sequence })).toMatchObject({ truncated: true });
    expect((await home.berth(['read', 'p', '--since', '99999999'])).code).toBe(2);
  });
});

describe('wait', () => {
  test('--text sees what is on screen, and with --since only what is new', async ({ home }) => {
    const puppet = await home.puppet({ name: 'p' });
    await puppet.print('build 1 done');
    const { sequence } = await home.client.get('p');
    const wait = (...flags) => home.berth(['wait', 'p', '--text', 'build \\d done', ...flags]);
    expect(await wait()).toMatchObject({ code: 0, stdout: 'build 1 done\n' });
    await puppet.print(' and more');
    expect((await wait('--since', `${sequence}`, '--timeout', '100ms')).code).toBe(124);
    const waiting = wait('--since', `${sequence}`);
    await puppet.print('\r\nbuild 2 done');
    expect((await waiting).stdout).toBe('build 2 done\n');
  });

  test('--text sees a wrapped line that a flood carries out of the history at once', async ({ home }) => {
    const terminal = await home.open('read go; seq 50000; printf "%0100d\\n" 7; seq 200000; read stay');
    const waiting = home.shows(terminal, '^0{99}7$');
    await home.shows(terminal, '^');
    await home.client.keys(terminal.id, ['Enter']);
    expect((await waiting).match).toHaveLength(100);
  });

  test('--text fails when the program ends without showing it; --exit and --idle do not', async ({ home }) => {
    await home.open('echo bye; exit 9', { name: 'short' });
    expect((await home.json(['wait', 'short', '--text', 'never'])).error.code).toBe('terminal_exited');
    expect(await home.json(['wait', 'short', '--exit'])).toMatchObject({ state: 'exited', exit: { code: 9 } });
    expect((await home.berth(['wait', 'short', '--idle', '1h'])).code).toBe(0);
  });

  test.for(['READY\r\n\x1b[H\x1b[2J', 'READY\rxxxxx\r\n', '\x1b[?1049hREADY\x1b[?1049l'])(
    '--text sees what %j wipes at once',
    async (output, { home }) => {
      const puppet = await home.puppet();
      let isSeen = false;
      const waiting = home.shows(puppet, 'READY').then(() => (isSeen = true));
      while (!isSeen) await puppet.print(output);
      await waiting;
    },
  );

  test('--text sees what scrolled away while no daemon ran', async ({ home }) => {
    const puppet = await home.puppet();
    const { sequence: from } = await home.client.get(puppet.id);
    await home.berth(['daemon', 'stop']);
    await puppet.send(`MARK${'\r\n'.repeat(100)}`);
    expect((await home.client.wait(puppet.id, { text: 'MARK', from })).match).toBe('MARK');
  });

  test('--idle waits for quiet', async ({ home }) => {
    const busy = await home.open('yes');
    expect((await home.berth(['wait', busy.id, '--idle', '5s', '--timeout', '1s'])).code).toBe(124);
    expect((await home.berth(['wait', (await home.open('cat')).id, '--idle', '50ms'])).code).toBe(0);
  });

  test('rides out a daemon kill', async ({ home }) => {
    const puppet = await home.puppet();
    const waiting = home.shows(puppet, 'at last');
    await home.killDaemon();
    await puppet.print('at last');
    expect((await waiting).match).toBe('at last');
  });
});

test("keys are encoded for the program's modes, and write sends bytes as they are", async ({ home }) => {
  const puppet = await home.puppet({ name: 'p' });
  await home.berth(['keys', 'p', 'Up', 'C-c', 'Enter']);
  await puppet.print('\x1b[?1h');
  await home.berth(['keys', 'p', 'Up']);
  await puppet.print('\x1b[>1u');
  await home.berth(['keys', 'p', 'S-Enter']);
  await home.berth(['write', 'p', '--paste', '--', '--not-a-flag']);
  await home.berth(['write', 'p', '-', '--enter'], { input: Buffer.from([0, 0xff, 10]) });
  expect((await home.berth(['keys', 'p', 'a', 'Nonsense'])).stderr).toContain('Unknown key "Nonsense"');
  await home.berth(['keys', 'p', '.']);
  await eventually(() => expect(puppet.input()).toBe('\x1b[A\x03\r\x1bOA\x1b[13;2u--not-a-flag\0\xff\n\r.'));
});

test('resize, rename and signal reach the program', async ({ home }) => {
  const terminal = await home.open(
    'trap "stty size" WINCH; trap "echo got it" USR1; echo ready; while :; do read x; done',
  );
  await home.shows(terminal, 'ready');
  expect(await home.json(['rename', terminal.id, 'mon café'])).toMatchObject({ name: 'mon café' });
  expect(await home.json(['resize', 'mon café', '100x30'])).toMatchObject({ cols: 100, rows: 30 });
  await home.shows(terminal, '^30 100$');
  expect(await home.json(['signal', 'local/mon café', 'USR1'])).toEqual({ signal: 'SIGUSR1' });
  await home.shows(terminal, 'got it');
});

isolatedTest('get --json has the public keys', async ({ home }) => {
  const { id, pid } = await home.open('exec cat', { name: 'job' });
  expect(await home.json(['get', 'job'])).toMatchObject({
    ...{
      id,
      pid,
      name: 'job',
      host: 'local',
      workspace: home.work,
      profile: 'default',
      cwd: home.work,
      state: 'running',
    },
    ...{ cols: 80, rows: 24, title: '', controller: null, viewers: 0, exit: null, epoch: 1 },
    status: { state: 'working', source: 'process', message: null },
  });
  expect(await home.json(['status'])).toMatchObject({
    url: null,
    daemon: { pid: expect.any(Number) },
    keepers: [{ version: 2, terminals: 1 }],
  });
});

test('list fits the window, and shows titles and paths as text', async ({ home }) => {
  const cwd = home.path('odd\x1b[31m\ndir');
  mkdirSync(cwd);
  await home.shows(
    await home.open(`printf '\\33]2;\u202eevil ${'日本'.repeat(40)}\\7ok'; cat`, { name: '名前', cwd }),
    'ok',
  );
  for (const cols of [200, 80, 30]) {
    const window = home.window(['list'], { cols });
    await window.exited;
    const lines = window.raw.split('\r\n').map((line) => Buffer.from(line, 'latin1').toString());
    expect(lines).toEqual([
      expect.stringMatching(/^NAME .*LAST LINE/),
      expect.stringMatching(/^名前 .* working .* ok/),
      '',
    ]);
    expect(Math.max(...lines.map(textWidth))).toBeLessThanOrEqual(cols);
  }
  for (const args of [['list'], ['list', '--json'], ['get', '名前']]) {
    const { stdout } = await home.berth(args);
    expect(stdout).toMatch(/\\u202eevil/);
    expect(stdout).not.toMatch(/[\x1b\u202e]/);
  }
});

isolatedTest('events follows across a daemon kill, and misses none', async ({ home }) => {
  const window = home.window(['events', '--json', '--after', '0'], { cols: 300 });
  await home.open('cat', { name: 'a' });
  await window.shows('terminal.opened');
  await home.killDaemon();
  await home.client.rename('a', 'b');
  await home.client.kill('b');
  await window.shows('terminal.exited');
  expect(
    window.raw
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
      .filter(({ type }) => type.startsWith('terminal')),
  ).toMatchObject([
    { id: 1, type: 'terminal.opened' },
    { type: 'terminal.renamed', data: { name: 'b', before: 'a' } },
    { type: 'terminal.exited', data: { exit: { signal: 'SIGHUP' } } },
  ]);
});

describe('mistakes', () => {
  test('in usage exit with 2, failures with 1, and both say what to do', async ({ home }) => {
    await home.open('cat', { name: 'p' });
    for (const [args, code, words] of [
      [['lsit'], 2, 'Did you mean list?'],
      [['resize', 'p', '1x1'], 2, '2 to 1000 columns'],
      [['wait', 'p'], 2, 'exactly one of'],
      [['wait', 'p', '--text', '('], 2, 'Invalid regular expression'],
      [['wait', 'p', '--idle', 'soon'], 2, 'such as 500ms'],
      [['signal', 'p', 'NOPE'], 2, 'Unknown signal'],
      [['attach', 'p'], 2, 'needs a terminal'],
      [['get', 'absent'], 1, 'berth list'],
      [['get', '..'], 1, 'berth list'],
      [['remove', 'p'], 1, 'berth kill'],
    ]) {
      expect(await home.berth(args)).toEqual({ code, stdout: '', stderr: expect.stringContaining(words) });
    }
    expect(await home.json(['get', 'absent'])).toEqual({
      error: { code: 'terminal_not_found', message: expect.any(String) },
    });
    expect((await home.json(['resize', 'p'])).error.code).toBe('invalid_request');
  });

  isolatedTest('in the config are named with their line, and leave running terminals alone', async ({ home }) => {
    home.configure('\ufeff# mine\r\nscrollback = 7\r\n');
    const terminal = await home.open('seq 100; cat');
    await home.shows(terminal, '^100$');
    expect((await home.berth(['config', 'get', 'scrollback'])).stdout).toBe('7\n');
    home.configure('scrollback = 9\n\n[limits]\nveiwers = 3\n');
    const named = expect.stringContaining('line 4: unknown key "limits.veiwers"');
    expect(await home.berth(['config'])).toMatchObject({ code: 1, stderr: named });
    expect(await home.berth(['open', '-d'])).toMatchObject({ code: 1, stderr: named });
    expect(await home.berth(['doctor'])).toMatchObject({ code: 1, stdout: named });
    await home.killDaemon();
    expect(await home.berth(['list'])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('running'),
      stderr: named,
    });
    expect((await home.client.config()).settings.scrollback).toBe(7);
    home.configure('');
    expect(await home.berth(['doctor'])).toMatchObject({ code: 0, stderr: '' });
  });
});

test('every verb has help with examples', async ({ home }) => {
  const verbs = (await home.json(['complete', '--', ''])).filter((verb) => verb !== 'help');
  expect(verbs).toEqual(
    expect.arrayContaining(
      'open attach list get read write keys wait resize signal rename restart kill status daemon shutdown events config doctor completion'.split(
        ' ',
      ),
    ),
  );
  for (const verb of verbs)
    expect((await home.berth([verb, '--help'])).stdout).toMatch(new RegExp(`Examples:\\n.*berth ${verb}`));
});

test.for([
  ['bash', ['--norc'], 'source <(berth completion bash)'],
  ['zsh', ['-f'], 'autoload -U compinit; compinit -u -D; source <(berth completion zsh)'],
  ['fish', ['--no-config'], 'berth completion fish | source'],
])('%s completes verbs, flags and names', async ([shell, flags, setUp], { home, skip }) => {
  need(shell, skip);
  mkdirSync(home.path('bin'));
  symlinkSync(BERTH, home.path('bin/berth'));
  await home.shows(await home.open('echo found it; cat', { name: 'unmistakable' }), 'found it');
  const terminal = await home.open(undefined, {
    command: [shell, ...flags],
    env: { PATH: `${home.path('bin')}:${home.env.PATH}` },
  });
  await home.client.write(terminal.id, { text: `${setUp}; echo set''up\r` });
  await home.shows(terminal, '^setup$');
  await home.client.write(terminal.id, { text: 'berth rea\t--scr\tunm\t\r' });
  await home.shows(terminal, '^found it$');
});
