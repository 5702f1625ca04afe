// Profiles, workspaces and tokens.

import { mkdirSync } from 'node:fs';
import { expect } from 'vitest';
import { connect } from '../../dist/client.js';
import { LONG, nextApproval, startAgent } from '../support/agent.ts';
import { filesHolding } from '../support/files.ts';
import { eventually, isAlive } from '../support/home.ts';
import { isolatedTest, test } from '../support/shared-daemon.ts';

const names = (terminals) => terminals.map(({ name }) => name);

isolatedTest(
  'switching profile hides terminals and stops none; archiving ends them and keeps the journal',
  async ({ home }) => {
    const first = await home.shell({ name: 'main' });
    const window = await home.attach(first);
    await home.berth(['profile', 'create', 'work']);
    await home.berth(['profile', 'use', 'work']);
    expect(await home.json(['list'])).toEqual([]);
    expect((await home.json(['get', first.id])).error.code).toBe('terminal_not_found');
    const second = await home.shell({ name: 'main' });
    await home.client.exec({ terminal: 'main', command: 'echo at work' });
    expect(await home.json(['list', '--all-profiles'])).toMatchObject([{ profile: 'default' }, { profile: 'work' }]);
    expect(await home.json(['--profile', 'default', 'journal'])).toEqual([]);
    await home.killDaemon();
    await window.type('echo still $((6 * 7))\r');
    await window.shows('still 42');

    await home.berth(['profile', 'archive', 'work']);
    expect([isAlive(first.pid), isAlive(second.pid)]).toEqual([true, false]);
    expect(await home.json(['profile'])).toMatchObject([
      { name: 'default', current: true },
      { name: 'work', archivedAt: expect.any(String) },
    ]);
    expect(await home.json(['journal'], { env: { BERTH_PROFILE: 'work' } })).toMatchObject([
      { command: 'echo at work' },
    ]);
    expect((await home.json(['open', '--profile', 'work'])).error.code).toBe('profile_archived');
  },
);

test('an invalid scope gives nothing', async ({ home }) => {
  await home.shell();
  const unknown = await home.berth(['--json', '--profile', 'typo', 'list']);
  expect([JSON.parse(unknown.stdout), unknown.stderr]).toEqual([[], expect.stringContaining('no profile "typo"')]);
  for (const profile of ['', 'a/b'])
    expect((await home.json(['--profile', profile, 'list'])).error.code).toBe('invalid_request');
  expect(await home.client.list({ workspaceOf: '/no/such/place' })).toEqual([]);
  for (const BERTH_TOKEN of ['', 'berth_wrong'])
    expect((await home.json(['list'], { env: { BERTH_TOKEN } })).error.code).toBe('unauthorized');
});

isolatedTest(
  'an agent sees its own workspace and profile alone: in lists, the journal, events and recordings',
  async ({ home }) => {
    const other = `${home.root}/other`;
    mkdirSync(other);
    const everywhere = connect({ home: home.dir, allProfiles: true });
    const agent = await home.guest({ name: 'bot', kind: 'agent', workspaceOf: home.work });
    const hidden = [await home.open(undefined, { cwd: other }), await home.open(undefined, { profile: 'work' })];
    const own = await home.open(undefined, { name: 'own' });
    for (const { id } of [...hidden, own]) {
      await everywhere.record(id, true);
      await everywhere.exec({ terminal: id, command: 'true' });
    }
    const widened = connect({ home: home.dir, token: agent.token, allProfiles: true });
    for (const client of [agent, widened]) {
      expect([await client.list(), await client.journal(), await client.recordings()].map(names)).toEqual([
        ['own'],
        ['own'],
        ['own'],
      ]);
      for (const { id } of hidden) expect(await client.journal({ terminal: id })).toEqual([]);
      expect(await client.list({ workspaceOf: other })).toEqual([]);
      for await (const { type, terminal } of client.events({ after: 0 })) {
        expect(terminal).toBe(own.id);
        if (type === 'command.finished') break;
      }
    }
    await expect(agent.open({ cwd: other })).rejects.toMatchObject({ code: 'forbidden' });
    await expect(agent.open({ profile: 'work' })).rejects.toMatchObject({ code: 'forbidden' });
  },
);

test('a token is stored hashed, and revoking it ends its streams', async ({ home }) => {
  const terminal = await home.shell();
  const token = (await home.berth(['token', 'create', 'screen'])).stdout.trim();
  expect(filesHolding(home.dir, token)).toEqual([]);
  await home.killDaemon();
  const window = await home.attach(terminal, { env: { BERTH_TOKEN: token } });
  await window.type('x');
  await window.shows('can only watch');
  const events = connect({ home: home.dir, token }).events({ after: 0 });
  await events.next();
  await home.berth(['token', 'revoke', 'screen']);
  await window.shows('was revoked');
  await expect(
    (async () => {
      for await (const _ of events);
    })(),
  ).rejects.toMatchObject({ code: 'unauthorized' });

  const brief = await home.guest({ name: 'brief', expiresInMs: 1 });
  await eventually(() => expect(brief.list()).rejects.toMatchObject({ code: 'unauthorized' }));
});

test.for(['socket', 'loopback'])(
  'an agent that has only a token and an address works, and is asked about (%s)',
  async (kind, { home }) => {
    home.configure(`[api]\nlisten = "${kind === 'socket' ? `${home.root}/api.sock` : '127.0.0.1:0'}"\n`);
    const { listening } = await home.client.status();
    const env = { BERTH_URL: listening, BERTH_HOME: `${home.root}/nowhere` };
    expect((await home.json(['list'], { env })).error.code).toBe('unauthorized');
    const { token } = await home.json(['token', 'create', 'sandbox', '--agent', '--scope', 'exec']);
    const { call } = await startAgent(home, { cwd: '/', env: { ...env, BERTH_TOKEN: token } });
    const calling = call('exec', { command: 'pwd', waitMs: LONG });
    await home.client.approve((await nextApproval(home)).id);
    expect((await calling).output).toContain(home.work);
    await home.client.revokeToken('sandbox');
    await expect(call('list')).rejects.toMatchObject({ code: 'unauthorized' });
  },
);
