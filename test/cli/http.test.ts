import { Duplex } from 'node:stream';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { exchange } from '../../src/client/http.ts';

/** A connection on which `pieces` arrive one by one. A null ends it. */
function connection(...pieces) {
  const socket = new Duplex({
    read: () => pieces.length > 0 && setImmediate(() => socket.push(pieces.shift())),
    write(chunk, _encoding, done) {
      socket.sent = chunk.toString();
      done();
    },
  });
  return socket;
}

const get = (socket, request) => exchange(socket, { method: 'GET', path: '/', ...request }, {});
const bodyOf = async (...pieces) => text((await get(connection(...pieces))).body);
const OK = 'HTTP/1.1 200 OK\r\n';
const ANSWERS = {
  'a length': `${OK}Content-Length: 9\r\n\r\né\r\n語ab`,
  chunks: `${OK}Transfer-Encoding: chunked\r\n\r\n4\r\né\r\n\r\n5;note=1\r\n語ab\r\n0\r\n\r\n`,
};

describe.each(Object.entries(ANSWERS))('an answer with %s', (_, answer) => {
  const bytes = Buffer.from(answer);

  test('is the same wherever it is split, and needs no end of the connection', async () => {
    for (let at = 1; at < bytes.length; at++)
      expect(await bodyOf(bytes.subarray(0, at), bytes.subarray(at))).toBe('é\r\n語ab');
  });

  test('fails wherever it breaks off', async () => {
    const needed = answer.endsWith('\r\n\r\n') ? bytes.length - 2 : bytes.length;
    for (let at = 1; at < needed; at++)
      await expect(bodyOf(bytes.subarray(0, at), null)).rejects.toThrow('the connection closed');
  });
});

test('an answer with neither lasts until the connection ends', async () => {
  expect(await bodyOf(`${OK}\r\none`, 'two', null)).toBe('onetwo');
});

test('the status and the headers are read', async () => {
  const { status, headers } = await get(connection('HTTP/1.1 404 Not Found\r\nBerth-Warning:  a:b \r\n\r\n'));
  expect([status, headers.get('berth-warning')]).toEqual([404, 'a:b']);
});

test.each([
  ['another protocol', 'SSH-2.0-OpenSSH_9.2\r\n'],
  ['an endless line', 'x'.repeat(70_000)],
  ['endless headers', OK + 'a: b\r\n'.repeat(200)],
  ['a length that is no number', `${OK}Content-Length: -1\r\n\r\n`],
  ['a chunk that is longer than it says', `${OK}Transfer-Encoding: chunked\r\n\r\n1\r\nab\r\n`],
])('%s is refused, and the connection is closed', async (_, answer) => {
  const socket = connection(answer);
  await expect(get(socket).then(({ body }) => text(body))).rejects.toThrow('the answer is not HTTP');
  expect(socket.destroyed).toBe(true);
});

test("a request gives its body's length in bytes", async () => {
  const socket = connection(`${OK}\r\n`);
  await exchange(socket, { method: 'POST', path: '/a?b', body: '"é"' }, { authorization: 'Bearer x' });
  expect(socket.sent).toBe(
    'POST /a?b HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\nauthorization: Bearer x\r\ncontent-length: 4\r\n\r\n"é"',
  );
});

test('a path with a line break is not sent', async () => {
  const socket = connection();
  await expect(get(socket, { path: '/\r\nx: y' })).rejects.toThrow('percent-encoded');
  expect(socket.sent).toBeUndefined();
});

test('a signal ends a wait for the head or the body', async () => {
  for (const pieces of [[], [`${OK}\r\n`]]) {
    const cancelling = new AbortController();
    const answer = get(connection(...pieces), { signal: cancelling.signal });
    const reading = pieces.length > 0 ? text((await answer).body) : answer;
    cancelling.abort();
    await expect(reading).rejects.toThrow('cancelled');
  }
});

test('to stop reading closes the connection', async () => {
  const socket = connection(`${OK}\r\none`);
  for await (const _ of (await get(socket)).body) break;
  expect(socket.destroyed).toBe(true);
});

test('silence ends a request that has a limit on it', async () => {
  const socket = Object.assign(connection(), { setTimeout: (_ms, expire) => setImmediate(expire) });
  await expect(get(socket, { silenceMs: 1 })).rejects.toThrow('cancelled');
});
