// What goes wrong. Each is over when it resolves, though berth may still be recovering from it.

import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { descriptors, eventually, isAlive, newerBuild } from '../support/home.ts';

async function paused(pid, ms) {
  process.kill(pid, 'SIGSTOP');
  await sleep(ms);
  if (isAlive(pid)) process.kill(pid, 'SIGCONT');
}

async function starved(pid, ms) {
  const limit = (soft) => spawnSync('prlimit', ['--pid', `${pid}`, `--nofile=${soft}:`]);
  const before = execFileSync('prlimit', ['--pid', `${pid}`, '--nofile', '--output=SOFT', '--noheadings'])
    .toString()
    .trim();
  expect(limit(Math.min(descriptors(pid), 16)).status).toBe(0);
  await sleep(ms);
  limit(before);
}

export const FAULTS = {
  async 'kill -9 of the daemon'({ status }) {
    const { pid } = (await status()).daemon;
    process.kill(pid, 'SIGKILL');
    await eventually(() => expect(isAlive(pid)).toBe(false));
  },

  /** Past ten seconds a keeper replaces it. */
  async 'SIGSTOP of the daemon'({ status, random, longest }) {
    await paused((await status()).daemon.pid, random(longest));
  },

  async 'SIGSTOP of a keeper'({ status, random, pick, longest }) {
    await paused(pick((await status()).keepers).pid, random(longest));
  },

  async 'an upgrade to a newer keeper'(stage) {
    const version = 100 + stage.upgrades++;
    expect(
      (await stage.home.run([process.execPath, newerBuild(stage.home, version), 'daemon', 'restart']).exited).code,
    ).toBe(0);
    await stage.add('flood');
    expect((await stage.status()).keepers.map((keeper) => keeper.version)).toContain(version);
  },

  async 'a viewer that vanishes'({ home, floods, pick }) {
    const window = await home.attach(pick(floods));
    process.kill(window.pty.pid, 'SIGKILL');
    await window.exited;
  },

  /** It stays stopped through the next faults. */
  async 'a viewer that stalls'({ home, floods, pick, stalled }) {
    const terminal = pick(floods);
    const window = await home.attach(terminal);
    process.kill(window.pty.pid, 'SIGSTOP');
    stalled.push({ terminal, window });
  },

  async 'a full disk'({ home, random, longest, status }) {
    const hog = join(home.dir, 'hog');
    expect(spawnSync('dd', ['if=/dev/zero', `of=${hog}`, 'bs=1M']).stderr.toString()).toContain('No space left');
    await sleep(random(longest));
    if (random(2)) process.kill((await status()).daemon.pid, 'SIGKILL');
    await sleep(1000);
    rmSync(hog);
  },

  async 'a stale socket'({ home, status }) {
    const { socket } = await status();
    const server = createServer();
    await once(server.listen(home.path('stale')), 'listening');
    execFileSync('cp', ['-a', home.path('stale'), `${socket}.stale`]);
    server.close();
    renameSync(`${socket}.stale`, socket);
  },

  /** The journal so far goes with it, so a copy is kept to count rows in. */
  async 'a damaged database'({ home, status, archives }) {
    const { pid } = (await status()).daemon;
    const [file, archive] = [join(home.dir, 'berth.db'), home.path(`archive-${archives.length}`)];
    process.kill(pid, 'SIGSTOP');
    await eventually(() => expect(execFileSync('ps', ['-o', 'state=', '-p', `${pid}`]).toString()).toMatch(/^T/));
    mkdirSync(archive);
    for (const suffix of ['', '-wal'])
      if (existsSync(file + suffix)) cpSync(file + suffix, `${archive}/berth.db${suffix}`);
    for (const suffix of ['', '-wal', '-shm']) rmSync(file + suffix, { force: true });
    writeFileSync(file, 'not a database, '.repeat(500));
    archives.push(archive);
    process.kill(pid, 'SIGKILL');
  },

  async 'racing first starts'({ home }) {
    await home.berth(['daemon', 'stop']);
    const statuses = await Promise.all(Array.from({ length: 5 }, () => home.json(['status'])));
    expect(new Set(statuses.map(({ daemon }) => daemon.pid)).size).toBe(1);
  },

  async 'no descriptors left'({ status, random, pick, longest }) {
    const { daemon, keepers } = await status();
    await Promise.all([daemon, pick(keepers)].map(({ pid }) => starved(pid, random(longest))));
  },
};
