// The stream of frames alone, which `berth attach` asks for.

import { expect } from 'vitest';
import { LocalTransport } from '../../src/client/local.ts';
import { CLOSE_DAEMON_STOPPED, fromViewer, toViewer } from '../../src/protocol/stream.ts';
import { eventually } from '../support/eventually.ts';
import { test } from '../support/shared-daemon.ts';

async function openBare(home, terminal, token) {
  const viewer = { frames: [] };
  viewer.socket = await new LocalTransport(home.dir, token).openBare(`/api/v1/terminals/${terminal}/stream`, {
    open: () => viewer.socket.send(fromViewer.encode('hello', { writer: 'w', surface: 'painter' })),
    message: (frame) => viewer.frames.push(toViewer.decode(frame)),
    close: (code) => (viewer.code = code),
  });
  viewer.gets = (kind) => eventually(() => viewer.frames.find((frame) => frame.kind === kind) ?? expect.fail(kind));
  if (viewer.socket) await viewer.gets('snapshot');
  viewer.type = (header, keys) => viewer.socket.send(fromViewer.encode('input', header, Buffer.from(keys)));
  return viewer;
}

test('carries numbered input, its echo and the exit', async ({ home }) => {
  const terminal = await home.open('read line; echo "got $line"; exit 3');
  const viewer = await openBare(home, terminal.id);
  for (const [number, keys] of [1, 1, 2].map((one) => [one, one === 1 ? 'once' : '\r'])) viewer.type({ number }, keys);
  expect((await viewer.gets('exit')).header.code).toBe(3);
  expect(await home.text(terminal)).toMatch(/^got once$/m);
  expect(viewer.frames.map(({ body }) => Buffer.from(body)).join('')).toContain('once');
  await eventually(() => expect(viewer.code).toBeDefined());
});

test.for([
  ['a negative number', { number: -1 }, 'x'],
  ['a number in quotes', { number: '1' }, 'x'],
  ['an epoch that is null', { number: 1, epoch: null }, 'x'],
  ['too many bytes', { number: 1 }, 'x'.repeat(200_000)],
])('ends with an error at input with %s, and takes none after it', async ([, header, keys], { home }) => {
  const terminal = await home.open('cat');
  const viewer = await openBare(home, terminal.id);
  viewer.type(header, keys);
  viewer.type({ number: 2 }, 'late');
  expect((await viewer.gets('error')).header.code).toBe('invalid_frame');
  await eventually(() => expect(viewer.code).toBeDefined());
  expect((await home.text(terminal)).trim()).toBe('');
});

test('is not granted to a wrong token, and keeps to the rank and the life of a right one', async ({ home }) => {
  const terminal = await home.open('cat');
  expect((await openBare(home, terminal.id, 'wrong')).socket).toBeUndefined();
  const { id, token } = await home.client.createToken({ scope: 'observe' });
  const viewer = await openBare(home, terminal.id, token);
  viewer.type({ number: 1 }, 'x');
  expect((await viewer.gets('refused')).header.code).toBe('forbidden');
  await home.client.revokeToken(id);
  expect((await viewer.gets('error')).header.code).toBe('unauthorized');
});

test('tells a daemon that was stopped from one that crashed', async ({ home }) => {
  const terminal = await home.open('cat');
  const first = await openBare(home, terminal.id);
  await home.killDaemon();
  await eventually(() => expect(first.code).toBe(1006));
  await home.client.list();
  const second = await openBare(home, terminal.id);
  await home.berth(['daemon', 'stop']);
  await eventually(() => expect(second.code).toBe(CLOSE_DAEMON_STOPPED));
});
