// The service worker. It caches the app's files, so that the installed app can start while the daemon is unreachable, and
// it shows the notifications that are pushed. It handles no API request.

import type { PushMessage } from '../protocol/push.ts';
import { API_PREFIX } from '../protocol/version.ts';
import { withNotificationLock } from './state/notification-lock.ts';

interface ExtendableEvent extends Event {
  waitUntil(work: Promise<unknown>): void;
}

interface WorkerEvents {
  install: ExtendableEvent;
  activate: ExtendableEvent;
  fetch: { request: Request; respondWith(response: Promise<Response>): void };
  push: ExtendableEvent & { data: { json(): PushMessage } | null };
  pushsubscriptionchange: ExtendableEvent & Record<'oldSubscription' | 'newSubscription', PushSubscription | null>;
  notificationclick: ExtendableEvent & { notification: Notification };
}

interface WindowClient {
  url: string;
  visibilityState: DocumentVisibilityState;
  focus(): Promise<unknown>;
  postMessage(message: unknown): void;
}

/** A worker's own types cannot be loaded beside the DOM's. */
declare const self: {
  addEventListener<Type extends keyof WorkerEvents>(type: Type, listener: (event: WorkerEvents[Type]) => void): void;
  skipWaiting(): Promise<void>;
  registration: ServiceWorkerRegistration;
  clients: {
    matchAll(options: object): Promise<WindowClient[]>;
    openWindow(url: string): Promise<unknown>;
  };
};
/** The files that the app needs to start. The build fills it in. */
declare const APP_FILES: string[];

const ICON = 'icon-192.png';
/** The tag and the life of the notification that says that the last one is over. */
const ALL_CLEAR = { tag: 'all-clear', ms: 5000 };

const { registration } = self;
const { scope } = registration;
const CACHE = `berth ${scope}`;
const urls = APP_FILES.map((file) => new URL(file, scope).href);

async function prune(): Promise<void> {
  const cache = await caches.open(CACHE);
  for (const request of await cache.keys()) if (!urls.includes(request.url)) await cache.delete(request);
}

async function fetchOrCached(request: Request, url: string): Promise<Response> {
  const response = await fetch(request).catch(() => Response.error());
  const isDown = response.type === 'error' || response.status >= 502;
  return (isDown && (await caches.match(url, { cacheName: CACHE, ignoreVary: true }))) || response;
}

/** A guest's window is not one of them. */
async function appWindows(): Promise<WindowClient[]> {
  const windows = await self.clients.matchAll({ type: 'window', includeUncontrolled: true });
  return windows.filter(({ url }) => url.startsWith(`${scope}#/`));
}

async function close(tags: string[]): Promise<void> {
  for (const notification of await registration.getNotifications())
    if (tags.includes(notification.tag)) notification.close();
}

/** After a push that leaves nothing to see, Chrome shows a notice of its own, and Firefox in time ends the subscription. */
async function showAllClear(removed: string[]): Promise<void> {
  const [notifications, windows] = await Promise.all([registration.getNotifications(), appWindows()]);
  if (notifications.some(({ tag }) => !removed.includes(tag))) return;
  if (windows.some(({ visibilityState }) => visibilityState === 'visible')) return;
  const { tag, ms } = ALL_CLEAR;
  await registration.showNotification('Handled elsewhere', { tag, icon: ICON, silent: true, data: '#/overview' });
  setTimeout(() => withNotificationLock(() => close([tag])), ms);
}

async function handlePush({ show, remove, count }: PushMessage): Promise<void> {
  if (count !== undefined) navigator.setAppBadge?.(count).catch(() => {});
  if (show) {
    const { title, body, tag, route } = show;
    // Without `renotify`, a terminal's next question would replace its last one unheard.
    const options = { body, tag, icon: ICON, data: route, renotify: true };
    await registration.showNotification(title, options);
  } else await showAllClear(remove);
  await close(show ? [...remove, ALL_CLEAR.tag] : remove);
}

/** The browser has replaced its subscription, perhaps while the app is closed. */
async function resubscribe({
  oldSubscription,
  newSubscription,
}: WorkerEvents['pushsubscriptionchange']): Promise<void> {
  const subscription = newSubscription ?? (await registration.pushManager.subscribe(oldSubscription?.options));
  const headers = { 'content-type': 'application/json' };
  await fetch(new URL(`.${API_PREFIX}/push`, scope), { method: 'POST', headers, body: JSON.stringify(subscription) });
}

async function openRoute(route: string): Promise<unknown> {
  const [app] = await appWindows();
  app?.postMessage(route);
  return app ? app.focus() : self.clients.openWindow(scope + route);
}

self.addEventListener('install', (event) =>
  event.waitUntil(
    caches
      .open(CACHE)
      .then((cache) => cache.addAll(urls))
      .then(() => self.skipWaiting()),
  ),
);
self.addEventListener('activate', (event) => event.waitUntil(prune()));
self.addEventListener('fetch', (event) => {
  const url = event.request.url.replace(/#.*/, '');
  if (urls.includes(url)) event.respondWith(fetchOrCached(event.request, url));
});
self.addEventListener('push', (event) => {
  const message = event.data?.json();
  if (message) event.waitUntil(withNotificationLock(() => handlePush(message)));
});
self.addEventListener('pushsubscriptionchange', (event) => event.waitUntil(resubscribe(event)));
self.addEventListener('notificationclick', (event) => {
  event.notification.close();
  event.waitUntil(openRoute(event.notification.data));
});
