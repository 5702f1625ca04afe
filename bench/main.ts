// `npm run bench`, or with `-- PART…` only those parts.

import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { benchCommands, benchFirstScreen, benchResize } from './answers.ts';
import { benchCrowd, benchParked } from './crowds.ts';
import { ROUNDS } from './figures.ts';
import { benchEcho, benchThroughput } from './flow.ts';
import { benchFleet, benchRelay } from './hosts.ts';
import { benchJournal } from './journal.ts';
import { GRID, HISTORY } from './loads.ts';
import { benchInterrupt } from './slow-link.ts';

const PARTS: Record<string, (folder: string) => unknown> = {
  throughput: benchThroughput,
  echo: benchEcho,
  interrupt: benchInterrupt,
  'first-screen': benchFirstScreen,
  commands: benchCommands,
  resize: benchResize,
  parked: benchParked,
  crowd: benchCrowd,
  relay: benchRelay,
  fleet: benchFleet,
  journal: benchJournal,
};

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
if (!chosen.every((name) => Object.hasOwn(PARTS, name)))
  throw new Error(`The parts are: ${Object.keys(PARTS).join(', ')}`);
const machine = `${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.versions.node}`;
console.log(`${GRID.cols}x${GRID.rows}, ${HISTORY} lines of history, ${ROUNDS} rounds, ${machine}`);
for (const name of chosen) {
  const folder = mkdtempSync(`${tmpdir()}/berth-bench-`);
  try {
    await PARTS[name]?.(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
