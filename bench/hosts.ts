// Other hosts, all on loopback: what relaying costs, and what a gateway pays for each host.

import { setTimeout as sleep } from 'node:timers/promises';
import type { TerminalInfo } from '../src/protocol/schemas.ts';
import { startNats, startSshd } from '../test/support/servers.ts';
import { echo, throughput } from './flow.ts';
import { loadIn } from './loads.ts';
import { simulateHosts } from './simulated-hosts.ts';
import { inRounds, median, printRow, printTitles, timed } from './statistics.ts';
import { Berth } from './subjects.ts';
import { cpuPercentOf, megabytesOf } from './usage.ts';

const HOST_COUNTS = [0, 100, 1000];
const TERMINALS_PER_HOST = 10;
/** Long enough for the gateway's own terminal to be parked, and for start-up garbage to be collected. */
const SETTLING_MS = 50_000;

async function untilOnline({ client }: Berth, count: number): Promise<void> {
  while ((await client.hosts()).filter(({ state }) => state === 'online').length <= count) await sleep(50);
}

export async function benchRelay(folder: string): Promise<void> {
  const [gateway, host] = [new Berth(`${folder}/gateway`, 'local'), new Berth(`${folder}/host`)];
  host.configure('[hosts]\ndirect = false');
  const [sshd, nats] = [await startSshd(folder, host.env, Berth.command[1]), await startNats(folder)];
  try {
    gateway.run('host', 'add', 'ssh', sshd.target, '--', '-F', sshd.config);
    gateway.run('host', 'join', nats.url, '--gateway');
    host.run('host', 'join', nats.url, '--name', 'nats', '--trust', gateway.run('host', 'key').trim());
    await untilOnline(gateway, 2);
    const subjects = [
      gateway,
      new Berth(gateway.folder, 'by ssh', 'ssh'),
      new Berth(gateway.folder, 'by NATS', 'nats'),
    ];
    const load = loadIn(folder, 'plain');
    const report = (name: string, samples: number[][]): void => {
      const [own = 0, ...relayed] = samples.map(median);
      printRow(name, own, ...relayed, ...relayed.map((figure) => figure / own));
    };
    printTitles('relayed', ...subjects.map(({ name }) => name), 'ssh / local', 'NATS / local');
    report('plain, MB/s', await inRounds(subjects, (subject) => throughput(subject, load)));
    report('echo p50, ms', await inRounds(subjects, (subject) => echo(subject)));
  } finally {
    gateway.stop();
    host.stop();
    await Promise.all([sshd.stop(), nats.stop()]);
  }
}

async function measureFleet(folder: string, count: number): Promise<void> {
  const gateway = new Berth(folder);
  const nats = await startNats(folder);
  const { id } = await gateway.open('echo a line of output; exec cat');
  await gateway.client.wait(id, { text: 'output' });
  const model: TerminalInfo = await gateway.client.get(id);
  const hosts = await simulateHosts(
    nats.url,
    count,
    Array.from({ length: TERMINALS_PER_HOST }, (_, n) => ({ ...model, id: `t${n}`, name: `shell-${n}` })),
  );
  try {
    const joinMs = await timed(() =>
      gateway.runAsync('host', 'join', nats.url, '--gateway').then(() => untilOnline(gateway, count)),
    );
    await sleep(SETTLING_MS);
    const pids = (await gateway.pids()).slice(0, 1);
    const [[load = 0], megabytes] = [await cpuPercentOf([pids], 20_000), megabytesOf(pids)];
    const ways = [() => gateway.client.listPage(), () => gateway.client.list(), () => gateway.runAsync('list')];
    const lists = (await inRounds(ways, timed)).map(median);
    if ((await gateway.client.list()).length !== 1 + count * TERMINALS_PER_HOST)
      throw new Error('terminals are missing');
    printRow(count.toLocaleString('en'), ...lists, joinMs / 1000, megabytes, load);
  } finally {
    gateway.stop();
    await hosts.close();
    await nats.stop();
  }
}

export async function benchFleet(folder: string): Promise<void> {
  printTitles(
    'simulated hosts',
    'first page of 100, ms',
    'list by API, ms',
    '`berth list`, ms',
    'until all are online, s',
    "gateway's PSS, MB",
    'its idle CPU, %',
  );
  for (const count of HOST_COUNTS) await measureFleet(`${folder}/${count}`, count);
}
