// The ports of terminals, with real servers on loopback.

import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { expect } from 'vitest';
import { listeningSockets, readTcpTables } from '../../src/platform/linux/tcp.ts';
import { eventually } from '../support/home.ts';
import { test } from '../support/shared-daemon.ts';

/** Prints nothing. It writes its pid and its port to the file that it is given. */
const SERVER = `const [, , address, file] = process.argv;
const server = require('net').createServer().listen(0, address, () =>
  require('fs').writeFileSync(file, JSON.stringify({ pid: process.pid, port: server.address().port })));`;

function serve(home, address, name) {
  writeFileSync(home.path('server.cjs'), SERVER);
  const started = () =>
    eventually(() => {
      const server = JSON.parse(home.file(name));
      home.strays.push(server.pid);
      return server;
    });
  return { line: `${process.execPath} server.cjs ${address} ${name}`, started };
}

async function listen(address) {
  const server = createServer().listen(0, address);
  await once(server, 'listening');
  return server;
}

test("a terminal has its own processes' ports at the next look, detached ones too, and no others", async ({ home }) => {
  const [front, detached] = [serve(home, '127.0.0.1', 'a'), serve(home, '127.0.0.2', 'b')];
  const outside = await listen('127.0.0.1');
  await home.client.startWeb();
  const other = await home.open('cat');
  const { id } = await home.open(`(env -i setsid ${detached.line} &); ${front.line}; cat`);
  const [a, b] = [await front.started(), await detached.started()];

  const listed = await home.client.list();
  expect(listed.find((one) => one.id === other.id).ports).toEqual([]);
  expect(listed.find((one) => one.id === id).ports).toEqual([a.port, b.port].sort((x, y) => x - y));
  const ports = [a.port, b.port].sort((x, y) => x - y).join(',');
  expect((await home.berth(['list'])).stdout).toMatch(new RegExp(` PORTS .*${id}[^\\n]* ${ports} `, 's'));
  expect((await home.berth(['get', id])).stdout).toMatch(new RegExp(`^ports .*127.0.0.2:${b.port}`, 'm'));

  process.kill(a.pid);
  await eventually(async () =>
    expect((await home.client.get(id)).listeners).toEqual([{ address: '127.0.0.2', port: b.port }]),
  );
  outside.close();
});

test('a follower of events hears of a silent server starting and stopping, without any list', async ({ home }) => {
  const server = serve(home, '127.0.0.1', 'a');
  const { lastEventId: after } = await home.client.status();
  const { id } = await home.open(`${server.line}; cat`);
  const { pid, port } = await server.started();
  const seen = [];
  for await (const { type, terminal, data } of home.client.events({ after })) {
    if (type !== 'ports.changed' || terminal !== id) continue;
    if (seen.push(data.ports) === 2) break;
    process.kill(pid);
  }
  expect(seen).toEqual([[port], []]);
});

test('a server that outlives its terminal is still shown there', async ({ home }) => {
  const server = serve(home, '127.0.0.1', 'a');
  const terminal = await home.open(`setsid ${server.line} </dev/null >/dev/null 2>&1 & read line`);
  const { port } = await server.started();
  await home.client.write(terminal.id, { text: '\n' });
  await home.ends(terminal);
  expect((await home.client.get(terminal.id)).ports).toEqual([port]);
});

test("a port in another network namespace is not taken for this machine's", async ({ home, skip }) => {
  if (spawnSync('unshare', ['-rn', 'true']).status !== 0) skip();
  const server = serve(home, '0.0.0.0', 'a');
  const { id } = await home.open(`unshare -rn ${server.line}`);
  await server.started();
  expect((await home.client.get(id)).ports).toEqual([]);
});

for (const [bound, address] of [
  ['127.0.0.1', '127.0.0.1'],
  ['::1', '::1'],
  ['::ffff:127.0.0.1', '127.0.0.1'],
]) {
  test(`the socket monitor and /proc agree on a listener at ${bound}`, async ({ skip }) => {
    const server = await listen(bound).catch(() => skip());
    const own = (sockets) => sockets.filter(({ port }) => port === server.address().port);
    const [monitor, proc] = [own(await listeningSockets()), own(await readTcpTables(10))];
    server.close();
    expect(monitor).toMatchObject([{ address }]);
    expect(proc).toEqual(monitor);
  });
}
