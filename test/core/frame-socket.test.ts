import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { FrameSocket } from '../../src/platform/frame-socket.ts';
import { fromViewer } from '../../src/protocol/stream.ts';
import { eventually } from '../support/eventually.ts';

async function pair(maxFrameBytes = 2 ** 24) {
  const folder = mkdtempSync(`${tmpdir()}/berth-frames-`);
  const server = createServer().listen(`${folder}/socket`);
  const near = connect(`${folder}/socket`);
  const [[far]] = await Promise.all([once(server, 'connection'), once(near, 'connect')]);
  onTestFinished(() => {
    for (const end of [near, far]) end.destroy();
    server.close();
    rmSync(folder, { recursive: true, force: true });
  });
  const [frames, errors] = [[], []];
  const listener = { frame: (frame) => frames.push(fromViewer.decode(frame)), error: (error) => errors.push(error) };
  new FrameSocket(far, maxFrameBytes, listener);
  return { sender: new FrameSocket(near, maxFrameBytes, listener), near, far, frames, errors };
}

const input = (number, length) => fromViewer.encode('input', { number }, new Uint8Array(length).fill(number));

test('frames stay whole and in order behind one that the socket cannot take at once, also borrowed ones', async () => {
  const { sender, frames } = await pair();
  const lengths = [1, 3_000_000, 1, 500, 70_000, 0];
  for (const [index, length] of lengths.entries()) {
    const frame = input(index + 1, length);
    sender.send(frame, true);
    frame.fill(0);
  }
  await eventually(() => expect(frames).toHaveLength(lengths.length));
  const isWhole = ({ header, body }) => body.every((byte) => byte === header.number);
  expect(frames.filter(isWhole).map(({ body }) => body.length)).toEqual(lengths);
});

test('a frame that is too large is reported once, after those before it', async () => {
  const { sender, far, frames, errors } = await pair(1000);
  for (const length of [10, 600_000, 10]) sender.send(input(1, length));
  sender.socket.end();
  await once(far, 'close');
  expect([frames.length, errors.map(({ code }) => code)]).toEqual([1, ['invalid_frame']]);
});

test('destroying the connection that was taken over closes both ends, and nothing is sent afterwards', async () => {
  const { sender, near, far, frames } = await pair();
  near.destroy();
  await once(far, 'close');
  sender.send(input(1, 1));
  expect([sender.socket.destroyed, frames]).toEqual([true, []]);
});
