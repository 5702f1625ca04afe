import { existsSync, readFileSync, readlinkSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { expect } from 'vitest';
import { commit, git, makeRepository, writeFiles } from '../support/git.ts';
import { eventually } from '../support/home.ts';
import { test } from '../support/shared-daemon.ts';
import { confirm, openIn } from '../support/worktrees.ts';

const read = (path) => readFileSync(path, 'utf8');

test('makes the branch and the checkout, copies the included files, and runs the confirmed setup first', async ({
  home,
}) => {
  const app = makeRepository(home.path('app'), {
    '.gitignore': '.env\n*.key\nlink\nbuild/\n',
    '.worktreeinclude': '.env\nkeys/\nlink\nnot-ignored\n',
    'berth.toml': 'setup = "cp .env from-setup"',
  });
  writeFiles(app, { '.env': 'A=1', 'keys/run.key': '#!', 'not-ignored': '', 'build/out': '' });
  symlinkSync('.env', `${app}/link`);
  const words = ['open', '--detach', '--worktree', 'fix/x'];
  const program = ['--', 'sh', '-c', 'cat from-setup; exec cat'];

  const refused = await home.berth([...words, ...program], { cwd: app });
  expect(refused.stderr).toMatch(/1 \| setup = "cp .env from-setup".*Nothing was started/s);
  expect([existsSync(`${app}.worktrees`), git(app, 'branch', '--list', 'fix/x')]).toEqual([false, '']);

  const terminal = await home.json([...words, '--yes', ...program], { cwd: app });
  const made = `${app}.worktrees/fix/x`;
  expect(terminal).toMatchObject({ workspace: made, worktreeOf: app, git: { repository: app, branch: 'fix/x' } });
  await home.shows(terminal, 'A=1');
  expect([readlinkSync(`${made}/link`), statSync(`${made}/keys/run.key`).mode & 0o777]).toEqual(['.env', 0o755]);
  expect(['not-ignored', 'build'].filter((name) => existsSync(`${made}/${name}`))).toEqual([]);

  expect((await home.json(['diff', 'fix/x'], { cwd: app })).root).toBe(made);

  rmSync(`${made}/from-setup`);
  expect((await openIn(home, app, 'fix/x')).cwd).toBe(made);
  expect(existsSync(`${made}/from-setup`)).toBe(false);
});

test("overwrites no file of the branch, and follows none of the branch's links", async ({ home }) => {
  const app = makeRepository(home.path('app'));
  git(app, 'switch', '--create', 'old');
  symlinkSync(home.work, `${app}/keys`);
  commit(app, { '.env': 'theirs' });
  git(app, 'switch', 'main');
  writeFiles(app, { '.gitignore': '.env\nkeys/', '.worktreeinclude': '.env\nkeys/', '.env': 'mine', 'keys/key': '' });
  const { cwd } = await openIn(home, app, 'old');
  expect([read(`${cwd}/.env`), existsSync(home.path('key'))]).toEqual(['theirs', false]);
});

test("uses a worktree that was made by hand, follows a remote's branch, and makes a deleted one again", async ({
  home,
}) => {
  const origin = makeRepository(home.path('origin'));
  git(origin, 'branch', 'theirs');
  git(home.work, 'clone', origin, 'app');
  const [app, byHand] = [home.path('app'), home.path('by-hand')];
  git(app, 'worktree', 'add', '-b', 'mine', byHand);
  expect((await openIn(home, app, 'mine')).cwd).toBe(byHand);
  expect((await openIn(home, byHand, 'main')).cwd).toBe(app);

  const { cwd } = await openIn(home, byHand, 'theirs');
  expect([cwd, git(cwd, 'rev-parse', '--abbrev-ref', '@{upstream}')]).toEqual([
    `${app}.worktrees/theirs`,
    'origin/theirs',
  ]);
  rmSync(byHand, { recursive: true });
  expect((await openIn(home, app, 'mine')).cwd).toBe(`${app}.worktrees/mine`);
});

test('a setup can be watched and answered, starts nothing if it fails, and runs again', async ({ home }) => {
  const app = makeRepository(home.path('app'), { 'berth.toml': `setup = 'read code; echo "got $code"; exit $code'` });
  await confirm(home, app);
  const answering = (text) => ({ onPreparing: ({ terminal }) => home.client.write(terminal, { text, enter: true }) });
  await expect(openIn(home, app, 'fix', answering('3'))).rejects.toMatchObject({
    code: 'setup_failed',
    message: expect.stringMatching(/exited with code 3 in the terminal setup-fix.*\| got 3/s),
  });
  expect((await home.client.worktrees({ cwd: app }))[1]).toMatchObject({ state: 'unprepared', terminals: [] });
  await openIn(home, app, 'fix', answering('0'));
  expect((await home.client.worktrees({ cwd: app }))[1]).toMatchObject({
    state: 'ready',
    terminals: [{ name: 'fix' }],
  });
});

test('requests that meet, and a daemon that dies, give each branch one checkout and one setup', async ({ home }) => {
  const setup = `setup = 'echo ran >>log; until [ -e ~/go ]; do sleep 0.05; done'`;
  const app = makeRepository(home.path('app'), { 'berth.toml': setup });
  await confirm(home, app);
  const opening = ['a', 'a', 'b'].map((branch) => openIn(home, app, branch));
  await eventually(() => ['a', 'b'].map((branch) => read(`${app}.worktrees/${branch}/log`)));
  await home.killDaemon();
  writeFiles(home.work, { go: '' });
  const opened = await Promise.all(opening);
  expect(opened.map(({ git, cwd }) => [git.branch, read(`${cwd}/log`)])).toEqual([
    ['a', 'ran\n'],
    ['a', 'ran\n'],
    ['b', 'ran\n'],
  ]);
  await home.killDaemon();
  expect((await home.client.list()).map(({ name }) => name).sort()).toEqual(['a', 'a-2', 'b']);
});

test('names the cause of bad input, and makes nothing', async ({ home }) => {
  const [app, empty] = [makeRepository(home.path('app')), makeRepository(home.path('empty'), {})];
  for (const branch of ['../out', '--force', 'a b', 'HEAD'])
    await expect(openIn(home, app, branch)).rejects.toThrow('is not a name for a branch');
  await expect(openIn(home, home.work, 'fix')).rejects.toMatchObject({ code: 'not_a_repository' });
  await expect(openIn(home, empty, 'fix')).rejects.toThrow('has no commit');
  await expect(openIn(home, app, 'main/under')).rejects.toThrow(/The checkout of main\/under.*refs\/heads\/main/s);
  const absent = { kind: 'claude', cwd: app, worktree: 'fix', callerEnv: { PATH: home.work } };
  await expect(home.client.startAgent(absent)).rejects.toThrow('no program "claude"');
  expect(git(app, 'config', '--list')).not.toMatch(/under|fix/);
  expect(git(app, 'branch')).toBe('* main');
  expect(await home.client.list()).toEqual([]);
});
