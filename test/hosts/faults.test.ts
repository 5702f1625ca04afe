// Whatever dies between a viewer and another host's terminal, no terminal is lost and no input is doubled.

import { expect } from 'vitest';
import { on, startFaultyRelay, test } from '../support/fleet.ts';
import { eventually, isAlive } from '../support/home.ts';
import { need } from '../support/programs.ts';
import { startCluster } from '../support/servers.ts';

const FLOOD = 'i=0; until [ -e enough ]; do seq $i $((i + 499)); i=$((i + 500)); sleep 0.01; done; echo over; exec cat';

/** Runs each fault during a flood, with typing before, during and after it. */
async function endure(home, box, faults) {
  // With a terminal it has a keeper, which starts the next daemon.
  await home.open('exec cat');
  const [flood, puppet] = [on('box', await box.open(FLOOD)), on('box', await box.puppet())];
  const dropped = [];
  const watcher = await home.view(flood).ready;
  const typist = await home.view(puppet, { keepInputMs: 600_000, onInputDropped: (bytes) => dropped.push(bytes) })
    .ready;
  let typed = '';
  const typing = setInterval(() => {
    const word = `${typed.length},`;
    typed += word;
    typist.attachment.write(word);
  }, 4);
  const arrives = (length = typed.length + 50) =>
    eventually(() => expect(puppet.input().length).toBeGreaterThan(length));
  try {
    for (const fault of faults) {
      const before = watcher.connections;
      await arrives();
      await fault();
      await eventually(() => expect(watcher.connections).toBeGreaterThan(before));
    }
    await arrives();
  } finally {
    clearInterval(typing);
  }
  await eventually(() => expect(puppet.input()).toBe(typed));
  await box.client.exec({ command: 'touch enough', cwd: box.work });
  await home.shows(flood, '^over$');
  const whole = await box.text({ id: flood.id.slice('box/'.length) }, { scrollback: true });
  await eventually(() => expect(watcher.screen.text().trimEnd()).toBe(whole));
  const numbers = whole.split('\n').slice(0, -1).map(Number);
  expect(numbers).toEqual(numbers.map((_, index) => numbers[0] + index));
  expect([dropped, isAlive(flood.pid), isAlive(puppet.pid), watcher.attachment.route]).toEqual([
    [],
    true,
    true,
    'relayed',
  ]);
}

test("over ssh, the connection, the gateway and the host's daemon are killed", async ({ home, fleet }) => {
  const box = await fleet.bySsh();
  await endure(home, box, [() => fleet.killSsh(), () => home.killDaemon(), () => box.killDaemon()]);
});

test("over a cluster of three, each end's node, the gateway and the host's daemon are killed", async ({
  home,
  fleet,
  skip,
}) => {
  need('nats-server', skip);
  const nodes = await fleet.keep(startCluster(home.root, 3));
  const box = await fleet.byNats('box', [nodes[0].url, nodes[1].url]);
  // The host finds its way to another node. Of the gateway's, it only knows the first.
  await endure(home, box, [
    () => home.killDaemon(),
    () => box.killDaemon(),
    () => nodes[1].stop(),
    () => nodes[0].stop(),
  ]);
});

test('a message that the broker loses, either way, ends the stream; and none is over its payload limit', async ({
  home,
  fleet,
}) => {
  const { port } = await fleet.nats('max_payload: 1024');
  const relays = await fleet.keep(Promise.all([startFaultyRelay(port), startFaultyRelay(port)]));
  const box = await fleet.byNats(
    'box',
    relays.map(({ url }) => url),
  );
  await endure(
    home,
    box,
    relays.map((relay) => () => relay.faults.push(() => undefined)),
  );
});

test('a viewer that reads nothing gets no connection cut, and slows nobody', async ({ home, fleet }) => {
  const nats = await fleet.nats('max_pending: 2MB');
  const box = await fleet.byNats('box', [nats.url]);
  const flood = on('box', await box.open('read go; seq -f %078.0f 210000; echo over; exec cat'));
  const window = await home.attach(flood);
  const other = await home.view(flood).ready;
  process.kill(window.pty.pid, 'SIGSTOP');
  await home.client.write(flood.id, { text: '\r' });
  await eventually(() => expect(other.screen.rows()).toContain('over'));
  process.kill(window.pty.pid, 'SIGCONT');
  await window.shows('210000\nover');
  expect([other.connections, /slow consumer/i.test(nats.log)]).toEqual([1, false]);
});

test('a host that hangs holds up no list, and the viewer is told what was not delivered', async ({ home, fleet }) => {
  home.configure('[hosts]\ntimeout = "1h"');
  const [box, lab] = [await fleet.byNats(), await fleet.bySsh('lab')];
  const puppet = on('box', await box.puppet({ name: 'held' }));
  await lab.open('exec cat', { name: 'free' });
  await lab.client.exec({ command: 'echo ran', cwd: lab.work });
  const dropped = [];
  const view = await home.view(puppet, { keepInputMs: 1, onInputDropped: (bytes) => dropped.push(bytes) }).ready;
  const names = async () =>
    (await home.client.list()).map(({ host, name, hostState }) => `${host}/${name} ${hostState}`);
  await eventually(async () => expect(await names()).toEqual(['box/held online', 'lab/free online']));
  const { pid } = (await box.client.status()).daemon;
  process.kill(pid, 'SIGSTOP');
  try {
    expect(await names()).toEqual(['box/held online', 'lab/free online']);
    expect(await home.berth(['journal'])).toMatchObject({
      stdout: expect.stringMatching(/lab\/exec .* echo ran/),
      stderr: expect.stringContaining('leaves out box'),
    });
    view.attachment.write('lost');
    await fleet.servers[0].stop();
    await eventually(() => expect(dropped).toEqual([4]));
    expect(await names()).toEqual(['box/held reconnecting', 'lab/free online']);
  } finally {
    process.kill(pid, 'SIGCONT');
  }
});
