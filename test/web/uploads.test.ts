// Files that are dropped, pasted or picked in a page.

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { PHONE, sharedTest as test } from '../support/browser.ts';
import { eventually } from '../support/home.ts';
import { host } from '../support/host-page.ts';

/** A drag from outside the browser, to the middle of an element. */
async function drop(app, target, files) {
  const { x, y, width, height } = await target.boundingBox();
  const drag = { x: x + width / 2, y: y + height / 2, data: { items: [], files, dragOperationsMask: 1 } };
  for (const type of ['dragEnter', 'dragOver', 'drop'])
    await (await app.cdp()).send('Input.dispatchDragEvent', { type, ...drag });
}

function paste(app, text) {
  return app.page.evaluate((given) => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File(['pixels'], 'image.png', { type: 'image/png' }));
    if (given) clipboardData.setData('text/plain', given);
    document.activeElement.dispatchEvent(
      new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }),
    );
  }, text);
}

function fileIn(home, name) {
  writeFileSync(home.path(name), `in ${name}`);
  return home.path(name);
}

/** Waits until this is all that was typed, with each path replaced by its file's content. */
function hasTyped(puppet, expected) {
  const read = (path) => `<${readFileSync(path, 'utf8')}>`;
  return eventually(() => expect(puppet.input().replace(/\/\S+/g, read)).toBe(expected));
}

test('a pane and a tile take dropped and pasted files, but no folder, and text stays text', async ({ home, web }) => {
  const puppet = await home.puppet();
  const app = await web.open({ terminal: puppet, permissions: ['clipboard-read', 'clipboard-write'] });
  mkdirSync(home.path('src'));
  await drop(app, app.pane(), [home.path('src')]);
  await app.sees('src is a folder');
  await drop(app, app.pane(), [fileIn(home, 'a b'), fileIn(home, 'c')]);
  await hasTyped(puppet, '<in a b> <in c> ');
  await paste(app, 'cells');
  await paste(app, 'image.png');
  await hasTyped(puppet, '<in a b> <in c> cells<pixels> ');

  await app.page.evaluate(() =>
    addEventListener('dragover', (event) =>
      Object.assign(window, { stray: [event.defaultPrevented, event.dataTransfer.dropEffect] }),
    ),
  );
  await drop(app, app.page.getByRole('navigation').first(), [home.path('c')]);
  expect(await app.page.evaluate('stray')).toEqual([true, 'none']);

  await app.run('Grid');
  await drop(app, app.page.locator('.tile'), [home.path('c')]);
  await hasTyped(puppet, '<in a b> <in c> cells<pixels> <in c> ');

  await app.page.evaluate(async () => {
    const image = await new OffscreenCanvas(1, 1).getContext('2d').canvas.convertToBlob();
    await navigator.clipboard.write([new ClipboardItem({ 'image/png': image })]);
  });
  await app.keyboard.press('Control+Shift+KeyV');
  await eventually(() => expect(puppet.input()).toMatch(/\/c \S+\/image\.png $/));
});

test("a phone attaches after the field's text, and can cancel", async ({ home, web }) => {
  const puppet = await home.puppet();
  const app = await web.open({ terminal: puppet, ...PHONE });
  async function pick(files) {
    const [chooser] = await Promise.all([app.page.waitForEvent('filechooser'), app.button('Attach files').tap()]);
    await chooser.setFiles(files);
  }
  await app.page.getByLabel('Type in the terminal').fill('cat');
  await pick(fileIn(home, 'a'));
  await hasTyped(puppet, 'cat <in a> ');

  const stored = () => readdirSync(join(home.dir, 'uploads'));
  const before = stored();
  await app.page.route('**/upload*', (route) => route.request().postDataJSON().offset === 0 && route.continue());
  await pick({ name: 'large', mimeType: 'text/plain', buffer: Buffer.alloc(600_000) });
  await app.page.locator('progress[value="524288"]').waitFor();
  expect(await app.button('Enter').isDisabled()).toBe(true);
  await app.button('Cancel the upload').tap();
  await app.page.getByRole('progressbar').waitFor({ state: 'detached' });
  expect(stored()).toEqual(before);
});

test('an element takes a drop, with a token for its one terminal', async ({ home, web }) => {
  const puppet = await home.puppet();
  const { token } = await home.client.createToken({ scope: 'exec', terminal: puppet.id, person: 'visitor' });
  const { app } = await host(home, web, 'berth-terminal', { token, terminal: puppet.id });
  await puppet.print('ready');
  await app.shows('ready');
  await drop(app, app.pane(), [fileIn(home, 'a')]);
  await hasTyped(puppet, '<in a> ');
});
