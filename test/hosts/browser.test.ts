import { mkdirSync, writeFileSync } from 'node:fs';
import { expect } from 'vitest';
import { startAgent } from '../support/agent.ts';
import { test as base, clickGuarded, PHONE } from '../support/browser.ts';
import { FLEET, on, RELAYED } from '../support/fleet.ts';
import { eventually, isAlive } from '../support/home.ts';

const test = base.extend(FLEET);

test('a pane goes direct where it can, falls back to the gateway, and says when its host is gone', async ({
  home,
  fleet,
  web,
}) => {
  home.configure('[hosts]\noffline_after = "1ms"');
  const box = await fleet.bySsh('box', '');
  const { url } = await box.client.startWeb();
  const terminal = on('box', await box.shell({ name: 'dev' }));
  const app = await web.open({ terminal });
  const sockets = [];
  app.page.on('websocket', (socket) => sockets.push(new URL(socket.url()).port));
  const badge = (text) => app.pane(terminal).getByText(text, { exact: true }).waitFor();
  await badge('box · direct');
  await app.enter('echo $((6 * 7))');
  await app.shows('42\n');

  // Whatever else has that address on the viewer's machine is sent nothing.
  const sent = [];
  await app.page.routeWebSocket(/direct=/, (impostor) => {
    impostor.onMessage((message) => sent.push(message));
    impostor.send(Buffer.from('not the proof'));
  });
  await app.page.reload();
  await badge('box · relayed');
  await app.enter('echo $((6 * 8))');
  await app.shows('48\n');
  await app.converges(terminal);
  expect([sent, sockets.includes(new URL(url).port)]).toEqual([[], false]);

  await box.client.stopDaemon();
  await badge('box · offline');
  const add = app.button('New shell on box');
  await eventually(async () =>
    expect([await add.isDisabled(), await add.getAttribute('title')]).toEqual([
      true,
      expect.stringContaining('told to stop'),
    ]),
  );
  await app.button('Try now').click();
  await badge('box · relayed');
  await add.click();
  await eventually(async () => expect(await box.client.list()).toHaveLength(2));
});

test("a phone shows a host's request whole, and all of its pane's buttons", async ({ home, fleet, web }) => {
  const box = await fleet.byNats('build-server');
  const shell = await box.shell({ name: 'integration' });
  const app = await web.open({ terminal: on('build-server', shell), ...PHONE });
  const { x, width } = await app.button('More').boundingBox();
  expect(x + width).toBeLessThanOrEqual(PHONE.viewport.width);

  const command = 'API_TOKEN="a$(touch hidden)" make';
  await (await startAgent(box)).ask('exec', { terminal: shell.id, command });
  await app.pane().getByText(command).waitFor();
  const observer = await home.guest({ scope: 'observe' });
  expect(await observer.approvals()).toMatchObject([{ command: 'API_TOKEN=*** make' }]);
});

test('after Switch host every window shows the new host, and a pinned one says why not', async ({
  home,
  fleet,
  web,
}) => {
  const [box, sandbox] = [await fleet.byNats(), await fleet.bySsh('sandbox', RELAYED, ['--pin', 'it is thrown away'])];
  for (const one of [home, box]) {
    mkdirSync(one.path('app'));
    writeFileSync(one.path('app/where'), one === box ? 'on the box\n' : 'at home\n');
  }
  const cwd = home.path('app');
  const shell = await home.shell({ cwd });
  const harness = await home.open('cat where -', { cwd, harness: { resume: 'echo resumed; cat where -' } });
  const app = await web.open({ terminal: shell });
  const other = await web.beside(app);
  await other.goTo(harness);
  await other.shows('at home');

  await app.run('Switch host…');
  expect(await app.page.getByRole('option', { disabled: true }).allTextContents()).toEqual([
    'sandbox (pinned: it is thrown away)',
  ]);
  await app.page.getByLabel('Directory there').fill('~/app');
  await clickGuarded(app.button('Switch'));
  await other.shows('resumed\non the box');
  await app.button('End the old ones').waitFor();
  expect([isAlive(shell.pid), isAlive(harness.pid)]).toEqual([true, true]);
  await clickGuarded(app.button('End the old ones'));
  await Promise.all([home.ends(shell), home.ends(harness)]);
  await app.pane().locator('textarea:focus').waitFor({ state: 'attached' });
  await app.enter('cat where');
  await app.shows('on the box');

  await app.goTo(on('sandbox', await sandbox.shell()));
  await app.button('More').click();
  expect(await app.page.getByRole('menuitem', { disabled: true }).allTextContents()).toEqual([
    'Switch host…sandbox is pinned: it is thrown away',
  ]);
});
