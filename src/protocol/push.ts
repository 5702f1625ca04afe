// Push notifications: the API's schemas, and the message that a device's service worker gets.

import * as z from 'zod';

const base64url = (bytes: number): z.ZodString =>
  z.string().regex(new RegExp(`^[\\w-]{${Math.ceil((bytes * 4) / 3)}}={0,2}$`), `must be ${bytes} bytes in base64url`);

export const subscriptionSchema = z.object({
  endpoint: z.url().max(2048).describe("The address that the browser's push service gave it"),
  keys: z
    .object({ p256dh: base64url(65), auth: base64url(16) })
    .describe("The browser's keys, as `PushSubscription.toJSON()` gives them"),
});

export const pushStateSchema = z.object({
  publicKey: z.string().describe('The `applicationServerKey` to subscribe with'),
  endpoint: z.string().nullable().describe("That of the caller's subscription, if it has one"),
  problem: z.string().nullable().describe('Why the last push to it failed, if it did'),
  tags: z.array(z.string()).describe('Those of its notifications whose causes still wait'),
});

export const pushTestSchema = z.array(
  z.object({ name: z.string().describe("The sign-in's name, or `ntfy`"), problem: z.string().nullable() }),
);

export interface PushNotification {
  /** A later notification with the same tag replaces it. */
  tag: string;
  title: string;
  body: string;
  /** The fragment of the web app's URL that a tap opens. */
  route: string;
  isUrgent: boolean;
}

export interface PushMessage {
  show?: PushNotification;
  /** The tags of notifications whose causes have ended. */
  remove: string[];
  /** How many things wait. A test does not say. */
  count?: number;
}

export type Subscription = z.output<typeof subscriptionSchema>;
export type PushState = z.output<typeof pushStateSchema>;
export type PushTest = z.output<typeof pushTestSchema>;
