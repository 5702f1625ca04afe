// Decides when a cause is announced: once, only if it lasts, and not too often. Pure: the caller gives the time.

import type { BerthEvent } from '../../protocol/schemas.ts';
import type { Cause } from './causes.ts';

/** A state that is over sooner is not worth a notification. */
export const SETTLE_MS = 500;
/** An agent may hold its dialog back for a moment after a key. The request says more than the status, so it is waited for. */
const DIALOG_LAG_MS = 3000;
/** A question that changes this soon is the same one, read better. */
const REWORDING_MS = 3000;
/** A slow agent goes on showing a dialog that has been answered, and that then looks like a new one. */
const LINGERING_MS = 5000;
/** What is over a limit is announced later, if it still waits then. */
const OF_ONE_SUBJECT = { most: 3, withinMs: 60_000 };
const OF_ALL = { most: 4, withinMs: 10_000 };

export class Backlog {
  /** When each cause that has not been announced came, by its id. */
  private readonly fresh = new Map<string, number>();
  /** The terminals that have been seen to become blocked. A new daemon may publish an old question once more. */
  private readonly blocked = new Set<string>();
  private announced: { id: string; subject: string; at: number }[] = [];
  /** The last question that was announced of each terminal, while that stays blocked. */
  private readonly questions = new Map<string, { at: number; isRequest: boolean; body: string }>();
  /** When causes were last announced, one or several together. */
  private rounds: number[] = [];

  get isEmpty(): boolean {
    return this.fresh.size === 0;
  }

  isSettling(now: number): boolean {
    return [...this.fresh.values()].some((at) => now - at < SETTLE_MS);
  }

  has(id: string): boolean {
    return this.fresh.has(id);
  }

  /** Adds a cause as if it came at that time, unless it is here already. */
  add(id: string, at: number): void {
    if (!this.fresh.has(id)) this.fresh.set(id, at);
  }

  /** Takes back an announcement that has reached nobody. */
  retry(id: string, at: number): void {
    const last = this.announced.findLast((one) => one.id === id);
    this.announced = this.announced.filter((one) => one !== last);
    if (last) this.questions.delete(last.subject);
    this.fresh.set(id, at);
  }

  follow({ type, terminal, data }: BerthEvent, now: number): void {
    if (type === 'approval.requested' || type === 'input.requested') this.fresh.set(`${data.id}`, now);
    if (type === 'status.changed' && terminal) {
      if (data.state === 'blocked' && data.before !== 'blocked') this.blocked.add(terminal);
      if (data.state === 'working' || data.state === 'idle') this.fresh.delete(terminal);
      else if (data.state !== 'blocked' || this.blocked.has(terminal)) this.fresh.set(terminal, now);
    }
    if (terminal && (type === 'terminal.removed' || (type === 'status.changed' && data.state !== 'blocked'))) {
      this.questions.delete(terminal);
      this.blocked.delete(terminal);
    }
    // A person who attends to a terminal wants to hear of what follows.
    if (type === 'status.read' || (type.endsWith('.resolved') && data.answeredBy)) {
      const { origin, actor } = data as { origin?: { terminal: string }; actor?: { name: string } };
      const subjects = [terminal, origin?.terminal, actor?.name];
      this.announced = this.announced.filter(({ subject }) => !subjects.includes(subject));
    }
  }

  /** Returns the causes to announce now. `causes` is all that waited at the time `now`. */
  take(causes: Cause[], now: number): Cause[] {
    this.announced = this.announced.filter(({ at }) => now - at < OF_ONE_SUBJECT.withinMs);
    this.rounds = this.rounds.filter((at) => now - at < OF_ALL.withinMs);
    const settled = [...this.fresh].filter(([, at]) => now - at >= SETTLE_MS);
    // The limits are checked first, so that a burst goes out whole, and can be merged.
    const withRoom = new Set(settled.length > 0 ? causes.filter((cause) => this.hasRoomFor(cause)) : []);
    const due: Cause[] = [];
    for (const [id, since] of settled) {
      const cause = causes.find((one) => one.id === id);
      if (!cause || cause.isInView || this.isKnown(cause, now)) this.fresh.delete(id);
      else if (withRoom.has(cause) && !this.isTooEarly(cause, now - since)) due.push(this.announce(cause, now));
    }
    if (due.length > 0) this.rounds.push(now);
    return due;
  }

  /** One question may come as a status and then as a request, or as two statuses. */
  private isKnown({ subject, state, notification }: Cause, now: number): boolean {
    const last = this.questions.get(subject);
    if (!last || state !== 'blocked') return false;
    if (!notification.isRequest) return now - last.at < REWORDING_MS;
    const wasStatus = !last.isRequest;
    if (wasStatus) Object.assign(last, { isRequest: true, body: notification.body });
    return wasStatus;
  }

  private isTooEarly(cause: Cause, lastedMs: number): boolean {
    return (cause.mayBecomeRequest && lastedMs < DIALOG_LAG_MS) || this.mayLinger(cause, lastedMs);
  }

  private mayLinger({ subject, state, notification }: Cause, lastedMs: number): boolean {
    const last = this.questions.get(subject);
    const isAnother = notification.isRequest && notification.body !== last?.body;
    return Boolean(last?.isRequest) && state === 'blocked' && !isAnother && lastedMs < LINGERING_MS;
  }

  private hasRoomFor({ subject }: Cause): boolean {
    const own = this.announced.filter((one) => one.subject === subject);
    return own.length < OF_ONE_SUBJECT.most && this.rounds.length < OF_ALL.most;
  }

  private announce(cause: Cause, at: number): Cause {
    const { id, subject, state, notification } = cause;
    this.fresh.delete(id);
    this.announced.push({ id, subject, at });
    if (state === 'blocked' && notification.terminal)
      this.questions.set(subject, { at, isRequest: notification.isRequest, body: notification.body });
    return cause;
  }
}
