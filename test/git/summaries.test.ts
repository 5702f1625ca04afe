import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { expect } from 'vitest';
import { git, makeRepository, writeFiles } from '../support/git.ts';
import { eventually } from '../support/home.ts';
import { test } from '../support/shared-daemon.ts';

test('list groups worktrees under their repository, with the branch and the changed files', async ({ home }) => {
  const [app, fix] = [makeRepository(home.path('app')), home.path('by-hand')];
  git(app, 'worktree', 'add', '-b', 'fix/x', fix);
  await home.open('exec cat', { name: 'worker', cwd: fix });
  await home.open('exec cat', { name: 'elsewhere' });
  await home.open('exec cat', { name: 'lead', cwd: app });
  writeFiles(fix, { 'a.txt': 'two\n', 'new/one': '', 'new/two': '' });

  await eventually(async () => {
    const listed = await home.json(['list']);
    expect(listed.map(({ name, git, worktreeOf }) => [name, git, worktreeOf])).toEqual([
      ['lead', { repository: app, branch: 'main', changed: 0 }, undefined],
      ['worker', { repository: app, branch: 'fix/x', changed: 3 }, app],
      ['elsewhere', null, undefined],
    ]);
  });
  expect((await home.berth(['list'])).stdout).toMatch(/^worker +\w+ +app +fix\/x +3 +running/m);
  for (const cwd of [app, fix])
    expect((await home.json(['list', '--here'], { cwd })).map(({ name }) => name)).toEqual(['lead', 'worker']);
  expect((await home.client.list({ workspaceOf: app })).map(({ name }) => name)).toEqual(['lead']);
});

test('the end of a command publishes what it has changed', async ({ home }) => {
  const app = makeRepository(home.path('app'));
  const { id } = await home.shell({ cwd: app });
  await eventually(async () => expect((await home.client.get(id)).git?.changed).toBe(0));
  const after = (await home.client.status()).lastEventId;
  await home.client.write(id, { text: 'git switch -qc next; touch new', enter: true });
  for await (const { type, data } of home.client.events({ after }))
    if (type === 'git.changed' && data.git.changed === 1) {
      expect(data.git).toEqual({ repository: app, branch: 'next', changed: 1 });
      break;
    }
});

test('a repository in which git hangs is listed without its count, beside one that has it', async ({ home }) => {
  const [stuck, healthy] = [makeRepository(home.path('stuck')), makeRepository(home.path('healthy'))];
  rmSync(`${stuck}/.git/index`);
  execFileSync('mkfifo', [`${stuck}/.git/index`]);
  for (const cwd of [stuck, healthy]) await home.open('exec cat', { cwd });
  await eventually(async () =>
    expect((await home.client.list({ fresh: true })).map(({ git }) => git?.changed)).toEqual([null, 0]),
  );
  // This lets git go on.
  execFileSync('sh', ['-c', 'exec 3<>index; rm index'], { cwd: `${stuck}/.git` });
});
