// The wire: each codec, and a viewer's conversation with a daemon.

import { expect } from 'vitest';
import { WebSocket } from 'ws';
import { fromKeeper, toKeeper } from '../../src/protocol/keeper.ts';
import { linkCodec } from '../../src/protocol/link.ts';
import { fromViewer, toViewer } from '../../src/protocol/stream.ts';
import { eventually } from '../support/home.ts';

export const CODECS = { fromViewer, toViewer, toKeeper, fromKeeper, linkCodec };

/** A viewer's whole conversation, in order. */
export const VIEWER_FRAMES = [
  ['hello', { writer: 'frozen', surface: 'painter', history: 'after', creditBytes: 65_536, paced: true, watch: false }],
  [
    'theme',
    { foreground: '#ffffff', background: '#102030', palette: [null, '#ff0000'], cell: { width: 8, height: 16 } },
  ],
  ['window', { cols: 50, rows: 10 }],
  ['sizing', { window: { cols: 60, rows: 12 }, maySize: true, now: true }],
  ['credit', { bytes: 1 }],
  ['repaint', { top: 0 }],
  [
    'report',
    {
      id: 1,
      transport: { reconnects: 0, resyncs: 0, resizes: 0, epoch: 1, sequence: 0 },
      input: { sentBytes: 0, unacknowledgedBytes: 0, droppedBytes: 0, refusals: 0 },
      painter: null,
    },
  ],
  ['input', { number: 1, epoch: 1 }, 'frozen'],
];

/** The conversation, with what it is answered by: gives the keys of each kind of header that came. */
export async function converse(home, frames) {
  const puppet = await home.puppet();
  const socket = new WebSocket(
    `ws+unix:${(await home.client.status()).socket}:/api/v1/terminals/${puppet.id}/stream`,
    'berth.v1',
  );
  const heard = {};
  socket.on('open', () => {
    for (const frame of frames) socket.send(frame);
  });
  socket.on('message', (bytes) => {
    const header = JSON.parse(bytes.subarray(9, 9 + bytes.readUInt32BE(5)));
    heard[bytes[4]] = Object.fromEntries(Object.entries(header).map(([key, value]) => [key, typeof value]));
  });
  const closed = new Promise((resolve) => socket.on('close', resolve));
  await eventually(async () =>
    expect([puppet.input(), (await home.client.get(puppet.id)).cols, 1 in heard, 4 in heard]).toEqual([
      'frozen',
      60,
      true,
      true,
    ]),
  );
  await puppet.print('output');
  await eventually(() => expect(heard).toHaveProperty('3'));
  await home.client.kill(puppet.id);
  await closed;
  return heard;
}
