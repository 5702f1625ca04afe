// The elements in a host's page.

import { expect } from 'vitest';
import { Owner } from '../../dist/client.js';
import { clickGuarded, sharedTest as test } from '../support/browser.ts';
import { eventually, isAlive } from '../support/home.ts';
import { drawerHost, host } from '../support/host-page.ts';

test("<berth-terminal> types, tells its host, and follows the host's theme", async ({ home, web }) => {
  const puppet = await home.puppet();
  const { token } = await home.client.createToken({ scope: 'exec', terminal: puppet.id, person: 'visitor' });
  const { app, element, hears } = await host(home, web, 'berth-terminal', { token, terminal: puppet.id });
  await puppet.print('\x1b[38;2;9;99;199mhello\x1b]2;a title\x07\x1b]7501;state=blocked:msg=V2h5Pw==\x07');
  await app.shows('hello');
  await hears('title', 'a title');
  await hears('status', expect.objectContaining({ state: 'blocked', source: 'report', message: 'Why?' }));
  await element.evaluate((one) => one.focus());
  await app.keyboard.type('hi');
  await hears('control', { kind: 'person', name: 'visitor' });

  await app.page.evaluate(() => document.body.style.setProperty('--berth-background', 'hsl(0 100% 50%)'));
  await eventually(async () =>
    expect(await app.page.locator('.berth-view').evaluate((view) => view.style.background)).toBe('rgb(255, 0, 0)'),
  );
  await app.keyboard.type('!');
  await eventually(() => expect(puppet.input()).toBe('hi!'));
  await puppet.print('\x1b]11;?\x07');
  await eventually(() => expect(puppet.input()).toBe('hi!\x1b]11;rgb:ffff/0000/0000\x07'));

  await element.evaluate((one) => one.remove());
  await eventually(async () =>
    expect(await home.client.get(puppet.id)).toMatchObject({ viewers: 0, state: 'running' }),
  );
  await element.evaluate((one) => document.body.append(one));
  await app.shows('hello');
  await home.client.kill(puppet.id);
  await hears('exit', { cause: 'signaled', code: null, signal: 'SIGHUP' });
  await element.evaluate((one, id) => Object.assign(one, { terminal: id }), (await home.open('cat')).id);
  await hears('error', expect.stringContaining('There is no terminal'));
});

test('an origin works only once it is listed, and never by a cookie', async ({ home, web }) => {
  const terminal = await home.shell();
  const { token } = await home.client.createToken({ terminal: terminal.id });
  const { app, url, origin, hears } = await host(
    home,
    web,
    'berth-terminal',
    { token, terminal: terminal.id },
    { isListed: false },
  );
  await hears('error', expect.stringContaining(`web.origins lists ${origin}`));
  home.configure(`[web]\norigins = ["${origin}"]\n`);
  await app.shows('$');

  const code = (await home.client.createLink()).url.split('=')[1];
  const signedIn = await fetch(`${url}api/v1/session`, {
    method: 'POST',
    body: JSON.stringify({ code }),
    headers: { 'content-type': 'application/json' },
  });
  const [cookie] = signedIn.headers.get('set-cookie').split(';');
  const statusWith = async (headers) => (await fetch(`${url}api/v1/terminals`, { headers })).status;
  expect([await statusWith({ cookie }), await statusWith({ cookie, origin })]).toEqual([200, 401]);
});

test('a drawer keeps one shell for each scope, and its context reaches only a shell that starts', async ({
  home,
  web,
}) => {
  const context = { accountId: 'me', channel: { id: 'C1', name: 'Général' } };
  const { app, element, set, hears } = await drawerHost(home, web, { context });
  const tell = 'echo "$BERTH_CONTEXT_ACCOUNT_ID $BERTH_CONTEXT_CHANNEL_ID $BERTH_CONTEXT_CHANNEL_NAME $kept."';
  expect(await home.client.list()).toEqual([]);
  await app.page.locator('input').press('Control+KeyJ');
  await app.shows('$');
  await app.enter(`kept=work; ${tell}`);
  await app.shows('me C1 Général work.');
  await app.keyboard.press('Meta+KeyJ');
  await app.page.locator('input:focus').waitFor();

  await set({ open: true, scope: 'me/two', context: { accountId: 'me', channel: { id: 'C2', name: '$(touch ran)' } } });
  await app.shows(/^\$$/);
  await app.enter(tell);
  await app.shows('me C2 C2 .');
  await set({ scope: 'me/one' });
  await app.shows('Général work.');
  const [first] = await home.client.list();
  expect((await home.client.journal({ terminal: first.id })).length).toBe(1);

  await app.enter('exit 4');
  await hears('exit', { cause: 'exited', code: 4, signal: null });
  await app.button('Hide').click();
  await set({ open: true });
  await app.sees('exited with code 4');
  await app.shows('Général work.');
  await app.button('Restart').click();
  await app.shows(/^\$$/);
  await app.enter(tell);
  await app.shows('me C2 C2 .');
  await clickGuarded(app.button('End'));
  await home.ends(first);
  expect((await home.client.list()).map(({ state }) => state)).toEqual(['exited', 'running']);

  await set({ scope: 'me/three', context: { note: 'two\nlines' } });
  await hears('error', expect.stringContaining('note must be one line'));
  await element.evaluate(({ owner }) => owner.dispose());
  expect(await home.client.list()).toEqual([]);
});

test("a key is one person's: two people never get the same terminal by it", async ({ home }) => {
  const [one, other] = await Promise.all(['one', 'other'].map((person) => home.guest({ person })));
  const request = { key: 'drawer', command: ['cat'], cwd: home.work };
  const opened = await Promise.all([one, one, other].map((client) => client.open(request)));
  expect([
    opened[0].id === opened[1].id,
    opened[0].id === opened[2].id,
    opened.filter(({ reused }) => reused).length,
  ]).toEqual([true, false, 1]);
});

test('the host sees keys first, and may claim or rebind them; only a pointer makes it fade', async ({ home, web }) => {
  function init() {
    const { animate } = Element.prototype;
    globalThis.fades = 0;
    Element.prototype.animate = function (...args) {
      globalThis.fades++;
      return animate.apply(this, args);
    };
  }
  const { app, element, set } = await drawerHost(home, web, {}, { init, reducedMotion: 'no-preference' });
  const state = () => element.evaluate(({ open }) => [open, globalThis.fades]);
  await app.keyboard.press('Control+KeyJ');
  await app.shows('$');
  expect(await state()).toEqual([true, 0]);
  await app.page.evaluate(() => {
    document.addEventListener('berth-key', (event) => event.detail.key === 'j' && event.preventDefault());
    addEventListener('keydown', (event) => event.key === 'q' && event.preventDefault(), true);
  });
  await app.keyboard.type('aqb');
  await app.keyboard.press('Control+KeyJ');
  await app.keyboard.type('c');
  await app.shows(/^\$ abc$/);
  await set({ shortcut: 'Alt+KeyT' });
  await app.keyboard.press('Alt+KeyT');
  expect(await state()).toEqual([false, 0]);
  await app.button('Open').click();
  expect(await state()).toEqual([true, 1]);
  await app.shows(/^\$ abc$/);
});

test.for(['no-preference', 'reduce'])(
  'the wordmark shows once for a new shell, and is only looked at (motion: %s)',
  async (reducedMotion, { home, web }) => {
    const { app, element, set } = await drawerHost(home, web, { welcome: 'Acme' }, { reducedMotion });
    const mark = app.page.locator('.welcome');
    // Its timer, which must be of three seconds at most, is fired by hand.
    await app.page.evaluate(() => {
      const { setTimeout: later } = globalThis;
      globalThis.setTimeout = (job, ms, ...rest) =>
        ms > 2000 && ms <= 3000 ? Object.assign(globalThis, { endOfWelcome: job }) && 0 : later(job, ms, ...rest);
    });
    await set({ open: true });
    await app.shows('$');
    expect(await mark.evaluate((one) => getComputedStyle(one).animationName)).toBe(
      reducedMotion === 'reduce' ? 'none' : 'welcome',
    );
    await app.keyboard.type('x');
    expect(await mark.count()).toBe(0);
    await app.shows(/^\$ x$/);
    await set({ open: false });
    await set({ open: true });
    await app.shows(/^\$ x$/);
    expect(await mark.count()).toBe(0);

    await set({ scope: 'me/two' });
    await mark.waitFor({ state: 'attached' });
    await app.page.evaluate(() => globalThis.endOfWelcome());
    expect([await mark.count(), await element.evaluate(({ shadowRoot }) => shadowRoot.getAnimations().length)]).toEqual(
      [0, 0],
    );
    await app.shows(/^\$$/);
  },
);

test('an owner ends what it opened, a launch that is under way too, and nothing else', async ({ home }) => {
  const other = await home.open('cat');
  const owner = new Owner();
  const request = { command: ['cat'], cwd: home.work };
  const { pid } = await owner.open(home.client, request);
  const underWay = owner.open(home.client, request).catch(({ code }) => code);
  await owner.dispose();
  expect([await underWay, isAlive(pid)]).toEqual(['cancelled', false]);
  await expect(owner.open(home.client, request)).rejects.toMatchObject({ code: 'cancelled' });
  expect(await home.client.list()).toMatchObject([{ id: other.id, state: 'running' }]);
});

test('a drawer loses no key on the way to a shell, leaks none to its host, and goes on telling while hidden', async ({
  home,
  web,
}) => {
  const { app, element, set, hears } = await drawerHost(home, web, { painter: 'ghostty', context: { account: 42 } });
  await app.page.evaluate(() =>
    document.addEventListener('keydown', ({ key }) => key === '/' && document.querySelector('input').focus()),
  );
  await app.keyboard.press('Control+KeyJ');
  await hears('error', expect.stringContaining('account must be'));
  const held = [];
  await app.page.route(/\/terminals$/, (route) => held.push(route));
  await set({ context: { account: '42' } });
  await eventually(() => expect(held).toHaveLength(1));
  await app.keyboard.type('echo /early');
  await held[0].continue();
  const [shell] = await eventually(async () => {
    expect(await element.evaluate(({ info }) => info?.state)).toBe('running');
    return home.client.list();
  });
  await app.enter(' /late');
  await home.shows(shell, '^/early /late$');
  await eventually(async () => expect(await app.button('End').isEnabled()).toBe(true));

  await app.keyboard.press('Control+KeyJ');
  await element.evaluate((drawer) => drawer.end());
  await hears('exit', expect.objectContaining({ signal: 'SIGHUP' }));
  await app.keyboard.press('Control+KeyJ');
  await app.sees('The program was ended');
  expect(await element.evaluate(({ heard }) => heard.exit.length)).toBe(1);
});

test("an owner ends the shells of earlier scopes with the drawer's newest token", async ({ home, web }) => {
  const { element, set } = await drawerHost(home, web, { open: true });
  const shells = (count) => eventually(async () => expect(await home.client.list()).toHaveLength(count));
  await shells(1);
  await set({ scope: 'me/two' });
  await shells(2);
  const [first] = await home.client.tokens();
  await set({ token: (await home.client.createToken({ scope: 'exec', workspaceOf: home.work })).token });
  await home.client.revokeToken(first.id);
  await element.evaluate(({ owner }) => owner.dispose());
  await shells(0);
  expect(Object.keys(await import('berth-terminal/element'))).toEqual(['BerthDrawer', 'BerthTerminal', 'Owner']);
});
