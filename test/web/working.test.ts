// Terminals in the browser: staying alive, staying true, and their layout.

import { writeFileSync } from 'node:fs';
import { describe, expect, onTestFinished } from 'vitest';
import { clickGuarded, sharingPages, sharedTest as test } from '../support/browser.ts';
import { eventually } from '../support/home.ts';
import { need } from '../support/programs.ts';
import { startRelay } from '../support/relay.ts';

const gridOf = (home, { id }) => home.client.get(id).then(({ cols, rows }) => `${cols}x${rows}`);
const viewers = async (home) => (await home.client.list()).reduce((sum, terminal) => sum + terminal.viewers, 0);

test('a newcomer gets a shell, and vim is the same after a reload and a daemon kill', async ({ home, web, skip }) => {
  need('vim', skip);
  const { stdout } = await home.berth(['web', '--no-open']);
  const app = await web.open({ url: stdout.trim().split('\n').at(-1) });
  await app.shows(/^\$$/);
  const terminal = { id: await app.currentId() };
  await app.enter('echo "$PWD 日本 🫨|"');
  await app.shows(`${home.work} 日本 🫨|`);
  await app.enter('vim -u NONE -N notes');
  await app.shows('"notes"');
  await app.keyboard.type('ibefore');
  await app.shows('before');

  await app.page.reload();
  await app.inPhase('connected');
  await app.converges(terminal);
  await app.keyboard.type(' the');
  await home.killDaemon();
  await app.keyboard.type(' kill');
  await app.shows('before the kill');
  await app.keyboard.press('Escape');
  await app.enter(':wq');
  await eventually(() => expect(home.file('notes')).toBe('before the kill\n'));
  await app.converges(terminal);

  // Closing ends nothing, and the bare address adopts what runs.
  await app.page.getByRole('button', { name: /^Close tab/ }).click();
  await app.page.goto((await home.client.status()).url);
  await app.inPhase('connected', terminal);
  expect(await home.client.list()).toMatchObject([{ ...terminal, state: 'running' }]);
});

test('of two windows the one that types sets the size, and both show the same', async ({ home, web }) => {
  const terminal = await home.shell();
  const large = await web.open({ terminal });
  const own = await gridOf(home, terminal);
  const small = await web.open({ terminal, viewport: { width: 800, height: 500 } });
  await small.sees(`${own.replace('x', '×')} is set elsewhere`);
  await small.enter('seq -s " " 150');
  await eventually(async () => expect(await gridOf(home, terminal)).not.toBe(own));
  await large.shows(/150\n\$$/);
  for (const app of [large, small]) await app.converges(terminal);
  await large.page.getByRole('button', { name: /Use this size/ }).click();
  await eventually(async () => expect(await gridOf(home, terminal)).toBe(own));
  for (const app of [large, small]) await app.converges(terminal);
});

test('going offline says so, and coming back leaves no garbage', async ({ home, web }) => {
  const puppet = await home.puppet();
  const app = await web.open({ terminal: puppet });
  await puppet.print('\x1b[?1049h\x1b[41mold screen');
  await app.shows('old screen');
  await app.page.context().setOffline(true);
  await app.inPhase('reconnecting');
  await app.sees('berth cannot be reached');
  await puppet.print('\x1b[?1049lnew screen');
  await app.page.context().setOffline(false);
  await app.shows(/^new screen$/);
  await app.keyboard.type('back');
  await eventually(() => expect(puppet.input()).toBe('back'));
});

test('a socket that is only half open is noticed, and what was typed into it arrives once', async ({ home, web }) => {
  home.configure('[web]\nkeepalive = "200ms"\n');
  const puppet = await home.puppet();
  const url = new URL(await web.link());
  const relay = await startRelay(url.port);
  onTestFinished(relay.close);
  url.port = relay.port;
  const app = await web.open({ url: url.href, terminal: puppet });
  relay.deadenSockets();
  await app.keyboard.type('once');
  await puppet.print('missed');
  await app.shows('missed');
  await eventually(() => expect(puppet.input()).toBe('once'));
  expect(await viewers(home)).toBe(1);
});

test('it draws with WebGL, and with the DOM once the context is lost', async ({ home, web }) => {
  const terminal = await home.shell();
  const app = await web.open({ terminal, webgl: true });
  await app.page.locator('[data-renderer=webgl]').waitFor();
  const picture = () =>
    app.page
      .locator('.xterm-screen')
      .screenshot()
      .then((png) => png.length);
  const blank = await picture();
  await app.enter('seq -s " " 400');
  await eventually(async () => expect(await picture()).toBeGreaterThan(2 * blank));
  await app.page.evaluate(() => {
    for (const canvas of document.querySelectorAll('.xterm-screen canvas'))
      canvas.getContext('webgl2')?.getExtension('WEBGL_lose_context').loseContext();
  });
  await app.page.locator('[data-renderer=dom]').waitFor();
  await app.enter('echo $((6 * 7))');
  await app.shows(/\n42\n/);
  await app.converges(terminal);
});

test('after a change of pixel density the grid still fits its pane', async ({ home, web }) => {
  const terminal = await home.shell();
  const app = await web.open({ terminal, webgl: true });
  await (await app.cdp()).send('Emulation.setDeviceMetricsOverride', {
    width: 1100,
    height: 700,
    deviceScaleFactor: 1.75,
    mobile: false,
  });
  await app.enter('seq -s " " 100');
  await app.shows('100\n$');
  await eventually(async () => {
    const [box, screen] = await Promise.all(
      ['.berth-view', '.xterm-screen'].map((part) => app.page.locator(part).boundingBox()),
    );
    for (const side of ['width', 'height'])
      expect(box[side] - screen[side]).toSatisfy((spare) => spare >= 0 && spare < 32);
  });
  await app.converges(terminal);
});

test('50 terminals switched rapidly leak no socket or WebGL context', async ({ home, web }) => {
  const terminals = [];
  for (let number = 0; number < 50; number++) terminals.push(await home.open(`echo number ${number}; exec cat`));
  function init() {
    const made = { contexts: new Set(), sockets: [] };
    const { getContext } = HTMLCanvasElement.prototype;
    HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
      const context = getContext.call(this, kind, ...rest);
      if (kind === 'webgl2') made.contexts.add(context);
      return context;
    };
    globalThis.WebSocket = new Proxy(WebSocket, {
      construct: (Real, args) => made.sockets.at(made.sockets.push(new Real(...args)) - 1),
    });
    globalThis.live = () => ({
      made: made.contexts.size,
      contexts: [...made.contexts].filter((context) => !context.isContextLost()).length,
      sockets: made.sockets.filter(({ readyState }) => readyState !== WebSocket.CLOSED).length,
      sheets: document.adoptedStyleSheets.length,
    });
  }
  const app = await web.open({ webgl: true, init, viewport: { width: 760, height: 400 } });
  for (const terminal of terminals) await app.goTo(terminal);
  await app.inPhase('connected');
  await eventually(async () => {
    // One on show and three hot, and the socket for events.
    const { made, sheets, ...live } = await app.page.evaluate(() => globalThis.live());
    expect([live, made >= 50, sheets <= 16, await viewers(home)]).toEqual([{ contexts: 4, sockets: 5 }, true, true, 4]);
  });
  expect(await app.page.locator('.xterm').count()).toBe(1);
});

test('splits take a shell, dividers keep within bounds, and the layout outlasts a reload', async ({ home, web }) => {
  const first = await home.shell();
  const app = await web.open({ terminal: first, viewport: { width: 1400, height: 800 } });
  await app.button('Split right').click();
  await app.page.getByRole('menuitem', { name: 'sh', exact: true }).click();
  await app.page.locator('.pane.is-current.is-split').waitFor();
  await app.keyboard.press('Control+Alt+Minus');
  await eventually(async () => expect(await app.page.locator('.pane[data-phase=connected]').count()).toBe(3));
  const [, second, third] = await home.client.list();
  expect([second, third].map(({ command }) => command[0])).toEqual([expect.stringMatching(/\/sh$/), '/bin/bash']);
  await app.keyboard.press('Control+Alt+Shift+BracketRight');
  await app.enter('echo in the first');
  await app.shows('\nin the first', first);
  await app.keyboard.press('Meta+Alt+Shift+BracketLeft');
  await eventually(async () => expect(await app.currentId()).toBe(third.id));

  const divider = app.page.getByRole('separator').first();
  const share = async () =>
    Math.round(
      (100 * (await app.pane(first).boundingBox()).width) / (await app.page.locator('main').boundingBox()).width,
    );
  const { x, y } = await divider.boundingBox();
  await app.page.mouse.move(x, y + 200);
  await app.page.mouse.down();
  await app.page.mouse.move(1390, y + 200, { steps: 4 });
  await app.page.mouse.up();
  await eventually(async () => expect(await share()).toBe(75));
  for (let presses = 0; presses < 15; presses++) await divider.press('ArrowLeft');
  await eventually(async () => expect(await share()).toBe(25));
  await app.page.reload();
  await eventually(async () => expect([await app.page.locator('.pane').count(), await share()]).toEqual([3, 25]));

  await app.pane(second).getByRole('button', { name: 'Close pane' }).click();
  await app.pane(second).waitFor({ state: 'detached' });
  expect((await home.client.get(second.id)).state).toBe('running');
});

describe("a terminal's pane", () => {
  const test = sharingPages(async ({ home, web }) => ({ app: await web.open({ terminal: await home.shell() }) }));

  test('is made by a form that names a missing directory, and is renamed', async ({ shared: { app } }) => {
    await app.button('New terminal').click();
    await app.page.getByLabel('Name').fill('job');
    await app.page.getByLabel('Directory').fill('/no/such/place');
    await app.page.getByLabel('Command').fill('echo run >> runs; read; exit 3');
    await clickGuarded(app.button('Open'));
    await app.sees('/no/such/place does not exist');
    await app.page.getByLabel('Directory').fill('~');
    await clickGuarded(app.button('Open'));
    await app.page.getByRole('heading', { name: 'job' }).waitFor();
    await app.inPhase('connected');
    await app.run('Rename');
    await app.enter('nightly');
    await app.page.getByRole('heading', { name: 'nightly', exact: true }).waitFor();
    await app.keyboard.press('Enter');
    await app.sees('exited with code 3');
  });

  test('restarts what has exited, asks before it ends what runs, and removes it', async ({ shared: { home, app } }) => {
    const before = await home.client.list();
    const job = await home.open('read x; exit 4');
    await app.goTo(job);
    await home.client.write(job.id, { text: '', enter: true });
    await app.sees('exited with code 4');
    await clickGuarded(app.button('Restart'));
    await app.inPhase('connected');
    await app.run('End');
    await app.button('Cancel').click();
    expect((await home.client.get(job.id)).state).toBe('running');
    await app.run('End');
    await clickGuarded(app.button('End terminal'));
    await app.inPhase('exited');
    await clickGuarded(app.button('Remove'));
    await eventually(async () => expect(await home.client.list()).toHaveLength(before.length));
  });

  test('tells starting, restarting and stopped apart, and a reload resumes nothing', async ({
    shared: { home, app },
  }) => {
    writeFileSync(home.path('bot'), 'until [ -e go ]; do sleep 0.05; done; echo ready; trap "" HUP; exec cat');
    await app.goTo(await home.open('exec sh bot', { harness: { resume: 'exec sh bot' } }));
    await app.sees('Starting…');
    expect([await app.pane().getAttribute('data-phase'), await app.button('Resume').count()]).toEqual(['starting', 0]);
    writeFileSync(home.path('go'), '');
    await app.inPhase('connected');
    await app.run('Restart');
    await clickGuarded(app.button('Restart'));
    await app.inPhase('restarting');
    await app.inPhase('connected');
    await app.keyboard.press('Control+KeyD');
    await app.inPhase('stopped');
    await app.page.reload();
    await app.inPhase('stopped');
    expect((await home.client.list()).at(-1).epoch).toBe(2);
    await clickGuarded(app.button('Resume'));
    await app.inPhase('connected');
  });
});

describe('many terminals', () => {
  const test = sharingPages(async ({ home, web }) => {
    const asking = await home.open(
      `echo '<img src=x onerror=alert(1)>'; printf '\\033]2;<b>title</b>\\007'; stty -echo; printf 'Password: '; read x`,
      { name: '<i>asking' },
    );
    const other = await home.open('cat', { name: 'elsewhere', profile: 'work' });
    return { asking, other, app: await web.open({ terminal: await home.shell() }) };
  });

  test('are shown as text in the overview, which attaches to none', async ({ shared: { home, app, asking } }) => {
    await app.page.getByRole('link', { name: 'Overview' }).click();
    const card = app.page.locator('.card').first();
    await eventually(async () =>
      expect(await card.innerText()).toMatch(/<i>asking.*Password:.*<img src=x.*<b>title<\/b>/s),
    );
    await eventually(async () =>
      expect([await app.page.title(), await app.page.locator('link[rel=icon]').getAttribute('href')]).toEqual([
        '(1) berth',
        'icon-attention.svg',
      ]),
    );
    expect([await app.page.locator('.xterm, main img').count(), (await home.client.get(asking.id)).viewers]).toEqual([
      0, 0,
    ]);
  });

  test('take keys in the grid, which resizes none', async ({ shared: { home, app, asking } }) => {
    await app.page.getByRole('link', { name: 'Grid' }).click();
    await app.shows('Password:', asking);
    await app
      .pane(asking)
      .locator('.xterm-screen')
      .click({ position: { x: 20, y: 20 } });
    await app.keyboard.press('Enter');
    await home.ends(asking);
    expect(await gridOf(home, asking)).toBe('80x24');
  });

  test('are kept apart by profiles', async ({ shared: { app, other } }) => {
    await app.page.getByRole('link', { name: 'Grid' }).click();
    expect(await app.page.getByText('elsewhere').count()).toBe(0);
    await app.page.getByLabel('Profile').selectOption('work');
    await app.inPhase('connected', other);
    expect(await app.page.getByText('<i>asking').count()).toBe(0);
  });
});

test('the keyboard follows clicks, and what is typed while a shell opens goes to that shell', async ({ home, web }) => {
  const puppet = await home.puppet();
  const app = await web.open({ terminal: puppet });
  let held = null;
  await app.page.route(/\/terminals(\?|$)/, (route) => {
    if (route.request().method() === 'POST') held = route;
    else return route.continue();
  });
  await app.keyboard.press('Control+Alt+Minus');
  await eventually(() => expect(held).not.toBeNull());
  await app.enter('echo $((6 * 7))');
  await held.continue();
  await app.shows('42\n');
  await app.pane(puppet).getByRole('heading').click();
  await app.pane(puppet).locator('textarea:focus').waitFor({ state: 'attached' });
  await app.keyboard.type('x');
  await eventually(() => expect(puppet.input()).toBe('x'));
});
