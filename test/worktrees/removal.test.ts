import { chmodSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { expect } from 'vitest';
import { commit, git, makeRepository, writeFiles } from '../support/git.ts';
import { BERTH, eventually, isAlive } from '../support/home.ts';
import { test } from '../support/shared-daemon.ts';
import { openIn } from '../support/worktrees.ts';

function withWorktree(home) {
  const app = makeRepository(home.path('app'), { '.gitignore': 'cache/' });
  const fix = `${app}.worktrees/fix`;
  git(app, 'worktree', 'add', '-b', 'fix', fix);
  return { app, fix, remove: (worktree, force) => home.client.removeWorktree({ cwd: app, worktree, force }) };
}

test('refuses uncommitted work and ends nothing; by force it ends the terminals and keeps the branch', async ({
  home,
}) => {
  const { app, fix } = withWorktree(home);
  const [inside, outside] = [await openIn(home, app, 'fix'), await openIn(home, app, 'main')];
  const head = commit(fix, { done: '' });
  git(app, 'config', 'status.showUntrackedFiles', 'no');
  writeFiles(fix, { draft: '', 'cache/locked/file': '' });
  chmodSync(`${fix}/cache/locked`, 0o500);
  const berth = (...words) => home.berth(['worktree', ...words], { cwd: app });

  expect((await berth('remove', 'fix')).stderr).toContain('fix has 1 uncommitted file (draft)');
  expect((await berth('list')).stdout).toMatch(/^fix +1 +ready +fix +~\/app.worktrees\/fix$/m);
  expect((await berth('remove', `${fix}/`, '--force')).stdout).toBe(
    'Ended fix. Removed ~/app.worktrees/fix. The branch fix is kept.\n',
  );
  expect([isAlive(inside.pid), existsSync(`${app}.worktrees`), git(app, 'rev-parse', 'fix')]).toEqual([
    false,
    false,
    head,
  ]);
  expect((await home.client.list()).map(({ id }) => id)).toEqual([outside.id]);
  expect(git(app, 'worktree', 'list')).not.toContain('fix');
});

test('keeps what a program saves as it ends', async ({ home }) => {
  const { fix, remove } = withWorktree(home);
  const saving = 'trap "touch saved; exit" HUP TERM; echo ready; read line';
  await home.shows(await home.open(saving, { cwd: fix }), 'ready');
  await expect(remove('fix')).rejects.toThrow('(saved)');
  expect(readdirSync(fix).sort()).toEqual(['.git', '.gitignore', 'saved']);
});

test('refuses the main checkout, a locked worktree, and commits that no branch holds', async ({ home }) => {
  const { app, fix, remove } = withWorktree(home);
  await expect(remove('main', true)).rejects.toThrow('main checkout');
  await expect(remove('none')).rejects.toMatchObject({ code: 'worktree_not_found' });
  git(app, 'worktree', 'lock', '--reason', 'on a stick', fix);
  await expect(remove('fix', true)).rejects.toThrow('locked (on a stick)');
  git(app, 'worktree', 'unlock', fix);
  git(fix, 'switch', '--detach');
  commit(fix, { loose: '' });
  await expect(remove(fix)).rejects.toThrow('1 commit that no branch holds');
  expect(existsSync(`${fix}/loose`)).toBe(true);
});

test('forgets a worktree whose directory is gone', async ({ home }) => {
  const { app, fix, remove } = withWorktree(home);
  rmSync(fix, { recursive: true });
  expect((await home.client.worktrees({ cwd: app }))[1]).toMatchObject({ state: 'missing', changed: null });
  await remove('fix');
  expect(await home.client.worktrees({ cwd: app })).toMatchObject([{ path: app }]);
});

test('works from a terminal in the worktree itself', async ({ home }) => {
  const { fix } = withWorktree(home);
  await home.open(`'${process.execPath}' '${BERTH}' worktree remove fix >~/said; exec cat`, { cwd: fix });
  await eventually(async () => expect(await home.client.list()).toEqual([]));
  expect([home.file('said'), existsSync(fix)]).toEqual([expect.stringContaining('Removed'), false]);
});
