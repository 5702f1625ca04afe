// `npm run bench`: output throughput and keystroke echo, beside tmux and a bare PTY in the same run.
// Then the journal. `npm run bench -- terminals` or `-- journal` runs one part.
// Subjects take turns within each round, so that a change in the machine's load falls on all alike.

import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { benchJournal } from './journal.ts';
import { GRID, generateLoad, HISTORY, LOAD_NAMES } from './loads.ts';
import { type Subject, subjectsIn } from './subjects.ts';

const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 5);
const KEYS_IN_ROUND = 200;
const BETWEEN_KEYS_MS = 5;
/** tmux drops the oldest tenth of its history at a time, so this much is certain to be held. */
const CHECKED_LINES = HISTORY * 0.9;

const folder = mkdtempSync(`${tmpdir()}/berth-bench-`);
const subjects = subjectsIn(folder);

function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)] ?? Number.NaN;
}

async function inRounds(measure: (subject: Subject) => Promise<number[]>): Promise<number[][]> {
  const samples = subjects.map((): number[] => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, subject] of subjects.entries()) samples[index]?.push(...(await measure(subject)));
  }
  return samples;
}

/** Megabytes a second, until the window has the line after the load. */
async function throughput(subject: Subject, load: string, isLines: boolean): Promise<number[]> {
  const window = subject.show(
    'load',
    `stty -echo; echo READY; read go; cat ${folder}/load; printf '\\nFINISHED'; read stay`,
  );
  await window.time('', 'READY');
  const ms = await window.time('\r', 'FINISHED');
  const kept = subject
    .end('load')
    ?.match(/^\d+(?= )/gm)
    ?.slice(-CHECKED_LINES);
  await window.close();
  const last = load.split('\n').length - 2;
  const isWhole =
    kept?.length === CHECKED_LINES && kept.every((number, i) => Number(number) === last - CHECKED_LINES + 1 + i);
  if (isLines && kept && !isWhole) throw new Error(`${subject.name} lost lines from its history`);
  return [Buffer.byteLength(load) / 1000 / ms];
}

/** Milliseconds from each key to its echo by a program in raw mode. */
async function echo(subject: Subject, floods: boolean): Promise<number[]> {
  const flood = floods ? subject.show('flood', `while cat ${folder}/load; do :; done`) : undefined;
  const window = subject.show('echo', 'stty raw -echo; echo READY; cat');
  await window.time('', 'READY');
  const samples: number[] = [];
  for (let key = 0; key < KEYS_IN_ROUND; key++) {
    await sleep(BETWEEN_KEYS_MS);
    // Characters that no escape sequence of a redraw holds.
    const character = '%&*'.charAt(key % 3);
    samples.push(await window.time(character, character));
  }
  subject.end('echo');
  if (flood) subject.end('flood');
  await Promise.all([window.close(), flood?.close()]);
  return samples;
}

/** Gives berth's figure over tmux's. */
function report(measure: string, figures: number[], digits: number): number {
  const ratio = (figures[0] ?? 0) / (figures[1] ?? 0);
  console.log(`| ${measure} | ${figures.map((figure) => figure.toFixed(digits)).join(' | ')} | ${ratio.toFixed(2)} |`);
  return ratio;
}

async function benchTerminals(): Promise<void> {
  const machine = `${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.versions.node}`;
  console.log(`${GRID.cols}x${GRID.rows}, ${HISTORY} lines of history, ${ROUNDS} rounds, ${machine}\n`);
  console.log(`| measure | ${subjects.map(({ name }) => name).join(' | ')} | berth / tmux |\n|---|---|---|---|---|`);
  let product = 1;
  for (const name of LOAD_NAMES) {
    const load = generateLoad(name);
    writeFileSync(`${folder}/load`, load);
    const samples = await inRounds((subject) => throughput(subject, load, load.endsWith('\n')));
    product *= report(
      `${name}, MB/s`,
      samples.map((values) => percentile(values, 0.5)),
      1,
    );
  }
  console.log(`| geometric mean | | | | ${(product ** (1 / LOAD_NAMES.length)).toFixed(2)} |`);

  writeFileSync(`${folder}/load`, generateLoad('plain'));
  const quiet = await inRounds((subject) => echo(subject, false));
  report(
    'echo p50, ms',
    quiet.map((values) => percentile(values, 0.5)),
    2,
  );
  const busy = await inRounds((subject) => echo(subject, true));
  report(
    'echo p99 beside a flood, ms',
    busy.map((values) => percentile(values, 0.99)),
    2,
  );
}

const [part] = process.argv.slice(2);
try {
  if (part !== 'journal') await benchTerminals();
  if (part !== 'terminals') benchJournal(folder);
} finally {
  for (const subject of subjects) subject.stop();
  rmSync(folder, { recursive: true });
}
