// What runs while things break. Each workload knows what must be true of it afterwards.

import { existsSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { connect } from '../../dist/client.js';
import { eventually } from '../support/home.ts';

/** What berth may honestly answer while something is broken. The same request is then sent again. */
const PASSING =
  /^(daemon_unreachable|out_of_descriptors|keeper_unreachable|journal_unavailable|storage_failed|terminal_busy|not_controller|timeout)$/;

/** The default history, and a screen but for its last row. */
const KEPT_LINES = 5000 + 23;

export async function persistently(request) {
  for (; ; await sleep(50)) {
    try {
      return await request();
    } catch (error) {
      if (!PASSING.test(error.code)) throw error;
    }
  }
}

/**
 * A surge is 3 MiB: more than a viewer's credit, and than the log between two checkpoints. It redraws one row, so the
 * history from before it must come out of a checkpoint.
 */
export async function flood(stage, name, { isWatched = true } = {}) {
  const { home, client } = stage;
  const terminal = await home.open(
    `n=0
    until seq -f %070.0f $((n + 1)) $((n + 200)); n=$((n + 200)); [ -e stop ]; do
      if [ -e ${name}.surge ]; then yes "$(printf %069d%% 0)" | head -n 45000 | tr '\\n' '\\r'; rm ${name}.surge; fi
      sleep 0.4
    done
    echo "last $n"; exec cat`,
    { name },
  );
  const view = isWatched && (await stage.view(terminal));
  await eventually(async () => expect(await home.text(terminal)).toContain('\n'));
  async function readHistory() {
    const { text } = await persistently(() => client.read(terminal.id, { scrollback: true }));
    // The last row may be half written. If the cursor is below it, that is one line fewer.
    const numbers = text.split('\n').slice(0, -1).map(Number);
    const last = numbers.at(-1);
    expect(numbers.findIndex((number, index) => number !== last - numbers.length + 1 + index)).toBe(-1);
    expect(numbers.length, 'lines of history').toBeGreaterThanOrEqual(Math.min(last, KEPT_LINES - 1));
    return { text, last };
  }
  return {
    terminal,
    readHistory,
    async surge() {
      writeFileSync(home.path(`${name}.surge`), '');
      await eventually(() => expect(existsSync(home.path(`${name}.surge`))).toBe(false));
    },
    async check() {
      const printed = Number((await home.shows(terminal, '(?<=last )\\d+')).match);
      const { text, last } = await readHistory();
      expect(last).toBe(printed);
      // The rows that have ever been, also those that have left the history, are as many as were printed.
      const { place, attachment } = await home.view(terminal).ready;
      attachment.close();
      expect(place.top + (await home.client.read(terminal.id)).cursor.y).toBe(last + 1);
      if (view) await eventually(() => expect(view.screen.text().trimEnd()).toBe(text));
      stage.count('lines', last);
    },
  };
}

/** It prints without a pause, so a keeper often dies in the middle of a read. Its log must have a position for each byte. */
export async function firehose(stage, name) {
  const terminal = await stage.home.open(
    `stty raw; n=0
    until [ -e stop ]; do yes "$(printf '\\033[1m%091d\\033[m\\r' 0)" | head -n 10000; n=$((n + 1)); done
    printf '\\nlast %08d' $n; exec cat`,
    { name },
  );
  return {
    terminal,
    async check() {
      const printed = 1_000_000 * Number((await stage.home.shows(terminal, '(?<=last )\\d{8}')).match);
      expect((await stage.home.client.get(terminal.id)).sequence).toBe(printed + '\nlast 00000000'.length);
      stage.count('bytes of a firehose', printed);
    },
  };
}

/** Nobody watches it, and it prints only once it is parked. So each batch of lines goes on from a checkpoint. */
async function sleeper(stage, name) {
  const puppet = await stage.home.puppet({ name });
  const lines = [];
  let sent = 0;
  async function print() {
    const batch = Array.from({ length: 50 }, (_, index) => `${lines.length + index + 1}`);
    const bytes = `${batch.join('\r\n')}\r\n`;
    lines.push(...batch);
    sent += bytes.length;
    await puppet.send(bytes);
  }
  async function isParked() {
    const { parked, sequence } = await persistently(() => stage.client.get(puppet.id));
    return parked && sequence >= sent;
  }
  await print();
  const work = stage.repeat(async () => (await isParked()) && print(), 500);
  return {
    terminal: puppet,
    async check() {
      await work;
      await eventually(async () => expect(await isParked()).toBe(true));
      expect((await stage.home.text(puppet, { scrollback: true })).split('\n')).toEqual(lines.slice(-KEPT_LINES));
      stage.count('wakings', lines.length / 50);
    },
  };
}

/** Each query has another reply than the one before. So a second reply is a wrong one, and with none it never ends. */
async function asker(stage, name) {
  const { home } = stage;
  writeFileSync(
    home.path('ask'),
    `stty -echo -icanon; n=0 wrong=0
    ask() { x=$((++n % 70 + 1)); printf '\\e[1;%dH\\e[6n' $x; read -rd R reply; [ "$reply" = $'\\e['"1;$x" ] || wrong=$((wrong + 1)); }
    until [ -e stop ]; do ask; sleep 0.2; done
    ask; printf '\\nasked %d, wrong %d\\n' $n $wrong; exec cat`,
  );
  const terminal = await home.open('exec bash ask', { name });
  await home.client.wait(terminal.id, { idleMs: 1 });
  return {
    terminal,
    async check() {
      const ended = (timeoutMs) => home.client.wait(terminal.id, { text: 'asked \\d+, wrong \\d+', timeoutMs });
      // A keeper that dies in a write may cost one reply. berth says so, and the program is then given a wrong one.
      const { interruptedWrites = 0 } = (await home.client.get(terminal.id)).handOvers ?? {};
      const isStuck = interruptedWrites > 0 && !(await ended(10_000).catch(() => undefined))?.match;
      if (isStuck) await home.client.write(terminal.id, { text: 'R' });
      const [asked, wrong] = (await ended(120_000)).match.match(/\d+/g).map(Number);
      expect(wrong).toBe(Number(isStuck));
      stage.count('lost replies', wrong);
      stage.count('queries', asked);
    },
  };
}

async function typist(stage, name) {
  const puppet = await stage.home.puppet({ name });
  const refusals = [];
  const { attachment } = await stage.view(puppet, { onInputRefused: ({ code }) => refusals.push(code) });
  const words = [];
  const work = stage.repeat(async (number) => {
    words.push(`${number},`);
    await attachment.write(`${number},`);
  }, 100);
  return {
    terminal: puppet,
    async check() {
      await work;
      await attachment.delivered();
      // It runs no commands, so not even a blocked journal may cost it a key. A keeper's death may, if the viewer is told.
      expect(refusals.filter((code) => code !== 'input_lost')).toEqual([]);
      const missing = await eventually(() => {
        const received = new Set(puppet.input().split(/(?<=,)/));
        expect(puppet.input()).toBe(words.filter((word) => received.has(word)).join(''));
        expect(words.length - received.size).toBeLessThanOrEqual(refusals.length);
        return words.length - received.size;
      });
      stage.count('lost keys', missing);
      stage.count('keys', words.length);
    },
  };
}

const lineOf = ({ name }, number) => `echo ${number} >>${name}.ran`;
const ranIn = (home, { name }) => home.file(`${name}.ran`).trim().split('\n').map(Number);

async function expectOneRowEach(stage, terminal, ran) {
  await eventually(() => {
    const journals = stage.journals().map((rows) => rows.filter((row) => row.terminal === terminal.id));
    for (const rows of journals) expect(new Set(rows.map(({ command }) => command)).size).toBe(rows.length);
    const finished = journals.flat().flatMap(({ command, exit_code }) => (exit_code === 0 ? command : []));
    expect([...new Set(finished)].sort()).toEqual(ran.map((number) => lineOf(terminal, number)).sort());
  });
  stage.count('commands', ran.length);
}

/** `exec` gives false if it cannot be known whether the line ran. */
function commands(stage, terminal, exec) {
  const certain = [];
  const work = stage.repeat(async (number) => {
    const [command, requestId] = [lineOf(terminal, number), `${terminal.name} ${number}`];
    const unlessInterrupted = (error) => (error.code === 'input_lost' ? false : Promise.reject(error));
    if (await exec({ terminal: terminal.id, command, requestId, timeoutMs: 0 }).catch(unlessInterrupted))
      certain.push(number);
  }, 1000);
  return {
    terminal,
    async check() {
      await work;
      const ran = ranIn(stage.home, terminal);
      expect(ran).toEqual([...new Set(ran)]);
      expect(ran).toEqual(expect.arrayContaining(certain));
      await expectOneRowEach(stage, terminal, ran);
    },
  };
}

/** Types a command whenever a fault asks for one. Those that are refused must not run, and all others must. */
export async function prober(stage, name) {
  const { home, client } = stage;
  const terminal = await home.shell({ name });
  const taken = [];
  let typed = 0;
  return {
    terminal,
    /** Gives the code of the refusal, or `ran`. */
    async enter() {
      const number = typed++;
      let outcome = 'ran';
      const { attachment } = await stage.view(terminal, { onInputRefused: ({ code }) => (outcome = code) });
      await attachment.write(`${lineOf(terminal, number)}\r`);
      await attachment.delivered();
      attachment.close();
      if (outcome !== 'ran') return outcome;
      taken.push(number);
      await eventually(async () =>
        expect((await client.read(terminal.id)).text).toMatch(RegExp(`echo ${number} .*\\n\\$$`)),
      );
      return outcome;
    },
    async check() {
      expect(ranIn(home, terminal)).toEqual(taken);
      await expectOneRowEach(stage, terminal, taken);
      stage.count('refusals', typed - taken.length);
    },
  };
}

async function person(stage, name) {
  return commands(stage, await stage.home.shell({ name }), (request) => persistently(() => stage.client.exec(request)));
}

/** Its run is lost with a damaged database, and it then starts another. */
async function agent(stage, name) {
  const { client, url, home } = stage;
  const start = async () =>
    connect({ url, token: (await persistently(() => client.startRun({ name, workspaceOf: home.work }))).token });
  let run = await start();
  return commands(stage, await home.shell({ name }), async (request) => {
    try {
      for (;;) {
        const { outcome, approval } = await persistently(() => run.exec({ ...request, timeoutMs: 200 }));
        if (outcome === 'exited') return true;
        if (outcome === 'pending_approval')
          await persistently(() => client.approve(approval)).catch(({ code }) =>
            expect(code).toMatch(/already_answered|approval_not_found/),
          );
      }
    } catch (error) {
      if (error.code !== 'unauthorized') throw error;
      run = await start();
      return false;
    }
  });
}

/** Those that run from the start. */
export const WORKLOADS = [flood, asker, typist, person, agent, sleeper];
