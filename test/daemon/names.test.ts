// A name is unique within a workspace, and means the caller's workspace first.

import { mkdirSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { connect } from '../../dist/client.js';
import { chooseByName } from '../../src/daemon/terminals/names.ts';
import { referenceTo } from '../../src/protocol/names.ts';
import { test } from '../support/fleet.ts';
import { eventually } from '../support/home.ts';
import { sharing } from '../support/sharing.ts';

function projects(home, ...names) {
  for (const name of names)
    for (const part of ['.git', 'src']) mkdirSync(home.path(`${name}/${part}`), { recursive: true });
  return names.map((name) => home.path(name));
}

const dev = (id, workspace, state = 'running', profile = 'default') => ({
  id,
  name: 'dev',
  workspace,
  state,
  profile,
  movedTo: null,
});

test("a name means the caller's workspace, then what runs, and within a workspace the newest", () => {
  const choose = (near, ...named) => chooseByName('dev', named, near)?.id;
  expect(choose('/a')).toBeUndefined();
  expect(choose('/a', dev('crashed', '/a', 'exited'), dev('other', '/b'))).toBe('crashed');
  expect(choose('/c', dev('running', '/a'), dev('ended', '/b', 'exited'))).toBe('running');
  expect(choose('/c', dev('old', '/a', 'lost'), dev('new', '/a', 'exited'))).toBe('new');
  expect(() => choose('/c', dev('x', '/a', 'lost'), dev('y', '/b\n', 'exited'))).toThrow(
    '\n  x  /a  lost\n  y  /b\\u000a  exited',
  );
  expect(() => choose('/a', dev('x', '/a'), dev('y', '/a', 'running', 'work'))).toThrow('in the profile work');
  const many = Array.from({ length: 25 }, (_, index) => dev(`t${index}`, `/${index}`));
  expect(() => choose(undefined, ...many)).toThrow(/t19 .*\n {2}and 5 more$/);
});

test('advice gives a name only if it means that terminal from anywhere', () => {
  const own = dev('x', '/a');
  expect(referenceTo('x', [dev('old', '/a', 'exited'), own, dev('box/y', '/b')])).toBe('dev');
  expect(referenceTo('x', [own, dev('y', '/b', 'exited')])).toBe('x');
  expect(referenceTo('x', [{ ...own, movedTo: 'box/y' }])).toBe('x');
  expect(referenceTo('x', [])).toBe('x');
});

describe('two projects that each have a dev', () => {
  const test = sharing(async ({ home }) => {
    const [a, b] = projects(home, 'a', 'b');
    const open = (cwd) => home.berth(['open', '--name', 'dev', '--', 'cat'], { cwd });
    const first = await open(a);
    const foundFromB = await home.json(['get', 'dev'], { cwd: b });
    const second = await open(`${b}/src`);
    const [inA, inB] = [first, second].map(({ stdout }) => stdout.trim());
    const [fromA, fromB] = [a, `${b}/src`].map((here) => connect({ home: home.dir, here }));
    return { a, b, first, second, foundFromB, inA, inB, fromA, fromB };
  });

  test('get a terminal each, and advice gives the name only while it is the only one', async ({
    shared: { home, a, b, first, second, foundFromB, inA, inB },
  }) => {
    expect(first.stderr).toMatch(/attach dev\n$/);
    expect(foundFromB.workspace).toBe(a);
    expect(inB).not.toBe(inA);
    expect(second.stderr).toContain(`attach ${inB}\n`);
    expect((await home.client.open({ name: 'dev', cwd: b })).id).toBe(inB);
  });

  test('mean their own wherever a name is taken, and elsewhere it is ambiguous', async ({
    shared: { home, a, b, inA, inB, fromA, fromB },
  }) => {
    expect([(await fromA.get('dev')).id, (await fromB.get('local/dev')).id]).toEqual([inA, inB]);
    expect((await home.view({ id: 'dev' }, {}, fromB).ready).place.terminal).toBe(inB);
    expect((await fromB.createToken({ terminal: 'dev' })).terminal).toBe(inB);
    expect((await home.json(['kill', 'dev'])).error).toEqual({
      code: 'ambiguous_name',
      message: expect.stringContaining(`\n  ${inA}  ${a}  running\n  ${inB}  ${b}  running`),
    });
    const { token } = await home.guest({ workspaceOf: a });
    expect((await connect({ home: home.dir, token, here: b }).get('dev')).id).toBe(inA);
  });

  test('are told apart in lists and completions', async ({ shared: { home, a, inB } }) => {
    expect((await home.berth(['list'])).stdout).toMatch(new RegExp(`^dev +${inB} +~/b `, 'm'));
    expect((await home.json(['complete', '--', 'get', ''], { cwd: a })).sort()).toEqual(['dev', inB]);
  });

  test('have their own automatic names, and rename within their own', async ({
    shared: { home, a, b, fromA, fromB },
  }) => {
    const cats = await Promise.all([a, b].map((cwd) => home.client.open({ command: ['cat'], cwd })));
    expect(cats.map(({ name }) => name)).toEqual(['cat', 'cat']);
    await fromA.rename('cat', 'web');
    await fromB.rename('cat', 'web');
    await expect(fromB.rename('web', 'dev')).rejects.toMatchObject({ code: 'name_taken' });
  });

  test('still mean their own once it has exited', async ({ shared: { inB, fromB } }) => {
    await fromB.kill('dev');
    expect((await fromB.get('dev')).id).toBe(inB);
    expect(await fromB.restart('dev')).toMatchObject({ id: inB, epoch: 2 });
  });

  test('resume only their own harness', async ({ shared: { home, a, b } }) => {
    const harness = (cwd) => home.open('exec cat', { name: 'bot', cwd, harness: { resume: 'cat' } });
    const stopped = await home.client.kill((await harness(a)).id);
    expect(await harness(b)).toMatchObject({ workspace: b, epoch: 1 });
    expect(await harness(a)).toMatchObject({ id: stopped.id, epoch: 2 });
  });
});

test('the journal and recordings go by the same rule, also for terminals that are gone', async ({ home }) => {
  const [a, b] = projects(home, 'a', 'b');
  const [fromA, fromB] = [a, b].map((here) => connect({ home: home.dir, here }));
  const [inA, inB] = await Promise.all([a, b].map((cwd) => home.shell({ name: 'dev', cwd })));
  const recording = await fromA.record('dev', true);
  await fromA.exec({ terminal: 'dev', command: 'echo in a' });
  await fromB.exec({ terminal: 'dev', command: 'echo in b' });
  const ran = async (client) => (await client.journal({ terminal: 'dev' })).map(({ command }) => command);
  expect(await ran(fromB)).toEqual(['echo in b']);
  expect((await home.json(['record', 'export', 'dev'], { cwd: b })).error.code).toBe('recording_not_found');

  await fromB.record('dev', true);
  for (const { id } of [inA, inB]) {
    await home.client.kill(id);
    await home.client.remove(id);
    expect([await ran(fromA), await ran(fromB)]).toEqual([['echo in a'], ['echo in b']]);
    expect(await fromA.recordings('dev')).toMatchObject([{ id: recording.id }]);
  }
  expect((await home.berth(['record', 'export', 'dev'], { cwd: a })).stdout).toContain('in a');
  await expect(ran(home.client)).rejects.toMatchObject({ code: 'ambiguous_name' });
  await expect(home.client.recordings('dev')).rejects.toMatchObject({ code: 'ambiguous_name' });
});

test('workspaces that switch host keep their names, their variables and their whole resume lines', async ({
  home,
  fleet,
}) => {
  const box = await fleet.bySsh();
  const [a, b] = projects(home, 'a', 'b');
  const there = projects(box, 'one', 'two');
  const [fromA, fromB] = [a, b].map((here) => connect({ home: home.dir, here }));
  const resume = `sh -c 'echo "$1 $2 $GIVEN"; exec cat' sh --api-key hunter2`;
  const old = await home.open('exec cat', { name: 'dev', cwd: a, env: { GIVEN: 'kept' }, harness: { resume } });
  const stays = await home.shell({ name: 'dev', cwd: b });

  const [{ to }] = (await home.client.switchHost({ host: 'box', workspaceOf: a, directory: there[0] })).moved;
  await home.shows({ id: to }, '--api-key hunter2 kept');
  await expect(fromA.get('dev')).rejects.toMatchObject({ code: 'ambiguous_name' });
  await home.client.kill(old.id);
  expect([(await fromA.get('dev')).id, (await fromB.get('dev')).id]).toEqual([to, stays.id]);
  await home.view({ id: 'dev' }, {}, fromA).ready;
  await eventually(async () => expect((await home.client.get(to)).viewers).toBe(1));

  const [moved] = (await home.client.switchHost({ host: 'box', workspaceOf: b, directory: there[1] })).moved;
  expect(moved.newName).toBe('box/dev');
  expect([(await fromA.get('box/dev')).id, (await fromB.get('box/dev')).id]).toEqual([to, moved.to]);
  await expect(home.client.get('box/dev')).rejects.toThrow(`\n  ${to}  ${there[0]}  running`);

  expect(await home.client.switchHost({ host: 'local', workspaceOf: a })).toMatchObject({
    moved: [],
    left: [{ id: to, reason: expect.stringMatching(/resume line and the value of GIVEN/) }],
  });
});
