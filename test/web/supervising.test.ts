// Watching over agents from the browser and the phone.

import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import axe from 'axe-core';
import { describe, expect } from 'vitest';
import { LONG, startAgent } from '../support/agent.ts';
import { clickGuarded, test as isolatedTest, PHONE, sharingPages, sharedTest as test } from '../support/browser.ts';
import { eventually } from '../support/home.ts';

const RULE = '─'.repeat(40);
const CLEAR = '\x1b[H\x1b[2J';
const INPUT_BOX = `${CLEAR}Claude Code v2\r\n${RULE}\r\n❯ \r\n${RULE}\r\n  ? for shortcuts`;

describe('an MCP agent', () => {
  function init() {
    globalThis.notified = [];
    globalThis.Notification = class {
      static permission = 'granted';
      constructor(title, { body, data }) {
        globalThis.notified.push([`${title}: ${body}`, data]);
      }
    };
  }
  const test = sharingPages(async ({ home, web }) => {
    const mine = await home.shell();
    const app = await web.open({ terminal: mine, init });
    const { call, ask } = await startAgent(home);
    const { terminal } = await call('open', { name: 'build' });
    await call('claim', { terminal });
    return { app, mine, terminal, call, ask };
  });

  test('asks without taking the keyboard, and is approved, interrupted and handed the terminal back', async ({
    shared: { app, mine, terminal, call },
  }) => {
    const running = call('exec', { terminal, command: 'API_TOKEN=abc sleep 1000', waitMs: LONG });
    const need = app.page.getByRole('region', { name: 'Needs attention' }).getByRole('link');
    await need.waitFor();
    await app.enter('echo still mine');
    await app.shows('\nstill mine', mine);
    const [{ id }] = await app.home.client.approvals();
    expect(await app.page.evaluate(() => globalThis.notified)).toEqual([
      ['build: builder asks to run: API_TOKEN=*** sleep 1000', `#/r/${id}`],
    ]);

    await need.click();
    await clickGuarded(app.pane().getByRole('button', { name: 'Approve', exact: true }));
    await app.shows('$ API_TOKEN=abc sleep 1000');
    await app.page.locator('.berth-agent-cursor').waitFor();
    await app.pane().locator('.xterm-screen').click();
    await app.keyboard.type('x');
    await app.sees('That was not typed, since the agent builder has control');
    await app.pane().getByRole('button', { name: 'Take control' }).click();
    await app.page.locator('.berth-agent-cursor').waitFor({ state: 'hidden' });
    await app.keyboard.press('Control+KeyC');
    expect(await running).toMatchObject({ exitCode: 130, controller: { kind: 'person' } });
    await clickGuarded(app.button('Hand back'));
    await call('claim', { terminal, waitMs: LONG });
  });

  test('is given a secret that the page does not keep', async ({ shared: { app, terminal, call } }) => {
    await app.goTo({ id: terminal });
    const asking = call('exec', { terminal, command: `read -rsp 'Token: ' t && echo "got $t"`, waitMs: LONG });
    await clickGuarded(app.button('Approve'));
    const { inputRequest } = await asking;
    const field = app.page.getByLabel('Secret', { exact: true });
    expect(await field.getAttribute('type')).toBe('password');
    await field.fill('marker-90d2c4');
    await field.press('Enter');
    expect((await call('wait', { inputRequest, waitMs: LONG })).state).toBe('answered');
    await app.shows('got *************');
    expect(await app.page.content()).not.toContain('marker-90d2c4');
  });

  test('is denied an irreversible command with a reason, and no grant is offered', async ({
    shared: { app, call, ask },
  }) => {
    const { id } = await ask('exec', { command: 'rm -rf ./scratch' });
    await app.page.getByRole('link', { name: /^Inbox/ }).click();
    await app.page.locator('.request.irreversible', { hasText: 'Irreversible' }).waitFor();
    expect(await app.button('Always…').count()).toBe(0);
    await app.button('Deny with a reason').click();
    await app.enter('keep it');
    expect((await call('wait', { approval: id, waitMs: LONG })).reason).toContain('keep it');
  });
});

describe('Activity', () => {
  const test = sharingPages(async ({ home, web }) => {
    const shell = await home.shell();
    return { shell, app: await web.open({ terminal: shell }) };
  });

  test('tells what ran, and leads to the terminal when that asks a question', async ({ shared: { app, shell } }) => {
    await app.button('Activity').click();
    await app.enter('seq -s " " 200; false');
    const row = app.page.getByRole('listitem').filter({ hasText: 'seq -s " " 200; false' });
    await row.getByText('exit 1').waitFor();
    await app.page
      .getByRole('region', { name: 'On screen' })
      .getByText(Array.from({ length: 200 }, (_, i) => i + 1).join(' '))
      .waitFor();
    await app.enter("read -p 'Overwrite? [y/N] '");
    await app.button('Go to the terminal').click();
    await app.converges(shell);
  });

  test('has a composer that types only where a message is taken', async ({ shared: { home, web } }) => {
    const harness = await home.puppet();
    await harness.print(`\x1b[?2004h${INPUT_BOX}`);
    // A guest has Activity for a coding agent too.
    const app = await web.open({ url: (await home.client.share(harness.id, { control: true })).url });
    await app.button('Activity').click();
    await app.enter('first');
    await eventually(() => expect(harness.input()).toBe('\x1b[200~first\x1b[201~\r'));
    const typed = () => harness.input().slice('\x1b[200~first\x1b[201~\r'.length);

    await harness.print(`${CLEAR}Do you want to proceed?\r\n❯ 1. Yes\r\n  2. No`);
    await expect(home.client.message(harness.id, '1')).rejects.toMatchObject({ code: 'dialog_open' });
    await app.sees('The program is showing a dialog');
    await app.keyboard.type('second');
    expect(await app.button('Send').isDisabled()).toBe(true);
    await app.button('Go to the terminal').click();
    await app.shows('1. Yes');

    await harness.print(
      `${CLEAR}Earlier: Do you want to proceed?\r\n❯ 1. Yes\r\n${RULE}\r\n  Showing detailed transcript · ctrl+o to toggle`,
    );
    await app.button('Activity').click();
    await app.button('Send').click();
    await eventually(() => expect(typed()).toBe('\x0f'));
    await harness.print(INPUT_BOX);
    await eventually(() => expect(typed()).toBe('\x0f\x1b[200~second\x1b[201~\r'));
  });
});

test('the journal is searched, labels what is estimated, and replays a recording from a row', async ({ home, web }) => {
  const terminal = await home.shell();
  await home.client.record(terminal.id, true);
  await home.client.exec({ terminal: terminal.id, command: 'echo "<b>$((6 * 7))</b>"' });
  const plain = await home.open(undefined, { command: ['sh'], env: { PS1: '$ ' } });
  await home.shows(plain, '^\\$ $');
  await home.client.write(plain.id, { text: 'echo guessed\r' });
  const app = await web.open({ terminal });
  await app.page.getByRole('link', { name: 'Journal' }).click();
  const rows = app.page.locator('tbody tr');
  await rows.filter({ hasText: 'echo guessed' }).getByText('estimated').waitFor();
  await app.page.getByRole('searchbox').fill('<b>');
  await eventually(async () =>
    expect(await rows.locator('code').allInnerTexts()).toEqual(['echo "<b>$((6 * 7))</b>"']),
  );
  await app.button('Replay').click();
  await app.page.locator('.replay').getByText('<b>42</b>').waitFor();
});

isolatedTest('an audit block is explained, and can be overridden', async ({ home, web }) => {
  const terminal = await home.shell();
  const app = await web.open({ terminal });
  const database = new DatabaseSync(join(home.dir, 'berth.db'), { timeout: 10_000 });
  database.exec('BEGIN IMMEDIATE');
  await app.enter('true');
  await app.sees('The journal cannot be written, often because');
  await clickGuarded(app.button('Type anyway'));
  await eventually(async () => expect((await home.client.get(terminal.id)).auditBlocked).toBe(false));
  database.close();
});

test('a share link shows one terminal and cannot type, also in the browser of its owner; one with control can', async ({
  home,
  web,
}) => {
  const puppet = await home.puppet();
  await home.open('cat', { name: 'private' });
  await puppet.print('shared words');
  const owner = await web.open({ terminal: puppet });
  const url = (await home.berth(['share', puppet.id, '--name', 'reviewer'])).stdout.trim().split('\n').at(-1);
  const guest = await web.beside(owner);
  await guest.page.goto(url);
  await guest.sees('Watch only');
  await guest.shows('shared words');
  await guest.page.locator('.xterm-screen').click();
  await guest.enter('no');
  await owner.page.locator('.presence').getByText('reviewer').waitFor();
  expect(await guest.page.getByText('private').count()).toBe(0);
  await home.berth(['token', 'revoke', 'reviewer']);
  await guest.sees('This link no longer works');

  const helper = await web.open({ url: (await home.json(['share', puppet.id, '--control'])).url, terminal: puppet });
  await helper.keyboard.type('yes');
  await eventually(() => expect(puppet.input()).toBe('yes'));
  await owner.button('Take control').click();
  await owner.sees('from guest?');
});

describe('a phone', () => {
  const colsOf = async (home, { id }) => (await home.client.get(id)).cols;

  async function gesture(app, from, to) {
    const cdp = await app.cdp();
    const at = (share) =>
      from.map(([x, y], id) => ({ id, x: x + share * (to[id][0] - x), y: y + share * (to[id][1] - y) }));
    await cdp.send('Input.dispatchTouchEvent', { type: 'touchStart', touchPoints: at(0) });
    for (let step = 1; step <= 8; step++)
      await cdp.send('Input.dispatchTouchEvent', { type: 'touchMove', touchPoints: at(step / 8) });
    await cdp.send('Input.dispatchTouchEvent', { type: 'touchEnd', touchPoints: [] });
  }

  const test = sharingPages(async ({ home, web }) => {
    const terminal = await home.shell({ grid: { cols: 120, rows: 40 } });
    await home.client.exec({ terminal: terminal.id, command: 'seq 500' });
    const app = await web.open({ terminal, ...PHONE, deviceScaleFactor: 2, webgl: true });
    await app.shows(/500\n\$$/);
    return { app, terminal, field: app.page.getByLabel('Type in the terminal') };
  });

  test('scrolls sideways and into the history by touch', async ({ shared: { app } }) => {
    const box = app.page.locator('.berth-view');
    await gesture(app, [[300, 300]], [[100, 300]]);
    await eventually(async () => expect(await box.evaluate(({ scrollLeft }) => scrollLeft)).toBeGreaterThan(100));
    await gesture(app, [[200, 150]], [[200, 500]]);
    await eventually(async () => expect(await app.screen()).not.toMatch(/500\n/));
  });

  test('zooms by a pinch', async ({ shared: { app } }) => {
    const widthOf = async () => (await app.page.locator('.xterm-screen').boundingBox()).width;
    const before = await widthOf();
    await gesture(
      app,
      [
        [150, 300],
        [250, 300],
      ],
      [
        [100, 300],
        [300, 300],
      ],
    );
    await eventually(async () => expect(await widthOf()).toBeGreaterThan(1.8 * before));
  });

  test('types in its field, and sends keys from its bar', async ({ shared: { home, app, terminal, field } }) => {
    await field.fill('sleep 1000');
    await field.press('Enter');
    await eventually(async () => expect((await home.client.get(terminal.id)).foreground.name).toBe('sleep'));
    await app.button('Ctrl').tap();
    await field.pressSequentially('c');
    await app.shows(/\^C\n\$$/);
    await app.button('Up').tap();
    await app.shows(/\$ sleep 1000$/);
    await app.button('^C').tap();
  });

  test('drops half a secret once its prompt has gone', async ({ shared: { home, app, terminal, field } }) => {
    await field.fill("read -sp 'Password: '");
    await field.press('Enter');
    await app.page.locator('.key-bar [type=password]').fill('half a secret');
    await home.client.signal(terminal.id, 'INT');
    await app.page.locator('.key-bar').getByRole('button', { name: 'Dismiss' }).tap();
    expect(await app.page.locator('.key-bar [type=text]').inputValue()).toBe('');
  });

  test('keeps the prompt above its keyboard, and resizes nothing', async ({ shared: { home, app, terminal } }) => {
    await app.page.setViewportSize({ width: 390, height: 400 });
    await eventually(async () => {
      const [prompt, bar] = await Promise.all(
        [app.page.locator('.xterm-rows > div').last(), app.page.locator('.key-bar')].map((one) => one.boundingBox()),
      );
      expect(bar.y - (prompt.y + prompt.height)).toSatisfy((gap) => gap >= 0 && gap < 60);
    });
    await app.page.setViewportSize(PHONE.viewport);
    expect(await colsOf(home, terminal)).toBe(120);
  });

  test('approves in one tap', async ({ shared: { home, app, field } }) => {
    await field.blur();
    const { call } = await startAgent(home);
    const running = call('exec', { command: 'echo approved', waitMs: LONG });
    await clickGuarded(app.button('Approve'), 'tap');
    expect((await running).output).toBe('approved');
  });

  test('sets the size when asked to, until it leaves', async ({ shared: { home, app, terminal } }) => {
    await app.button('Fit to this screen').tap();
    await eventually(async () => expect(await colsOf(home, terminal)).toBeLessThan(60));
    await app.page.close();
    await eventually(async () => expect(await home.client.get(terminal.id)).toMatchObject({ cols: 120, rows: 40 }));
  });
});

test('all can be reached by keyboard alone', async ({ home, web }) => {
  const [first, second] = [await home.shell({ name: 'first' }), await home.shell({ name: 'second' })];
  const app = await web.open({ terminal: second });
  const focused = () => app.page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
  await app.keyboard.press('Control+Alt+Shift+KeyB');
  await app.keyboard.press('ArrowUp');
  await app.keyboard.press('Enter');
  await app.inPhase('connected', first);
  await app.enter('echo by keys');
  await app.shows('\nby keys', first);

  const { call } = await startAgent(home);
  const running = call('exec', { terminal: second.id, command: 'echo approved', waitMs: LONG });
  await app.sees('Needs attention');
  await app.keyboard.press('Control+Alt+Shift+KeyA');
  await app.button('Approve').and(app.page.locator(':not([aria-disabled])')).waitFor();
  await app.keyboard.press('Control+Alt+Shift+KeyB');
  for (let presses = 0; presses < 4; presses++) await app.keyboard.press('Tab');
  expect(await focused()).toBe('Approve');
  await app.keyboard.press('Enter');
  expect((await running).output).toBe('approved');
  await eventually(async () => expect(await focused()).toBe('Terminal input'));
  await app.run('first');
  await app.enter('echo again');
  await app.shows('\nagain', first);
});

test.for([
  ['a dark desktop', {}],
  ['a light desktop', { colorScheme: 'light' }],
  ['a phone', PHONE],
])('axe finds nothing serious on %s', async ([, options], { home, web }) => {
  const terminal = await home.shell();
  await home.client.exec({ terminal: terminal.id, command: 'false' });
  await home.open('exit 3');
  const { ask } = await startAgent(home);
  await ask('exec', { terminal: terminal.id, command: 'make' });
  await ask('exec', { command: 'rm -rf ./scratch' });
  const app = await web.open({ terminal, ...options });
  const { page } = app;
  const steps = {
    '.request .primary:enabled': () => {},
    '.find': () => app.run('Find'),
    '.timeline': () => app.button('Activity').click(),
    '[role=menuitem]': () => app.button('More').click(),
    '[cmdk-item]': () => app.keyboard.press('Control+Shift+KeyK'),
    '.preview': () => app.run('Settings'),
    '.qr': () => app.run('Pair'),
    'input[name=cwd]': () => app.run('New terminal'),
    '.card': () => app.run('Overview'),
    '.irreversible .destructive:enabled': () => app.run('Inbox'),
    'tbody tr': () => app.run('Journal'),
    '.splash form': () => page.context().clearCookies(),
  };
  await page.evaluate(axe.source);
  const found = [];
  for (const [landmark, step] of Object.entries(steps)) {
    await step();
    await page.locator(landmark).first().waitFor();
    const violations = await page.evaluate(() =>
      globalThis.axe.run({ preload: false, resultTypes: ['violations'] }).then((results) => results.violations),
    );
    for (const { id, impact, nodes } of violations)
      if (/serious|critical/.test(impact)) found.push(`${landmark}: ${id} ${nodes[0].html.slice(0, 150)}`);
    if (await page.locator('dialog[open], :popover-open').count()) await app.keyboard.press('Escape');
  }
  expect(found).toEqual([]);
});

test('a result stays unread behind its card and in a hidden tab, until its pane is shown', async ({ home, web }) => {
  const puppet = await home.puppet({ name: 'fix' });
  const app = await web.open({ terminal: puppet });
  const hasView = (inView) => eventually(async () => expect((await home.client.get(puppet.id)).inView).toBe(inView));
  const need = app.page.getByRole('region', { name: 'Needs attention' }).getByRole('link');
  await hasView(true);
  for (const finish of [() => puppet.print('\x1b]7501;state=done\x07'), () => process.kill(puppet.pid, 'SIGTERM')]) {
    await app.page.getByRole('link', { name: 'Overview' }).click();
    await hasView(false);
    await finish();
    await need.click();
    await need.waitFor({ state: 'hidden' });
    expect((await home.client.get(puppet.id)).status.unread).toBe(false);
  }
});
