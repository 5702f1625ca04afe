// Requests that wait for a person's answer. They are stored, they expire, and they go when their asker does.

import { EventEmitter, once } from 'node:events';
import { startTimer } from '../../common/timers.ts';
import { BerthError, type ErrorCode } from '../../protocol/errors.ts';
import { DEFAULT_WAIT_MS } from '../../protocol/limits.ts';
import type { Actor } from '../../protocol/schemas.ts';
import { type ConfigFile, milliseconds } from '../base/config/file.ts';
import type { EventLog } from '../base/event-log.ts';
import { newId } from '../base/ids.ts';
import { canAccess, type KnownActor, type Principal, publicActor, type WorkspaceRef } from '../base/principal.ts';
import type { DocumentStore } from '../base/storage/document-store.ts';
import type { Terminal } from '../terminals/terminal.ts';
import type { Tokens } from './tokens.ts';

const MAX_PENDING_OF_ONE_ACTOR = 32;
/** The limit applies to each outcome, so that many approvals do not push the denials out. */
const MAX_KEPT_ANSWERS = 1000;
const MAX_LIFE_MS = 365 * 86_400_000;

export interface PendingRequest extends WorkspaceRef {
  id: string;
  state: string;
  terminal: string | null;
  actor: KnownActor;
  origin?: { terminal: string; name: string };
  answeredBy: Actor | null;
  answeredAt?: string;
  createdAt: string;
  expiresAt: string;
}

export interface PendingRequestDependencies {
  config: ConfigFile;
  events: EventLog;
  tokens: Tokens;
  /** The terminal that a run comes from. */
  origins: { ofRun(id: string): Terminal | undefined };
}

export abstract class PendingRequests<Item extends PendingRequest> {
  protected abstract readonly kind: {
    event: 'approval' | 'input';
    letter: string;
    missing: ErrorCode;
    /** The verb that lists them. */
    verb: string;
  };
  private readonly changes = new EventEmitter().setMaxListeners(0);
  /** Each status asks for the pending requests, and thousands that are answered may be stored beside them. */
  private known = { revision: -1, pending: [] as Item[] };

  constructor(
    protected readonly store: DocumentStore<Item>,
    protected readonly dependencies: PendingRequestDependencies,
  ) {
    dependencies.tokens.on('ended', (token) => {
      for (const item of this.pending()) if (item.actor.id === token) this.abandon(item);
    });
  }

  /** Nobody waits for its answer any more. */
  abstract abandon(item: Item): void;
  /** Returns the data of its events: the part that may be stored, and the part that is only sent to listeners. */
  protected abstract eventData(item: Item): [stored: object, live: object];
  /** Drops the data about it that is kept only in memory. */
  protected abstract release(id: string): void;

  /** Oldest first. An agent sees only its own. */
  pending(principal?: Principal): Item[] {
    const { revision } = this.store;
    if (this.known.revision !== revision) this.known = { revision, pending: this.inState('pending') };
    return this.known.pending.filter((item) => !principal || this.isVisible(item, principal));
  }

  inState(state: Item['state'], principal?: Principal): Item[] {
    return this.store.all().filter((item) => item.state === state && (!principal || this.isVisible(item, principal)));
  }

  find(id: string, principal: Principal): Item {
    const item = this.store.get(id);
    if (item && this.isVisible(item, principal)) return item;
    const advice =
      item && principal.rank === 'owner'
        ? `It is in another profile (--profile ${item.profile}).`
        : `See: berth ${this.kind.verb}`;
    throw new BerthError(this.kind.missing, `There is no request "${id}" here. ${advice}`);
  }

  /** Returns the request once it is answered, or as it is when the time is up. */
  async untilAnswered(item: Item, timeoutMs = DEFAULT_WAIT_MS, cancelled?: AbortSignal): Promise<Item> {
    const current = (): Item => this.store.get(item.id) ?? item;
    const waiting = new AbortController();
    const stop = (): void => waiting.abort();
    const stopTimer = startTimer(timeoutMs > 0 ? timeoutMs : Number.POSITIVE_INFINITY, stop);
    cancelled?.addEventListener('abort', stop);
    if (current().state === 'pending' && !cancelled?.aborted)
      await once(this.changes, item.id, { signal: waiting.signal }).catch(() => {});
    stopTimer();
    cancelled?.removeEventListener('abort', stop);
    cancelled?.throwIfAborted();
    return current();
  }

  /** Run once a second. */
  sweep(): void {
    for (const item of this.pending())
      if (this.hasExpired(item)) this.close(item, { state: 'expired' } as Partial<Item>);
    const outcomes = new Set(this.store.all().map(({ state }) => state));
    outcomes.delete('pending');
    for (const outcome of outcomes)
      for (const { id } of this.inState(outcome).slice(0, -MAX_KEPT_ANSWERS)) this.store.deleteBestEffort(id);
  }

  protected hasExpired({ expiresAt }: Item): boolean {
    return Date.parse(expiresAt) <= Date.now();
  }

  protected assertPending(item: Item): void {
    if (item.state === 'pending' && !this.hasExpired(item)) return;
    const state = item.state === 'pending' ? 'expired' : item.state;
    const by = item.answeredBy ? ` by ${item.answeredBy.name}` : '';
    throw new BerthError(
      'already_answered',
      `${item.id} is no longer pending: ${state}${by}. See: berth ${this.kind.verb}`,
    );
  }

  protected expiry(): string {
    return new Date(
      Date.now() + Math.min(milliseconds(this.dependencies.config.settings.approvals.expire), MAX_LIFE_MS),
    ).toISOString();
  }

  /** `prepare` is called with the new id before the event is published. */
  protected create(
    fields: Omit<Item, Exclude<keyof PendingRequest, keyof WorkspaceRef | 'terminal' | 'actor'>> &
      Pick<PendingRequest, 'actor'>,
    prepare: (id: string) => void,
  ): Item {
    const times = { createdAt: new Date().toISOString(), expiresAt: this.expiry() };
    const from = this.dependencies.origins.ofRun(fields.actor.id)?.record;
    const origin = from && { terminal: from.id, name: from.name };
    const item = {
      origin,
      ...fields,
      ...times,
      id: newId(this.kind.letter),
      state: 'pending',
      answeredBy: null,
    } as Item;
    if (this.pending().filter(({ actor }) => actor.id === item.actor.id).length >= MAX_PENDING_OF_ONE_ACTOR)
      throw new BerthError(
        'limit_reached',
        `${MAX_PENDING_OF_ONE_ACTOR} of your requests are pending. Wait for an answer.`,
      );
    prepare(this.store.put(item).id);
    this.publish('requested', item);
    return item;
  }

  /** A person's answer counts only once it is stored. */
  protected answer(item: Item, changes: Partial<Item>, by: Actor): Item {
    const answeredAt = new Date().toISOString();
    return this.settled(this.store.put({ ...item, ...changes, answeredBy: publicActor(by), answeredAt }));
  }

  protected close(item: Item, changes: Partial<Item>): Item {
    return this.settled(this.store.putBestEffort({ ...item, ...changes }));
  }

  private settled(item: Item): Item {
    this.publish('resolved', item);
    this.release(item.id);
    this.changes.emit(item.id);
    return item;
  }

  private publish(what: 'requested' | 'resolved', item: Item): void {
    const [stored, live] = this.eventData(item);
    this.dependencies.events.publish(`${this.kind.event}.${what}`, item, { ...stored }, null, { ...live });
  }

  private isVisible(item: Item, { scope, actor }: Principal): boolean {
    if (actor.kind === 'person') return canAccess(scope, item);
    // An agent's request to open a terminal in another worktree has no terminal yet by which it could be in scope.
    return actor.id === item.actor.id && canAccess(scope.repository ? { ...scope, workspace: null } : scope, item);
  }
}
