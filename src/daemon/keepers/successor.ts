// Starts a keeper in the place of one that has died, under the same id, socket and lock.

import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { platform } from '../../platform/index.ts';
import { type EntryPoint, inheritanceArguments } from '../../protocol/keeper.ts';

export interface Succession {
  /** How to start a keeper with the dead one's socket and lock, and how to start a daemon. */
  keeper: EntryPoint;
  daemon: EntryPoint;
  lockPath: string;
  launches: number[][];
  /** How many successors have failed to answer. Each is started in the next of the system's ways. */
  attempt: number;
}

/** The successor inherits all that it needs, so once this has resolved, the daemon may die too. */
export async function startSuccessor({ keeper, daemon, lockPath, launches, attempt }: Succession): Promise<void> {
  const lock = platform.lockAt(lockPath);
  if (!lock.take() || lock.descriptor === undefined) return;
  try {
    const inherited = inheritanceArguments.encode({ lock: lock.descriptor, entry: daemon, launches });
    // The dead keeper's systemd scope lives on with its programs, so the name must be new.
    const name = `berth-keeper-${randomBytes(4).toString('hex')}`;
    const ways = platform.detachedEntryPoints({ ...keeper, args: [...keeper.args, ...inherited] }, name);
    await once(
      platform.startDetached(ways[attempt % ways.length] ?? keeper, [lock.descriptor, ...launches.flat()]),
      'spawn',
    );
  } finally {
    lock.close();
  }
}
