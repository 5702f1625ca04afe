// What agents and tokens may do in a repository's worktrees.

import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { connect } from '../../dist/client.js';
import { LONG, nextApproval, startAgent } from '../support/agent.ts';
import { git, makeRepository, writeFiles } from '../support/git.ts';
import { READY } from '../support/projects.ts';
import { test } from '../support/shared-daemon.ts';
import { installStandIn } from '../support/stand-in.ts';
import { confirm, openIn } from '../support/worktrees.ts';

test('a lead starts, asks and reads an agent in a new worktree on one approval', async ({ home }) => {
  installStandIn(home);
  const app = makeRepository(home.path('app'), { 'berth.toml': 'setup = "touch ~/set-up"' });
  const { call, ask } = await startAgent(home, { cwd: app });
  const start = { kind: 'claude', worktree: 'fix' };
  await expect(call('agent_start', start)).rejects.toMatchObject({ code: 'project_unconfirmed' });
  await confirm(home, app);

  const { id, command } = await ask('agent_start', start);
  const fix = `${app}.worktrees/fix`;
  expect(command).toBe(`git worktree add -b fix ${fix} && cd ${fix} && /bin/sh -c 'touch ~/set-up' && claude`);
  expect(existsSync(fix)).toBe(false);
  await home.client.approve(id);
  expect(await call('wait', { approval: id, waitMs: LONG })).toMatchObject({ outcome: 'ready', name: 'fix' });
  expect(existsSync(home.path('set-up'))).toBe(true);
  const answer = await call('agent_ask', { terminal: 'fix', text: 'RUN touch made', waitMs: LONG });
  expect([answer.outcome, existsSync(`${fix}/made`)]).toEqual(['done', true]);
  expect((await call('read', { terminal: 'fix' })).text).toContain('? for shortcuts');
  expect((await call('search', { text: 'FOR SHORTCUTS' })).hits).toMatchObject([{ name: 'fix' }]);
});

test("a run reaches its own repository's worktrees, but a grant stays in its workspace", async ({ home }) => {
  const [app, other] = [makeRepository(home.path('app')), makeRepository(home.path('other'))];
  const [{ cwd }, foreign] = [await openIn(home, app, 'fix'), await openIn(home, other, 'fix')];
  const { call, ask, approved } = await startAgent(home, { cwd: app });
  expect((await call('list')).terminals).toMatchObject([{ workspace: cwd }]);
  await expect(call('read', { terminal: foreign.id })).rejects.toMatchObject({ code: 'terminal_not_found' });
  await expect(call('open', { cwd: other, worktree: 'fix' })).rejects.toMatchObject({ code: 'forbidden' });

  await approved('exec', { command: 'touch made' }, { always: true });
  expect(await call('exec', { command: 'touch made', waitMs: LONG })).toMatchObject({ exitCode: 0 });
  expect(await ask('exec', { command: 'touch made', cwd })).toMatchObject({ workspace: cwd });
});

test("a run brings a project up and down in its repository's worktrees, and nowhere else", async ({ home }) => {
  home.configure('[approvals]\ntier = "auto"\n');
  const files = { 'berth.toml': `[terminals.web]\n${READY}` };
  const [app, other] = [makeRepository(home.path('app'), files), makeRepository(home.path('other'), files)];
  await confirm(home, app);
  const cwd = home.path('fix');
  git(app, 'worktree', 'add', cwd);
  const lead = connect({ home: home.dir, token: (await home.client.startRun({ name: 'lead', startedIn: app })).token });
  expect((await lead.up({ cwd })).terminals).toMatchObject([{ state: 'started' }]);
  expect(await home.client.get('web')).toMatchObject({ workspace: cwd });
  expect((await lead.down({ cwd })).terminals).toMatchObject([{ state: 'ended' }]);
  await expect(lead.up({ cwd: other })).rejects.toMatchObject({ code: 'forbidden' });
  const guest = await home.guest({ name: 'guest', workspaceOf: app });
  await expect(guest.up({ cwd })).rejects.toMatchObject({ code: 'forbidden' });
});

test('a token for one workspace neither sees, makes nor removes worktrees', async ({ home }) => {
  const app = makeRepository(home.path('app'));
  const { id } = await openIn(home, app, 'fix');
  const guest = await home.guest({ name: 'guest', workspaceOf: app });
  expect(await guest.list()).toEqual([]);
  await expect(guest.read(id)).rejects.toMatchObject({ code: 'terminal_not_found' });
  for (const refused of [
    () => guest.open({ worktree: 'new' }),
    () => guest.worktrees(),
    () => guest.removeWorktree({ worktree: 'fix' }),
  ])
    await expect(refused()).rejects.toMatchObject({ code: 'forbidden' });
  expect(git(app, 'branch', '--list', 'new')).toBe('');
});

test("an agent's removal that would end a person's terminal is asked about, even in the tier auto", async ({
  home,
}) => {
  home.configure('[approvals]\ntier = "auto"\n');
  const app = makeRepository(home.path('app'));
  const { cwd } = await openIn(home, app, 'fix');
  writeFiles(cwd, { draft: '' });
  const { token } = await home.client.startRun({ name: 'lead', startedIn: app });
  const removing = connect({ home: home.dir, token }).removeWorktree({ worktree: 'fix', force: true, timeoutMs: LONG });
  const { id, reason } = await nextApproval(home);
  expect([reason, existsSync(cwd)]).toEqual([expect.stringContaining('it ends fix'), true]);
  await home.client.approve(id);
  await removing;
  expect(existsSync(cwd)).toBe(false);
});
