// Reads something of many processes, and lets other work run in between.

import { setImmediate } from 'node:timers/promises';

const PROCESSES_IN_STEP = 50;

export async function readInSteps<Item>(pids: number[], read: (pid: number) => Item | Item[]): Promise<Item[]> {
  const items: Item[][] = [];
  for (const [index, pid] of pids.entries()) {
    items.push([pid].flatMap(read));
    if (index % PROCESSES_IN_STEP === 0) await setImmediate();
  }
  return items.flat();
}
