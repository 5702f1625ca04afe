// A broker, and whoever else is on it, can neither read nor alter a link, nor take a host's place.

import { generateKeyPairSync } from 'node:crypto';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '@nats-io/transport-node';
import { describe, expect } from 'vitest';
import { identityOf } from '../../src/daemon/hosts/link/identity.ts';
import { Link } from '../../src/daemon/hosts/link/link.ts';
import { NatsTransports } from '../../src/daemon/hosts/link/nats-transports.ts';
import { withTls } from '../../src/daemon/hosts/link/tls-transport.ts';
import { on, startFaultyRelay, test } from '../support/fleet.ts';
import { eventually } from '../support/home.ts';
import { sharing } from '../support/sharing.ts';

const RELEASE = join(import.meta.dirname, '../compat/releases/1');

const newIdentity = () => identityOf(generateKeyPairSync('ed25519').privateKey.export({ format: 'jwk' }));

/** Another client of the broker, which keeps all that it hears. */
async function bystander(fleet, url) {
  const nats = await connect({ servers: url, reconnect: false });
  const [heard, wires] = [[], new NatsTransports(nats)];
  nats.subscribe('>', { callback: (_, message) => heard.push(message) });
  await nats.flush();
  await fleet.keep({ stop: () => nats.close() });
  return {
    heard,
    announce: (name, key) => nats.publish(`berth.here.${name}`, JSON.stringify({ key, session: `${heard.length}` })),
    serve: (name, accept) =>
      nats.subscribe(`berth.to.${name}.*.*`, {
        callback: (_, { subject, data }) => wires.receive(subject, data, accept),
      }),
    /** Says hello to a host, and gives its refusal. */
    greet(name, hello, wrap = (transport) => transport) {
      const id = `bystander.${nats.stats().outMsgs}`;
      nats.subscribe(`berth.from.${name}.${id}`, { callback: (_, { subject, data }) => wires.receive(subject, data) });
      const link = new Link(
        wrap((listener) => wires.connect(`berth.to.${name}.${id}`, listener)),
        60_000,
      );
      link.sendMessage('hello', hello);
      return new Promise((resolve) => {
        link.once('refusal', ({ message }) => resolve(message)).once('close', () => resolve('no refusal'));
        link.once('welcome', () => resolve('welcome'));
      });
    },
  };
}

describe('on a broker that others use', () => {
  const test = sharing(async ({ home, fleet }) => {
    const { url, port } = await fleet.nats();
    const other = await bystander(fleet, url);
    const relays = await fleet.keep(Promise.all([startFaultyRelay(port), startFaultyRelay(port)]));
    const box = await fleet.byNats(
      'box',
      relays.map((relay) => relay.url),
    );
    const puppet = on('box', await box.puppet({ name: 'payroll' }));
    const view = await home.view(puppet, { keepInputMs: 600_000 }).ready;
    await view.attachment.write('typed-secret');
    await puppet.print('printed-secret');
    await eventually(() => expect([puppet.input(), view.screen.rows()[0]]).toEqual(['typed-secret', 'printed-secret']));
    return { fleet, other, relays, box, puppet, view };
  });

  test('announcements of another key do no harm', async ({ shared: { home, other, box, puppet, view } }) => {
    const { key } = await newIdentity();
    for (const name of ['box', 'phantom']) other.announce(name, key);
    await eventually(() => expect(other.heard.map(({ subject }) => subject).join()).toContain('berth.to.phantom'));
    await view.attachment.write('.');
    await eventually(() => expect(puppet.input()).toBe('typed-secret.'));
    expect([view.connections, await home.client.hosts()]).toMatchObject([
      1,
      [{ name: 'local' }, { name: 'box', state: 'online', problem: null, key: (await box.client.broker()).key }],
    ]);
  });

  test('an altered message ends the link, and what was typed arrives once', async ({
    shared: { relays, puppet, view },
  }) => {
    const typed = puppet.input();
    for (const relay of relays) {
      const before = view.connections;
      relay.faults.push((message) => message.map((byte, index) => (index === message.length - 20 ? byte ^ 1 : byte)));
      await view.attachment.write('-once');
      await eventually(() => expect(view.connections).toBeGreaterThan(before));
    }
    await eventually(() => expect(puppet.input()).toBe(`${typed}-once-once`));
  });

  test('a subscriber reads nothing', async ({ shared: { other } }) => {
    const overheard = Buffer.concat(other.heard.map(({ data }) => data)).toString('latin1');
    expect(overheard.length).toBeGreaterThan(5000);
    expect(overheard.match(/secret|payroll|api\/v1|behalf|channel/g)).toBeNull();
  });

  test("a trusted gateway's public key is no credential, and a link that is led to another host is refused there", async ({
    shared: { home, other, box },
  }) => {
    const trusted = (await home.client.broker()).key;
    const identity = await newIdentity();
    const secured = (transport) => withTls(transport, { role: 'gateway', identity, checkKey() {} });
    expect(await other.greet('box', { link: 1, key: trusted, host: 'box' }, secured)).toContain('does not trust');
    await box.client.trustGateway({ key: identity.key });
    expect(await other.greet('box', { link: 1, key: identity.key, host: 'lab' }, secured)).toContain(
      'leads to the host box',
    );
  });

  test('a gateway or a host from before encryption is told to upgrade', async ({
    shared: { home, fleet, other, box },
  }) => {
    const [{ key: trusted }, { key }] = [await home.client.broker(), await newIdentity()];
    // These are a released gateway's first words, and a released host's answer to a version that it does not know.
    expect(await other.greet('box', { link: 1, key: trusted })).toMatch(/Upgrade berth on this machine/);
    expect((await box.berth(['host'])).stdout).toMatch(/A gateway was refused.*Upgrade berth there/);
    other.serve('old', (transport) => {
      const link = new Link(transport, 60_000).once('hello', ({ link: version }) => {
        if (version !== 1) link.sendMessage('refusal', { message: 'words that anyone could have sent' });
        link.close({ message: '' });
      });
    });
    other.announce('old', key);
    expect((await fleet.until('old', 'offline')).problem).toMatch(/^Its berth is older.*Upgrade berth there/);
  });
});

test("a host's key is pinned, and a removed host stays away, both until it is accepted", async ({ home, fleet }) => {
  const { url } = await fleet.nats();
  const [box, impostor] = [fleet.home(), fleet.home()];
  // The gateway's key is one that a release made.
  cpSync(join(RELEASE, 'home'), home.dir, { recursive: true });
  const { key } = JSON.parse(readFileSync(join(RELEASE, 'stored.json'), 'utf8'));
  const keys = await Promise.all([box, impostor].map(async ({ client }) => (await client.broker()).key));
  const enter = async ({ client }, name = 'box') => {
    await client.trustGateway({ key });
    await client.joinBroker({ servers: [url], name });
  };
  const isRefused = (name = 'box') =>
    eventually(async () =>
      expect((await fleet.until(name, 'offline')).problem).toMatch(`Its key has changed, or someone on the broker`),
    );
  const names = async () => (await home.client.hosts()).map(({ name }) => name);

  // Given beforehand, the key holds from the first contact.
  expect(await home.berth(['host', 'accept', 'lab', keys[0]])).toMatchObject({ code: 0 });
  await home.client.joinBroker({ servers: [url], gateway: true });
  await Promise.all([enter(impostor, 'lab'), enter(box)]);
  await isRefused('lab');
  await fleet.until('box', 'online');
  expect((await home.berth(['host', 'key', 'box'])).stdout).toBe(`${keys[0]}\n`);

  await home.client.removeHost('box');
  await home.berth(['daemon', 'restart']);
  await eventually(async () => expect(await home.client.broker()).toMatchObject({ connected: true, removed: ['box'] }));
  // It has announced itself by the time a later host is listed.
  await enter(box);
  await enter(impostor, 'later');
  await fleet.until('later', 'online');
  expect(await names()).toEqual(['local', 'lab', 'later']);
  expect(await home.json(['host', 'accept', 'box'])).toEqual({ name: 'box', key: keys[0] });
  await fleet.until('box', 'online');

  // The key outlasts the list.
  await Promise.all([home, box].map(({ client }) => client.leaveBroker()));
  expect(await names()).toEqual(['local']);
  await home.client.joinBroker({ servers: [url], gateway: true });
  await enter(impostor);
  await isRefused();
  await expect(home.client.exec({ host: 'box', command: 'true' })).rejects.toMatchObject({ code: 'host_unreachable' });
  await expect(home.client.acceptHost('box')).rejects.toMatchObject({ code: 'invalid_request' });
  await home.client.acceptHost('box', { key: keys[1] });
  expect((await fleet.until('box', 'online')).key).toBe(keys[1]);
});

/** One exchange between two ends in memory, with a bit of the `at`th byte that `role` sends turned over. */
async function exchange(identities, role, at) {
  const [listeners, result] = [{}, { received: '', sent: 0, keys: [] }];
  const wires = ['host', 'gateway'].map((own) => {
    const peer = own === 'host' ? 'gateway' : 'host';
    const outer = (listener) => {
      listeners[own] = listener;
      return {
        send(bytes) {
          const copy = Buffer.from(bytes);
          if (own === role && at - result.sent in copy) copy[at - result.sent] ^= 0x01;
          if (own === role) result.sent += bytes.length;
          setImmediate(() => listeners[peer].receive(copy));
        },
        close() {},
      };
    };
    const end = { role: own, identity: identities[own], checkKey: (key) => void result.keys.push(key) };
    const transport = withTls(
      outer,
      end,
    )({
      receive: (bytes) => {
        if (peer === role) result.received += bytes;
      },
      close: ({ message }) => {
        result.closeReason ??= message;
      },
    });
    transport.send(Buffer.from('the whole message'));
    return transport;
  });
  // Nothing here waits for anything but the next turn.
  for (let turn = 0; turn < 30; turn++) await new Promise(setImmediate);
  const outcome = { ...result };
  for (const transport of wires) transport.close();
  return outcome;
}

test.for(['gateway', 'host'])('whichever byte from a %s is altered, nothing else arrives', async (role) => {
  const identities = { gateway: await newIdentity(), host: await newIdentity() };
  const { sent, ...sound } = await exchange(identities, role, -1);
  expect(sound).toEqual({ received: 'the whole message', keys: [identities.host.key, identities.gateway.key] });
  for (let at = 0; at < sent; at += 29) {
    const { received, keys } = await exchange(identities, role, at);
    expect(['', 'the whole message']).toContain(received);
    expect(sound.keys).toEqual(expect.arrayContaining(keys));
  }
  expect((await exchange(identities, role, sent - 1)).closeReason).toContain('altered');
});
