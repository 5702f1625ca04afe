// The two promises: what was written against a release still works, and what was stored with one still opens.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { connect as dial } from 'node:net';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { connect } from '../../dist/client.js';
import { eventually, test } from '../support/home.ts';
import { breaks, routeBreaks } from './breaks.ts';
import { CODECS, converse } from './frames.ts';
import { surfaceOf } from './surface.ts';

const RELEASES = join(import.meta.dirname, 'releases');
const bytesOf = (hex) => Buffer.from(hex, 'hex');

describe.for(readdirSync(RELEASES))('of release %s', (release) => {
  const folder = join(RELEASES, release);
  const frozen = (name) => JSON.parse(readFileSync(join(folder, `${name}.json`), 'utf8'));

  test('routes, tools, flags, error codes and the SDK are still served', async ({ home }) => {
    const { openapi, mcp, names } = await surfaceOf(home);
    expect(
      Object.entries(frozen('openapi')).flatMap(([route, before]) => routeBreaks(before, openapi[route], route)),
    ).toEqual([]);
    for (const [name, { inputSchema, outputSchema }] of Object.entries(frozen('mcp'))) {
      expect(breaks(inputSchema, mcp[name]?.inputSchema, 'request', name)).toEqual([]);
      expect(breaks(outputSchema, mcp[name]?.outputSchema, 'answer', name)).toEqual([]);
    }
    for (const [kind, all] of Object.entries(frozen('names')))
      expect(all.filter((name) => !names[kind].includes(name))).toEqual([]);
  });

  test("frames keep their tags, and a viewer's own bytes get the same answers", async ({ home }) => {
    const { tags, sent, heard } = frozen('frames');
    for (const [name, codec] of Object.entries(tags)) expect(CODECS[name].tags).toMatchObject(codec);
    expect(await converse(home, sent.map(bytesOf))).toMatchObject(heard);
  });

  test('its keeper is served, with the checkpoint that its daemon left there', async ({ home }) => {
    const frames = frozen('keeper');
    const [socket, lock] = [join(home.dir, 'run/keeper-frozen.sock'), join(home.dir, 'keeper-frozen.lock')];
    spawn(process.execPath, [join(folder, 'keeper.js'), socket, lock], { stdio: 'ignore' });
    const old = await eventually(async () => {
      const connection = dial(socket);
      await once(connection, 'connect');
      return connection;
    });
    async function call(kind) {
      old.write(bytesOf(frames[kind]));
      return JSON.parse((await once(old, 'data'))[0].subarray(9)).value;
    }
    await call('hello');
    await call('spawn');
    await eventually(async () => expect(await call('sync')).toBe(frames.position));
    await call('putCheckpoint');
    await call('goodbye');
    old.destroy();

    const terminal = { id: 'frozen' };
    expect(await home.client.list()).toMatchObject([
      { name: 'frozen', title: 'frozen', lastLine: '日本', parked: true },
    ]);
    expect(await home.text(terminal)).toMatch(/60\n日本$/);
    expect(await home.text(terminal, { scrollback: true, ansi: true })).toBe(frames.text);
    // It ends the sequence that the checkpoint had only the start of.
    await home.client.write('frozen', { text: '2m green\n' });
    await home.shows(terminal, 'green');
    await home.client.resize('frozen', { cols: 30, rows: 5 });
    await home.killDaemon();
    expect(await home.text(terminal, { ansi: true })).toContain('\x1b[0;1;32m green');
    expect(await home.client.kill('frozen')).toMatchObject({ state: 'exited' });
  });

  test('its journal, grants, tokens, recordings and config open whole', async ({ home }) => {
    const { token, journal, grants, profiles, settings, recording, key } = frozen('stored');
    const { client } = home;
    cpSync(join(folder, 'home'), home.dir, { recursive: true });
    expect(await client.config()).toMatchObject({ settings, problem: null });
    expect([await client.journal(), await client.grants(), await client.profiles()]).toMatchObject([
      journal,
      grants,
      profiles,
    ]);
    expect(await client.journal({ text: '日本語' })).toHaveLength(1);
    expect([(await client.tokens()).map(({ name }) => name), (await client.broker()).key]).toEqual([
      ['kept', 'laptop'],
      key,
    ]);
    expect(await connect({ home: home.dir, token }).exec({ command: 'echo granted' })).toMatchObject({
      output: 'granted',
      approval: 'grant',
    });
    expect((await home.berth(['record', 'play', recording])).stdout).toContain('日本語');
    expect(await client.restart('stored')).toMatchObject({ state: 'running', epoch: 2 });
  });
});

test('the comparison finds each kind of break, and lets a schema grow', () => {
  const object = (properties, required = []) => ({ type: 'object', properties, required });
  const text = { type: 'string' };
  const before = object({ a: text, b: { ...text, enum: ['x', 'y'] }, c: { type: 'integer', maximum: 9 } }, ['a']);
  const changed = (properties, required = ['a']) => object({ ...before.properties, ...properties }, required);
  const found = (now, way) => breaks(before, now, way, '');
  const grown = changed({ d: text, b: { ...text, enum: ['x', 'y', 'z'] } });
  expect([found(grown, 'request'), found(grown, 'answer')]).toEqual([[], []]);
  expect(
    found(
      changed({ a: undefined, b: { ...text, enum: ['x'] }, c: { type: 'integer', maximum: 8 } }, ['a', 'b']),
      'request',
    ),
  ).toEqual(['.b is now required', '.a is gone', '.b no longer takes y', '.c has a tighter maximum']);
  expect(found(changed({ a: { ...text, nullable: true }, c: text }, []), 'answer')).toEqual([
    '.a may now be missing',
    '.a may now be null',
    '.c is now of the type string',
  ]);
});
