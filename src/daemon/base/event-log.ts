// The ordered log of events. The newest are stored, so a listener can resume after a daemon restart.

import { EventEmitter } from 'node:events';
import type { Logger } from 'pino';
import { LOCAL_HOST } from '../../protocol/names.ts';
import type { BerthEvent } from '../../protocol/schemas.ts';
import type { EventType } from '../events.ts';
import type { Scope } from './principal.ts';
import type { Database } from './storage/database.ts';
import type { Statement } from './storage/statement.ts';

const KEPT_EVENTS = 10_000;
const PRUNE_EVERY = 500;
/** One event can take a few hundred KiB. */
const EVENTS_IN_A_PAGE = 64;
const EVENTS_OF_ONE_TERMINAL = 300;
/** By event type, the field that holds screen text. Listeners get it, but it is never stored. */
const LIVE_ONLY: Record<string, string> = {
  'status.changed': 'message',
  'approval.requested': 'dialog',
  'approval.resolved': 'dialog',
  'input.requested': 'prompt',
  'input.resolved': 'prompt',
};

/** What an event is about. This decides who may receive it. */
export type EventSubject = Scope & { terminal: string | null; host?: string };

export class EventLog extends EventEmitter<{ event: [BerthEvent] }> {
  lastId: number;
  private readonly insert: Statement;

  constructor(
    private readonly database: Database,
    private readonly log: Logger,
  ) {
    super();
    this.setMaxListeners(0);
    this.lastId = (database.prepare('SELECT max(id) AS id FROM events').get() as { id: number | null }).id ?? 0;
    this.insert = database.prepare('INSERT OR IGNORE INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)');
  }

  /** An event from a terminal's log has its log position as `key`, so replay does not publish it again. */
  publish(
    type: EventType,
    subject: EventSubject | null,
    data: Record<string, unknown>,
    key: string | null = null,
    unstored: Record<string, unknown> = {},
  ): void {
    const { terminal = null, workspace = null, profile = null, host = LOCAL_HOST } = subject ?? {};
    this.add({ type, time: new Date().toISOString(), host, terminal, workspace, profile, data }, key, unstored);
  }

  /** Publishes another host's event under a local id, once. Events about that host's own installation are dropped. */
  publishRemote({ id, ...event }: BerthEvent): void {
    if (event.profile === null) return;
    const live = LIVE_ONLY[event.type] ?? '';
    const { [live]: value, ...data } = event.data;
    this.add({ ...event, data }, `${event.host}/${id} ${event.time}`, value === undefined ? {} : { [live]: value });
  }

  /** Returns the next page of stored events, which is empty once there are no more. */
  after(id: number): BerthEvent[] {
    return this.select(`id > ? ORDER BY id LIMIT ${EVENTS_IN_A_PAGE}`, id);
  }

  /** Returns the events of this host's recordings. */
  aboutRecordings(): BerthEvent[] {
    return this.select("type LIKE 'recording.%' AND host = ?", LOCAL_HOST);
  }

  /** Returns a terminal's latest events, except those about viewers, resizes and ports. */
  about(terminal: string): BerthEvent[] {
    const significant = "type NOT LIKE 'viewer.%' AND type NOT IN ('terminal.resized', 'ports.changed')";
    return this.select(
      `terminal = ? AND ${significant} ORDER BY id DESC LIMIT ${EVENTS_OF_ONE_TERMINAL}`,
      terminal,
    ).reverse();
  }

  private add(given: Omit<BerthEvent, 'id'>, key: string | null, unstored: Record<string, unknown>): void {
    const { type, time, host, terminal, workspace, profile, data } = given;
    const id = this.lastId + 1;
    try {
      if (this.insert.run(id, key, type, time, terminal, JSON.stringify(data), workspace, profile, host).changes === 0)
        return;
      if (id % PRUNE_EVERY === 0) this.database.prepare('DELETE FROM events WHERE id <= ?').run(id - KEPT_EVENTS);
    } catch (error) {
      this.log.error({ err: error, type }, 'an event could not be stored');
    }
    this.lastId = id;
    this.emit('event', { id, type, time, host, terminal, workspace, profile, data: { ...data, ...unstored } });
  }

  private select(where: string, value: string | number): BerthEvent[] {
    const sql = `SELECT id, type, time, host, terminal, workspace, profile, data FROM events WHERE ${where}`;
    const rows = this.database.select<Omit<BerthEvent, 'data'> & { data: string }>('events', sql, value);
    return rows.map((row) => ({ ...row, data: JSON.parse(row.data) }));
  }
}
