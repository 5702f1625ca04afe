// A page that is frozen and thawed, as when a phone is locked or a laptop sleeps.

import { expect, onTestFinished } from 'vitest';
import { sharedTest as test } from '../support/browser.ts';
import { eventually } from '../support/home.ts';
import { startRelay } from '../support/relay.ts';

/** Runs in the page, and holds it in the debugger. The wall clock is an hour on when it goes on. */
function sleepForAnHour() {
  // biome-ignore lint/suspicious/noDebugger: this is what stops the page
  debugger;
  const { now } = Date;
  Date.now = () => now() + 3_600_000;
}

async function openThroughRelay(home, web) {
  const puppet = await home.puppet();
  const url = new URL(await web.link());
  const relay = await startRelay(url.port);
  onTestFinished(relay.close);
  url.port = relay.port;
  const app = await web.open({ url: url.href, terminal: puppet });
  const cdp = await app.cdp();
  await cdp.send('Debugger.enable');
  /** Chromium freezes only a hidden page, and Playwright keeps each visible. The debugger stops the same timers and sockets. */
  async function whileFrozen(work) {
    const paused = new Promise((resolve) => cdp.once('Debugger.paused', resolve));
    const asleep = cdp.send('Runtime.evaluate', { expression: `(${sleepForAnHour})()` });
    await paused;
    await work();
    await cdp.send('Debugger.resume');
    await asleep;
  }
  return { puppet, relay, app, whileFrozen };
}

test('a thawed page catches up, and what is typed at once arrives', async ({ home, web }) => {
  const { puppet, relay, app, whileFrozen } = await openThroughRelay(home, web);
  await whileFrozen(async () => {
    relay.deadenSockets();
    await puppet.print('meanwhile');
    await home.open('cat', { name: 'newcomer' });
  });
  await app.keyboard.type('awake');
  await app.shows('meanwhile');
  await app.sees('newcomer');
  await eventually(() => expect(puppet.input()).toBe('awake'));
});

test('keys that had not arrived before the page froze are dropped, and not typed an hour later', async ({
  home,
  web,
}) => {
  const { puppet, relay, app, whileFrozen } = await openThroughRelay(home, web);
  relay.deadenSockets();
  await app.enter('y');
  await whileFrozen(() => puppet.print('another question'));
  await app.shows('another question');
  await app.keyboard.type('n');
  await eventually(() => expect(puppet.input()).toBe('n'));
  await app.sees('what you typed was dropped');
});
