// What goes wrong with processes and files. Each fault checks that it had its effect.
// Each is over when it resolves, though berth may still be recovering from it.

import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { readOrEmpty } from '../../src/platform/files.ts';
import { eventually, Home, isAlive, newerBuild } from '../support/home.ts';
import { ended, expectOnlyItsOwn, kill, stop } from './processes.ts';
import { flood } from './workloads.ts';

const five = (start) => Promise.all(Array.from({ length: 5 }, start));

/** Resolves once `act` has led to an event of this type about the terminal. */
async function expectEvent({ client, status }, type, terminal, act) {
  const after = (await status()).lastEventId;
  await act();
  for await (const event of client.events({ after, signal: AbortSignal.timeout(60_000) }))
    if (event.type === type && event.terminal === terminal.id) return;
  throw new Error(`There was no ${type} of ${terminal.name}.`);
}

export async function killDaemon({ status }) {
  await kill((await status()).daemon.pid);
}

/** Waits until every keeper has answered this daemon, which then has the duplicates. Returns one that has terminals. */
function answeringKeeper({ client, pick }) {
  return eventually(async () => {
    const { keepers } = await client.status();
    expect(keepers.filter(({ reachable }) => !reachable)).toEqual([]);
    return pick(keepers.filter(({ terminals }) => terminals > 0));
  });
}

/** The keeper that the daemon has just started, before it has answered. */
function successorOf(daemon, known) {
  return eventually(() => {
    const children = readOrEmpty(`/proc/${daemon}/task/${daemon}/children`).split(' ').map(Number);
    const isNew = (pid) => pid && !known.includes(pid) && readOrEmpty(`/proc/${pid}/cmdline`).includes('keeper');
    expect(children.filter(isNew)).toHaveLength(1);
    return children.find(isNew);
  });
}

/** `meanwhile` gets the pids of the daemon and of the dead keeper's successor. */
async function withDeadKeeper(stage, meanwhile) {
  const { pid } = await answeringKeeper(stage);
  const { daemon, keepers, lastEventId: after } = await stage.status();
  const known = keepers.map((keeper) => keeper.pid);
  const killedAt = performance.now();
  await kill(pid);
  await meanwhile?.(daemon.pid, await successorOf(daemon.pid, known));
  await eventually(async () => {
    const now = (await stage.client.status()).keepers;
    const isNew = (keeper) => keeper.reachable && !known.includes(keeper.pid) && isAlive(keeper.pid);
    expect(now.filter(isNew), `${pid} is replaced among ${JSON.stringify(now)}`).toHaveLength(1);
  });
  if (meanwhile) return;
  for await (const { type } of stage.client.events({ after, signal: AbortSignal.timeout(60_000) }))
    if (type === 'terminal.handed_over') break;
  stage.pauses.push(performance.now() - killedAt);
}

export const killKeeper = (stage) => withDeadKeeper(stage);

/** It takes ten heartbeats. */
export const SLOW_FAULTS = {
  async 'SIGSTOP of the daemon, until a keeper replaces it'({ status }) {
    const { pid } = (await status()).daemon;
    await stop(pid);
    await ended(pid);
    expect((await status()).daemon.pid).not.toBe(pid);
  },
};

export const FAULTS = {
  'kill -9 of the daemon': killDaemon,

  'kill -9 of a keeper': killKeeper,
  'kill -9 of a keeper, and of its successor as it starts': (stage) =>
    withDeadKeeper(stage, (_, successor) => sleep(stage.random(100)).then(() => kill(successor))),
  'kill -9 of a keeper, and of the daemon as it hands over': (stage) => withDeadKeeper(stage, (daemon) => kill(daemon)),

  /** The programs print more meanwhile than a keeper sends ahead. */
  async 'kill -9 of a keeper in a flood'(stage) {
    const { surge, readHistory } = stage.pick(stage.floods());
    await Promise.all([surge(), sleep(stage.random(600)).then(() => killKeeper(stage))]);
    await readHistory();
  },

  /** The history is read at once, since a flood soon pushes a gap out of it. */
  async 'kill -9 after a checkpoint in a flood'(stage) {
    const { surge, readHistory } = stage.pick(stage.floods());
    await surge();
    await killDaemon(stage);
    await readHistory();
  },

  async 'SIGSTOP of the daemon'({ status, random, longest }) {
    const { pid } = (await status()).daemon;
    await stop(pid);
    await sleep(random(longest));
    if (isAlive(pid)) process.kill(pid, 'SIGCONT');
  },

  async 'SIGSTOP of a keeper'({ client, status, random, pick, longest }) {
    const { pid, terminals } = pick((await status()).keepers);
    const unreachable = async () => (await client.list()).filter(({ keeperReachable }) => !keeperReachable).length;
    const pauseMs = random(longest);
    await stop(pid);
    try {
      await Promise.all([
        sleep(pauseMs),
        eventually(async () => expect(await unreachable()).toBeGreaterThanOrEqual(terminals)),
      ]);
    } finally {
      process.kill(pid, 'SIGCONT');
    }
    await eventually(async () => expect(await unreachable()).toBe(0));
  },

  async 'an upgrade to a newer keeper'(stage) {
    const version = 100 + stage.upgrades++;
    expect(
      (await stage.home.run([process.execPath, newerBuild(stage.home, version), 'daemon', 'restart']).exited).code,
    ).toBe(0);
    await stage.add(flood);
    expect((await stage.status()).keepers.map((keeper) => keeper.version)).toContain(version);
  },

  async 'a viewer that vanishes'(stage) {
    const { terminal } = stage.pick(stage.floods());
    const window = await stage.home.attach(terminal);
    await expectEvent(stage, 'viewer.detached', terminal, () => kill(window.pty.pid));
  },

  /** Their flood has no other viewer that could fall behind. One stays stopped through the next faults. */
  async 'viewers that stall'(stage) {
    const { terminal, surge, readHistory } = await stage.add(flood, { isWatched: false });
    const windows = [];
    await expectEvent(stage, 'viewer.fell_behind', terminal, async () => {
      windows.push(...(await Promise.all([stage.home.attach(terminal), stage.home.attach(terminal)])));
      for (const { pty } of windows) await stop(pty.pid);
      // A window that shows an agent's request is painted row by row, and never falls behind. This viewer always does.
      await stage.home.view(terminal, { onOutput: () => new Promise(() => {}) }).ready;
      await surge();
    });
    const [woken, window] = windows;
    stage.stalled.push({ terminal, window });
    const { last } = await readHistory();
    process.kill(woken.pty.pid, 'SIGCONT');
    await woken.until(() => woken.screen.rows().some((row) => Number(row) > last + 1));
    // It would start daemons of its own build, when berth has to come back by itself, or as a newer one.
    await woken.close();
  },

  async 'a stale socket'({ home, status }) {
    const { socket, daemon } = await status();
    const server = createServer();
    await once(server.listen(home.path('stale')), 'listening');
    execFileSync('cp', ['-a', home.path('stale'), `${socket}.stale`]);
    server.close();
    renameSync(`${socket}.stale`, socket);
    await ended(daemon.pid);
  },

  /** The journal so far goes with it, so a copy is kept to count rows in. */
  async 'a damaged database'({ home, status, archives }) {
    const { pid } = (await status()).daemon;
    const [file, archive] = [join(home.dir, 'berth.db'), home.path(`archive-${archives.length}`)];
    await stop(pid);
    mkdirSync(archive);
    for (const suffix of ['', '-wal'])
      if (existsSync(file + suffix)) cpSync(file + suffix, `${archive}/berth.db${suffix}`);
    for (const suffix of ['', '-wal', '-shm']) rmSync(file + suffix, { force: true });
    writeFileSync(file, 'not a database, '.repeat(500));
    archives.push(archive);
    await kill(pid);
    await status();
    expect(readdirSync(home.dir).filter((name) => /^berth\.db\.damaged-\d+$/.test(name))).toHaveLength(archives.length);
  },

  async 'racing restarts'({ home, status }) {
    const { pid } = (await status()).daemon;
    expect(await home.berth(['daemon', 'stop'])).toMatchObject({ code: 0 });
    const pids = (await five(() => home.json(['status']))).map(({ daemon }) => daemon.pid);
    expect(new Set(pids).size).toBe(1);
    expect(pids).not.toContain(pid);
  },

  /** In a home of their own, which has no database and no keeper yet. */
  async 'racing first starts'() {
    const home = new Home();
    try {
      const results = await five(() => home.berth(['open', '-d', '--', 'cat']));
      expect(results).toMatchObject(Array(5).fill({ code: 0, stderr: '' }));
      const ids = (await home.client.list()).map(({ id }) => `${id}\n`);
      expect(ids.sort()).toEqual(results.map(({ stdout }) => stdout).sort());
      expect((await home.client.status()).keepers).toMatchObject([{ terminals: 5 }]);
      await eventually(() => expectOnlyItsOwn(home));
    } finally {
      await home.dispose();
    }
  },
};
