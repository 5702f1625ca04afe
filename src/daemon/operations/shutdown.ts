// `shutdown`: ends every terminal, and forgets all but those that can be restored.

import { setTimeout as sleep } from 'node:timers/promises';
import { TranscriptFollower } from '../agents/transcript-follower.ts';
import type { Approvals } from '../approvals/approvals.ts';
import type { KeeperPool } from '../keepers/pool.ts';
import { RecordingObserver } from '../recordings/recording-observer.ts';
import { isRestorable } from '../restore/interruption-rules.ts';
import type { Interruptions } from '../restore/interruptions.ts';
import type { SavedScreens } from '../restore/saved-screens.ts';
import { StatusMonitor } from '../status/monitor.ts';
import type { Registry } from '../terminals/registry.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { survivorsOf, type TerminalKiller } from './killer.ts';

export interface ShutdownDependencies {
  registry: Registry;
  keepers: KeeperPool;
  killer: TerminalKiller;
  approvals: Approvals;
  interruptions: Interruptions;
  screens: SavedScreens;
}

/** A keeper that does not answer must not hold the shutdown up. */
const LAST_LOOK_MS = 1000;

/** Brings a terminal's record up to date with its last output. */
async function lastLook({ features, record }: Terminal): Promise<void> {
  await features.get(StatusMonitor).summarizeInTime();
  if (record.agent) await features.get(TranscriptFollower).catchUp();
}

/** With `force` there is no grace, and it goes on even if something will not end. */
export async function endEverything(
  { registry, keepers, killer, approvals, interruptions, screens }: ShutdownDependencies,
  force: boolean,
): Promise<void> {
  for (const item of approvals.pending()) approvals.abandon(item);
  if (force) keepers.killUnreachable();
  interruptions.tick(Date.now());
  await Promise.race([Promise.allSettled(registry.running().map(lastLook)), sleep(LAST_LOOK_MS)]);
  await screens.saveAll();
  const waiting = registry.all().filter(({ record }) => isRestorable(record));
  const survivors = await Promise.all(waiting.map(survivorsOf));
  const finished = new Set(waiting.filter((_, index) => survivors[index]?.length === 0));
  // A terminal that someone is killing stays ended.
  const kept = new Set([...waiting, ...registry.running().filter(({ record }) => !record.kill)]);
  for (const terminal of kept) if (terminal.isRunning) terminal.update({ isShutDown: true });
  const unfinished = registry
    .all()
    .filter(({ record }) => record.state !== 'exited' || record.kill?.isDone === false || record.sharedServers)
    .filter((terminal) => !finished.has(terminal));
  // Their screens are about to be dropped, so their last output is not worth waking them.
  for (const { launch } of force ? unfinished : [])
    if (launch?.isParked && !launch.hasBacklog && !launch.observer(RecordingObserver).id) launch.skipOutput();
  const endings = unfinished.map((terminal) => killer.kill(terminal, force ? { graceMs: 0 } : {}));
  await (force ? Promise.allSettled(endings) : Promise.all(endings));
  // Ends the terminals that were still being launched.
  await registry.admissions.run(async () => {
    await Promise.allSettled(
      registry
        .running()
        .map((terminal) => (terminal.lifecycle.jobs ? undefined : killer.kill(terminal, { graceMs: 0 }))),
    );
    for (const terminal of registry.all()) {
      terminal.close();
      if (kept.has(terminal)) terminal.update({ kill: null });
      if (!isRestorable(terminal.record)) registry.remove(terminal);
    }
    screens.deleteUnneeded();
  });
}
