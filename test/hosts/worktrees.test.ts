import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { test } from '../support/fleet.ts';
import { makeRepository } from '../support/git.ts';

test("worktrees are made, listed and removed on the workspace's host", async ({ home, fleet }) => {
  const box = await fleet.byNats();
  const there = makeRepository(box.path('app'), { 'berth.toml': `setup = 'read line'` });
  const cwd = makeRepository(home.path('app'));
  await home.client.switchHost({ workspaceOf: cwd, host: 'box', directory: there });

  const request = { cwd, worktree: 'fix', command: ['cat'] };
  const { file } = await home.client.open(request).catch((error) => error);
  await home.client.confirmProject(file);
  const onPreparing = ({ terminal }) => home.client.write(terminal, { text: '', enter: true });
  const { id, workspace } = await home.client.open(request, { onPreparing });
  expect([id, workspace]).toEqual([expect.stringMatching(/^box\//), `${there}.worktrees/fix`]);
  expect(await home.client.list({ repositoryOf: cwd })).toContainEqual(expect.objectContaining({ id }));
  expect(await home.client.worktrees({ cwd })).toMatchObject([
    { host: 'box', path: there },
    { host: 'box', branch: 'fix', terminals: [{ id }] },
  ]);
  await home.client.removeWorktree({ host: 'box', cwd, worktree: 'fix' });
  expect([existsSync(workspace), existsSync(`${cwd}.worktrees`), await home.client.list()]).toEqual([false, false, []]);
});
