// What a gateway and a host say to each other: the frames as they pass through ssh, and what a broker can see.

import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from '@nats-io/transport-node';
import { FrameSplitter } from '../../src/protocol/frames.ts';
import { linkCodec } from '../../src/protocol/link.ts';
import { on } from '../support/fleet.ts';
import { BERTH } from '../support/home.ts';
import { distinct, shapeOf } from './shapes.ts';
import { openStream } from './stream.ts';

const GREETING = '\nberth-link 1\n';

function framesOf(bytes) {
  const start = bytes.indexOf(GREETING) === 0 ? GREETING.length : 0;
  const frames = [];
  new FrameSplitter(2 ** 20, (frame) => frames.push(linkCodec.decode(frame))).push(bytes.subarray(start));
  return frames;
}

/** berth's own headers on a request in a channel. */
function headersOf({ body }) {
  const headers = Array.from(
    Buffer.from(body)
      .toString()
      .matchAll(/\r\n([\w-]+): (%7B\S+)(?=\r\n)/g),
  );
  return headers.flatMap(([, name, value]) => shapeOf(JSON.parse(decodeURIComponent(value)), `header ${name}`));
}

/** What a host says to a gateway of a version that it does not know. */
async function refusalOf(box) {
  const stdio = execFile(process.execPath, [BERTH, 'stdio'], { env: box.env, encoding: 'buffer' });
  const parts = [];
  stdio.stdout.on('data', (bytes) => parts.push(bytes));
  stdio.stdin.write(linkCodec.encode('hello', { link: 0, key: `gw_${'A'.repeat(43)}` }));
  await once(stdio, 'close');
  return framesOf(Buffer.concat(parts));
}

async function overhearBroker(fleet, box) {
  const { url } = await fleet.nats();
  const listener = await connect({ servers: url, reconnect: false });
  const messages = [];
  listener.subscribe('>', { callback: (_, message) => messages.push(message) });
  await listener.flush();
  await fleet.gateway.client.removeHost('box');
  await fleet.gateway.client.joinBroker({ servers: [url], gateway: true });
  await box.client.joinBroker({ servers: [url], name: 'box' });
  await fleet.until('box', 'offline');
  await listener.flush();
  await listener.close();
  return messages.flatMap((one) => [
    one.subject.replace(/\w+\.\d+$/, 'GATEWAY.N'),
    ...(one.subject.startsWith('berth.here.') ? shapeOf(one.json(), one.subject) : []),
  ]);
}

/** Gives the shapes of all that was said. */
export async function overhearLink(fleet) {
  const { gateway } = fleet;
  const records = ['to-host', 'from-host'].map((name) => gateway.path(name));
  const tapped = `tapped() { tee '${records[0]}' | berth "$@" | tee '${records[1]}'; }; tapped`;
  const box = await fleet.bySsh('box', '', ['--command', tapped]);
  const puppet = await box.puppet();
  const { id } = on('box', puppet);
  // Enough to be given credit for.
  await gateway.client.write(id, { text: 'x'.repeat(100_000) });

  const lines = [];
  const { offer } = await gateway.client.requester.call(`/terminals/${encodeURIComponent(id)}/direct`, { body: {} });
  const direct = await openStream('direct', offer.socket, `${puppet.id}/stream?direct=${offer.ticket}`, lines);
  await direct.hears('proof');
  direct.socket.close();

  const frames = [...records.flatMap((path) => framesOf(readFileSync(path))), ...(await refusalOf(box))];
  return distinct([
    ...lines.filter((line) => line.startsWith('direct')),
    ...(await overhearBroker(fleet, box)),
    ...frames.flatMap((frame) => [...shapeOf(frame.header, frame.kind), ...headersOf(frame)]),
  ]);
}
