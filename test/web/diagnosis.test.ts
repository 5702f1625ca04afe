// Switching painters on a live terminal, and what is reported of each layer.

import { describe, expect } from 'vitest';
import { sharingPages } from '../support/browser.ts';
import { eventually, test } from '../support/home.ts';

const gridOf = ({ cols, rows }) => ({ cols, rows });

/** Chooses each painter in turn, checks its screen and its grid, and types a key in it. */
async function usePainters(home, app, puppet, grid) {
  for (const [title, name] of [
    ['ghostty-web', 'ghostty'],
    ['wterm', 'wterm'],
    ['xterm.js, DOM', 'xterm-dom'],
  ]) {
    await app.keyboard.press('Control+Alt+Comma');
    await app.button('Painter').click();
    await app.page.getByRole('radio', { name: title }).check();
    await puppet.print(`\r\nby ${name}`);
    await eventually(async () =>
      expect((await home.client.diagnose(puppet.id)).viewers).toMatchObject([
        { screen: 'equal', facts: { painter: { name } } },
      ]),
    );
    await app.button('Close').click();
    await app.pane().locator('textarea:focus').waitFor({ state: 'attached' });
    await app.keyboard.type(name[0]);
    expect(gridOf(await home.client.get(puppet.id))).toEqual(grid);
  }
}

describe('in a page on a live terminal', () => {
  const test = sharingPages(async ({ home, web }) => {
    const puppet = await home.puppet();
    await puppet.print('\x1b[?1049h\x1b[32mconfidential 日本\x1b[m');
    const app = await web.open({ terminal: puppet, permissions: ['clipboard-read', 'clipboard-write'] });
    const loaded = () =>
      app.page.evaluate(() =>
        performance.getEntriesByType('resource').flatMap(({ name }) => /\/(ghostty|wterm)-/.exec(name)?.[1] ?? []),
      );
    await app.converges(puppet);
    const grid = await eventually(async () => {
      const now = gridOf(await home.client.get(puppet.id));
      expect(now).not.toEqual(gridOf(puppet));
      return now;
    });
    let painting = null;
    return { puppet, app, loaded, usePainters: () => (painting ??= usePainters(home, app, puppet, grid)) };
  });

  test('no other painter is loaded until it is chosen', async ({ shared: { loaded } }) => {
    expect(await loaded()).toEqual([]);
  });

  test('a painter takes over without a word to the program', async ({
    shared: { home, puppet, loaded, usePainters },
  }) => {
    await usePainters();
    await eventually(() => expect(puppet.input()).toBe('gwx'));
    expect([await loaded(), (await home.client.get(puppet.id)).pid]).toEqual([['ghostty', 'wterm'], puppet.pid]);
  });

  test('the diagnostics report each layer, and nothing of the screen', async ({
    shared: { home, puppet, app, usePainters },
  }) => {
    await usePainters();
    await home.client.resize(puppet.id, { cols: 70, rows: 20 });
    await app.converges(puppet);
    await home.killDaemon();
    // The size that was set by hand holds, also once the new daemon has chosen the page as the one that sizes.
    await eventually(async () =>
      expect((await home.client.diagnose(puppet.id)).viewers).toMatchObject([{ sizes: true }]),
    );
    await app.run('Copy diagnostics');
    await app.sees('Copied the diagnostics');
    const copied = await app.page.evaluate(() => navigator.clipboard.readText());
    const { stdout } = await home.berth(['doctor', '--terminal', puppet.id]);
    for (const report of [copied, stdout])
      expect(report).toMatch(
        /process .*running.*\n.*state .*epoch 1, sequence \d+.*\n.*status .*\n.*transport .*reconnects 1, resyncs \d, resizes 1\n.*input .*\n.*bytes sent 3.*\n.*painter .*xterm-dom on dom, context losses 0.*screen equals/,
      );
    expect(copied + stdout + JSON.stringify(await home.json(['doctor', '--terminal', puppet.id]))).not.toMatch(
      /confidential|by wterm/,
    );
  });
});

test('a screen that differs is told from one that is equal, also while output flows', async ({ home }) => {
  const terminal = await home.open('i=0; while :; do echo "line $((i += 1))"; sleep 0.01; done');
  const painter = { name: 'native', renderer: 'none', contextLosses: 0, failures: 0 };
  const sightOf = ({ screen }, damage = '') => {
    const { cursorX: x, cursorY: y } = screen.terminal.buffer.active;
    return {
      painter,
      sight: { rows: screen.rows().map((row, index) => (index === 2 ? row + damage : row)), cursor: { x, y } },
    };
  };
  const honest = await home.view(terminal, { onProbe: async () => sightOf(honest) }).ready;
  const faulty = await home.view(terminal, { onProbe: async () => sightOf(faulty, '!') }).ready;
  await home.attach(terminal, { cols: 80, rows: 24 });
  for (let round = 0; round < 20; round++)
    expect((await home.client.diagnose(terminal.id)).viewers).toMatchObject([
      { screen: 'equal' },
      { screen: 'different', differingRows: [2] },
      { surface: 'outer', screen: 'unknown' },
    ]);
  expect(await home.berth(['doctor', '--terminal', terminal.id])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("differs from the daemon's in rows 3"),
  });
});
