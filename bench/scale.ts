// Many terminals at once: what they cost when parked, and how that grows with their number.

import { setTimeout as sleep } from 'node:timers/promises';
import type { TerminalInfo } from '../src/protocol/schemas.ts';
import { fullHistoryIn, HISTORY, type Load } from './loads.ts';
import { inRounds, median, printRow, printTitles, timed } from './statistics.ts';
import { Berth, Tmux } from './subjects.ts';
import { cpuPercentOf, megabytesOf, peakMegabytesOf } from './usage.ts';

const PARKED = 200;
const QUIET_MS = 90_000;
const IDLE_MS = 30_000;
const COUNTS = [100, 1000];

const filling = ({ path }: Load): string => `cat ${path}; echo FULL; exec cat`;

/** Opens them all at once and reads none of them meanwhile, as in a real burst. */
export async function fill(berth: Berth, load: Load, count: number): Promise<string[]> {
  const opened = await Promise.all(Array.from({ length: count }, () => berth.open(filling(load))));
  const ids = opened.map(({ id }) => id);
  const isFilling = ({ id, lastLine }: TerminalInfo): boolean => lastLine !== 'FULL' && ids.includes(id);
  while ((await berth.client.list()).some(isFilling)) await sleep(10 * count);
  return ids;
}

export async function benchParked(folder: string): Promise<void> {
  const [berth, tmux, load] = [new Berth(folder), new Tmux(folder), fullHistoryIn(folder)];
  try {
    const ids = await fill(berth, load, PARKED);
    for (let number = 0; number < PARKED; number++) tmux.open(filling(load));
    const groups = [await berth.pids(), [tmux.pid]];
    await sleep(QUIET_MS);
    const report = (name: string, [own = 0, peer = 0]: number[]): void =>
      printRow(name, own, peer, peer ? own / peer : '');
    printTitles(`${PARKED} full terminals`, 'berth', tmux.name, 'berth / tmux');
    report(`PSS after ${QUIET_MS / 1000} s, MB`, groups.map(megabytesOf));
    report('peak resident size, MB', groups.map(peakMegabytesOf));
    const [own = 0, peer = 0] = await cpuPercentOf(groups, IDLE_MS);
    printRow('idle CPU, % of a core', own, peer, '');
    for (const id of ids) {
      const lines = (await berth.client.read(id, { scrollback: true })).text.split('\n').length;
      if (lines < HISTORY) throw new Error(`${id} has only ${lines} lines`);
    }
  } finally {
    berth.stop();
    tmux.stop();
  }
}

async function measureScale(folder: string, count: number): Promise<Record<string, number>> {
  const berth = new Berth(folder);
  berth.configure(`[limits]\nterminals = ${count}\nterminals_per_workspace = ${count}\n`);
  try {
    await berth.client.status();
    const load = fullHistoryIn(folder);
    const fillMs = await timed(() => fill(berth, load, count));
    while ((await berth.client.list()).some(({ parked }) => !parked)) await sleep(10 * count);
    await sleep(IDLE_MS / 2);
    const pids = await berth.pids();
    const [lists = []] = await inRounds([berth], ({ client }) => timed(() => client.list()), 15);
    return {
      'opening and filling them, s': fillMs / 1000,
      'a list over the API, ms': median(lists),
      'PSS once parked, MB': megabytesOf(pids),
      'peak resident size, MB': peakMegabytesOf(pids),
      'from kill -9 of the daemon to a list, ms': await timed(
        () => process.kill(pids[0] ?? 0, 'SIGKILL') && berth.client.list(),
      ),
      'ending them all, s': (await timed(() => berth.stop())) / 1000,
    };
  } finally {
    berth.stop();
  }
}

export async function benchScale(folder: string): Promise<void> {
  const results = [];
  for (const count of COUNTS) results.push(await measureScale(`${folder}/${count}`, count));
  const [few = {}, many = {}] = results;
  printTitles('full terminals', ...COUNTS.map((count) => count.toLocaleString('en')), 'growth');
  for (const [name, figure] of Object.entries(few)) printRow(name, figure, many[name] ?? 0, (many[name] ?? 0) / figure);
}
