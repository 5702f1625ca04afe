// What a gateway and a host say to each other, as anyone on their broker hears it.

import { createPublicKey, verify } from 'node:crypto';
import { connect } from '@nats-io/transport-node';
import { expect } from 'vitest';
import { FrameSplitter } from '../../src/protocol/frames.ts';
import { linkCodec } from '../../src/protocol/link.ts';
import { on } from '../support/fleet.ts';
import { distinct, shapeOf } from './shapes.ts';
import { openStream } from './stream.ts';

function* framesOf(messages) {
  const wires = {};
  for (const { subject, data } of messages.filter(({ data }) => data.length > 0)) {
    wires[subject] ??= { splitter: new FrameSplitter(2 ** 20), number: 0 };
    expect(Buffer.from(data).readUInt32BE()).toBe(wires[subject].number++);
    for (const frame of wires[subject].splitter.push(data.subarray(4))) yield linkCodec.decode(frame);
  }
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

function expectProof(frames, challenge) {
  const { key, nonce, signature } = Object.assign({}, ...frames.map(({ header }) => header));
  const publicKey = createPublicKey({
    format: 'jwk',
    key: { kty: 'OKP', crv: 'Ed25519', x: key?.slice('gw_'.length) },
  });
  const text = Buffer.from(challenge.replace('HOST', 'box').replace('NONCE', nonce));
  expect(verify(null, text, publicKey, Buffer.from(signature, 'base64url')), `a signature of "${text}"`).toBe(true);
}

/** The gateway must sign `challenge`, with HOST and NONCE filled in. Gives the shapes of all that was said. */
export async function overhearLink(fleet, challenge) {
  const { gateway } = fleet;
  const [{ url }, box] = [await fleet.nats(), fleet.home('')];
  const listener = await connect({ servers: url, reconnect: false });
  const [messages, lines] = [[], []];
  listener.subscribe('>', { callback: (_, message) => messages.push(message) });
  await listener.flush();

  const [{ key }] = await Promise.all([
    gateway.client.joinBroker({ servers: [url], gateway: true }),
    box.client.joinBroker({ servers: [url], name: 'box' }),
  ]);
  // It is refused first.
  await fleet.until('box', 'offline');
  await box.client.trustGateway({ key });
  await fleet.until('box', 'online');
  const puppet = await box.puppet();
  const { id } = on('box', puppet);
  // Enough to be given credit for.
  await gateway.client.write(id, { text: 'x'.repeat(100_000) });

  const { offer } = await gateway.client.requester.call(`/terminals/${encodeURIComponent(id)}/direct`, { body: {} });
  const direct = await openStream('direct', offer.socket, `${puppet.id}/stream?direct=${offer.ticket}`, lines);
  await direct.hears('proof');
  direct.socket.close();
  await listener.flush();
  await listener.close();

  const isWire = ({ subject }) => /\.\d+$/.test(subject);
  const frames = Array.from(framesOf(messages.filter(isWire)));
  expectProof(frames, challenge);
  return distinct([
    ...lines.filter((line) => line.startsWith('direct')),
    ...messages.map(({ subject }) => subject.replace(/\w+\.\d+$/, 'GATEWAY.N')),
    ...messages.flatMap((one) => (isWire(one) || one.data.length === 0 ? [] : shapeOf(one.json(), one.subject))),
    ...frames.flatMap((frame) => [...shapeOf(frame.header, frame.kind), ...headersOf(frame)]),
  ]);
}
