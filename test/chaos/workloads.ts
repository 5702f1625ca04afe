// What runs while things break. Each workload knows what must be true of it afterwards.

import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { connect } from '../../dist/client.js';
import { eventually } from '../support/home.ts';

/** What berth may honestly answer while something is broken. The same request is then sent again. */
const PASSING =
  /^(daemon_unreachable|keeper_unreachable|journal_unavailable|storage_failed|terminal_busy|not_controller|timeout)$/;

export async function persistently(request) {
  for (; ; await sleep(50)) {
    try {
      return await request();
    } catch (error) {
      if (!PASSING.test(error.code)) throw error;
    }
  }
}

async function flood(stage, name) {
  const { home } = stage;
  const terminal = await home.open(
    'n=0; until [ -e stop ]; do seq -f "%070.0f" $((n + 1)) $((n + 200)); n=$((n + 200)); sleep 0.4; done; echo "last $n"; exec cat',
    { name },
  );
  const view = await stage.view(terminal);
  stage.floods.push(terminal);
  return {
    terminal,
    async check() {
      const last = Number((await home.shows(terminal, '(?<=last )\\d+')).match);
      const text = await home.text(terminal, { scrollback: true });
      const numbers = text.split('\n').slice(0, -1).map(Number);
      expect(numbers.findIndex((number, index) => number !== last - numbers.length + 1 + index)).toBe(-1);
      // The rows that have ever been, also those that have left the history, are as many as were printed.
      const { place, attachment } = await home.view(terminal).ready;
      attachment.close();
      expect(place.top + (await home.client.read(terminal.id)).cursor.y).toBe(last + 1);
      await eventually(() => expect(view.screen.text().trimEnd()).toBe(text));
      stage.count('lines', last);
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
      const [asked, wrong] = (await home.shows(terminal, 'asked \\d+, wrong \\d+')).match.match(/\d+/g).map(Number);
      expect(wrong).toBe(0);
      stage.count('queries', asked);
    },
  };
}

async function typist(stage, name) {
  const puppet = await stage.home.puppet({ name });
  let refusals = 0;
  const { attachment } = await stage.view(puppet, { onInputRefused: () => refusals++ });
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
      // What is refused while the journal is blocked is said to be. Nothing else may be missing.
      await eventually(() => expect(puppet.input().split(',').length - 1).toBe(words.length - refusals));
      const numbers = puppet.input().split(',').slice(0, -1).map(Number);
      expect(numbers.findIndex((number, index) => number <= numbers[index - 1])).toBe(-1);
      stage.count('keys', words.length);
    },
  };
}

/** `exec` gives false if it cannot be known whether the line ran. */
function commands(stage, terminal, exec) {
  const { name } = terminal;
  const line = (number) => `echo ${number} >>${name}.ran`;
  const certain = [];
  const work = stage.repeat(async (number) => {
    if (await exec({ terminal: terminal.id, command: line(number), requestId: `${name} ${number}`, timeoutMs: 0 }))
      certain.push(number);
  }, 1000);
  return {
    terminal,
    async check() {
      await work;
      const ran = stage.home.file(`${name}.ran`).trim().split('\n').map(Number);
      expect(ran).toEqual([...new Set(ran)]);
      expect(ran).toEqual(expect.arrayContaining(certain));
      await eventually(() => {
        const journals = stage.journals().map((rows) => rows.filter((row) => row.terminal === terminal.id));
        for (const rows of journals) expect(new Set(rows.map(({ command }) => command)).size).toBe(rows.length);
        const finished = journals.flat().flatMap(({ command, exit_code }) => (exit_code === 0 ? command : []));
        expect([...new Set(finished)].sort()).toEqual(ran.map(line).sort());
      });
      stage.count('commands', ran.length);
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

export const WORKLOADS = { flood, asker, typist, person, agent };
