// What a terminal's view keeps and sends while its window, theme, painter and daemon change.

import { expect } from 'vitest';
import { PAINTERS } from '../../src/web/painter/registry.ts';
import { sharedTest as test } from '../support/browser.ts';
import { eventually } from '../support/home.ts';
import { sixel } from '../support/images.ts';

const RENDERERS = { xterm: 'webgl', ghostty: 'canvas', wterm: 'dom' };
const MARKED = 150;
const MARK = '\x1b[48;2;1;200;3m';

async function choosePainter(app, name) {
  await app.keyboard.press('Control+Alt+Comma');
  await app.button('Painter').click();
  await app.page.getByRole('radio', { name: PAINTERS[name].title }).check();
  await app.button('Close').click();
  // Until it has loaded, the old painter's screen would pass for its own.
  await app.page.locator(`[data-renderer=${RENDERERS[name]}]`).first().waitFor();
}

/** Whether the marked line is the top one on the user's screen. Not every painter draws text that can be read. */
async function showsMarkOnTop(app, terminal) {
  const { x, y } = await app.pane(terminal).locator('.berth-host').boundingBox();
  const image = await app.page.screenshot({ clip: { x: x + 8, y: y + 6, width: 1, height: 1 } });
  const color = await app.page.evaluate(
    async (bytes) => {
      const context = new OffscreenCanvas(1, 1).getContext('2d');
      context.drawImage(await createImageBitmap(new Blob([Uint8Array.from(bytes)])), 0, 0);
      return [...context.getImageData(0, 0, 1, 1).data];
    },
    [...image],
  );
  return `${color}` === '1,200,3,255';
}

/** Once the page's painter has the daemon's screen, at a width that passes `isWanted`. */
function settles(home, terminal, isWanted = () => true) {
  return eventually(async () => {
    const { cols } = await home.client.get(terminal.id);
    expect(isWanted(cols), `${cols} columns`).toBe(true);
    expect((await home.client.diagnose(terminal.id)).viewers).toMatchObject([{ screen: 'equal' }]);
    return cols;
  });
}

test.for(['xterm', 'ghostty', 'wterm'])(
  '%s keeps the scroll place across a resize, a theme, a restart of the daemon, a split and a change of painter',
  async (name, { home, web }) => {
    const puppet = await home.puppet();
    const lines = Array.from(
      { length: 400 },
      (_, number) => `${number === MARKED ? MARK : ''}    \x1b[mline ${number} ${'日本 text '.repeat(number % 8)}`,
    );
    await puppet.print(lines.join('\r\n'));
    const app = await web.open({ terminal: puppet, webgl: true });
    await choosePainter(app, name);
    // The old painter goes on until the new one has loaded, and the new one may then ask for another grid.
    const wide = await eventually(async () => {
      const { viewers } = await home.client.diagnose(puppet.id);
      expect(viewers).toMatchObject([{ screen: 'equal', facts: { painter: { name } } }]);
      const { cols, rows } = await home.client.get(puppet.id);
      expect(cols).toBeGreaterThan(90);
      for (const deltaY of [lines.length, MARKED - (lines.length - rows)])
        await app.pane().locator('.berth-host').dispatchEvent('wheel', { deltaY, deltaMode: 1 });
      expect(await showsMarkOnTop(app, puppet)).toBe(true);
      return cols;
    });
    const keeps = async (what, isWanted) => {
      await settles(home, puppet, isWanted);
      await eventually(async () => expect(await showsMarkOnTop(app, puppet), what).toBe(true));
    };
    await keeps('at first');

    await app.page.setViewportSize({ width: 760, height: 500 });
    await keeps('narrower', (cols) => cols < 70);
    await app.page.emulateMedia({ colorScheme: 'light' });
    await puppet.print('\r\nmore'.repeat(7));
    await keeps('in another theme');
    await Promise.all([home.killDaemon(), puppet.send('\r\nmeanwhile'.repeat(40))]);
    await keeps('after a restart');
    await app.page.setViewportSize({ width: 1100, height: 700 });
    await keeps('wider', (cols) => cols > 80);
    await app.keyboard.press('Control+Alt+Shift+Backslash');
    await keeps('in a split', (cols) => cols < wide / 1.8);
    await choosePainter(app, name === 'wterm' ? 'xterm' : 'wterm');
    await keeps('with another painter');

    await app.pane(puppet).getByRole('button', { name: 'Scroll to the end' }).click();
    await app.page.setViewportSize({ width: 1300, height: 700 });
    await settles(home, puppet, (cols) => cols > wide / 1.9);
    expect(await app.button('Scroll to the end').count()).toBe(0);
  },
);

test('a window that is narrowed to the width of a phone goes on sizing, and one that was opened so does not', async ({
  home,
  web,
}) => {
  const shell = await home.shell();
  const app = await web.open({ terminal: shell });
  await app.keyboard.press('Control+Alt+Shift+Backslash');
  await settles(home, shell, (cols) => cols < 55);
  await app.pane(shell).click();
  await app.page.setViewportSize({ width: 710, height: 700 });
  await settles(home, shell, (cols) => cols < 40);
  await app.page.setViewportSize({ width: 700, height: 700 });
  const cols = await settles(home, shell, (now) => now > 80);

  await app.page.reload();
  await app.button('Fit to this screen').waitFor();
  await app.page.setViewportSize({ width: 400, height: 700 });
  await app.pane(shell).click();
  await app.enter('echo "$COLUMNS columns"');
  await home.shows(shell, `${cols} columns`);
});

test('a notch of the wheel is one mouse report', async ({ home, web }) => {
  const puppet = await home.puppet();
  await puppet.print('\x1b[?1049h\x1b[?1000h\x1b[?1006h');
  const app = await web.open({ terminal: puppet });
  await settles(home, puppet, (cols) => cols > 90);
  await app.pane().hover();
  for (const [deltaY, reports] of [
    [120, 1],
    [-100, 1],
    [53, 1],
    [360, 3],
  ]) {
    const seen = puppet.input().length;
    await app.page.mouse.wheel(0, deltaY);
    await eventually(() => expect(puppet.input().length).toBeGreaterThan(seen));
    await app.keyboard.type('.');
    await eventually(() => expect(puppet.input().slice(seen)).toMatch(/\.$/));
    expect(puppet.input().slice(seen).match(/<\d+/g)).toEqual(Array(reports).fill(deltaY > 0 ? '<65' : '<64'));
  }
});

test('emoji and images keep their columns through a change of painter', async ({ home, web }) => {
  const puppet = await home.puppet();
  const app = await web.open({ terminal: puppet, webgl: true });
  for (const name of ['ghostty', 'wterm', 'xterm']) {
    await choosePainter(app, name);
    await puppet.print(`\x1b[H\x1b[2J\n\n${sixel(200, 48)}\x1b[9;999H\b👍🏽`);
    await puppet.print('\x1b[H⚠\ufe0f 👩\u200d💻 👍🏽 🇸🇪|\r\n\u{1faea}\u2630|');
    await eventually(async () => {
      const [{ screen, facts, differingRows }] = (await home.client.diagnose(puppet.id)).viewers;
      // Ghostty has the second row's characters as narrow, and a blank after each. The cursor must still agree.
      expect([screen === 'unknown', facts.painter.name, differingRows.filter((y) => y !== 1)]).toEqual([
        false,
        name,
        [],
      ]);
    });
  }
});

test('a program is told once when the theme turns light, and then gets the new background', async ({ home, web }) => {
  const puppet = await home.puppet();
  const app = await web.open({ terminal: puppet });
  await settles(home, puppet, (cols) => cols > 90);
  await puppet.print('\x1b[?2031h\x1b[?996n');
  await eventually(() => expect(puppet.input()).toBe('\x1b[?997;1n'));
  await app.page.emulateMedia({ colorScheme: 'light' });
  await eventually(() => expect(puppet.input()).toBe('\x1b[?997;1n\x1b[?997;2n'));
  await puppet.print('\x1b]11;?\x07');
  await eventually(() => expect(puppet.input()).toMatch(/1n\x1b\[\?997;2n\x1b\]11;rgb:f\w+\/f\w+\/f\w+\x07$/));
});
