// The keeper's protocol, spoken directly: the parts that must hold from the first release on.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect } from 'vitest';
import { KeeperLink } from '../../src/daemon/keepers/link.ts';
import { readOrEmpty } from '../../src/platform/files.ts';
import { test as base, DIST, eventually } from '../support/home.ts';

const key = 'terminal';

const test = base.extend({
  keeper: async ({ home }, use) => {
    const files = { socket: join(home.root, 'run/keeper.sock'), lock: join(home.root, 'keeper.lock') };
    const child = spawn(process.execPath, [join(DIST, 'keeper.js'), files.socket, files.lock]);
    const link = new KeeperLink(
      'test',
      files,
      { file: 'true', args: [], env: {}, log: '/dev/null' },
      { isStarting: () => true },
    );
    await once(link, 'hello');
    const entries = [];
    link.followers.set(key, (entry, body) => entries.push({ ...entry, text: Buffer.from(body).toString() }));
    const output = () => entries.map(({ text }) => text).join('');
    await use({
      entries,
      output,
      shows: (text) => eventually(() => expect(output()).toContain(text)),
      call: (kind, header, body = '') => link.call(kind, { key, ...header }, Buffer.from(body)),
      checkpoint: async () => Buffer.from((await link.exchange('getCheckpoint', { key })).body).toString(),
      async start(line, inputBytes = 2 ** 20) {
        const launch = {
          file: 'sh',
          args: ['-c', line],
          cwd: home.work,
          env: home.env,
          cols: 80,
          rows: 24,
          umask: 0,
          marker: 2 ** 40,
        };
        const held = await link.call('spawn', {
          key,
          launch,
          label: null,
          limits: { outputBytes: 2 ** 20, inputBytes },
        });
        await link.call('follow', { key, from: 0 });
        return held;
      },
    });
    await link.call('release', { key });
    link.close();
    await once(child, 'exit');
  },
});

const input = (number, more) => ({ writer: 'w', number, generation: 0, continues: false, ...more });
const GATE = 'stty raw -echo; echo ready; until [ -e go ]; do sleep 0.02; done';

test('logs output, resizes, notes and the exit by position, and a checkpoint frees what is before it', async ({
  keeper,
}) => {
  await keeper.start('stty -echo; printf abc; read x; exit 7');
  await keeper.shows('abc');
  await keeper.call('resize', { cols: 9, rows: 3 });
  await keeper.call('input', input(1, { note: { actor: 'a' } }), '\n');
  const log = [
    { type: 'output', position: 0, text: 'abc' },
    { type: 'resize', position: 3, cols: 9, rows: 3 },
    { type: 'note', position: 4, note: { actor: 'a' }, text: '' },
    { type: 'exit', position: 5, code: 7, time: expect.any(Number) },
  ];
  await eventually(() => expect(keeper.entries).toMatchObject(log));
  await keeper.call('putCheckpoint', { position: 4, summary: null }, 'opaque');
  await keeper.call('follow', { from: 0 });
  expect(keeper.entries.slice(4)).toMatchObject(log.slice(2));
  expect(await keeper.checkpoint()).toBe('opaque');
});

test('writes each input and each reply once', async ({ keeper }) => {
  await keeper.start('stty raw -echo; printf ready; cat');
  await keeper.shows('ready');
  expect(await Promise.all([1, 1, 2].map((number) => keeper.call('input', input(number), `i${number}`)))).toEqual([
    'accepted',
    'duplicate',
    'accepted',
  ]);
  for (const position of [5, 5, 4, 6]) await keeper.call('reply', { position }, `r${position}`);
  await keeper.shows('readyi1i2r5r6');
});

test('holds a reply until the sequence being written has ended', async ({ keeper }) => {
  await keeper.start('stty raw -echo; printf ready; cat');
  await keeper.shows('ready');
  await Promise.all([
    keeper.call('input', input(1, { continues: true }), '<'),
    keeper.call('reply', { position: 1 }, 'R'),
    keeper.call('input', input(2), '>'),
  ]);
  await keeper.shows('ready<>R');
});

test('drops what an older control generation has queued, and refuses it from then on', async ({ keeper, home }) => {
  await keeper.start(`${GATE}; tr -d x >in`);
  await keeper.shows('ready');
  await keeper.call('input', input(1), 'x'.repeat(500_000));
  await keeper.call('input', input(2), 'stale');
  await keeper.call('input', input(1, { writer: 'new', generation: 1 }), `fresh${'.'.repeat(20_000)}`);
  expect(await keeper.call('input', input(3), 'late')).toBe('superseded');
  await home.run(['touch', 'go']).exited;
  await eventually(() => expect(home.file('in')).toMatch(/^fresh\.+$/));
});

test('makes a guarded write only while the tty is as expected, and holds the secret', async ({ keeper }) => {
  const { pid } = await keeper.start(
    'read a; stty -echo; echo asking; read b; echo "got $(printf %s "$b" | wc -c)"; read c',
  );
  const guarded = (foregroundGroup) =>
    keeper.call(
      'guardedWrite',
      { expect: { foregroundGroup, echo: false, canonical: true }, secret: 'hush' },
      'hush\n',
    );
  expect(await guarded(pid)).toBe('refused');
  await keeper.call('input', input(1), '\n');
  await keeper.shows('asking');
  expect([await guarded(pid + 1), await guarded(pid)]).toEqual(['refused', 'written']);
  await keeper.shows('got 4');
  const { position, value } = keeper.entries.find(({ type }) => type === 'secret');
  expect([value, keeper.output()]).toEqual(['hush', expect.not.stringContaining('hush')]);
  expect((await keeper.start('')).secrets).toMatchObject([{ position, value }]);
});

test('a sync logs what the program has written, even while reading is paused', async ({ keeper, home }) => {
  // Nothing is reported as parsed, so the keeper stops reading past its window.
  await keeper.start('head -c 525000 /dev/zero; until [ -e go ]; do sleep 0.02; done; printf end; touch done; cat');
  await eventually(async () => expect(await keeper.call('sync')).toBe(525_000));
  await home.run(['touch', 'go']).exited;
  await eventually(() => home.file('done'));
  expect(await keeper.call('sync')).toBe(525_003);
});

const sliceOf = (pid) => /^se\.slice\s+:\s+(\d+)/m.exec(readOrEmpty(`/proc/${pid}/sched`))?.[1];

test.runIf(sliceOf('self'))("a program gets the usual time slice, and not the keeper's", async ({ keeper }) => {
  await keeper.start('echo "keeper $PPID program $$."; read x');
  await keeper.shows('.');
  const [own, program] = keeper.output().match(/\d+/g).map(sliceOf);
  expect(Number(own)).toBeLessThan(Number(program));
});

test('sends deferred output by itself, and before it answers a sync', async ({ keeper, home }) => {
  await keeper.start(
    `${GATE}; printf frame; touch printed; until [ -e again ]; do sleep 0.02; done; printf more; read x`,
  );
  await keeper.shows('ready');
  await keeper.call('defer', { isOn: true });
  await home.run(['touch', 'go']).exited;
  await eventually(() => home.file('printed'));
  expect([await keeper.call('sync'), keeper.output()]).toEqual([11, 'ready\nframe']);
  await keeper.call('defer', { isOn: true });
  await home.run(['touch', 'again']).exited;
  await keeper.shows('framemore');
});

test('flushes input that the program has not read', async ({ keeper, home }) => {
  await keeper.start(`${GATE}; cat`);
  await keeper.shows('ready');
  await keeper.call('input', input(1), 'typed ahead');
  await keeper.call('flushInput');
  await keeper.call('input', input(2), 'kept');
  await home.run(['touch', 'go']).exited;
  await keeper.shows('ready\nkept');
});
