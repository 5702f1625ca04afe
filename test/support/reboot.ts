// What a reboot does to one home's processes.

import { readdirSync } from 'node:fs';
import { expect } from 'vitest';
import { readOrEmpty } from '../../src/platform/files.ts';
import { eventually, isAlive } from './home.ts';

/** The processes in these terminals' sessions. */
export function processesIn(terminals) {
  const sessions = terminals.map(({ pid }) => `${pid}`);
  const sessionOf = (pid) => readOrEmpty(`/proc/${pid}/stat`).replace(/.*\) /s, '').split(' ')[3];
  return readdirSync('/proc')
    .filter((pid) => Number(pid) && sessions.includes(sessionOf(pid)) && isAlive(pid))
    .map(Number);
}

export function signalAll(pids, signal) {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch {
      // It has ended with another.
    }
  }
}

export async function killPrograms(terminals) {
  await eventually(() => {
    const left = processesIn(terminals);
    signalAll(left, 'SIGKILL');
    expect(left).toEqual([]);
  });
}

/** A power cut. The next call starts a daemon. */
export async function cutPower(home) {
  const all = await home.everywhere.list();
  await home.killDaemonAndKeepers();
  await killPrograms(all.filter(({ state, host }) => state === 'running' && host === 'local'));
}

/** Gives the results by the terminals' names. */
export async function restore(home, request = {}) {
  const terminals = (await home.everywhere.list()).filter(({ restorable }) => restorable);
  const results = await home.everywhere.restoreAll(terminals, { callerEnv: home.env, ...request });
  return Object.fromEntries(results.map((result) => [result.name, result]));
}
