// Drives Firefox through Puppeteer. `webkit.ts` has the same methods.

import { pathOf } from '../support/programs.ts';
import { WINDOW } from './desktop.ts';
import { loadPuppeteer } from './installation.ts';

/** Puppeteer's profile already has no telemetry, updates or Safe Browsing. These end the rest of the background traffic. */
const QUIET = {
  'app.normandy.enabled': false,
  'browser.region.network.url': '',
  'browser.region.update.enabled': false,
  'dom.push.connection.enabled': false,
  'extensions.systemAddon.update.enabled': false,
  'media.gmp-manager.updateEnabled': false,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'network.dns.disablePrefetch': true,
  'network.trr.mode': 5,
  'services.settings.server': 'data:,#remote-settings-dummy/v1',
};

const proxyAt = (port) => ({
  'network.proxy.type': 1,
  'network.proxy.failover_direct': false,
  'network.proxy.allow_bypass': false,
  'network.proxy.http': '127.0.0.1',
  'network.proxy.http_port': port,
  'network.proxy.ssl': '127.0.0.1',
  'network.proxy.ssl_port': port,
});

export async function startFirefox({ env, proxy }) {
  const browser = await loadPuppeteer().launch({
    browser: 'firefox',
    executablePath: pathOf('firefox-esr'),
    headless: false,
    defaultViewport: WINDOW,
    // Without this, a release ignores `services.settings.server`.
    env: { ...env, MOZ_REMOTE_SETTINGS_DEVTOOLS: '1' },
    extraPrefsFirefox: { ...QUIET, ...proxyAt(proxy.port) },
  });
  const page = await browser.newPage();
  const { keyboard, mouse } = page;
  return {
    goTo: (url) => page.goto(url),
    /** Puppeteer's own `evaluate` counts as a gesture, which would let the page write to the clipboard. */
    async evaluate(script, ...args) {
      const expression = `(async () => JSON.stringify(await (${script})(...${JSON.stringify(args)}) ?? null))()`;
      const { result, exceptionDetails } = await page
        .mainFrame()
        .browsingContext.defaultRealm.evaluate(expression, true);
      if (exceptionDetails) throw new Error(exceptionDetails.text);
      return JSON.parse(result.value);
    },
    type: (text) => keyboard.type(text),
    async press(...keys) {
      for (const key of keys) await keyboard.down(key);
      for (const key of keys.toReversed()) await keyboard.up(key);
    },
    click: ({ x, y }) => mouse.click(x, y),
    async drag(from, to) {
      await mouse.move(from.x, from.y);
      await mouse.down();
      await mouse.move(to.x, to.y, { steps: 3 });
      await mouse.up();
    },
    async wheel({ x, y }, deltaY) {
      await mouse.move(x, y);
      await mouse.wheel({ deltaY });
    },
    screenshot: () => page.screenshot(),
    close: () => browser.close(),
  };
}
