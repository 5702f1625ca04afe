// Keys, the clipboard, scrolling and settings.

import { expect } from 'vitest';
import { clickGuarded, sharedTest as test } from '../support/browser.ts';
import { eventually } from '../support/home.ts';

const CLIPBOARD = { permissions: ['clipboard-read', 'clipboard-write'] };
const clipboardOf = ({ page }) => page.evaluate(() => navigator.clipboard.readText());
const firstRow = async (app) => (await app.screen()).split('\n')[0];

/** Runs in the page. Firefox and Safari are about as strict. */
function copyOnlyOnClick() {
  if (!isSecureContext) return;
  const { writeText } = Clipboard.prototype;
  Clipboard.prototype.writeText = function (text) {
    return window.event?.type === 'click' ? writeText.call(this, text) : Promise.reject(new Error('Not allowed'));
  };
}

async function withPuppet(home, web, options) {
  const puppet = await home.puppet();
  const app = await web.open({ terminal: puppet, ...options });
  let seen = 0;
  let prints = 0;
  return {
    app,
    puppet,
    /** Resolves once the painter has it. */
    async set(sequences) {
      await puppet.print(`${sequences}[${++prints}]`);
      await app.shows(`[${prints}]`);
    },
    async received(text) {
      await eventually(() => expect(Buffer.from(puppet.input().slice(seen), 'latin1').toString()).toBe(text));
      seen = puppet.input().length;
    },
  };
}

function wheel(app, init, times = 1) {
  return app.page.locator('.xterm-screen').evaluate(
    (screen, [given, count]) => {
      const { left, top } = screen.getBoundingClientRect();
      const rowHeight = screen.querySelector('.xterm-rows > div').getBoundingClientRect().height;
      const deltaY = given.rows === undefined ? given.deltaY : given.rows * rowHeight;
      for (let sent = 0; sent < count; sent++)
        screen.dispatchEvent(
          new WheelEvent('wheel', {
            ...given,
            deltaY,
            clientX: left + 2,
            clientY: top + 2,
            bubbles: true,
            cancelable: true,
          }),
        );
    },
    [init, times],
  );
}

test('keys reach the program as it asked for them, also from an IME, a dead key and AltGr', async ({ home, web }) => {
  const { app, set, received } = await withPuppet(home, web);
  for (const key of ['Alt+ArrowLeft', 'Alt+ArrowRight', 'Shift+Enter']) await app.keyboard.press(key);
  await received('\x1bb\x1bf\r');

  const cdp = await app.cdp();
  const key = (type, fields) => cdp.send('Input.dispatchKeyEvent', { type, ...fields });
  await cdp.send('Input.imeSetComposition', { text: 'にほ', selectionStart: 2, selectionEnd: 2 });
  await cdp.send('Input.insertText', { text: '日本' });
  await received('日本');
  for (const type of ['rawKeyDown', 'keyUp'])
    await key(type, { key: 'Dead', code: 'Equal', windowsVirtualKeyCode: 221 });
  for (const type of ['keyDown', 'keyUp'])
    await key(type, { key: 'é', text: 'é', code: 'KeyE', windowsVirtualKeyCode: 69 });
  await received('é');
  // A German backslash on Windows has the modifiers and the physical key of "split down".
  const isTaken = await app.page.evaluate(() => {
    const init = {
      key: '\\',
      code: 'Minus',
      ctrlKey: true,
      altKey: true,
      modifierAltGraph: true,
      bubbles: true,
      cancelable: true,
    };
    return !document.querySelector('.pane-header').dispatchEvent(new KeyboardEvent('keydown', init));
  });
  expect(isTaken).toBe(false);

  await set('\x1b[>4;2m');
  await app.keyboard.press('Shift+Enter');
  await received('\x1b[27;2;13~');
  await set('\x1b[>4m\x1b[>1u');
  await app.page.reload();
  await app.shows('[2]');
  await app.keyboard.press('Shift+Enter');
  await received('\x1b[13;2u');
});

test('a shortcut goes by the physical key, is never also typed, and can be rebound', async ({ home, web }) => {
  const { app, set, received } = await withPuppet(home, web);
  await set('\x1b[>3u');
  const activity = app.page.getByRole('region', { name: 'Activity' });
  const cdp = await app.cdp();
  for (const type of ['rawKeyDown', 'keyUp'])
    await cdp.send('Input.dispatchKeyEvent', {
      type,
      key: '#',
      code: 'Backslash',
      modifiers: 3,
      windowsVirtualKeyCode: 191,
    });
  await activity.waitFor();
  await app.keyboard.press('Control+Alt+Backslash');
  await app.shows('[1]');

  await app.keyboard.press('Control+Alt+Comma');
  await app.button('Shortcuts').click();
  await app.page.getByRole('button', { name: /^Switch between Terminal and Activity/ }).click();
  await app.keyboard.press('Control+KeyG');
  await app.keyboard.press('Escape');
  await set('\x1b[<u');
  await app.keyboard.press('Control+KeyG');
  await activity.waitFor();
  await app.keyboard.press('Control+KeyG');
  await activity.waitFor({ state: 'detached' });
  await app.keyboard.type('x');
  await received('x');
  await app.keyboard.press('Control+Backquote');
  await app.shows(/^\$$/);
  await received('');
});

test('copies, quotes, pastes a lot in brackets, and opens only web links', async ({ home, web }) => {
  const { app, puppet, set, received } = await withPuppet(home, web, CLIPBOARD);
  const { url } = await home.client.status();
  await set(
    `chosen words\r\n\x1b]8;;javascript:alert(1)\x07bad link\x1b]8;;\x07\r\n\x1b]8;;${url}licences.txt\x07good link\x1b]8;;\x07\r\n\x1b[?2004h`,
  );
  const rowOf = (text) =>
    app.page
      .locator('.xterm-rows > div', { hasText: text })
      .boundingBox()
      .then(({ x, y }) => [x + 12, y + 8]);
  await app.page.mouse.dblclick(...(await rowOf('chosen')));
  await app.keyboard.press('Control+Shift+KeyC');
  await eventually(async () => expect(await clipboardOf(app)).toBe('chosen'));
  await app.run('Copy as a quote');
  await eventually(async () => expect(await clipboardOf(app)).toContain('```text\nchosen\n```'));
  await puppet.print(`\x1b]52;c;${btoa('from the program')}\x07`);
  await eventually(async () => expect(await clipboardOf(app)).toBe('from the program'));

  const text = 'a long line\n'.repeat(100_000);
  await app.page.evaluate((given) => navigator.clipboard.writeText(given), `${text}\x1b[201~`);
  await app.keyboard.press('Control+Shift+KeyV');
  await eventually(() => expect(puppet.input().length).toBeGreaterThan(text.length + 19));
  await received(`\x1b[200~${text.replaceAll('\n', '\r')}␛[201~\x1b[201~`);

  await app.page.mouse.click(...(await rowOf('bad link')));
  await eventually(async () => {
    await app.page.mouse.click(...(await rowOf('good link')));
    expect(await app.page.locator('.toast').allInnerTexts()).toEqual([expect.stringContaining(`${url}licences.txt`)]);
  });
  const [opened] = await Promise.all([app.page.context().waitForEvent('page'), clickGuarded(app.button('Open link'))]);
  expect(await opened.evaluate(() => opener)).toBe(null);
});

test("a program's copy that the browser refuses gets a button, which copies the latest text", async ({ home, web }) => {
  const { app, set } = await withPuppet(home, web, { ...CLIPBOARD, init: copyOnlyOnClick });
  await set(`\x1b]52;c;${btoa('first')}\x07\x1b]52;c;${btoa('second')}\x07`);
  await clickGuarded(app.button('Copy'));
  await eventually(async () => expect(await clipboardOf(app)).toBe('second'));
});

test('finds in the history, and jumps between commands, also after a resize and a daemon kill', async ({
  home,
  web,
}) => {
  const terminal = await home.shell();
  for (const command of ['seq 1 100', 'seq -s , 200 400', 'seq 500 600'])
    await home.client.exec({ terminal: terminal.id, command });
  await home.killDaemon();
  const app = await web.open({ terminal });
  await app.shows('600');
  await app.page.locator('.xterm-slider').first().waitFor({ state: 'attached' });
  for (const [key, row] of [
    ['Up', 'seq 500 600'],
    ['Up', 'seq -s , 200 400'],
    ['Up', 'seq 1 100'],
    ['Down', 'seq -s , 200 400'],
  ]) {
    await app.keyboard.press(`Control+Shift+Arrow${key}`);
    await eventually(async () => expect(await firstRow(app)).toBe(`$ ${row}`));
  }
  await app.keyboard.press('Control+Shift+End');
  await app.keyboard.press('Control+Shift+KeyF');
  await app.keyboard.type('77');
  await app.sees('4 of 4');
  for (let presses = 0; presses < 3; presses++) await app.keyboard.press('Enter');
  await app.sees('1 of 4');
  await app.shows(/^77$/m);
  await app.keyboard.press('Escape');
  await app.enter('echo back');
  await app.shows('\nback');
});

test('the wheel scrolls by fractions in every mode, goes to programs that track it, and can be left to xterm.js', async ({
  home,
  web,
}) => {
  const { app, set, received } = await withPuppet(home, web);
  await set(Array.from({ length: 300 }, (_, number) => `${number}\r\n`).join(''));
  let top = Number(await firstRow(app));
  const moves = (lines) => {
    top += lines;
    return eventually(async () => expect(await firstRow(app)).toBe(`${top}`));
  };
  const rows = await app.page.locator('.xterm-rows > div').count();
  await wheel(app, { rows: -0.26 }, 8);
  await moves(-2);
  await wheel(app, { deltaY: -0.1, deltaMode: 1 }, 30);
  await moves(-3);
  await wheel(app, { deltaY: -0.5, deltaMode: 2 }, 2);
  await moves(-rows);
  await app.keyboard.press('Shift+PageDown');
  await moves(rows - 1);
  await app.button('Scroll to the end').click();

  // What was left over for the history does not count towards a report.
  await wheel(app, { deltaY: -0.75, deltaMode: 1 });
  await set('\x1b[?1000h\x1b[?1006h');
  await wheel(app, { deltaY: -0.5, deltaMode: 1 }, 5);
  await app.keyboard.type('.');
  await received(`${'\x1b[<64;1;1M'.repeat(2)}.`);
  await set('\x1b[?1000l\x1b[?1049h');
  await wheel(app, { deltaY: 3, deltaMode: 1 });
  await received('\x1b[B'.repeat(3));

  await app.run('Settings');
  await app.page.getByLabel(/stock handling/).check();
  await app.keyboard.press('Escape');
  await wheel(app, { deltaY: 3, deltaMode: 1 });
  await app.keyboard.type('.');
  await received('\x1b[B.');
});

test('settings apply in place and in other windows without storage, and programs are told the theme', async ({
  home,
  web,
}) => {
  function init() {
    Storage.prototype.setItem = () => {
      throw new DOMException('full', 'QuotaExceededError');
    };
  }
  const { app, puppet, set, received } = await withPuppet(home, web, { init });
  await set('\x1b]11;?\x07');
  await received('\x1b]11;rgb:0f0f/1111/1515\x07');
  const other = await web.beside(app);
  await other.inPhase('connected');
  const { cols } = await home.client.get(puppet.id);

  await app.button('Settings').click();
  await app.page.getByLabel('Font size').fill('99');
  await app.sees('From 8 to 32');
  await app.page.getByLabel('Font size').fill('17.5');
  await app.page.getByLabel('Theme').selectOption('light');
  await app.page.getByLabel('Minimum contrast').selectOption('7');
  await app.page.getByLabel('Screen-reader mode').check();
  await app.page.getByLabel('Font family').fill('No Such Font');
  await app.sees('No Such Font is not available on this device, so JetBrains Mono is used');
  await app.sees('would not store your settings');
  await set('\x1b[38;2;255;200;200mfaint\x1b[m');
  const styleOf = (locator, name) => locator.evaluate((element, property) => getComputedStyle(element)[property], name);
  for (const { page } of [app, other]) {
    await eventually(async () => {
      expect([
        await styleOf(page.locator('.xterm-rows'), 'fontSize'),
        await styleOf(page.locator('html'), 'backgroundColor'),
      ]).toEqual(['17.5px', 'rgb(255, 255, 255)']);
      const [red, green] = (await styleOf(page.locator('.xterm-rows span', { hasText: 'faint' }), 'color'))
        .match(/\d+/g)
        .map(Number);
      expect([red < 130, red > green]).toEqual([true, true]);
      expect(await page.locator('.xterm-accessibility-tree').textContent()).toContain('faint');
    });
  }
  await eventually(async () => expect((await home.client.get(puppet.id)).cols).toBeLessThan(cols));
  await set('\x1b]11;?\x07');
  await received('\x1b]11;rgb:ffff/ffff/ffff\x07');
});
