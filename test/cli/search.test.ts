// `berth search`, over real shells and programs.

import { mkdirSync, symlinkSync } from 'node:fs';
import { expect } from 'vitest';
import { git, makeRepository } from '../support/git.ts';
import { BERTH, eventually } from '../support/home.ts';
import { test } from '../support/shared-daemon.ts';
import { openShell } from '../support/shells.ts';

const found = async (client, text, options) =>
  (await client.search({ text, ...options })).map(({ text, command }) => [text, command]);

test.for(['bash', 'zsh'])(
  'in %s, a hit names the command that printed it, also after a resize',
  async (name, { home }) => {
    const shell = await openShell(home, name, "PS1='$ '");
    const lines = ['echo pin$((1)); seq 40', 'printf "%0200d pin%d" 0 2', 'seq 3; echo pin$((3))'];
    await shell.type(...lines);
    await home.client.resize(shell.id, { cols: 33, rows: 10 });
    const commands = async () => (await found(home.client, 'pin\\d', { regex: true })).map(([, command]) => command);
    expect(await commands()).toEqual(lines);
    const clearing = 'printf "\\e[H\\e[2J\\e[3J"; echo pin$((4))';
    await shell.type(clearing);
    expect(await commands()).toEqual([clearing]);
  },
);

test('a parked terminal is searched as it is, also by the next daemon, and `line` is that of read', async ({
  home,
}) => {
  const shell = await openShell(home, 'bash');
  await shell.type('seq 6000');
  home.configure('park_after = "1ms"');
  await eventually(async () => expect((await home.client.get(shell.id)).parked).toBe(true));
  home.configure('park_after = "1h"');
  await home.killDaemon();
  const [hit, ...others] = await home.client.search({ text: '2345' });
  expect([hit, others]).toMatchObject([{ terminal: shell.id, text: '2345', command: 'seq 6000' }, []]);
  expect((await home.client.get(shell.id)).parked).toBe(true);
  expect(await home.text(shell, { scrollback: true, lines: { from: hit.line, to: hit.line } })).toBe('2345');
});

test('the command prints a row for each hit, says when there are more, and exits with 1 for none', async ({ home }) => {
  await home.ends(await home.open('seq 1 9 | sed s/^/pin/', { name: 'old' }));
  await home.shows(await home.open('printf "history\\n\\033[?1049hpin\\342\\200\\256"; cat', { name: 'new' }), 'pin');
  const { stdout, stderr } = await home.berth(['search', 'PIN', '--limit', '3']);
  expect(stdout.split('\n').map((row) => row.split('\t').toSpliced(2, 1))).toEqual([
    ['new', '4', 'pin\\u202e'],
    ['old', '8', 'pin8'],
    ['old', '9', 'pin9'],
    [''],
  ]);
  expect(stdout).toContain("\tsh -c 'seq 1 9 | sed s/^/pin/'\t");
  expect(stderr).toContain('more than 3 hits');
  expect(await home.berth(['search', 'pin9', '--terminal', 'new'])).toEqual({ code: 1, stdout: '', stderr: '' });
});

test('a search finds neither its own command line nor what an earlier one printed', async ({ home }) => {
  symlinkSync(BERTH, home.path('berth'));
  const shell = await openShell(home, 'bash');
  await shell.type('echo pin$((1))', './berth search pin1');
  expect(await home.text(shell)).toMatch(/\$ echo pin\$\(\(1\)\)\n +2 {2}pin1\n[^\n]+$/);
  expect(await found(home.client, 'pin1')).toEqual([['pin1', 'echo pin$((1))']]);
});

test("a token finds only its workspace's terminals", async ({ home }) => {
  for (const name of ['mine', 'other']) {
    mkdirSync(home.path(name));
    await home.ends(await home.open(`echo pin ${name}`, { cwd: home.path(name) }));
  }
  const guest = await home.guest({ person: 'guest', workspaceOf: home.path('mine') });
  expect((await guest.search({ text: 'pin' })).map(({ text }) => text)).toEqual(['pin mine']);
  expect(await guest.search({ text: 'pin', workspaceOf: home.path('other') })).toEqual([]);
});

test("--here covers the repository's worktrees, and a hit names a project's command without its shell", async ({
  home,
}) => {
  const app = makeRepository(home.path('app'));
  git(app, 'worktree', 'add', home.path('fix'));
  for (const name of ['fix', '.']) {
    const command = ['/bin/sh', '-c', `echo pin ${name}`];
    await home.ends(await home.open('', { command, cwd: home.path(name) }));
  }
  expect(await home.json(['search', 'pin', '--here'], { cwd: app })).toMatchObject([
    { text: 'pin fix', command: 'echo pin fix' },
  ]);
});

test.for([
  [{ text: '(', regex: true }, 'invalid_pattern'],
  [{ text: 'a\nb' }, 'invalid_request'],
  [{ text: 'a', terminal: 'none' }, 'terminal_not_found'],
])('%j is refused with %s', async ([request, code], { home }) => {
  await expect(home.client.search(request)).rejects.toMatchObject({ code });
});

test('a pattern that backtracks without end is refused, and the next search works', async ({ home }) => {
  await home.ends(await home.open(`echo ${'a'.repeat(60)}!`));
  await expect(home.client.search({ text: '(a+)+$', regex: true })).rejects.toMatchObject({ code: 'pattern_too_slow' });
  expect(await home.client.search({ text: 'a!' })).toHaveLength(1);
});
