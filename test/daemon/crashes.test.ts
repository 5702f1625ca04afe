// Invariants 2, 3 and 5: the daemon may die at any moment, and a keeper may stall or die.

import { spawn } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect } from 'vitest';
import { DIST, eventually, isAlive, newerBuild } from '../support/home.ts';
import { isolatedTest, test } from '../support/shared-daemon.ts';

const seededDelays = (count, most) => fc.sample(fc.nat(most), { seed: 7, numRuns: count, unbiased: true });
const QUERIES = '\x1b[6n\x1b]11;?\x1b\\\x1b[?u\x1b[c';
const REPLIES = '\x1b[1;1R\x1b]11;rgb:0000/0000/0000\x1b\\\x1b[?0u\x1b[?62;4;22c';

async function storedEvents(home, lastType) {
  const events = [];
  for await (const event of home.client.events({ after: 0 }))
    if (events.push(event) && event.type === lastType) return events;
}

describe('each query gets one reply, in order', () => {
  /** A last query with another reply shows that no more of the others are coming. */
  async function expectRounds(puppet, rounds, replies = REPLIES) {
    await puppet.print('\x1b[5n');
    await eventually(() => expect(puppet.input()).toBe(`${replies.repeat(rounds)}\x1b[0n`));
  }

  test.for([0, 1, 3])('with %i viewers', async (count, { home }) => {
    const puppet = await home.puppet();
    // Like real terminals, they answer whatever they are asked.
    const windows = await Promise.all(Array.from({ length: count }, () => home.attach(puppet, { answers: /./ })));
    await puppet.print(`${QUERIES}asked\r`);
    await Promise.all(windows.map((window) => window.shows('asked')));
    // These windows draw no sixel, so it is not offered while they are there.
    await expectRounds(puppet, 1, count === 0 ? REPLIES : REPLIES.replace('62;4;', '62;'));
  });

  test('through 50 reconnects', async ({ home }) => {
    const puppet = await home.puppet();
    for (let round = 0; round < 50; round++) {
      const [view] = await Promise.all([home.view(puppet).ready, puppet.print(QUERIES)]);
      view.attachment.close();
      expect(view.screen.replies).toBe('');
    }
    await expectRounds(puppet, 50);
  });

  test('across daemon kills, also one asked while no daemon runs', async ({ home }) => {
    const puppet = await home.puppet();
    await puppet.print(QUERIES);
    await Promise.all([home.killDaemon(), puppet.send(QUERIES)]);
    await home.berth(['daemon', 'stop']);
    await puppet.send(QUERIES);
    await home.killDaemon();
    await expectRounds(puppet, 3);
  });
});

describe('kill -9 of the daemon', () => {
  test('at random points of a numbered flood loses and doubles no line', async ({ home }) => {
    // Wide lines, so that checkpoints are made and replayed on the way.
    home.configure('scrollback = 100000\n[limits]\nheld_output = "256 KiB"');
    const flood =
      'n=0; while [ ! -e stop ] && [ $n -lt 99000 ]; do seq -f "%070.0f" $((n + 1)) $((n + 100)); n=$((n + 100)); sleep 0.005; done';
    const terminal = await home.open(`read go; ${flood}; echo "last $n"; read stay`);
    const window = await home.attach(terminal, { scrollback: 200_000 });
    await window.type('\r');
    for (const delay of seededDelays(10, 300)) await sleep(delay).then(() => home.killDaemon());
    writeFileSync(home.path('stop'), '');
    const last = Number((await home.shows(terminal, '(?<=last )\\d+')).match);
    await window.shows(`last ${last}`);
    for (const text of [await home.text(terminal, { scrollback: true }), window.screen.text()]) {
      const numbers = text.match(/^\d{70}$/gm).map(Number);
      expect([numbers.length, numbers.findIndex((number, i) => number !== i + 1)]).toEqual([last, -1]);
    }
    expect(await home.client.get(terminal.id)).toMatchObject({
      pid: terminal.pid,
      childAlive: true,
      screenReset: false,
    });
  });

  test('while someone types and a script writes loses and doubles no key', async ({ home }) => {
    const [typed, written] = [await home.puppet(), await home.puppet()];
    const window = await home.attach(typed);
    let isOver = false;
    async function count(send) {
      let sent = '';
      for (let n = 0; !isOver; n++, await sleep(1)) {
        sent += `${n},`;
        await send(`${n},`);
      }
      return sent;
    }
    const sending = Promise.all([
      count((text) => window.type(text)),
      count((text) => home.client.write(written.id, { text })),
    ]);
    for (const [index, delay] of [...seededDelays(8, 300)].entries()) {
      await sleep(100 + delay).then(() => home.killDaemon());
      if (index % 2 === 0) continue;
      // A window that missed every daemon would see one outage, long enough to drop its input on purpose.
      const before = typed.input().length;
      await eventually(() => expect(typed.input().length).toBeGreaterThan(before));
    }
    isOver = true;
    const sent = await sending;
    await eventually(() => expect([typed.input(), written.input()]).toEqual(sent));
  });

  isolatedTest('publishes no event twice', async ({ home }) => {
    const terminal = await home.open('read a; exit 4');
    await home.client.resize(terminal.id, { cols: 50, rows: 9 });
    await home.killDaemon();
    await home.client.keys(terminal.id, ['Enter']);
    await home.ends(terminal);
    await home.killDaemon();
    await home.client.read(terminal.id);
    await home.client.remove(terminal.id);
    const events = await storedEvents(home, 'terminal.removed');
    const happened = events.map(({ type, data }) => data.state ?? type.replace('terminal.', ''));
    expect(happened).toEqual(['opened', 'working', 'resized', 'exited', 'error', 'removed']);
  });

  test('needs no snapshot for a viewer that missed nothing', async ({ home }) => {
    const puppet = await home.puppet();
    const view = await home.view(puppet).ready;
    await puppet.print('seen\x1b[3');
    await eventually(() => expect(view.screen.rows()[0]).toBe('seen'));
    await home.killDaemon();
    await eventually(() => expect(view.connections).toBe(2));
    await puppet.print('1m too');
    await eventually(() => expect(view.screen.rows()[0]).toBe('seen too'));
    expect(view.snapshots).toBe(1);
  });

  test('midway through a kill does not stop the kill', async ({ home }) => {
    const terminal = await home.open('trap "touch hung-up" HUP TERM; echo ready; while :; do sleep 0.05; done');
    await home.shows(terminal, 'ready');
    const asker = spawn(process.execPath, [join(DIST, 'berth.cjs'), 'kill', terminal.id], { env: home.env });
    await eventually(() => home.file('hung-up'));
    asker.kill('SIGKILL');
    await home.killDaemon();
    expect((await home.ends(terminal)).exit).toEqual({ cause: 'signaled', code: null, signal: 'SIGKILL' });
  });
});

describe('while no daemon runs', () => {
  test('an exit keeps its code and its last output', async ({ home }) => {
    const terminal = await home.open('while [ ! -e go ]; do sleep 0.02; done; echo goodbye; exit 42');
    await home.berth(['daemon', 'stop']);
    writeFileSync(home.path('go'), '');
    await eventually(() => expect(isAlive(terminal.pid)).toBe(false));
    expect(await home.client.get(terminal.id)).toMatchObject({ state: 'exited', exit: { cause: 'exited', code: 42 } });
    expect(await home.text(terminal)).toBe('goodbye');
  });

  test('output is held up to the limit, and then the program waits', async ({ home }) => {
    home.configure('[limits]\nheld_output = "1 MiB"');
    const terminal = await home.open('while [ ! -e go ]; do sleep 0.02; done; exec seq -f %078.0f 100000');
    await home.berth(['daemon', 'stop']);
    writeFileSync(home.path('go'), '');
    const written = () => Number(/wchar: (\d+)/.exec(readFileSync(`/proc/${terminal.pid}/io`, 'utf8'))[1]);
    await eventually(async () => {
      const before = written();
      await sleep(200);
      expect([before > 500_000, written()]).toEqual([true, before]);
    });
    expect(written()).toBeLessThan(1_200_000);
    await home.ends(terminal);
    expect(await home.text(terminal)).toMatch(/\n0+100000$/);
  });

  test('a client drops input after a long outage, and says so', async ({ home }) => {
    const puppet = await home.puppet();
    let dropped = 0;
    const view = await home.view(puppet, { keepInputMs: 50, onInputDropped: (bytes) => (dropped += bytes) }).ready;
    await home.berth(['daemon', 'stop']);
    await view.attachment.write('stale');
    await eventually(() => expect(dropped).toBe(5));
    await home.client.status();
    await eventually(() => expect(view.connections).toBe(2));
    await view.attachment.write('fresh');
    await eventually(() => expect(puppet.input()).toBe('fresh'));
  });
});

describe('a keeper', () => {
  test('replaces a daemon that has stopped its heartbeat', async ({ home }) => {
    const terminal = await home.open('cat');
    await home.killDaemon('SIGSTOP');
    expect(await home.client.get(terminal.id)).toMatchObject({ state: 'running', pid: terminal.pid });
  });

  isolatedTest('that is slow is unreachable, and loses nothing', async ({ home }) => {
    const terminal = await home.open('echo still here; cat');
    const [keeper] = (await home.client.status()).keepers;
    process.kill(keeper.pid, 'SIGSTOP');
    await home.berth(['daemon', 'restart']);
    expect(await home.client.get(terminal.id)).toMatchObject({
      state: 'running',
      keeperAlive: true,
      keeperReachable: false,
    });
    await expect(home.client.read(terminal.id)).rejects.toMatchObject({ code: 'keeper_unreachable' });
    await home.shows(await home.open('echo works; cat'), 'works');
    const view = home.view(terminal);
    process.kill(keeper.pid, 'SIGCONT');
    await view.ready;
    await eventually(() => expect(view.screen.rows()[0]).toBe('still here'));
  });

  isolatedTest('that dies with the daemon leaves terminals lost and restartable', async ({ home }) => {
    mkdirSync(home.path('place'));
    const terminal = await home.open('echo "$WHO in $PWD"; cat', {
      name: 'job',
      cwd: home.path('place'),
      callerEnv: { ...home.env, WHO: 'opener' },
    });
    const view = await home.view(terminal).ready;
    await home.killDaemonAndKeepers();
    expect(await view.attachment.closed).toMatchObject({ reason: 'failed', error: { code: 'terminal_lost' } });
    expect(await home.client.list()).toMatchObject([
      { state: 'lost', keeperAlive: false, childAlive: false, exit: { cause: 'unknown' } },
    ]);
    const again = await home.json(['restart', 'job'], { env: { WHO: 'restarter' } });
    expect(again).toMatchObject({ id: terminal.id, name: 'job', state: 'running', epoch: 2 });
    await home.shows(terminal, `restarter in ${home.path('place')}`);
  });

  isolatedTest('of an older version serves its own terminals until the last is gone', async ({ home }) => {
    const old = await home.open('echo old; cat');
    await home.run([process.execPath, newerBuild(home, 99), 'daemon', 'restart']).exited;
    await home.open('cat');
    await home.killDaemon();
    const { keepers } = await home.client.status();
    expect(keepers.map(({ terminals }) => terminals)).toEqual([1, 1]);
    await home.shows(old, 'old');
    await home.client.kill(old.id);
    await home.client.remove(old.id);
    await eventually(() => expect(keepers.filter(({ pid }) => isAlive(pid))).toMatchObject([{ version: 99 }]));
  });
});

describe('recovery', () => {
  /** Each daemon that replays the title "poison" dies of it if the next letter of `fates` is a d, or none is left. */
  function startPoisonedDaemon(home, fates = '') {
    const [poison, count] = [home.path('poison.cjs'), home.path('daemons')];
    writeFileSync(
      poison,
      `const { encode } = TextEncoder.prototype, fs = require('node:fs');
      let fate;
      TextEncoder.prototype.encode = function (text) {
        if (!fate && text.includes('\\x1b]2;poison')) {
          fs.appendFileSync('${count}', '.');
          fate = '${fates}'[fs.statSync('${count}').size - 1] ?? 'd';
        }
        if (fate === 'd') process.kill(process.pid, 'SIGKILL');
        return encode.call(this, text);
      };`,
    );
    spawn(process.execPath, ['--require', poison, join(DIST, 'daemon.js')], { env: home.env, stdio: 'ignore' });
    return () => readFileSync(count, 'utf8').length;
  }

  isolatedTest('blames no output for deaths at a place that other daemons got past', async ({ home }) => {
    home.configure('park_after = "1h"');
    const puppet = await home.puppet();
    await home.berth(['daemon', 'stop']);
    await puppet.send('before\x1b]2;poison\x07after');
    const daemons = startPoisonedDaemon(home, 'dd-d-d-');
    for (const count of [3, 5, 7]) {
      await eventually(() => expect(daemons()).toBe(count));
      expect(await home.text(puppet)).toBe('beforeafter');
      if (count < 7) process.kill((await home.client.status()).daemon.pid, 'SIGKILL');
    }
    expect(await home.client.get(puppet.id)).toMatchObject({ screenReset: false, title: 'poison' });
  });

  isolatedTest(
    'resets the screen of a terminal whose replay keeps killing the daemon, and spares its program',
    async ({ home }) => {
      const [victim, bystander] = [await home.puppet(), await home.puppet()];
      await bystander.print('unharmed');
      await home.berth(['daemon', 'stop']);
      await victim.send('before\x1b]2;poison\x07');
      startPoisonedDaemon(home);
      await eventually(() => expect(readFileSync(join(home.dir, 'daemon.log'), 'utf8')).toContain('died twice'));
      expect(await home.client.get(victim.id)).toMatchObject({ state: 'running', pid: victim.pid, screenReset: true });
      await victim.print('after');
      await home.killDaemon();
      expect([await home.text(victim), await home.text(bystander)]).toEqual(['after', 'unharmed']);
    },
  );

  isolatedTest('finds running terminals again when the database is damaged', async ({ home }) => {
    const terminal = await home.open('echo kept; cat', { name: 'survivor' });
    await home.berth(['daemon', 'stop']);
    rmSync(join(home.dir, 'berth.db-wal'), { force: true });
    writeFileSync(join(home.dir, 'berth.db'), 'not a database, '.repeat(500));
    expect(await home.client.list()).toMatchObject([{ id: terminal.id, name: 'survivor', state: 'running' }]);
    expect(readdirSync(home.dir).filter((name) => /damaged-\d+$/.test(name))).toHaveLength(1);
  });

  isolatedTest('finds running terminals again when the sockets are removed', async ({ home }) => {
    const terminal = await home.open('echo kept; cat');
    rmSync(join(home.dir, 'run'), { recursive: true });
    await eventually(async () => expect(await home.text(terminal)).toBe('kept'));
  });

  isolatedTest('racing first starts end with one daemon, one keeper and one terminal of a name', async ({ home }) => {
    const results = await Promise.all(
      Array.from({ length: 6 }, () => home.berth(['open', '-d', '--name', 'same', '--', 'cat'])),
    );
    expect(new Set(results.map(({ code, stdout }) => `${code} ${stdout}`))).toEqual(
      new Set([`0 ${(await home.client.get('same')).id}\n`]),
    );
    expect((await home.client.status()).keepers).toMatchObject([{ terminals: 1 }]);
  });

  test('a parked terminal wakes as it was, and is listed without waking', async ({ home }) => {
    home.configure('park_after = "0ms"');
    const puppet = await home.puppet();
    await puppet.print(`${'history\r\n'.repeat(100)}\x1b]2;a title\x07\x1b[?1049hfull screen\x1b[3`);
    const { sequence } = await home.client.get(puppet.id);
    const before = (await home.view(puppet).ready).screen.state();
    home.attachments[0].close();
    await eventually(async () => expect((await home.client.get(puppet.id)).parked).toBe(true));
    await home.killDaemon();
    expect(await home.client.list()).toMatchObject([{ title: 'a title', sequence, parked: true }]);
    expect((await home.view(puppet).ready).screen.state()).toEqual(before);
    await puppet.print('1m red');
    expect(await home.text(puppet, { since: sequence, ansi: true })).toBe('\x1b[0;31m red\x1b[0m');
  });
});
