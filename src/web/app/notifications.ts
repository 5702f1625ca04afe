// Shows what needs attention in the window's title, in the icons and in system notifications.

import { maskCredentials } from '../../common/credentials.ts';
import { routeToNews, routeToRequest } from '../../protocol/attention.ts';
import { fullName } from '../../protocol/names.ts';
import { type AttentionItem, attentionItems } from '../state/attention.ts';
import { terminalOf, useDaemonState } from '../state/daemon-state.ts';
import { withNotificationLock } from '../state/notification-lock.ts';
import { closeEndedNotifications, renewPush, usePush } from '../state/push.ts';
import { currentTerminal, useWindowState } from '../state/window-state.ts';

async function notify({ key, title, message, terminal, isRequest }: AttentionItem): Promise<void> {
  const route = terminal && !isRequest ? routeToNews(terminal) : routeToRequest(key);
  // The system keeps a notification, and may show it on a locked screen.
  const options = { body: maskCredentials(message).slice(0, 200), tag: key, icon: 'icon-192.png', data: route };
  try {
    new Notification(title, options).onclick = (): void => {
      focus();
      location.hash = route;
    };
  } catch {
    // Phones allow notifications only through the service worker.
    const registration = await navigator.serviceWorker?.getRegistration();
    if (registration) await withNotificationLock(() => registration.showNotification(title, options));
  }
}

export function watchAttention(signal: AbortSignal): void {
  let known: Set<string> | undefined;
  function announce(): void {
    const daemon = useDaemonState.getState();
    const items = attentionItems(daemon).filter(({ profile }) => profile === useWindowState.getState().profile);
    const current = terminalOf(currentTerminal());
    document.title = `${items.length > 0 ? `(${items.length}) ` : ''}${current ? `${fullName(current)} · ` : ''}berth`;
    const [icon, wanted] = [
      document.querySelector('link[rel=icon]'),
      items.length > 0 ? 'icon-attention.svg' : 'icon.svg',
    ];
    if (icon?.getAttribute('href') !== wanted) icon?.setAttribute('href', wanted);
    const all = attentionItems(daemon);
    // A browser that is subscribed is notified by the daemon.
    if (known && globalThis.Notification?.permission === 'granted' && !usePush.getState().isOn)
      for (const item of all) if (!known.has(item.key) && !item.terminal?.inView) notify(item).catch(() => {});
    if (!daemon.isLoaded) return;
    const keys = new Set(all.map(({ key }) => key));
    const hasChanged = known?.size !== keys.size || [...known].some((key) => !keys.has(key));
    known = keys;
    if (hasChanged) tidy();
  }
  /** A push may have changed the badge and the notifications while the page was frozen. */
  function tidy(): void {
    navigator.setAppBadge?.(known?.size ?? 0).catch(() => {});
    closeEndedNotifications().catch(() => {});
  }
  void renewPush().then(tidy);
  document.addEventListener('visibilitychange', () => document.hidden || tidy(), { signal });
  announce();
  for (const stop of [useDaemonState.subscribe(announce), useWindowState.subscribe(announce)])
    signal.addEventListener('abort', stop);
}
