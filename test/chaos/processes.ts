// Signals that resolve once they have taken effect, and the processes of one home.

import { readdirSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { eventually, isAlive } from '../support/home.ts';

export const ended = (pid) => eventually(() => expect(isAlive(pid), `process ${pid} is alive`).toBe(false));

export async function kill(pid) {
  process.kill(pid, 'SIGKILL');
  await ended(pid);
}

export async function stop(pid) {
  process.kill(pid, 'SIGSTOP');
  await eventually(() => expect(readFileSync(`/proc/${pid}/stat`, 'utf8')).toMatch(/\) T /));
}

/** Daemons and keepers have their home in their title. There must be none but those that it reports. */
export async function expectOnlyItsOwn(home) {
  const { daemon, keepers } = await home.client.status();
  const titled = readdirSync('/proc').filter(
    (pid) => isAlive(pid) && readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(home.dir),
  );
  expect(titled.map(Number).sort()).toEqual([daemon, ...keepers].map(({ pid }) => pid).sort());
}
