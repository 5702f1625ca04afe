// What the daemon and a person's window say to each other about what needs that person: one frame a message.

import { Codec } from './frames.ts';

export const NOTIFIED_STATES = ['blocked', 'maybe_blocked', 'done', 'error'] as const;
export const NOTIFICATION_METHODS = ['auto', 'osc9', 'osc777', 'osc99', 'bell', 'off'] as const;

export type NotificationMethod = (typeof NOTIFICATION_METHODS)[number];

/** Its texts are single lines, with credentials masked and control characters escaped. */
export interface Notification {
  title: string;
  body: string;
  /** The terminal whose screen shows the cause, if one does. */
  terminal: string | null;
  /** The cause is an approval or an input request. */
  isRequest: boolean;
  /** The cause is the program's own notification, which that terminal's viewers have had. */
  isRepeat: boolean;
}

export interface ToWindow {
  /** One entry for each thing that waits: the terminal whose screen shows it, or null. */
  waiting: { terminals: (string | null)[] };
  notification: Notification & { method: NotificationMethod };
}

export interface FromWindow {
  /** The person last used this window so long ago. */
  used: { agoMs: number };
}

export const toWindow = new Codec<ToWindow>({ waiting: 1, notification: 2 });
export const fromWindow = new Codec<FromWindow>({ used: 1 });
