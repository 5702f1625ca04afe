// The web app as a person uses it, through either browser's driver.

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { eventually } from '../support/eventually.ts';

/** Runs in the page. Gives the text and the box of each element that matches, also within <berth-terminal>. */
function measure(selector) {
  const root = document.querySelector('berth-terminal')?.shadowRoot ?? document;
  return Array.from(root.querySelectorAll(selector), (element) => {
    const { left, top, width, height } = element.getBoundingClientRect();
    const text = element.textContent.replaceAll('\xa0', ' ').trimEnd();
    return { text, left, top, width, height, isInert: element.ariaDisabled === 'true' };
  });
}

/** Runs in the page. */
function recordFaults() {
  window.faults = [];
  addEventListener('error', ({ message }) => faults.push(message));
  addEventListener('unhandledrejection', ({ reason }) => faults.push(`${reason}`));
  addEventListener('securitypolicyviolation', ({ violatedDirective }) => faults.push(violatedDirective));
}

/** A point on the box's middle line, in whole pixels. */
export const pointIn = ({ left, top, width, height }, x = width / 2) => ({
  x: Math.round(left + x),
  y: Math.round(top + height / 2),
});

export class Page {
  constructor(name, driver) {
    Object.assign(this, { name, driver });
  }

  async load(url) {
    // Otherwise a change of fragment alone would keep the page.
    await this.driver.goTo('about:blank');
    await this.driver.goTo(url);
    await this.driver.evaluate(recordFaults);
    // WebKit's driver sometimes answers before the page's scripts have run.
    await eventually(async () => expect(await this.driver.evaluate(() => document.readyState)).toBe('complete'));
  }

  faults() {
    return this.driver.evaluate(() => window.faults ?? []);
  }

  all(selector) {
    return this.driver.evaluate(measure, selector);
  }

  /** Waits for an element that is drawn, has the text and takes clicks. */
  find(selector, text = '') {
    return eventually(async () => {
      const all = await this.all(selector);
      const found = all.find((one) => one.text.includes(text) && one.width > 0 && !one.isInert);
      expect(found, `${selector} with "${text}" among ${JSON.stringify(all)}`).toBeDefined();
      return found;
    });
  }

  async click(selector, text) {
    await this.driver.click(pointIn(await this.find(selector, text)));
  }

  /** Only the DOM painter's screen can be read as text. */
  async screen() {
    const rows = await this.all(':is(.pane.is-current, .stage) .xterm-rows > div');
    return rows
      .map(({ text }) => text)
      .join('\n')
      .trimEnd();
  }

  shows(text) {
    return eventually(async () => expect(await this.screen()).toMatch(text));
  }

  async enter(line) {
    await this.driver.type(line);
    await this.driver.press('Enter');
  }

  async choose(action) {
    await this.driver.press('Control', 'Shift', 'K');
    await this.find('[cmdk-input]:focus');
    await this.driver.type(action);
    await this.find('[cmdk-item][data-selected=true]', action);
  }

  async run(action) {
    await this.choose(action);
    await this.driver.press('Enter');
  }

  /** Saves a screenshot for a person to look at, if BERTH_SCREENSHOTS names a folder. */
  async capture(title) {
    const folder = process.env.BERTH_SCREENSHOTS;
    if (!folder) return;
    await this.driver.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))));
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `${this.name} ${title}.png`), await this.driver.screenshot());
  }
}
