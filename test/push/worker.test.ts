// From a closed app to an answered request, through the real service worker. Only the browser's own contact with its
// push service is replaced: the mock's subscription is handed to the page, and what the mock decrypts to the worker.

import { describe, expect } from 'vitest';
import { startAgent } from '../support/agent.ts';
import { App, clickGuarded, PHONE, sharedTest, Web } from '../support/browser.ts';
import { launchChromium } from '../support/chromium.ts';
import { eventually, test } from '../support/home.ts';
import { need } from '../support/programs.ts';
import { startPushService } from '../support/push-service.ts';

function useSubscription(json) {
  const subscription = { ...json, toJSON: () => json, unsubscribe: async () => localStorage.removeItem('subscribed') };
  PushManager.prototype.getSubscription = async () => (localStorage.subscribed ? subscription : null);
  PushManager.prototype.subscribe = async ({ applicationServerKey }) => {
    localStorage.subscribed = applicationServerKey;
    return subscription;
  };
}

async function openSettings(app) {
  await app.run('Settings');
  await app.button('Notifications').click();
}

test('a request reaches a closed app, a tap opens it, and an answer elsewhere removes another', async ({
  home,
  skip,
  onTestFinished,
}) => {
  need('chromium', skip);
  const service = await startPushService(home);
  home.configure(service.settings);
  const [phone, browser] = [service.browser(), await launchChromium({ hasNotifications: true })];
  onTestFinished(() => browser.close());
  const web = new Web(browser, home);
  const init = `(${useSubscription})(${JSON.stringify(phone.subscription)})`;
  const app = await web.open({ ...PHONE, serviceWorkers: 'allow', permissions: ['notifications'], init });
  const [context, scope] = [app.page.context(), app.page.url().replace(/#.*/, '')];
  const tab = await context.newPage();
  const cdp = await context.newCDPSession(tab);
  const registered = new Promise((resolve) =>
    cdp.on('ServiceWorker.workerRegistrationUpdated', ({ registrations: [one] }) => one && resolve(one)),
  );
  await cdp.send('ServiceWorker.enable');

  await openSettings(app);
  await app.button('Turn notifications on').click();
  await app.button('Send a test').click();
  await app.sees('It has been sent');
  const [worker] = context.serviceWorkers();
  await worker.evaluate(() => {
    navigator.setAppBadge = async (badge) => Object.assign(self, { badge });
    // With no desktop, Chromium would close each after 25 seconds.
    const show = registration.showNotification.bind(registration);
    registration.showNotification = (title, options) => show(title, { ...options, requireInteraction: true });
  });
  const shown = () =>
    worker.evaluate(async () => {
      const all = await navigator.locks.request('notifications', () => registration.getNotifications());
      return all.map(({ title, body }) => `${title}: ${body}`);
    });
  async function push(data) {
    const { registrationId } = await registered;
    await cdp.send('ServiceWorker.deliverPushMessage', { origin: new URL(scope).origin, registrationId, data });
  }
  async function deliver(...expected) {
    const { text, signer } = await phone.next();
    await push(text);
    await eventually(async () => expect((await shown()).sort()).toEqual(expected));
    return signer;
  }
  const key = await app.page.evaluate(() => localStorage.subscribed);
  await app.page.close();
  const tested = 'berth: Notifications reach this device.';
  expect((await deliver(tested)).publicKey).toBe(key);

  const { ask } = await startAgent(home);
  const [lint, build] = ['builder asks to run: make lint', 'builder asks to run: make test'];
  const first = await ask('exec', { command: 'make lint' });
  await deliver(tested, lint);
  const second = await ask('exec', { command: 'make test' });
  await deliver(tested, lint, build);
  expect(await worker.evaluate(() => self.badge)).toBe(2);

  // Only a person's own tap may open a window, so the test opens the one that the worker asks for.
  const url = await worker.evaluate(async () => {
    const notification = (await registration.getNotifications()).find(({ body }) => body === 'make test');
    const tap = Object.assign(new NotificationEvent('notificationclick', { notification }), { waitUntil() {} });
    return new Promise((openWindow) => Object.assign(clients, { openWindow }) && dispatchEvent(tap));
  });
  const opened = new App(await context.newPage(), home);
  await opened.page.goto(url);
  await clickGuarded(opened.button('Approve').first(), 'tap');
  await eventually(async () => expect((await home.client.approval(second.id)).state).toBe('approved'));
  await deliver(lint);

  await opened.page.close();
  await home.client.deny(first.id);
  await deliver('Handled elsewhere: ');
  await eventually(async () => expect(await shown()).toEqual([]));
  expect([await worker.evaluate(() => self.badge), web.faults]).toEqual([0, []]);

  // A device that comes back online gets its pushes at once. It must not lose track of any.
  const tags = [...'abcdefghijkl'];
  await Promise.all(tags.map((tag) => push(JSON.stringify({ show: { title: 'burst', body: tag, tag }, remove: [] }))));
  await eventually(async () => expect((await shown()).sort()).toEqual(tags.map((tag) => `burst: ${tag}`)));
});

describe('the settings say what is missing', () => {
  sharedTest.for([
    ['need HTTPS', () => Object.defineProperty(globalThis, 'isSecureContext', { value: false })],
    ['Add to Home Screen', () => Object.assign(navigator, { standalone: false }) && delete globalThis.Notification],
  ])('%s', async ([text, init], { web }) => {
    const app = await web.open({ init });
    await openSettings(app);
    await app.sees(text);
    expect(await app.button('Turn notifications on').count()).toBe(0);
  });
});
