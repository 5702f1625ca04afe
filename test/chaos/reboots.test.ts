// Simulated reboots in every order, each followed by racing restores and a crash of the daemon. Only `npm run chaos` runs it.

import { mkdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { eventually, isAlive, test } from '../support/home.ts';
import { cutPower, killPrograms, processesIn, restore, signalAll } from '../support/reboot.ts';
import { installStandIn } from '../support/stand-in.ts';
import { ended, kill } from './processes.ts';
import { generator } from './random.ts';

const { seed = 1, terminals = 10, rounds = 1, kills = 0, longest = 500 } = JSON.parse(process.env.BERTH_CHAOS ?? '{}');
const isWanted = process.env.BERTH_CHAOS !== undefined && kills === 0;
/** Each is a Node process. */
const MAX_AGENTS = 6;

/** It adds a line to its file each time that it starts. */
function program(trap) {
  return async (home, name) => {
    const terminal = await home.open(`${trap}; echo >>${name}; while :; do sleep 10000 & wait; done`, { name });
    const check = (boots) => expect(home.file(name)).toBe('\n'.repeat(boots));
    return { terminal, check };
  };
}

async function shell(home, name) {
  mkdirSync(home.path(name));
  const terminal = await home.shell({ name });
  await home.client.exec({ terminal: terminal.id, command: `cd ${name}` });
  await home.client.write(terminal.id, { text: 'sleep 10000' });
  return {
    terminal,
    async check() {
      expect((await home.text(terminal)).split('\n').at(-1)).toBe('$ sleep 10000');
      expect(await home.client.get(terminal.id)).toMatchObject({ cwd: home.path(name), runningCommand: null });
    },
    async use() {
      await home.client.keys(terminal.id, ['Enter']);
      await eventually(async () => expect((await home.client.get(terminal.id)).runningCommand).not.toBeNull());
    },
  };
}

function agent(isTyped) {
  return async (home, name) => {
    const harness = { name, command: ['claude'], harness: { resume: 'claude --continue' } };
    const terminal = isTyped ? await home.shell({ name }) : await home.open(undefined, harness);
    if (isTyped) await home.client.write(terminal.id, { text: 'claude\r' });
    await eventually(async () => expect((await home.client.get(terminal.id)).agent.conversation).not.toBeNull());
    const use = () => home.client.askAgent(terminal.id, { text: `RUN echo ${name}`, timeoutMs: 120_000 });
    await use();
    const { conversation } = await home.client.transcript(terminal.id);
    const check = async () => expect((await home.client.transcript(terminal.id)).conversation).toBe(conversation);
    return { terminal, check, use };
  };
}

const PLAIN = [
  shell,
  program(':'),
  shell,
  program("trap 'exit 0' TERM HUP"),
  shell,
  program("trap 'exit 143' TERM HUP"),
];

/** Children go first, so that a shell may show its prompt before it is hung up on. */
async function stopPrograms(running, pauseMs) {
  const own = running.map(({ pid }) => pid);
  signalAll(
    processesIn(running).filter((pid) => !own.includes(pid)),
    'SIGTERM',
  );
  await sleep(pauseMs);
  for (const signal of ['SIGTERM', 'SIGHUP']) signalAll(processesIn(running), signal);
  await sleep(pauseMs);
  await killPrograms(running);
}

const REBOOTS = {
  async 'programs first'({ home, running, pause }) {
    await stopPrograms(running, pause());
    await Promise.all(running.map((terminal) => home.ends(terminal)));
    await sleep(pause());
    await cutPower(home);
  },

  async 'programs first, while the keeper starts a new daemon'({ home, running, pause }) {
    await Promise.all([home.killDaemon(), stopPrograms(running, pause())]);
    await sleep(pause());
    await cutPower(home);
  },

  async 'the daemon, the programs, the keeper'({ running, daemon, keepers, pause }) {
    signalAll([daemon.pid], 'SIGTERM');
    await ended(daemon.pid);
    await stopPrograms(running, pause());
    for (const { pid } of keepers) await kill(pid);
  },

  async 'berth first'({ running, daemon, keepers, pause }) {
    signalAll([daemon.pid], 'SIGTERM');
    await ended(daemon.pid);
    signalAll(
      keepers.map(({ pid }) => pid),
      'SIGTERM',
    );
    await Promise.all(keepers.map(({ pid }) => ended(pid)));
    await stopPrograms(running, pause());
  },

  async 'the keeper, the programs, the daemon'({ home, running, keepers, pause }) {
    for (const { pid } of keepers) await kill(pid);
    await stopPrograms(running, pause());
    await cutPower(home);
  },

  'a power cut': ({ home }) => cutPower(home),
  'berth shutdown': ({ home }) => home.stop(),
};

/** Gives the slowest answer to a request that was made meanwhile. */
async function slowestAnswerDuring(home, work) {
  let [slowest, isDone] = [0, false];
  const done = work.finally(() => (isDone = true));
  for (; !isDone; await sleep(20)) {
    const start = performance.now();
    await home.client.status();
    slowest = Math.max(slowest, performance.now() - start);
  }
  await done;
  return Math.round(slowest);
}

test.runIf(isWanted)(
  `${terminals} terminals come back from every reboot, with the seed ${seed}`,
  { timeout: rounds * 30 * 60_000 },
  async ({ home }) => {
    const random = generator(seed * 7919);
    installStandIn(home);
    if (random(2) === 0) home.configure('[restore]\nscreens = true');
    const workloads = [];
    for (let number = 0; number < terminals; number++) {
      const isAgent = number % 4 === 3 && number < 4 * MAX_AGENTS;
      const start = isAgent ? agent(number % 8 === 3) : PLAIN[number % PLAIN.length];
      workloads.push(await start(home, `t${number}`));
    }
    const killed = await home.open('exec cat', { name: 'killed' });
    await home.client.kill(killed.id);

    let boots = 1;
    const checkAll = async () => {
      for (const { terminal, check } of workloads) {
        await eventually(() => check(boots)).catch((cause) =>
          Promise.reject(new Error(`of ${terminal.name}`, { cause })),
        );
        expect(await home.client.get(terminal.id)).toMatchObject({
          name: terminal.name,
          epoch: boots,
          childAlive: true,
        });
      }
    };
    await checkAll();
    for (const [name, reboot] of Array(rounds).fill(Object.entries(REBOOTS)).flat()) {
      for (const { use } of workloads) await use?.();
      const running = (await home.client.list()).filter(({ state }) => state === 'running');
      await reboot({ home, running, ...(await home.client.status()), pause: () => random(Math.ceil(longest / 4)) });
      expect(running.filter(({ pid }) => isAlive(pid))).toEqual([]);
      expect(
        (await home.client.list()).filter(({ restorable }) => restorable).map(({ id }) => id),
        name,
      ).toEqual(running.map(({ id }) => id));

      const start = performance.now();
      if (boots++ % 2 === 1) {
        const slowest = await slowestAnswerDuring(
          home,
          home.berth(['restore', '--yes']).then(({ code }) => expect(code).toBe(0)),
        );
        console.log(
          `${name}: restored in ${Math.round(performance.now() - start)} ms; the slowest answer took ${slowest} ms`,
        );
      } else {
        const racing = Promise.all([restore(home), restore(home)]);
        await eventually(async () => expect((await home.client.status()).keepers[0].terminals).toBeGreaterThan(0));
        await home.killDaemon();
        await racing;
        await restore(home);
        console.log(`${name}: restored by two at once, through a crash of the daemon`);
      }
      await checkAll();
    }
    expect((await home.client.list()).filter(({ id, state }) => id === killed.id && state !== 'exited')).toEqual([]);
  },
);
