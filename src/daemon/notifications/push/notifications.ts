// What a device shows for the causes that are due. Pure.

import { createHash } from 'node:crypto';
import type { PushNotification } from '../../../protocol/push.ts';
import { type Cause, notificationsOf, STATE_WORDS } from '../causes.ts';

/** A notification, and the ids of the causes that it stands for. */
export interface Announcement {
  notification: PushNotification;
  ids: string[];
}

/** It is short, and has only the characters that ntfy allows. */
function tagOf(ids: string[]): string {
  return createHash('sha256').update(ids.join()).digest('base64url').slice(0, 12);
}

function routeOf([first, ...others]: Cause[]): string {
  if (first && others.length === 0) return first.route;
  return [first, ...others].every((cause) => cause?.notification.isRequest) ? '#/inbox' : '#/overview';
}

/** It names no terminal and no agent. */
function plainTitleOf([first, ...others]: Cause[]): string {
  if (!first || others.length > 0) return `${others.length + 1} things need you`;
  return first.notification.isRequest ? 'A request needs you' : `A terminal ${STATE_WORDS[first.state]}`;
}

export function announcementsOf(due: Cause[], hasText: boolean): Announcement[] {
  const notifications = notificationsOf(due);
  return notifications.map(({ title, body }, index) => {
    const causes = notifications.length === due.length ? due.slice(index, index + 1) : due;
    const ids = causes.map(({ id }) => id);
    const text = hasText ? { title, body } : { title: plainTitleOf(causes), body: '' };
    const isUrgent = causes.some(({ state }) => state === 'blocked');
    return { ids, notification: { tag: tagOf(ids), ...text, route: routeOf(causes), isUrgent } };
  });
}
