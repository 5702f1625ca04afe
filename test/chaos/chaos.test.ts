// Real shells, floods, viewers and agents under a seeded schedule of faults. `npm run chaos` makes it large; this is the short run.

import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect, onTestFinished } from 'vitest';
import { connect } from '../../dist/client.js';
import { readOrEmpty } from '../../src/platform/files.ts';
import { descriptors, eventually, isAlive, test } from '../support/home.ts';
import { FAULTS, killDaemon, killKeeper, SLOW_FAULTS } from './faults.ts';
import { expectOnlyItsOwn } from './processes.ts';
import { generator } from './random.ts';
import { DESCRIPTOR_FAULTS, DISK_FAULTS } from './shortages.ts';
import { firehose, persistently, WORKLOADS } from './workloads.ts';

const isLong = process.env.BERTH_CHAOS !== undefined;
const settings = JSON.parse(process.env.BERTH_CHAOS ?? '{}');
const { seed = 1, terminals = 10, rounds = 1, longest = 500 } = settings;
const { kills: daemonKills = 0, 'keeper-kills': keeperKills = 0 } = settings;
const kills = daemonKills + keeperKills;

/** Each fault once a round, in a random order; or nothing but kills. */
function scheduleOf(faults, random) {
  const shuffled = (entries) =>
    entries
      .map((entry) => [random(1e6), entry])
      .sort(([a], [b]) => a - b)
      .map(([, entry]) => entry);
  if (kills === 0) return Array.from({ length: rounds }, () => shuffled(Object.entries(faults))).flat();
  return shuffled([
    ...Array(daemonKills).fill(['kill -9 of the daemon', killDaemon]),
    ...Array(keeperKills).fill(['kill -9 of a keeper', killKeeper]),
  ]);
}

function rowsIn(folder) {
  const database = new DatabaseSync(join(folder, 'berth.db'));
  try {
    return database.prepare('SELECT terminal, command, exit_code FROM journal').all();
  } finally {
    database.close();
  }
}

async function stageOn(home) {
  const url = `unix:${(await home.client.status()).socket}`;
  const random = generator(seed * 7919);
  const stage = {
    ...{ home, url, random, longest, workloads: [], stalled: [], archives: [], pauses: [], upgrades: 0, counts: {} },
    isOver: false,
    // It starts no daemon, so berth has to come back by itself.
    client: connect({ url }),
    status: () => eventually(() => stage.client.status()),
    pick: (items) => items[random(items.length)],
    floods: () => stage.workloads.filter(({ surge }) => surge),
    journals: () => [...stage.archives, home.dir].map(rowsIn),
    view: (terminal, options) => home.view(terminal, { keepInputMs: 3_600_000, ...options }, stage.client).ready,
    count(what, number) {
      stage.counts[what] = (stage.counts[what] ?? 0) + number;
    },
    async add(start, options) {
      const workload = await start(stage, `${start.name}-${stage.workloads.length}`, options);
      stage.workloads.push(workload);
      return workload;
    },
    repeat(step, pauseMs) {
      const work = (async () => {
        for (let number = 0; !stage.isOver; await sleep(pauseMs)) await step(number++);
      })();
      // Its workload's check reports a failure.
      work.catch(() => {});
      return work;
    },
  };
  return stage;
}

async function expectNothingLeaked(home) {
  for (const attachment of home.attachments) attachment.close();
  await Promise.all(home.windows.map((window) => window.close()));
  await eventually(async () => {
    const [{ daemon, keepers }, all] = [await home.client.status(), await home.client.list()];
    expect(all.filter(({ viewers }) => viewers > 0)).toEqual([]);
    await expectOnlyItsOwn(home);
    // Node's own, and for each terminal its store, its PTY's master and its program. A keeper also has the slave.
    const running = all.filter(({ state }) => state === 'running').length;
    expect(descriptors(daemon.pid)).toBeLessThan(45 + 2 * keepers.length + 3 * running);
    for (const { pid, terminals: held } of keepers) {
      expect(descriptors(pid)).toBeLessThan(35 + 4 * held);
      expect(spawnSync('ps', ['-o', 'state=', '--ppid', `${pid}`]).stdout.toString()).not.toContain('Z');
    }
  });
}

async function expectHonestLoss(home) {
  const shell = await home.shell({ name: 'doomed' });
  expect(await home.client.exec({ terminal: shell.id, command: 'sleep 1000', timeoutMs: 500 })).toMatchObject({
    outcome: expect.not.stringMatching('exited'),
  });
  await eventually(async () => expect(await home.client.journal({ terminal: shell.id })).toHaveLength(1));
  await home.killDaemonAndKeepers();
  await eventually(async () =>
    expect(new Set((await home.client.list()).map(({ state }) => state))).toEqual(new Set(['lost'])),
  );
  expect(await home.client.journal({ terminal: shell.id })).toMatchObject([
    { command: 'sleep 1000', outcome: 'unknown' },
  ]);
  expect((await home.berth(['read', 'doomed'])).stderr).toMatch(/is lost: its keeper died/);
}

test(`${terminals} terminals come through every fault whole, with the seed ${seed}`, {
  timeout: (10 + rounds * 5 + kills / 10) * 60_000,
}, async ({ home }) => {
  const canFill = spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=64m,mode=700', 'tmpfs', home.dir]).status === 0;
  if (canFill) home.beforeRemoval.push(() => spawnSync('umount', ['--lazy', home.dir]));
  else console.log('A full disk is left out, since no tmpfs can be mounted.');
  // An idle terminal is soon checkpointed and, if unwatched, parked. A flood is checkpointed every 2.25 MiB at least.
  // A window that shows a notice is painted row by row, which would keep most stalled ones from falling behind.
  home.configure('park_after = "1s"\n[limits]\nheld_output = "256 KiB"\nlive_screens = 4\n[notify]\nterminal = "off"');
  const stage = await stageOn(home);
  onTestFinished(() => {
    stage.isOver = true;
  });
  for (let number = 0; number < terminals; number++) await stage.add(WORKLOADS[number % WORKLOADS.length]);
  if (keeperKills > 0) await stage.add(firehose);

  const faults = { ...FAULTS, ...DESCRIPTOR_FAULTS, ...(canFill && DISK_FAULTS), ...(isLong && SLOW_FAULTS) };
  const schedule = scheduleOf(faults, stage.random);
  for (const [index, [name, fault]] of schedule.entries()) {
    await sleep(stage.random(kills > 0 ? 400 : Math.min(longest, 1000)));
    if (isLong && (kills === 0 || index % 50 === 0)) console.log(`${index + 1}: ${name}`);
    await fault(stage).catch((cause) => {
      // The home is about to be removed.
      console.log(readOrEmpty(join(home.dir, 'daemon.log')).slice(-4000));
      throw new Error(`at ${index + 1}: ${name}`, { cause });
    });
    await stage.status();
    // Kills in quick succession all land in replay, and the programs would only wait.
    if (kills > 0 && stage.random(fault === killDaemon ? 4 : 40) === 0)
      await Promise.all(stage.workloads.map(({ terminal }) => persistently(() => stage.client.read(terminal.id))));
  }

  stage.isOver = true;
  await persistently(() => home.client.exec({ command: 'touch stop', cwd: home.work }));
  for (const { window } of stage.stalled) process.kill(window.pty.pid, 'SIGCONT');
  for (const { terminal, check } of stage.workloads) {
    await check().catch((cause) => Promise.reject(new Error(`of ${terminal.name}`, { cause })));
    const info = await home.client.get(terminal.id);
    stage.count('interrupted writes', info.handOvers?.interruptedWrites ?? 0);
    expect(isAlive(terminal.pid), `the program of ${terminal.name} is alive`).toBe(true);
    expect(info).toMatchObject({
      state: 'running',
      pid: terminal.pid,
      childAlive: true,
      screenReset: false,
    });
  }
  for (const { terminal, window } of stage.stalled)
    await eventually(async () => expect(window.screen.rows().join('\n').trimEnd()).toBe(await home.text(terminal)));
  await expectNothingLeaked(home);
  await expectHonestLoss(home);
  console.log(
    `${schedule.length} faults; checked ${Object.entries(stage.counts)
      .map(([what, count]) => `${count} ${what}`)
      .join(', ')}`,
  );
  const pauses = stage.pauses.map(Math.round).sort((a, b) => a - b);
  if (isLong && pauses.length > 0)
    console.log(`A hand-over took ${pauses[pauses.length >> 1]} ms at the median, and ${pauses.at(-1)} ms at most.`);
});
