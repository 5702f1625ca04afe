// Keys and clicks in the elements go where the user means, through new tokens, restarts, outages and host switches.

import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { test as base, clickGuarded, sharingPages, sharedTest as test } from '../support/browser.ts';
import { FLEET } from '../support/fleet.ts';
import { eventually, isAlive } from '../support/home.ts';
import { drawerHost, host } from '../support/host-page.ts';

const fleetTest = base.extend(FLEET);

const mint = (home, request) => home.client.createToken({ scope: 'exec', workspaceOf: home.work, ...request });

describe("when an element's token changes", () => {
  const test = sharingPages(async ({ home, web }) => {
    const puppet = await home.puppet();
    const tokens = [await mint(home)];
    const page = await host(home, web, 'berth-terminal', { token: tokens[0].token, terminal: puppet.id });
    await page.element.evaluate((one) => one.focus());
    return { ...page, puppet, tokens };
  });

  test('no key is lost or repeated, whenever the old one ends', async ({
    shared: { home, puppet, tokens, app, element, set, hears },
  }) => {
    let typed = '';
    let isTyping = true;
    const typing = (async () => {
      for (let number = 0; isTyping; number++) {
        await app.keyboard.type(`${number} `);
        typed += `${number} `;
      }
    })();
    /** Until a number that has not been begun yet has arrived. */
    const arrives = () => {
      const count = (text) => text.split(' ').length;
      const begun = count(typed);
      return eventually(() => expect(count(puppet.input())).toBeGreaterThan(begun + 1));
    };
    for (const revoking of ['never', 'after', 'before']) {
      await arrives();
      const [old, current] = [tokens.at(-1), await mint(home)];
      tokens.push(current);
      if (revoking === 'before') {
        await home.client.revokeToken(old.id);
        await hears('error', expect.stringContaining('revoked'));
      }
      // The next round may revoke this token, so the element must have taken it by then. One that it finds refused ends the session.
      const reconnected = app.page.waitForEvent('websocket', (socket) => socket.url().includes('/stream'));
      await set({ token: current.token });
      if (revoking === 'after') await home.client.revokeToken(old.id);
      await reconnected;
    }
    await arrives();
    isTyping = false;
    await typing;
    await eventually(() => expect(puppet.input()).toBe(typed));
    expect(await element.evaluate(({ heard }) => heard.error)).toHaveLength(1);
    await puppet.print('\x1b]2;still heard\x07');
    await hears('title', 'still heard');
  });

  test('what one person typed is not sent as another', async ({ shared: { home, puppet, tokens, app, set } }) => {
    const typed = puppet.input();
    await eventually(async () => expect((await home.client.get(puppet.id)).viewers).toBe(1));
    await home.client.revokeToken(tokens.at(-1).id);
    await app.sees('revoked');
    await app.keyboard.type('stale');
    await home.client.yield(puppet.id);
    await set({ token: (await mint(home, { person: 'other' })).token });
    await eventually(async () =>
      expect((await home.client.get(puppet.id)).watchers).toMatchObject([{ name: 'other' }]),
    );
    await app.keyboard.type('fresh');
    await eventually(() => expect(puppet.input()).toBe(`${typed}fresh`));
  });

  test('a token that is refused shows nothing', async ({ shared: { app, set } }) => {
    await app.pane().locator('.berth-view').waitFor();
    await set({ token: 'wrong' });
    await app.pane().locator('.berth-view').waitFor({ state: 'detached' });
  });
});

test('with both elements, the shortcut opens the drawer and reaches no shell', async ({ home, web }) => {
  const [first, second] = [await home.puppet(), await home.puppet()];
  const { token } = await mint(home);
  const { app, url, element, set } = await drawerHost(home, web, {});
  const terminal = await app.page.evaluateHandle(
    (given) => {
      const made = Object.assign(document.createElement('berth-terminal'), given);
      document.body.prepend(made);
      made.focus();
      return made;
    },
    { url, token, terminal: first.id },
  );
  await app.keyboard.type('half');
  await eventually(() => expect(first.input()).toBe('half'));
  await app.keyboard.press('Control+KeyJ');
  app.pane = () => app.page.locator('berth-drawer berth-terminal');
  await app.keyboard.type('echo one ');
  await app.shows('$ echo one');
  const [old] = (await home.client.tokens()).slice(-1);
  await set({ token });
  await home.client.revokeToken(old.id);
  await app.enter('two');
  await app.shows('\none two\n');
  await app.keyboard.press('Control+KeyJ');
  await app.keyboard.type(' a line');
  await eventually(() => expect(first.input()).toBe('half a line'));

  await terminal.evaluate((one, id) => Object.assign(one, { terminal: id }), second.id);
  await app.keyboard.type('next');
  await eventually(() => expect([first.input(), second.input()]).toEqual(['half a line', 'next']));
  expect(await element.evaluate(({ heard }) => [heard.toggle, heard.error])).toEqual([[true, false], []]);
});

test.for(['xterm', 'wterm'])(
  'keys and pastes that wait for %s arrive in order, encoded for the modes of the program',
  async (painter, { home, web }) => {
    const puppet = await home.puppet();
    await puppet.print('\x1b[?1h\x1b[?2004h$ ');
    const { app, element, set } = await host(home, web, 'berth-terminal', { painter, token: (await mint(home)).token });
    const held = [];
    await app.page.route(/whoami/, (route) => held.push(route));
    await set({ terminal: puppet.id });
    await element.evaluate((one) => one.focus());
    for (const key of 'a ArrowLeft b Control+KeyU Tab Alt+Backspace Backspace Escape Enter'.split(' '))
      await app.keyboard.press(key);
    await app.page.locator('.type-ahead').evaluate((field) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData('text/plain', 'x\ny');
      field.dispatchEvent(new ClipboardEvent('paste', { clipboardData, cancelable: true }));
    });
    await eventually(() => expect(held).toHaveLength(1));
    await held[0].continue();
    await app.keyboard.type('later');
    await eventually(() => expect(puppet.input()).toBe('a\x1bODb\x15\t\x1b\x7f\x7f\x1b\r\x1b[200~x\ry\x1b[201~later'));
  },
);

test('keys that edit a line wait for the prompt of a shell that is slow to start', async ({ home, web }) => {
  appendFileSync(join(home.work, '.profile'), 'sleep 0.5\n');
  const { app } = await drawerHost(home, web, {});
  const held = [];
  await app.page.route(/\/terminals$/, (route) => held.push(route));
  await app.keyboard.press('Control+KeyJ');
  await app.keyboard.type('echo one two');
  await app.keyboard.press('Alt+Backspace');
  await app.enter('end');
  await eventually(() => expect(held).toHaveLength(1));
  await held[0].continue();
  await app.shows('\none end\n');
});

describe("the drawer's Restart", () => {
  const test = sharingPages(async ({ home, web }) => {
    const { app } = await drawerHost(home, web, { open: true });
    await app.shows('$');
    const [shell] = await home.client.list();
    return { app, shell };
  });

  test('asks before it ends a running shell, and the keys stay with that', async ({ shared: { home, app, shell } }) => {
    await app.button('Restart').dblclick();
    await app.sees('Restarting ends this shell');
    await app.keyboard.press('Escape');
    await app.enter('echo $((6 * 7))');
    await app.shows('42');
    await app.page.locator('berth-drawer .title').click();
    await app.enter('echo title');
    await app.shows('\ntitle');
    await app.button('Restart').click();
    await app.page.locator('.question button:focus').waitFor();
    await app.enter('echo hi there');
    await app.shows('$ echo hi there\nhi there');
    await app.button('Cancel').click();
    expect(await home.client.get(shell.id)).toMatchObject({ epoch: 1, state: 'running' });
  });

  test('ends it once that is confirmed, and does not ask for one that has ended', async ({
    shared: { home, app, shell },
  }) => {
    await app.button('Restart').click();
    await clickGuarded(app.button('End and restart'));
    await app.enter('seq 50; echo $((6 * 80)); exit');
    await app.sees('exited with code 0');
    await app.shows('480');
    await eventually(async () => {
      const row = await app.page.locator('.xterm-rows > div', { hasText: '480' }).boundingBox();
      expect(row.y + row.height).toBeLessThan((await app.page.locator('.notice.is-below').boundingBox()).y);
    });
    await app.button('Restart').dblclick();
    await app.shows(/^\$$/);
    expect([(await home.client.get(shell.id)).epoch, isAlive(shell.pid)]).toEqual([3, false]);
  });
});

test('a drawer that was opened in an outage recovers, and runs nothing that was typed then', async ({ home, web }) => {
  const { app, element, hears } = await drawerHost(home, web, {});
  await home.client.stopDaemon();
  await app.keyboard.press('Control+KeyJ');
  await app.enter('echo early');
  await hears('error', expect.stringContaining('cannot be reached'));
  await app.sees('What you typed was dropped');
  await app.enter('echo late');
  await home.client.status();
  await app.shows(/^\$$/);
  await app.enter('echo back');
  await app.shows(/^\$ echo back\nback\n\$$/);
  expect(await app.page.getByRole('alert').count()).toBe(0);
  await element.evaluate(({ owner }) => owner.dispose());
  expect(await home.client.list()).toEqual([]);
});

fleetTest(
  "a drawer's shell keeps its context and its scope through host switches and reloads",
  async ({ home, fleet, web }) => {
    const box = await fleet.bySsh();
    mkdirSync(box.path('app'));
    const { token } = await mint(home, { person: 'visitor' });
    const properties = { token, open: true, context: { id: 'C1', host: 'chat' } };
    let page = await drawerHost(home, web, properties);
    await page.app.shows('$');
    const shown = () => page.element.evaluate(({ info }) => info?.id);

    for (const [index, to] of ['box', 'local', 'box'].entries()) {
      const directory = to === 'box' ? box.path('app') : undefined;
      const { moved, left } = await home.client.switchHost({
        host: to,
        workspaceOf: home.work,
        directory,
        callerEnv: home.env,
      });
      expect([moved.length, left]).toEqual([1, []]);
      await eventually(async () => expect(await shown()).toBe(moved[0].to));
      await page.app.enter(`echo "$BERTH_CONTEXT_ID $BERTH_CONTEXT_HOST ${index}."`);
      await page.app.shows(`C1 chat ${index}.`);
      await page.app.page.close();
      page = await drawerHost(home, web, properties);
      await page.app.shows(`C1 chat ${index}.`);
      expect([await shown(), (await home.client.list()).length]).toEqual([moved[0].to, index + 2]);
    }

    // Another person's drawer, another account's and a terminal that is no drawer's all stay.
    const visitor = await home.guest({ person: 'visitor', workspaceOf: home.work });
    const others = [
      await home.client.open({ key: 'drawer me/one', cwd: home.work }),
      await visitor.open({ key: 'drawer you/one' }),
      await visitor.open(),
    ];
    await page.element.evaluate((drawer) => drawer.endAll('me/'));
    expect((await home.client.list()).map(({ id }) => id)).toEqual(others.map(({ id }) => id));
  },
);
