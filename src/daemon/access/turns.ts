// Records turns: the periods in which an agent was using a launch. A process that started there during a turn always
// acts as that agent, whatever it does to its environment and however long it lives.

import { platform } from '../../platform/index.ts';
import { ancestryOf } from '../../platform/process-tree.ts';
import { newId } from '../base/ids.ts';
import type { KnownActor } from '../base/principal.ts';
import type { DocumentStore } from '../base/storage/document-store.ts';

const KEPT_TURNS = 10_000;

export interface Turn {
  id: string;
  /** The launch's marker. */
  marker: number;
  actor: KnownActor;
  /** By the process clock. */
  from: number;
  until: number | null;
}

export interface RunningLaunches {
  keepers: number[];
  /** Each running program's marker, by its pid. */
  markers: Map<number, number>;
}

export class Turns {
  /** The turns that have not ended, by marker. */
  private readonly open = new Map<number, Turn>();

  constructor(private readonly store: DocumentStore<Turn>) {
    for (const turn of store.all()) if (turn.until === null) this.open.set(turn.marker, turn);
  }

  /** Call this before the agent's launch or input, so that none of its processes can start before the turn. */
  begin(marker: number, actor: KnownActor): void {
    if (this.open.get(marker)?.actor.id === actor.id) return;
    this.end(marker);
    this.open.set(
      marker,
      this.store.putBestEffort({ id: newId('u'), marker, actor, from: platform.processClock(), until: null }),
    );
    for (const old of this.store.all().slice(0, -KEPT_TURNS)) {
      this.store.deleteBestEffort(old.id);
      if (old.until === null) this.open.delete(old.marker);
    }
  }

  end(marker: number): void {
    const turn = this.open.get(marker);
    if (turn && this.open.delete(marker)) this.store.putBestEffort({ ...turn, until: platform.processClock() });
  }

  /** The agent whose turn it was in a launch at that time, by the process clock. */
  at(marker: number, time: number): KnownActor | undefined {
    return this.store
      .all()
      .findLast((turn) => turn.marker === marker && time >= turn.from && time < (turn.until ?? Infinity))?.actor;
  }

  /** Returns the agent that a local process acts for, if any, or `gone` if the process has already exited. */
  async agentOfProcess(pid: number, launches: () => RunningLaunches): Promise<KnownActor | 'gone' | undefined> {
    const turns = this.store.all();
    if (turns.length === 0 || pid <= 0) return undefined;
    const { keepers, markers } = launches();
    const ancestry = await ancestryOf(pid);
    const [self] = ancestry;
    if (!self) return 'gone';
    const top = ancestry.findIndex((entry) => entry.pid === process.pid || keepers.includes(entry.pid));
    // The caller is an event hook. The daemon's own markers, from whatever started it, do not count.
    if (ancestry[top]?.pid === process.pid) return undefined;
    // A program that has outlived its keeper has another parent, such as init.
    const adopted = ancestry.findLastIndex((entry) => markers.has(entry.pid));
    const own = adopted < 0 && top < 0 ? ancestry : ancestry.slice(0, top < 0 ? adopted + 1 : top);
    const program = markers.get(own.at(-1)?.pid ?? 0) ?? markers.get(self.session);
    const inherited = program === undefined ? own.flatMap((entry) => entry.markers) : [program];
    // A process with no marker that comes from a keeper has dropped its marker, so it could come from any launch.
    const candidates = inherited.length === 0 && (top >= 0 || self.isFromKeeper) ? [...markers.values()] : inherited;
    // A shell is older than its commands, so its start time is ignored. If its own pid calls, it has `exec`ed a
    // command.
    const starts = markers.has(pid)
      ? [platform.processClock()]
      : own.filter((entry) => !markers.has(entry.pid)).map(platform.startOf);
    return turns.findLast(
      ({ marker, from, until }) =>
        candidates.includes(marker) && starts.some((start) => start >= from && (until === null || start < until)),
    )?.actor;
  }
}
