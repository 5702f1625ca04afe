// Results on another host are announced, counted and read like those here.

import { expect } from 'vitest';
import { on, test } from '../support/fleet.ts';
import { PREFIX } from '../support/window.ts';

test("another host's result is announced once, and is read by going there", async ({ home, fleet }) => {
  const box = await fleet.byNats();
  const [own, fix] = [await home.puppet({ name: 'own' }), await box.puppet({ name: 'fix' })];
  const window = await home.attach(own, { env: { TERM_PROGRAM: 'iTerm.app' } });
  await fix.print(`\x1b]7501;state=done:msg=${btoa('Fixed')}\x07`);
  await window.until(() => window.raw.includes('\x1b]9;berth: box/fix is done: Fixed'));
  expect(window.screen.modes().title.at(-1)).toBe('(1) own');
  const { lastEventId: after } = await home.client.status();
  await window.type(`${PREFIX}a`);
  for await (const { type, terminal } of home.client.events({ after }))
    if (type === 'status.read' && terminal === on('box', fix).id) break;
  expect(await home.client.list()).toMatchObject([{}, { inView: true, status: { state: 'done', unread: false } }]);
  expect(window.raw.split('\x1b]9;berth').length).toBe(2);
});
