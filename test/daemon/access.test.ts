// The sockets: who may use them, and what bad input on them does. All of them are the test's own installation's.

import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readdirSync, statSync } from 'node:fs';
import { request } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect } from 'vitest';
import { WebSocket } from 'ws';
import { fromViewer, toViewer } from '../../src/protocol/stream.ts';
import { eventually } from '../support/home.ts';
import { isolatedTest, test } from '../support/shared-daemon.ts';

const socketsOf = ({ dir }) =>
  readdirSync(join(dir, 'run'))
    .filter((name) => name.endsWith('.sock'))
    .map((name) => join(dir, 'run', name));

async function http(home, method, path, body) {
  const options = { socketPath: join(home.dir, 'run/daemon.sock'), method, path: `/api/v1${path}`, agent: false };
  const sent = request({ ...options, headers: body ? { 'content-type': 'application/json' } : {} }).on(
    'error',
    () => {},
  );
  const [response] = await once(sent.end(body), 'response');
  return { status: response.statusCode, ...JSON.parse(await text(response)) };
}

test('the sockets and their directory are owner-only, and no TCP port is open', async ({ home }) => {
  await home.open('cat');
  expect([join(home.dir, 'run'), ...socketsOf(home)].map((path) => statSync(path).mode & 0o777)).toEqual([
    0o700, 0o600, 0o600,
  ]);
  const { daemon } = await home.client.status();
  const inodes = execFileSync('ls', ['-l', `/proc/${daemon.pid}/fd`], { encoding: 'utf8' }).match(/(?<=socket:\[)\d+/g);
  const unix = execFileSync('cat', ['/proc/net/unix'], { encoding: 'utf8' });
  const tcp = execFileSync('sh', ['-c', 'cat /proc/net/tcp*'], { encoding: 'utf8' });
  expect(inodes.some((inode) => unix.includes(` ${inode} `))).toBe(true);
  expect(inodes.filter((inode) => tcp.includes(` ${inode} `))).toEqual([]);
});

isolatedTest('another user is turned away even if the permissions have been opened', async ({ home, skip }) => {
  if (process.getuid() !== 0) skip('only root can act as another user');
  await home.open('cat');
  for (const path of [home.root, home.dir, join(home.dir, 'run'), ...socketsOf(home)]) chmodSync(path, 0o777);
  const ask = (path, uid) => {
    const script = `process.setuid(${uid}); const socket = require('net').connect(process.argv[1], () => console.log('connected'));
      socket.on('error', () => {}).on('data', () => { console.log('answered'); socket.destroy(); }).write('GET / HTTP/1.0\\r\\n\\r\\n');`;
    return execFileSync(process.execPath, ['-e', script, path], { encoding: 'utf8' });
  };
  for (const path of socketsOf(home))
    expect([ask(path, 0), ask(path, 65534)]).toEqual(['connected\nanswered\n', 'connected\n']);
});

test('malformed and oversized requests get a clear error and harm no terminal', async ({ home }) => {
  const puppet = await home.puppet({ name: 'p' });
  const view = await home.view(puppet).ready;
  for (const [method, path, body, status, code, words] of [
    ['POST', '/terminals', '{"name":', 400, 'invalid_request', 'not valid JSON'],
    ['POST', '/terminals', '{"comand":["ls"]}', 400, 'invalid_request', 'comand'],
    ['POST', '/terminals', '{"command":["a\\u0000b"]}', 400, 'invalid_request', 'NUL'],
    [
      'POST',
      '/terminals/p/resize',
      '{"cols":1000000,"rows":1}',
      400,
      'invalid_request',
      'cols: must be a whole number from 2 to 1000',
    ],
    ['POST', '/terminals/p/write', `{"text":"${'x'.repeat(33 * 2 ** 20)}"}`, 413, 'request_too_large', '32 MiB'],
    ['GET', '/terminals/%zz', undefined, 400, 'invalid_request', 'url'],
    ['GET', '/nothing', undefined, 404, 'not_found', 'openapi.json'],
  ]) {
    expect(await http(home, method, path, body)).toEqual({
      status,
      error: { code, message: expect.stringContaining(words) },
    });
  }
  for (const path of socketsOf(home)) {
    const socket = connect(path).on('error', () => {});
    socket.write(Buffer.alloc(64, 0xff));
    expect(`${(await once(socket, 'data'))[0]}`).toMatch(/"code":"invalid_(request|frame)"/);
    socket.destroy();
  }
  await puppet.print('unharmed');
  await eventually(() => expect(view.screen.rows()[0]).toBe('unharmed'));
  expect([puppet.input(), view.connections]).toEqual(['', 1]);
});

test('a malformed frame ends its own stream with a clear error, and an unknown one is skipped', async ({ home }) => {
  const puppet = await home.puppet({ name: 'p' });
  const hello = (more) => fromViewer.encode('hello', { writer: `${Math.random()}`, surface: 'painter', ...more });
  const input = (body) => fromViewer.encode('input', { number: 1 }, Buffer.from(body));
  async function outcome(...frames) {
    const socket = new WebSocket(`ws+unix:${home.dir}/run/daemon.sock:/api/v1/terminals/p/stream`, 'berth.v1');
    let said = '';
    socket.on('error', () => {}).on('open', () => frames.map((frame) => socket.send(frame)));
    socket.on('message', (data) => {
      const { kind, header } = toViewer.decode(data);
      if (kind === 'error') said = `${header.code}: ${header.message}`;
      if (kind === 'ack') socket.close(1000);
    });
    const code = await new Promise((resolve) => socket.on('close', resolve));
    return said || code;
  }
  expect(await outcome(Buffer.from('junk'))).toMatch(/^invalid_frame: .*4 bytes long/);
  expect(await outcome('text')).toMatch(/^invalid_frame: .*binary/);
  expect(await outcome(input('x'))).toMatch(/^invalid_frame: .*hello/);
  expect(await outcome(hello(), fromViewer.encode('window', { cols: -1, rows: 'x' }))).toMatch(
    /^invalid_frame: .*cols/,
  );
  expect(await outcome(hello({ watch: true }), input('x'))).toMatch(/^invalid_frame: .*only watches/);
  expect(await outcome(hello(), input('x'.repeat(70_000)))).toMatch(/^invalid_frame: .*65536 bytes a frame/);
  expect(await outcome(hello(), Buffer.alloc(200_000))).toBe(1009);
  expect(await outcome(hello(), Buffer.from([0, 0, 0, 5, 200, 0, 0, 0, 0]), input('fine'))).toBe(1000);
  await eventually(() => expect(puppet.input()).toBe('fine'));
});

test('OpenAPI describes the routes', async ({ home }) => {
  await home.client.status();
  const { paths } = await http(home, 'GET', '/openapi.json');
  expect(
    paths['/api/v1/terminals/{terminal}/write'].post.requestBody.content['application/json'].schema.required,
  ).toEqual(['text']);
  expect(Object.keys(paths)).toEqual(expect.arrayContaining(['/api/v1/events', '/api/v1/terminals/{terminal}/stream']));
});

isolatedTest('a database from a newer release is refused untouched', async ({ home }) => {
  const { DatabaseSync } = await import('@photostructure/sqlite');
  const path = join(home.dir, 'berth.db');
  const database = new DatabaseSync(path);
  database.exec('PRAGMA user_version = 999');
  database.close();
  const { mtimeMs } = statSync(path);
  expect(await home.berth(['list'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('written by a newer berth'),
  });
  expect(statSync(path).mtimeMs).toBe(mtimeMs);
  execFileSync('rm', [path]);
});
