// Runs the config's hooks: commands that get each event as JSON on standard input. Each hook takes its events in order,
// one at a time. Its cursor is stored after each, so it runs at least once for every event, even across a crash.

import { createHash } from 'node:crypto';
import type { Logger } from 'pino';
import { startTimer } from '../../common/timers.ts';
import { platform } from '../../platform/index.ts';
import { system } from '../../platform/system.ts';
import type { Config } from '../../protocol/config.ts';
import type { Paths } from '../../protocol/paths.ts';
import type { BerthEvent } from '../../protocol/schemas.ts';
import type { ConfigFile } from './config/file.ts';
import { milliseconds } from './config/file.ts';
import { matchesEvent } from './config/hook-events.ts';
import type { EventLog } from './event-log.ts';
import type { Database } from './storage/database.ts';

type Hook = Config['hooks'][number];

/** A hook that is further behind than this reads its next events from the store. */
const MAX_WAITING = 1000;

/** The events that a hook has not been run for yet. */
interface Backlog {
  waiting: [Hook, BerthEvent][];
  /** The events after this one are not in `waiting`. */
  readAfter?: number;
}

function keyOf({ command, events }: Hook): string {
  return createHash('sha256')
    .update(JSON.stringify([command, events]))
    .digest('hex');
}

function wants({ events }: Hook, { type }: BerthEvent): boolean {
  return events.some((wanted) => matchesEvent(wanted, type));
}

export class EventHooks {
  private readonly backlogs = new Map<string, Backlog>();

  constructor(
    private readonly config: ConfigFile,
    private readonly events: EventLog,
    private readonly database: Database,
    private readonly paths: Paths,
    private readonly log: Logger,
  ) {
    for (const hook of config.settings.hooks) {
      const stored = database.prepare('SELECT event FROM hooks WHERE key = ?').get(keyOf(hook)) as
        | { event: number }
        | undefined;
      if (stored && !this.backlogs.has(keyOf(hook))) this.start(keyOf(hook), { waiting: [], readAfter: stored.event });
    }
    events.on('event', (event) => {
      for (const hook of config.settings.hooks) this.enqueue(hook, event);
    });
  }

  private enqueue(hook: Hook, event: BerthEvent): void {
    if (!wants(hook, event)) return;
    const key = keyOf(hook);
    const backlog = this.backlogs.get(key);
    if (!backlog) {
      this.storeCursor(key, event.id - 1);
      this.start(key, { waiting: [[hook, event]] });
    } else if (backlog.readAfter === undefined && backlog.waiting.length < MAX_WAITING) {
      backlog.waiting.push([hook, event]);
    } else backlog.readAfter ??= event.id - 1;
  }

  private start(key: string, backlog: Backlog): void {
    this.backlogs.set(key, backlog);
    // Deferred, so that the event's publisher does not wait for a spawn.
    queueMicrotask(() => void this.drain(key, backlog));
  }

  private async drain(key: string, backlog: Backlog): Promise<void> {
    try {
      for (let next = this.next(key, backlog); next; next = this.next(key, backlog)) {
        const [hook, event] = next;
        await this.run(hook, event).catch((problem) =>
          this.log.warn({ event: event.id, problem: `${problem}` }, 'a hook failed'),
        );
        this.storeCursor(key, event.id);
      }
      // An idle hook keeps no cursor, so a hook that is removed and added again later gets no old events.
      this.storeCursor(key, undefined);
    } finally {
      this.backlogs.delete(key);
    }
  }

  private next(key: string, backlog: Backlog): [Hook, BerthEvent] | undefined {
    const { config, events, log } = this;
    while (backlog.waiting.length === 0 && backlog.readAfter !== undefined) {
      const hook = config.settings.hooks.find((one) => keyOf(one) === key);
      if (!hook) return undefined;
      const page = events.after(backlog.readAfter);
      const missed = (page[0]?.id ?? events.lastId + 1) - backlog.readAfter - 1;
      if (missed > 0) log.warn({ missed }, 'a hook is behind, and misses events that are not stored');
      backlog.waiting = page.filter((event) => wants(hook, event)).map((event) => [hook, event]);
      backlog.readAfter = page.at(-1)?.id;
    }
    return backlog.waiting.shift();
  }

  private storeCursor(key: string, event: number | undefined): void {
    try {
      if (event === undefined) this.database.prepare('DELETE FROM hooks WHERE key = ?').run(key);
      else this.database.prepare('INSERT OR REPLACE INTO hooks VALUES (?, ?)').run(key, event);
    } catch {
      // The hook still runs. Only a crash at the same time would lose the event.
    }
  }

  private run({ command, timeout }: Hook, event: BerthEvent): Promise<void> {
    const words = typeof command === 'string' ? [platform.fallbackShell, '-c', command] : command;
    const env = { ...system.accountVariables(), ...this.paths.env };
    return new Promise((resolve, reject) => {
      const child = platform.spawnChild(words, env, ['pipe', 'ignore', 'ignore']);
      const cancel = startTimer(milliseconds(timeout), () => {
        try {
          platform.endChild(child, 'SIGKILL');
        } catch (error) {
          reject(error);
        }
      });
      child.stdin?.on('error', () => {}).end(`${JSON.stringify(event)}\n`);
      child.once('error', cancel).once('error', reject);
      child.once('exit', (code, signal) => {
        cancel();
        if (code === 0) resolve();
        else reject(`it ended with ${signal ?? code}`);
      });
    });
  }
}
