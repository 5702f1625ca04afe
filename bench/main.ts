// `npm run bench`, or with `-- PART…` only those parts.

import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { adviceFor } from '../test/support/programs.ts';
import { benchEcho, benchThroughput } from './flow.ts';
import { benchHistory } from './history.ts';
import { benchFleet, benchRelay } from './hosts.ts';
import { benchJournal } from './journal.ts';
import { benchCommands, benchFirstScreen, benchResize } from './latency.ts';
import { GRID, HISTORY } from './loads.ts';
import { benchParked, benchScale } from './scale.ts';
import { benchSearch } from './search.ts';
import { benchInterrupt } from './slow-link.ts';
import { benchSpinners } from './spinners.ts';
import { ROUNDS } from './statistics.ts';
import { runningSubjects } from './subjects.ts';

const PARTS: Record<string, (folder: string) => unknown> = {
  throughput: benchThroughput,
  echo: benchEcho,
  interrupt: benchInterrupt,
  'first-screen': benchFirstScreen,
  commands: benchCommands,
  resize: benchResize,
  spinners: benchSpinners,
  history: benchHistory,
  parked: benchParked,
  crowd: benchScale,
  search: benchSearch,
  relay: benchRelay,
  fleet: benchFleet,
  journal: benchJournal,
};

const NEEDS: Record<string, string[]> = {
  throughput: ['tmux'],
  echo: ['tmux'],
  interrupt: ['ssh', 'sshd'],
  spinners: ['tmux'],
  history: ['tmux'],
  parked: ['tmux'],
  search: ['tmux'],
  relay: ['ssh', 'sshd', 'nats-server'],
  fleet: ['nats-server'],
};

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
if (!chosen.every((name) => Object.hasOwn(PARTS, name))) {
  console.error(`Usage: npm run bench -- [PART…]\nThe parts are: ${Object.keys(PARTS).join(', ')}`);
  process.exit(2);
}
const machine = `${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.versions.node}`;
console.log(`${GRID.cols}x${GRID.rows}, ${HISTORY} lines of history, ${ROUNDS} rounds, ${machine}`);
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
for (const name of chosen) {
  const advice = NEEDS[name]?.map(adviceFor).find(Boolean);
  if (advice) {
    console.error(`\nThe part "${name}" is left out. ${advice}`);
    process.exitCode = 1;
    continue;
  }
  const folder = mkdtempSync(`${tmpdir()}/berth-bench-`);
  const cleanUp = (): void => {
    for (const subject of runningSubjects) subject.stop();
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  };
  process.once('exit', cleanUp);
  await PARTS[name]?.(folder);
  process.off('exit', cleanUp);
  cleanUp();
}
