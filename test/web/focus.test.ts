// Keys reach the terminal that a person is working in, and none is lost.

import { describe, expect } from 'vitest';
import { sharingPages, sharedTest as test } from '../support/browser.ts';
import { eventually } from '../support/home.ts';

/** Types at once, without waiting for the focus, and expects all of it to arrive. */
async function typesInto(app, puppet, text = 'Ab c') {
  const before = puppet.input();
  await app.keyboard.type(text);
  await eventually(() => expect(puppet.input()).toBe(before + text));
}

async function splitWith(app, { name }) {
  await app.pane().getByRole('button', { name: 'Split right' }).click();
  await app.page.getByRole('menuitem', { name, exact: true }).click();
}

describe('keys return to the terminal', () => {
  const test = sharingPages(async ({ home, web }) => {
    const [left, right] = [await home.puppet({ name: 'left' }), await home.puppet({ name: 'right' })];
    const app = await web.open({ terminal: left, viewport: { width: 1300, height: 700 } });
    const { page, keyboard } = app;
    const more = app.pane(right).getByRole('button', { name: 'More' });
    await splitWith(app, right);
    await app.inPhase('connected', right);
    return { app, page, keyboard, left, right, more };
  });

  test.afterEach(({ shared: { left } }) => expect(left.input()).toBe(''));

  test('after a drag of a divider', async ({ shared: { app, page, right } }) => {
    const { x, y } = await page.getByRole('separator').boundingBox();
    await page.mouse.move(x - 2, y + 200);
    await page.mouse.down();
    await page.mouse.move(x - 60, y + 200, { steps: 2 });
    await page.mouse.up();
    await typesInto(app, right);
    expect((await page.getByRole('separator').boundingBox()).x).toBeLessThan(x - 40);
  });

  test('after a menu or a dialog', async ({ shared: { app, page, keyboard, right, more } }) => {
    for (const [button, overlay] of [
      [more, '[role=menuitem]:focus'],
      [app.button('Settings'), 'dialog'],
      [page.getByRole('button', { name: 'Go to…' }), 'dialog'],
    ]) {
      await button.click();
      await page.locator(overlay).waitFor();
      await keyboard.press('Escape');
      await typesInto(app, right);
    }
  });

  test('when typed before the daemon has answered a dialog, except a second Enter', async ({
    shared: { home, app, page, keyboard, right, more },
  }) => {
    const { promise: typed, resolve } = withResolvers();
    await page.route(/\/terminals\//, async (route) => {
      if (route.request().method() !== 'GET') await typed;
      await route.continue();
    });
    await more.click();
    await page.getByRole('menuitem', { name: 'Rename…' }).click();
    const before = right.input();
    await keyboard.type('renamed\n\nearly');
    for (const key of ['Tab', 'ArrowLeft', 'Alt+Backspace', 'Control+KeyC']) await keyboard.press(key);
    expect(await page.locator('dialog').count()).toBe(1);
    resolve();
    await eventually(() => expect(right.input()).toBe(`${before}early\t\x1b[D\x1b\x7f\x03`));
    expect((await home.client.get(right.id)).name).toBe('renamed');
    await typesInto(app, right);
  });

  test('after selected text is copied, from the first key on', async ({
    shared: { home, app, page, keyboard, right },
  }) => {
    await app.pane(right).getByRole('heading').dblclick();
    await keyboard.press('Control+KeyC');
    expect(await page.evaluate(() => `${getSelection()}`.trim())).toBe((await home.client.get(right.id)).name);
    const selected = right.input();
    await keyboard.press('ArrowUp');
    await eventually(() => expect(right.input()).toBe(`${selected}\x1b[A`));
  });

  test('only at Esc, for a person who moves by keyboard', async ({ shared: { app, page, keyboard, right, more } }) => {
    await more.focus();
    await keyboard.press('Enter');
    await page.locator('[role=menuitem]:focus').waitFor();
    await keyboard.press('Escape');
    await more.and(page.locator(':focus')).waitFor();
    await keyboard.press('Escape');
    await typesInto(app, right);
  });

  test('after a change of painter', async ({ shared: { app, page, keyboard, right } }) => {
    await keyboard.press('Control+Alt+Comma');
    await app.button('Painter').click();
    await page.getByRole('radio', { name: /wterm/ }).check();
    await app.pane(right).locator('.wterm').waitFor();
    await keyboard.press('Escape');
    await typesInto(app, right);
  });
});

function withResolvers() {
  let resolve = null;
  return { promise: new Promise((given) => (resolve = given)), resolve };
}

test('a tile takes a click anywhere, and keeps its place and the keyboard while others come and go', async ({
  home,
  web,
}) => {
  const ended = await home.open('[ -e again ] && exec cat; touch again', { name: 'again' });
  await home.ends(ended);
  const failing = await home.open('read x; seq 30; echo the error; exit 3');
  const puppet = await home.puppet({ grid: { cols: 40, rows: 5 } });
  // Two tiles fill a page at this width.
  const app = await web.open({ terminal: failing, viewport: { width: 690, height: 700 } });
  await app.run('Grid');
  await app.pane(puppet).locator('.xterm').waitFor();
  const place = await app.pane(puppet).boundingBox();
  await app.page.mouse.click(place.x + 50, place.y + place.height - 10);
  await typesInto(app, puppet);

  await home.client.restart(ended.id);
  await app.sees('1–2 of 3');
  await home.client.write(failing.id, { text: '', enter: true });
  await app.pane(failing).getByText('exited with code 3').waitFor();
  await app.shows('the error', failing);
  await app.keyboard.press('Control+Shift+KeyK');
  await app.keyboard.press('Escape');
  await typesInto(app, puppet);
  await home.client.remove(failing.id);
  await app.pane(failing).waitFor({ state: 'detached' });
  await typesInto(app, puppet);
  expect(await app.pane(puppet).boundingBox()).toEqual(place);
});

test('Ctrl+C interrupts whatever was saved and cannot be bound, and a Mac has no shortcut on Q', async ({
  home,
  web,
}) => {
  function init() {
    Object.defineProperty(navigator, 'platform', { value: 'MacIntel' });
    const shortcuts = { copy: 'Ctrl+KeyC', quote: 'Meta+Alt+Shift+KeyQ', overview: 'Ctrl+KeyG' };
    if (location.host) localStorage.setItem('berth / settings', JSON.stringify({ shortcuts }));
  }
  const puppet = await home.puppet();
  const app = await web.open({ terminal: puppet, init });
  await app.keyboard.press('Control+KeyC');
  await eventually(() => expect(puppet.input()).toBe('\x03'));
  await app.button('Settings').click();
  await app.button('Shortcuts').click();
  for (const name of ['Overview: ⌃G', "Copy as a quote: ⌘⌥⇧'"]) await app.button(name).waitFor();
  await app.button('Copy: ⌃⇧C').click();
  await app.keyboard.press('Control+KeyC');
  await app.sees('Ctrl+C interrupts a program, so it cannot be a shortcut');
});

test('Find keeps its text across tabs, follows Match case, and its match can be copied', async ({ home, web }) => {
  const [other, puppet] = [await home.puppet(), await home.puppet()];
  const app = await web.open({ terminal: other, permissions: ['clipboard-read', 'clipboard-write'] });
  async function copies(keys, text) {
    await app.page.evaluate(() => navigator.clipboard.writeText(''));
    await app.keyboard.press(keys);
    await eventually(async () => expect(await app.page.evaluate(() => navigator.clipboard.readText())).toBe(text));
  }
  await app.goTo(puppet);
  // The snapshot after a resize clears the selection, so the text comes only after that.
  await eventually(async () => expect((await home.client.get(puppet.id)).cols).not.toBe(80));
  await puppet.print('error one\r\nerror two\r\nERROR three\r\n');
  await app.shows('three');
  await app.keyboard.press('Control+Shift+KeyF');
  await app.keyboard.type('error');
  await app.sees('3 of 3');
  for (const keys of ['Control+Shift+KeyC', 'Control+KeyC']) await copies(keys, 'ERROR');
  await app.button('Match case').click();
  await app.sees('2 of 2');
  await app.keyboard.press('Enter');
  await app.sees('1 of 2');

  await app.goTo(other);
  await typesInto(app, other);
  await app.goTo(puppet);
  await app.sees('1 of 2');
  expect(await app.page.locator('.find input:focus').inputValue()).toBe('error');

  // With the bar open, the keyboard still returns to the screen if that is where it was.
  await app.pane().locator('.xterm-screen').click();
  await app.pane().getByRole('heading').click();
  await typesInto(app, puppet, 'x');
  await app.keyboard.press('Control+Shift+KeyF');
  await app.keyboard.type('two');
  await app.sees('1 of 1');
  await app.keyboard.press('Escape');
  await copies('Control+Shift+KeyC', 'two');
  await typesInto(app, puppet, 'y');
  expect(puppet.input()).toBe('xy');
});
