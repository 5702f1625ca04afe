// Images in the web app, by the pixels that Chromium shows.

import { writeFileSync } from 'node:fs';
import { deflateSync } from 'node:zlib';
import { expect } from 'vitest';
import { sharedTest as test } from '../support/browser.ts';
import { eventually } from '../support/home.ts';
import { COLORS, iterm, kitty, placeholders, png, rgb, sixel } from '../support/images.ts';
import { need } from '../support/programs.ts';

/** For each of the test image's colours: how many pixels of the terminal have it, and where the first is. */
async function quarters(app) {
  const shot = await app.pane().locator('.xterm-screen').screenshot();
  return app.page.evaluate(
    async ([text, colors]) => {
      const bitmap = await createImageBitmap(new Blob([Uint8Array.from(atob(text), (c) => c.charCodeAt(0))]));
      const context = new OffscreenCanvas(bitmap.width, bitmap.height).getContext('2d');
      context.drawImage(bitmap, 0, 0);
      const pixels = new Uint32Array(context.getImageData(0, 0, bitmap.width, bitmap.height).data.buffer);
      return colors.map((color) => {
        const [wanted] = new Uint32Array(Uint8Array.of(...color, 255).buffer);
        const first = pixels.indexOf(wanted);
        const count = pixels.filter((pixel) => pixel === wanted).length;
        return { count, x: first % bitmap.width, y: Math.floor(first / bitmap.width) };
      });
    },
    [shot.toString('base64'), COLORS],
  );
}

const counts = async (app) => (await quarters(app)).map(({ count }) => count);

/** The whole image of 96 by 48, pixel for pixel. */
const showsImage = (app) =>
  eventually(async () => {
    const found = await quarters(app);
    const [{ x, y }] = found;
    expect(found).toEqual([0, 1, 2, 3].map((i) => ({ count: 48 * 24, x: x + 48 * (i % 2), y: y + 24 * (i >> 1) })));
  });
const showsNone = (app) => eventually(async () => expect(await counts(app)).toEqual([0, 0, 0, 0]));

test('draws each protocol, and keeps an image through scrolling and a reload', async ({ home, web, skip }) => {
  need('chafa', skip);
  const puppet = await home.puppet();
  const app = await web.open({ terminal: puppet, webgl: true });
  const file = png(96, 48);
  for (const sequence of [
    sixel(96, 48),
    // It takes several frames.
    iterm(Buffer.concat([file, Buffer.alloc(600_000)])),
    kitty('a=T,f=24,s=96,v=48,o=z', deflateSync(rgb(96, 48))),
    kitty('a=T,f=100,U=1,i=5,q=2', file) + placeholders(5, 20, 5),
  ]) {
    await puppet.print(`\x1b[H\x1b[2J`);
    await showsNone(app);
    await puppet.print(sequence);
    await showsImage(app);
  }
  await puppet.print('\r\n'.repeat(60));
  await showsNone(app);
  await app.page.reload();
  await app.inPhase('connected', puppet);
  await app.pane().locator('.xterm-screen').click();
  await eventually(async () => {
    await app.page.keyboard.press('Shift+PageUp');
    expect(await counts(app)).not.toContain(0);
  });
  await showsImage(app);

  // chafa sends a TIFF, which browsers do not decode.
  writeFileSync(home.path('a.png'), file);
  await app.goTo(await home.open('chafa -f iterm -s 20x5 a.png; cat'));
  await eventually(async () => expect(Math.min(...(await counts(app)))).toBeGreaterThan(1000));
});
