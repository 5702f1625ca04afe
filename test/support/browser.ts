// The web app in a real Chromium, on a real daemon. Whatever a page throws, is refused by its CSP or loads from
// elsewhere fails the test.

import { expect } from 'vitest';
import { launchChromium } from './chromium.ts';
import { test as base, eventually } from './home.ts';
import { need } from './programs.ts';
import { test as onSharedDaemon } from './shared-daemon.ts';
import { oncePerSuite } from './sharing.ts';

export const PHONE = { viewport: { width: 390, height: 760 }, isMobile: true, hasTouch: true };

const MAX_IGNORED_CLICKS = 5;

/** Only the DOM renderer's screen can be read as text. */
function withoutWebgl() {
  const { getContext } = HTMLCanvasElement.prototype;
  HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
    return kind === 'webgl2' ? null : getContext.call(this, kind, ...rest);
  };
}

/**
 * Clicks or taps a guarded button once it has come to rest. It may still move between the wait and the click. The guard
 * then cancels the click, and this waits for the next rest, as a person does.
 */
export async function clickGuarded(button, action = 'click') {
  for (let attempts = 0; attempts < MAX_IGNORED_CLICKS; attempts++) {
    const next = await button.page().evaluateHandle(() => ({
      isIgnored: new Promise((resolve) => {
        const report = (event) => setTimeout(() => resolve(event.defaultPrevented));
        addEventListener('click', report, { capture: true, once: true });
      }),
    }));
    // Playwright waits while the button has `aria-disabled`.
    await button[action]();
    if (!(await next.evaluate(({ isIgnored }) => isIgnored))) return;
  }
  throw new Error(`${button} ignored ${MAX_IGNORED_CLICKS} clicks`);
}

export class App {
  constructor(page, home) {
    Object.assign(this, { page, home, keyboard: page.keyboard });
  }

  pane({ id } = {}) {
    return this.page.locator(id ? `[data-terminal="${id}"]` : '.pane.is-current');
  }

  button(name) {
    return this.page.getByRole('button', { name, exact: true });
  }

  sees(text) {
    return this.page.getByText(text).first().waitFor();
  }

  async currentId() {
    return this.pane().getAttribute('data-terminal');
  }

  inPhase(phase, terminal) {
    return this.pane(terminal)
      .and(this.page.locator(`[data-phase="${phase}"]`))
      .waitFor();
  }

  async screen(terminal) {
    const rows = await this.pane(terminal).locator('.xterm-rows > div').allTextContents();
    return rows
      .map((row) => row.replaceAll('\xa0', ' ').trimEnd())
      .join('\n')
      .trimEnd();
  }

  shows(text, terminal) {
    return eventually(async () => expect(await this.screen(terminal)).toMatch(text));
  }

  /** Until what is drawn is what the daemon has. */
  converges(terminal) {
    return eventually(async () => expect(await this.screen(terminal)).toBe(await this.home.text(terminal)));
  }

  async goTo(terminal) {
    await this.page.evaluate((id) => location.assign(`#/t/${id}`), terminal.id);
    await this.pane(terminal).waitFor();
  }

  async enter(line) {
    await this.keyboard.type(line);
    await this.keyboard.press('Enter');
  }

  async run(action) {
    await this.keyboard.press('Control+Shift+KeyK');
    await this.page.getByRole('combobox', { name: 'Command palette' }).fill(action);
    await this.page.getByRole('option', { selected: true }).filter({ hasText: action }).waitFor();
    await this.keyboard.press('Enter');
  }

  cdp() {
    this.session ??= this.page.context().newCDPSession(this.page);
    return this.session;
  }
}

export class Web {
  contexts = [];
  faults = [];

  constructor(browser, home) {
    Object.assign(this, { browser, home });
  }

  async link() {
    await this.home.client.startWeb({ cwd: this.home.work, callerEnv: this.home.env });
    return (await this.home.client.createLink()).url;
  }

  /** A browser of its own, signed in unless it is given a `url`. With `terminal`, it waits until that is live. */
  async open({ terminal, url, webgl, init, reaches = [], ...options } = {}) {
    const context = await this.browser.newContext({
      viewport: { width: 1100, height: 700 },
      colorScheme: 'dark',
      // A spinner draws sixty frames a second, and the service worker fetches the whole app again.
      reducedMotion: 'reduce',
      serviceWorkers: 'block',
      ...options,
    });
    this.contexts.push(context);
    context.setDefaultTimeout(60_000);
    const address = url ?? (await this.link());
    context.on('weberror', (failure) => this.faults.push(failure.error().stack));
    context.on(
      'console',
      (message) =>
        /Content Security Policy|Too many active WebGL/.test(message.text()) && this.faults.push(message.text()),
    );
    context.on(
      'request',
      (request) =>
        [address, ...reaches].some((one) => request.url().startsWith(new URL(one).origin)) ||
        request.isNavigationRequest() ||
        this.faults.push(request.url()),
    );
    for (const script of [!webgl && withoutWebgl, init].filter(Boolean)) await context.addInitScript(script);
    const app = new App(await context.newPage(), this.home);
    await app.page.goto(address);
    if (url && !terminal) return app;
    await app.pane().waitFor();
    if (terminal && (await app.currentId()) !== terminal.id) await app.goTo(terminal);
    if (terminal) await app.inPhase('connected', terminal);
    return app;
  }

  /** Another window of the same browser. */
  async beside({ page }) {
    const app = new App(await page.context().newPage(), this.home);
    await app.page.goto(page.url());
    return app;
  }

  close() {
    return Promise.all(this.contexts.map((context) => context.close()));
  }
}

/** Vitest sets a worker's fixture up again for each `extend`, and ends them all with the worker. They share one browser. */
let launched = null;

const CHROMIUM = {
  chromium: [
    // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's dependencies from this pattern
    async ({}, use) => {
      launched ??= launchChromium();
      const browser = await launched;
      await use(browser);
      await browser?.close();
    },
    { scope: 'worker' },
  ],
};

const WEB = {
  web: async ({ chromium: browser, home, skip }, use) => {
    need('chromium', skip);
    const web = new Web(browser, home);
    await use(web);
    await web.close();
    expect(web.faults).toEqual([]);
  },
};

export const browserTest = base.extend(CHROMIUM);

/** With a daemon of its own. */
export const test = browserTest.extend(WEB);

/** With one daemon for the file. Earlier sign-ins carry over. */
export const sharedTest = onSharedDaemon.extend(CHROMIUM).extend(WEB);

/** As `sharing`, for a set-up that opens pages. */
export function sharingPages(setUp) {
  const get = oncePerSuite(async ({ browser, home, endings }) => {
    const web = new Web(browser, home);
    endings.push(() => web.close());
    return { web, ...(await setUp({ home, web })) };
  });
  return browserTest.extend({
    shared: async ({ chromium: browser, skip }, use) => {
      need('chromium', skip);
      const shared = await get({ browser });
      await use(shared);
      expect(shared.web.faults.splice(0)).toEqual([]);
    },
  });
}
