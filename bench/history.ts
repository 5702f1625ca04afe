// One terminal with the longest history that berth allows: what that costs, and how long a resize takes.

import { setTimeout as sleep } from 'node:timers/promises';
import { GRID, loadIn } from './loads.ts';
import { fill } from './scale.ts';
import { inRounds, median, printRow, printTitles, timed } from './statistics.ts';
import { Berth, Tmux } from './subjects.ts';
import { megabytesOf } from './usage.ts';

const LINES = 100_000;
/** Long enough for a checkpoint and a collection, and too short for parking. */
const SETTLE_MS = 15_000;

export async function benchHistory(folder: string): Promise<void> {
  const [berth, tmux, load] = [new Berth(folder), new Tmux(folder), loadIn(folder, '256-colour', 170 * LINES)];
  berth.configure(`scrollback = ${LINES}`);
  try {
    await berth.open('cat');
    tmux.run('start-server', ';', 'set', '-g', 'history-limit', `${LINES}`);
    const groups = [await berth.pids(), [tmux.pid]];
    await sleep(SETTLE_MS);
    const before = groups.map(megabytesOf);
    tmux.open(`cat ${load.path}; exec cat`);
    const [id = ''] = await fill(berth, load, 1);
    await sleep(SETTLE_MS);
    const added = groups.map((pids, index) => megabytesOf(pids) - (before[index] ?? 0));

    // Each resize is followed by a read, which cannot be answered before it is done.
    const resizes = [
      (cols: number) => berth.client.resize(id, { ...GRID, cols }).then(() => berth.client.read(id)),
      (cols: number) => tmux.run('resize-window', '-x', `${cols}`, ';', 'capture-pane', '-p'),
    ];
    const times = await inRounds(resizes, async (resize) => [
      await timed(() => resize(50)),
      await timed(() => resize(GRID.cols)),
    ]);
    const report = (name: string, [own = 0, peer = 0]: number[]): void => printRow(name, own, peer, own / peer);
    printTitles(`${LINES.toLocaleString('en')} lines of history`, 'berth', tmux.name, 'berth / tmux');
    report('added PSS, MB', added);
    report('a resize, ms', times.map(median));
  } finally {
    berth.stop();
    tmux.stop();
  }
}
