// A TCP relay on loopback whose connections can go dead without closing, as after sleep.

import { once } from 'node:events';
import { connect, createServer } from 'node:net';

export async function startRelay(port) {
  const pairs = new Set();
  const server = createServer((near) => {
    const far = connect(port, '127.0.0.1');
    const pair = { near, far, isSocket: false };
    pairs.add(pair);
    near.on('data', (bytes) => (pair.isSocket ||= /^upgrade: websocket/im.test(bytes.toString('latin1'))));
    for (const [from, to] of [
      [near, far],
      [far, near],
    ])
      from.on('error', () => {}).pipe(to);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    port: server.address().port,
    deadenSockets() {
      for (const { near, far } of [...pairs].filter(({ isSocket }) => isSocket))
        for (const socket of [near, far]) socket.unpipe();
    },
    close() {
      server.close();
      for (const { near, far } of pairs) for (const socket of [near, far]) socket.destroy();
    },
  };
}

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}
