// A search through many full terminals: how long it takes, and what it does to typing in another.

import { setTimeout as sleep } from 'node:timers/promises';
import type { SearchRequest } from '../src/protocol/search.ts';
import { echo } from './flow.ts';
import { fullHistoryIn } from './loads.ts';
import { fill } from './scale.ts';
import { inRounds, median, percentile, printRow, printTitles, timed } from './statistics.ts';
import { Berth, Tmux } from './subjects.ts';

const TERMINALS = 200;
/** Every terminal has this in one line, near the start of its history. */
const RARE = '^1234 ';

export async function benchSearch(folder: string): Promise<void> {
  const [berth, tmux, load] = [new Berth(folder), new Tmux(folder), fullHistoryIn(folder)];
  const { client } = berth;
  async function search(request: SearchRequest, expected: number): Promise<void> {
    const { length } = await client.search(request);
    if (length !== expected) throw new Error(`${request.text} has ${length} hits, not ${expected}`);
  }
  const missing = (): Promise<void> => search({ text: 'no such text' }, 0);
  const searches: Record<string, () => unknown> = {
    'text that none has': missing,
    'common text': () => search({ text: 'error' }, TERMINALS),
    'a regular expression': () => search({ text: RARE, regex: true }, TERMINALS),
  };
  try {
    berth.configure(`park_after = "1h"\n[limits]\nlive_screens = ${2 * TERMINALS}`);
    await fill(berth, load, TERMINALS);
    for (let number = 0; number < TERMINALS; number++) tmux.open(`cat ${load.path}; exec cat`);
    await sleep(5000);
    const panes = tmux.run('list-panes', '-a', '-F', '#{pane_id}').trim().split('\n');
    const capture = panes.flatMap((pane) => ['capture-pane', '-p', '-J', '-S', '-', '-t', pane, ';']);
    const [peer = []] = await inRounds([tmux], () => timed(() => tmux.run(...capture).includes('no such text')), 1);

    printTitles(`a search of ${TERMINALS} full terminals`, 'ms', `${tmux.name}, by capture-pane`, 'berth / tmux');
    for (const state of ['live', 'parked']) {
      const times = (await inRounds(Object.values(searches), timed)).map(median);
      for (const [index, name] of Object.keys(searches).entries())
        printRow(`${name}, ${state}`, times[index] ?? 0, median(peer), (times[index] ?? 0) / median(peer));
      berth.configure('park_after = "1s"');
      while ((await client.list()).some(({ parked }) => !parked)) await sleep(500);
    }

    const quiet = await echo(berth);
    let isTyping = true;
    const searching = (async () => {
      while (isTyping) await missing();
    })();
    const busy = await echo(berth).finally(() => (isTyping = false));
    await searching;
    printTitles('echo in another terminal, ms', 'with no search', 'during searches', 'ratio');
    for (const share of [0.5, 0.99]) {
      const [alone, beside] = [percentile(quiet, share), percentile(busy, share)];
      printRow(`p${100 * share}`, alone, beside, beside / alone);
    }
  } finally {
    berth.stop();
    tmux.stop();
  }
}
