// This browser's subscription to push notifications. The daemon's side of it lasts only as long as the sign-in.

import { create } from 'zustand';
import type { PushState, Subscription } from '../../client/browser/index.ts';
import { messageOf } from '../../protocol/errors.ts';
import { withNotificationLock } from './notification-lock.ts';
import { client } from './session.ts';
import { readStored, writeStored } from './storage.ts';

const WANTED = 'push';

export type PushObstacle = 'insecure' | 'not_installed' | 'blocked' | 'unsupported';

export const usePush = create<{ isOn: boolean; problem?: string | null }>(() => ({ isOn: false }));

export function pushObstacle(): PushObstacle | undefined {
  if (!isSecureContext) return 'insecure';
  // Only Safari has `standalone`, and on an iPhone or iPad it has no notifications in a tab.
  if ('standalone' in navigator && !navigator.standalone && !('Notification' in window)) return 'not_installed';
  if (globalThis.Notification?.permission === 'denied') return 'blocked';
  return 'PushManager' in window && navigator.serviceWorker ? undefined : 'unsupported';
}

function show({ endpoint, problem }: PushState): void {
  usePush.setState({ isOn: endpoint !== null, problem });
}

/** A subscription that the daemon does not have may be one that the service has ended, so it is replaced. */
async function subscribe(): Promise<void> {
  // `ready` never rejects, and would hide why there is no worker.
  await navigator.serviceWorker.register('worker.js');
  const [{ pushManager }, state] = await Promise.all([navigator.serviceWorker.ready, client.pushState()]);
  const current = await pushManager.getSubscription();
  if (current && current.endpoint === state.endpoint) return show(state);
  await current?.unsubscribe();
  const fresh = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: state.publicKey });
  show(await client.subscribeToPush(fresh.toJSON() as Subscription));
}

function report(error: unknown): void {
  usePush.setState({ isOn: false, problem: messageOf(error) });
}

/** Safari asks for the permission only while it handles a tap, so nothing may be awaited before that. */
export async function turnPushOn(): Promise<void> {
  if ((await Notification.requestPermission()) !== 'granted' || pushObstacle()) return;
  writeStored(WANTED, true);
  await subscribe().catch(report);
}

export async function turnPushOff(): Promise<void> {
  show(await client.unsubscribeFromPush());
  writeStored(WANTED, false);
  const registration = await navigator.serviceWorker.getRegistration();
  await (await registration?.pushManager.getSubscription())?.unsubscribe();
}

/** Subscribes again after a new sign-in, or after the browser or its service has ended the subscription. */
export async function renewPush(): Promise<void> {
  if (pushObstacle() || Notification.permission !== 'granted') return usePush.setState({ isOn: false });
  await (readStored(WANTED) ? subscribe() : client.pushState().then(show)).catch(report);
}

/** Not every push service may be sent a removal, so the app removes what is over whenever it runs. */
export async function closeEndedNotifications(): Promise<void> {
  const registration = await navigator.serviceWorker?.getRegistration();
  const shown = registration ? await withNotificationLock(() => registration.getNotifications()) : [];
  if (shown.length === 0 || !usePush.getState().isOn) return;
  const { tags } = await client.pushState();
  for (const notification of shown) if (!tags.includes(notification.tag)) notification.close();
}
