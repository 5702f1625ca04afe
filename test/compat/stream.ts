// Viewers' conversations with a daemon, which bring out every kind of frame but the proof of a direct stream.

import { once } from 'node:events';
import { expect } from 'vitest';
import { WebSocket } from 'ws';
import { toViewer } from '../../src/protocol/stream.ts';
import { eventually } from '../support/home.ts';
import { distinct, shapeOf } from './shapes.ts';

const input = ['input', { number: 1, epoch: 1 }, 'frozen'];

/** What each viewer sends, in order. */
export const VIEWER_FRAMES = {
  painter: [
    [
      'hello',
      { writer: 'frozen', surface: 'painter', history: 'after', creditBytes: 65_536, paced: true, watch: false },
    ],
    [
      'theme',
      { foreground: '#ffffff', background: '#102030', palette: [null, '#ff0000'], cell: { width: 8, height: 16 } },
    ],
    ['window', { cols: 50, rows: 10 }],
    ['sizing', { window: { cols: 60, rows: 12 }, maySize: true, now: true }],
    ['credit', { bytes: 1 }],
    ['repaint', { top: 0 }],
    input,
  ],
  report: [
    [
      'report',
      {
        id: 1,
        transport: { reconnects: 7, resyncs: 0, resizes: 0, epoch: 1, sequence: 0 },
        input: { sentBytes: 0, unacknowledgedBytes: 0, droppedBytes: 0, refusals: 0 },
        painter: null,
      },
    ],
  ],
  outer: [['hello', { writer: 'outer', surface: 'outer', window: { cols: 60, rows: 12 } }]],
  resumed: [['hello', { writer: 'resumed', surface: 'painter', resume: { epoch: 1, top: 0, sequence: 0 } }]],
  late: [['hello', { writer: 'late', surface: 'painter', history: 'after' }]],
  observer: [['hello', { writer: 'observer', surface: 'painter' }], input],
};

/** `lines` gets the shapes of what it hears, under its name. */
export async function openStream(name, socketPath, path, lines, headers = {}) {
  const socket = new WebSocket(`ws+unix:${socketPath}:/api/v1/terminals/${path}`, 'berth.v1', { headers });
  socket.on('message', (bytes) => {
    const { kind, header } = toViewer.decode(bytes);
    lines.push(kind, ...shapeOf(header, `${name} ${kind}`, { literal: /\.(code|cause)$/ }));
  });
  const closed = new Promise((resolve) => socket.on('close', resolve));
  await once(socket, 'open');
  return { socket, closed, hears: (kind) => eventually(() => expect(lines).toContain(`${name} ${kind}`)) };
}

/** `sent` is `VIEWER_FRAMES` in hex. Gives the shapes of the answers. */
export async function converse(home, sent) {
  const { client } = home;
  const puppet = await home.puppet();
  const status = await client.status();
  const lines = [];
  async function view(name, headers) {
    const stream = await openStream(name, status.socket, `${puppet.id}/stream`, lines, headers);
    const say = (what) => sent[what].map((hex) => stream.socket.send(Buffer.from(hex, 'hex')));
    say(name);
    return { ...stream, say };
  }

  const resumed = await view('resumed');
  await resumed.hears('unchanged');
  resumed.say('resumed');
  await resumed.closed;

  const painter = await view('painter');
  await Promise.all(['snapshot', 'ack'].map(painter.hears));
  await eventually(async () => expect([puppet.input(), (await client.get(puppet.id)).cols]).toEqual(['frozen', 60]));
  const diagnosis = client.diagnose(puppet.id);
  await painter.hears('probe');
  painter.say('report');
  expect((await diagnosis).viewers).toMatchObject([{ facts: { transport: { reconnects: 7 } } }]);

  const outer = await view('outer');
  await outer.hears('snapshot');
  await puppet.print(`\x1b[?1000h${'output\r\n'.repeat(20)}`);
  await Promise.all([painter.hears('output'), outer.hears('output')]);

  const late = await view('late');
  const { token } = await home.guest({ name: 'observer', kind: 'person', scope: 'observe' });
  const observer = await view('observer', { authorization: `Bearer ${token}` });
  await Promise.all([late.hears('snapshot'), observer.hears('snapshot'), observer.hears('refused')]);
  await client.kill(puppet.id);
  await Promise.all([painter, outer, late, observer].map(({ closed }) => closed));
  return distinct(lines);
}
