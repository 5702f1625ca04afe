// A working day: many terminals with full history, in each of which an agent redraws its spinner. One is attached.

import { closeSync, constants, openSync, readFileSync, writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { fullHistoryIn, GRID } from './loads.ts';
import { printRow, printTitles, ROUNDS } from './statistics.ts';
import { Berth, Tmux } from './subjects.ts';
import { cpuPercentOf, megabytesOf } from './usage.ts';

const TERMINALS = 30;
const FRAME_MS = 100;
/** Long enough, at the usual number of rounds, for every buffer of recent output to fill. */
const WARM_UP_MS = ROUNDS * 24_000;
const MEASURED_MS = 20_000;

const GLYPHS = '·✢✳✶✻✽';
const RULE = `\x1b[2m${'─'.repeat(GRID.cols)}\x1b[0m`;

/** A status line above an input box. Like many agents, it erases and draws all of that for each frame. */
function frame(number: number): string {
  const status = `\x1b[38;5;174m${GLYPHS[number % GLYPHS.length]} Compiling…\x1b[0m \x1b[2m(${7 * number} tokens)\x1b[0m`;
  const rows = [status, '', RULE, '> ', RULE, '\x1b[2m  ? for shortcuts\x1b[0m'];
  return `\x1b[?2026h${'\x1b[2K\x1b[1A'.repeat(rows.length - 1)}\x1b[2K\x1b[G${rows.join('\n')}\x1b[?2026l`;
}

/** Draws on each tty from this process, so that no other competes for the cores. Returns a function that stops it. */
async function spin(ttys: string[]): Promise<() => void> {
  const stops: (() => void)[] = [];
  for (const path of ttys) {
    const tty = openSync(path, constants.O_WRONLY | constants.O_NOCTTY);
    let frames = 0;
    const timer = setInterval(() => writeSync(tty, frame(frames++)), FRAME_MS);
    stops.push(() => {
      clearInterval(timer);
      closeSync(tty);
    });
    // Real agents do not draw in step.
    await sleep(FRAME_MS / TERMINALS);
  }
  return () => {
    for (const stop of stops) stop();
  };
}

export async function benchSpinners(folder: string): Promise<void> {
  const [berth, tmux, { path }] = [new Berth(folder), new Tmux(folder), fullHistoryIn(folder)];
  const line = `cat ${path}; tty >>${folder}/ttys; echo FULL; exec cat`;
  const windows = [berth.show('attached', line), tmux.show('attached', line)];
  try {
    for (const window of windows) await window.time('', ' ');
    for (let count = 1; count < TERMINALS; count++) {
      await berth.open(line);
      tmux.open(line);
    }
    const ttys = (): string[] => readFileSync(`${folder}/ttys`, 'utf8').trim().split('\n');
    while (ttys().length < 2 * TERMINALS) await sleep(100);
    const stop = await spin(ttys());
    const groups = [await berth.pids(), [tmux.pid]].map((pids, index) => [...pids, windows[index]?.pid ?? 0]);
    groups.push(...(groups[0] ?? []).map((pid) => [pid]));
    await sleep(WARM_UP_MS);
    const cpu = await cpuPercentOf(groups, MEASURED_MS);
    const memory = groups.map(megabytesOf);
    stop();
    const report = (name: string, [own = 0, peer = 0, ...each]: number[]): void =>
      printRow(name, own, peer, own / peer, ...each);
    printTitles(`${TERMINALS} spinners`, 'berth', tmux.name, 'berth / tmux', 'daemon', 'keeper', 'attach');
    report('PSS, MB', memory);
    report('CPU, % of a core', cpu);
    const drawn = (await berth.client.list()).filter(({ lastLine }) => lastLine.includes('for shortcuts'));
    if (drawn.length < TERMINALS) throw new Error(`Only ${drawn.length} terminals show their spinner`);
  } finally {
    berth.stop();
    tmux.stop();
    await Promise.all(windows.map((window) => window.close()));
  }
}
