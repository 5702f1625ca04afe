// The web port, as a browser uses it.

import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect } from 'vitest';
import WebSocket from 'ws';
import { eventually, test } from './home.ts';

const [HELLO, INPUT] = [1, 2];

function frame(tag, header, body = '') {
  const [start, json] = [Buffer.alloc(9), JSON.stringify(header)];
  start.writeUInt32BE(5 + json.length + body.length);
  start.writeUInt8(tag, 4);
  start.writeUInt32BE(json.length, 5);
  return Buffer.concat([start, Buffer.from(json + body)]);
}

/** `fetch` sets a keep-alive option that Wine lacks. */
async function http(url, headers = {}, body = undefined) {
  const options = { agent: false, headers, method: body ? 'POST' : 'GET' };
  const [response] = await once(request(url, options).end(JSON.stringify(body)), 'response');
  return { status: response.statusCode, headers: response.headers, text: await text(response) };
}

test('serves the app on loopback', async ({ home }) => {
  const { url } = await home.json(['web']);
  expect(new URL(url).hostname).toMatch(/^(127\.0\.0\.1|localhost)$/);
  const [, script] = /src="(.*?)"/.exec((await http(url)).text);
  const { status, headers } = await http(new URL(script, url));
  expect([status, headers['content-type']]).toEqual([200, expect.stringContaining('javascript')]);
});

test("a sign-in opens the API and a terminal's stream", async ({ home, onTestFinished }) => {
  const terminal = await home.openNode(
    "console.log('ready'); process.stdin.on('data', (line) => console.log(line * 3))",
  );
  await home.shows(terminal, 'ready');
  const link = new URL((await home.json(['web'])).url);
  const headers = { origin: link.origin, 'content-type': 'application/json' };
  const api = (path, body) => http(new URL(`api/v1/${path}`, link), headers, body);

  expect((await api('terminals')).status).toBe(401);
  const session = await api('session', { code: link.hash.replace('#sign-in=', '') });
  [headers.cookie] = session.headers['set-cookie'][0].split(';');
  expect(JSON.parse((await api(`terminals/${terminal.id}`)).text)).toMatchObject({
    pid: terminal.pid,
    state: 'running',
  });

  const path = `/api/v1/terminals/${terminal.id}/stream`;
  const { ticket } = JSON.parse((await api('tickets', { path })).text);
  const socket = new WebSocket(`ws://${link.host}${path}?ticket=${ticket}`, 'berth.v1', { origin: link.origin });
  onTestFinished(() => socket.terminate());
  let drawn = '';
  socket.on('message', (bytes) => (drawn += bytes.subarray(9 + bytes.readUInt32BE(5))));
  await once(socket, 'open');
  socket.send(frame(HELLO, { writer: 'a-browser', surface: 'painter' }));
  await eventually(() => expect(drawn).toContain('ready'));
  socket.send(frame(INPUT, { number: 1, epoch: terminal.epoch }, '1111\r'));
  await eventually(() => expect(drawn).toContain('3333'));
});
