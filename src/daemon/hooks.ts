// Runs the config's hooks: commands that get each event as JSON on standard input. Each hook takes its events in order,
// one at a time, and its place is stored afterwards, so after a crash it runs at least once for each.

import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import type { Config } from '../protocol/config.ts';
import type { BerthEvent } from '../protocol/schemas.ts';
import { milliseconds } from './config/file.ts';
import type { Database } from './database.ts';
import { Serial } from './serial.ts';
import type { Services } from './services.ts';
import { accountEnvironment } from './terminals/environment.ts';

type Hook = Config['hooks'][number];

/** A hook that is further behind than this misses events, and the log says so. */
const MAX_WAITING = 1000;

function keyOf({ command, events }: Hook): string {
  return createHash('sha256')
    .update(JSON.stringify([command, events]))
    .digest('hex');
}

function wants({ events }: Hook, { type }: BerthEvent): boolean {
  return events.some((wanted) => (wanted.endsWith('*') ? type.startsWith(wanted.slice(0, -1)) : type === wanted));
}

export class Hooks {
  private readonly queues = new Map<string, Serial>();

  constructor(
    private readonly services: Services,
    private readonly database: Database,
  ) {
    const { config, events } = services;
    for (const hook of config.settings.hooks) {
      const stored = database.prepare('SELECT event FROM hooks WHERE key = ?').get(keyOf(hook)) as
        | { event: number }
        | undefined;
      for (const event of stored ? events.after(stored.event) : []) this.offer(hook, event);
    }
    events.on('event', (event) => {
      for (const hook of config.settings.hooks) this.offer(hook, event);
    });
  }

  private offer(hook: Hook, event: BerthEvent): void {
    if (!wants(hook, event)) return;
    const key = keyOf(hook);
    const queue = this.queues.get(key) ?? new Serial();
    this.queues.set(key, queue);
    if (queue.jobs >= MAX_WAITING)
      return this.services.log.warn({ event: event.id }, 'a hook is too far behind, and misses an event');
    if (queue.jobs === 0) this.storePlace(key, event.id - 1);
    void queue.run(async () => {
      await this.run(hook, event).catch((problem) =>
        this.services.log.warn({ event: event.id, problem: `${problem}` }, 'a hook failed'),
      );
      // With nothing waiting, no place is kept: a hook that is taken out and put back later gets no old events.
      this.storePlace(key, queue.jobs > 1 ? event.id : undefined);
    });
  }

  private storePlace(key: string, event: number | undefined): void {
    try {
      if (event === undefined) this.database.prepare('DELETE FROM hooks WHERE key = ?').run(key);
      else this.database.prepare('INSERT OR REPLACE INTO hooks VALUES (?, ?)').run(key, event);
    } catch {
      // It still runs. Only a crash at the same time would lose the event.
    }
  }

  private run({ command, timeout }: Hook, event: BerthEvent): Promise<void> {
    const [file = '', ...args] = typeof command === 'string' ? ['/bin/sh', '-c', command] : command;
    const env = { ...accountEnvironment(), ...this.services.paths.env };
    return new Promise((resolve, reject) => {
      const child = spawn(file, args, { env, cwd: '/', detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
      // Until it is reaped, the group's id can be nobody else's.
      const timer = setTimeout(() => child.pid && process.kill(-child.pid, 'SIGKILL'), milliseconds(timeout));
      child.stdin?.on('error', () => {}).end(`${JSON.stringify(event)}\n`);
      child.once('error', reject).once('exit', (code, signal) => {
        clearTimeout(timer);
        if (code === 0) resolve();
        else reject(`it ended with ${signal ?? code}`);
      });
    });
  }
}
