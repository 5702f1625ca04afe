// What one device has been told, and what it must be told next. Pure: the caller gives the time.

import { hostOf } from '../../../protocol/names.ts';
import type { BerthEvent } from '../../../protocol/schemas.ts';
import { Backlog } from '../backlog.ts';
import type { Cause } from '../causes.ts';
import { type Announcement, announcementsOf } from './notifications.ts';

/** A person who reloads a page, or switches between two windows, looks away for less than this. */
const LOOKING_AWAY_MS = 2500;
/** Of the notifications that are kept track of, and of the removals that wait. More removals would not fit in a push. */
const MAX_TAGS = 64;

/** It is stored, so that the next daemon repeats nothing, and removes what this one has shown. */
export interface Told {
  /** The causes that need no notification any more. */
  ids: string[];
  shown: { tag: string; ids: string[] }[];
  /** The tags that the device has yet to remove. */
  ended: string[];
}

export interface Situation {
  /** All that waits in the device's scope. `isInView` is about its own person. */
  causes: Cause[];
  /** Nothing is known of what waits on these. */
  absentHosts: ReadonlySet<string>;
}

/** A question that came as a terminal's status may go on as a request of that terminal. */
function waitingIds({ causes, absentHosts }: Situation): (id: string) => boolean {
  const waiting = new Set(causes.flatMap(({ id, subject }) => [id, subject]));
  return (id) => waiting.has(id) || absentHosts.has(hostOf(id));
}

export class DeviceState {
  private readonly backlog = new Backlog();
  /** The causes that came while the person was looking. They are announced if they still wait after that. */
  private held = new Set<string>();
  private known: Set<string> | undefined;
  private shown: Told['shown'];
  ended: string[];

  /** A device that has been told nothing yet starts with what comes next. */
  constructor(told?: Told) {
    this.known = told && new Set(told.ids);
    this.shown = told?.shown ?? [];
    this.ended = told?.ended ?? [];
  }

  get told(): Told {
    const ids = [...(this.known ?? [])].filter((id) => !this.held.has(id) && !this.backlog.has(id));
    return { ids, shown: this.shown, ended: this.ended };
  }

  get hasBacklog(): boolean {
    return !this.backlog.isEmpty;
  }

  isSettling(now: number): boolean {
    return this.backlog.isSettling(now);
  }

  follow(event: BerthEvent, now: number): void {
    this.backlog.follow(event, now);
  }

  openTags(situation: Situation): string[] {
    const waits = waitingIds(situation);
    return this.shown.filter(({ ids }) => ids.some(waits)).map(({ tag }) => tag);
  }

  /** Returns what to show now, and adds to `ended`. */
  review(situation: Situation, hasText: boolean, now: number): Announcement[] {
    const open = this.openTags(situation);
    const over = this.shown.map(({ tag }) => tag).filter((tag) => !open.includes(tag));
    this.admit(situation, now);
    const announcements = announcementsOf(this.backlog.take(situation.causes, now), hasText);
    const added = announcements.map(({ ids, notification: { tag } }) => ({ tag, ids }));
    const isAdded = (tag: string): boolean => added.some((one) => one.tag === tag);
    this.shown = [...this.shown.filter(({ tag }) => open.includes(tag) && !isAdded(tag)), ...added].slice(-MAX_TAGS);
    this.ended = [...this.ended, ...over].filter((tag) => !isAdded(tag)).slice(-MAX_TAGS);
    return announcements;
  }

  /** It did not reach the service. Its causes are announced at a later review, if they still wait. */
  retry({ ids, notification }: Announcement, now: number): void {
    this.shown = this.shown.filter(({ tag }) => tag !== notification.tag);
    for (const id of ids) this.backlog.retry(id, now);
  }

  /** Gives the backlog the causes that no event has: those from before a restart or an outage, and those that were held. */
  private admit({ causes, absentHosts }: Situation, now: number): void {
    const known = this.known ?? new Set(causes.map(({ id }) => id));
    const held = new Set<string>();
    for (const { id, isInView } of causes) {
      const isUntold = !known.has(id) || this.held.has(id) || this.backlog.has(id);
      if (isUntold && isInView) held.add(id);
      else if (isUntold) this.backlog.add(id, now + (this.held.has(id) ? LOOKING_AWAY_MS : 0));
    }
    const unheardOf = this.told.ids.filter((id) => absentHosts.has(hostOf(id)));
    this.known = new Set([...causes.map(({ id }) => id), ...unheardOf]);
    this.held = held;
  }
}
