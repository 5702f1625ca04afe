// Push notifications, from a real daemon to a push service that decrypts them.

import { mkdirSync } from 'node:fs';
import { userInfo } from 'node:os';
import { describe, expect } from 'vitest';
import { connect } from '../../dist/client.js';
import { startAgent } from '../support/agent.ts';
import { on } from '../support/fleet.ts';
import { eventually } from '../support/home.ts';
import { report, startPushService } from '../support/push-service.ts';
import { sharing } from '../support/sharing.ts';

const CREDENTIAL = `ghp_${'b'.repeat(36)}`;
let devices = 0;

async function setUp({ home, fleet }) {
  const service = await startPushService(home);
  home.configure(service.settings);
  /** A new token of the owner's, with a browser that has subscribed. */
  async function subscribe(request) {
    const name = `device${++devices}`;
    const client = await home.guest({ name, ...request });
    const browser = service.browser();
    const { publicKey } = await client.subscribeToPush(browser.subscription);
    return Object.assign(browser, { client, name, publicKey });
  }
  return { service, subscribe, fleet };
}

describe('a device', () => {
  const test = sharing(setUp);
  /** Each test has a workspace of its own, so its devices hear of nothing else. */
  async function inWorkspace({ home, subscribe }, name) {
    const cwd = home.path(name);
    mkdirSync(cwd);
    const puppet = () => home.puppet({ name, cwd });
    return { cwd, puppet, subscribe: (request) => subscribe({ workspaceOf: cwd, ...request }) };
  }

  test('is told of an approval, signed and masked, and of its end', async ({ shared }) => {
    const { cwd, subscribe } = await inWorkspace(shared, 'approval');
    const phone = await subscribe();
    const { ask } = await startAgent(shared.home, { cwd });
    const { id } = await ask('exec', { command: `deploy ${CREDENTIAL}` });
    const push = await phone.next();
    expect(push).toMatchObject({
      show: { title: 'builder asks to run', body: 'deploy ***', route: `#/r/${id}` },
      count: 1,
      headers: { 'content-encoding': 'aes128gcm', urgency: 'high', ttl: '86400' },
      signer: { publicKey: phone.publicKey, aud: shared.service.origin, sub: expect.not.stringContaining('localhost') },
    });
    expect((await phone.client.pushState()).tags).toEqual([push.show.tag]);
    await shared.home.client.deny(id);
    expect(JSON.parse((await phone.next()).text)).toEqual({ remove: [push.show.tag], count: 0 });
  });

  test('is told of an input request and a finished turn, in its own scope only', async ({ shared }) => {
    const [mine, other] = [await inWorkspace(shared, 'mine'), await inWorkspace(shared, 'other')];
    const [phone, own, foreign] = [await mine.subscribe(), await mine.puppet(), await other.puppet()];
    await foreign.print(report('done', 'Not yours'));
    await own.print(report('done', '😀'.repeat(300)));
    expect(await phone.next()).toMatchObject({ show: { title: 'mine is done', route: `#/t/${own.id}` }, count: 1 });
    const { id } = await shared.home.client.requestInput(own.id, { reason: 'Which branch?', secret: false });
    expect(await phone.nextShown()).toMatchObject({ route: `#/r/${id}` });
  });

  test('is not told while its person looks, though it is while others do', async ({ shared }) => {
    const { home } = shared;
    const { cwd, puppet, subscribe } = await inWorkspace(shared, 'looking');
    const [phone, colleague, terminal] = [await subscribe(), await subscribe({ person: 'colleague' }), await puppet()];
    const agent = await home.guest({ name: 'watcher', kind: 'agent', workspaceOf: cwd });
    await home.view(terminal, { watch: true }, agent).ready;
    const { attachment } = await home.view(terminal).ready;
    await terminal.print(report('blocked', 'Proceed?'));
    expect(await colleague.nextShown()).toMatchObject({ title: 'looking needs you', body: 'Proceed?' });
    expect((await home.client.get(terminal.id)).viewedBy).toEqual([userInfo().username]);
    await phone.client.testPush();
    expect((await phone.nextShown()).tag).toBe('test');
    attachment.setLooking(false);
    expect(await phone.nextShown()).toMatchObject({ body: 'Proceed?' });
  });

  test("is told of a result that only a link's guest has seen", async ({ shared }) => {
    const { home } = shared;
    const { puppet, subscribe } = await inWorkspace(shared, 'shared');
    const [phone, terminal] = [await subscribe(), await puppet()];
    await home.client.startWeb({});
    const { url } = await home.client.share(terminal.id);
    await home.view(terminal, { watch: true }, connect({ home: home.dir, token: url.split('#share=')[1] })).ready;
    await terminal.print(report('done'));
    expect(await phone.nextShown()).toMatchObject({ title: 'shared is done' });
  });

  test.for([
    [404, null],
    [410, null],
    [403, expect.any(String)],
    [307, expect.any(String)],
  ])('keeps its subscription after a %i only if that may be mended', async ([status, endpoint], { shared }) => {
    const phone = await (await inWorkspace(shared, `status${status}`)).subscribe();
    phone.answers.push(status);
    expect(await phone.client.testPush()).toEqual([
      { name: phone.name, problem: expect.stringContaining(`${status}`) },
    ]);
    expect(await phone.client.pushState()).toMatchObject({ endpoint });
    expect(shared.service.others).toEqual([]);
  });

  test('cannot subscribe with an unknown service, or with a key that is none', async ({ shared }) => {
    const { client, subscription } = await (await inWorkspace(shared, 'refused')).subscribe();
    const endpoint = subscription.endpoint.replace('127.0.0.1', 'localhost');
    await expect(client.subscribeToPush({ ...subscription, endpoint })).rejects.toMatchObject({
      code: 'unknown_push_service',
    });
    const keys = { ...subscription.keys, p256dh: `B${'A'.repeat(86)}` };
    await expect(client.subscribeToPush({ ...subscription, keys })).rejects.toThrow('not a public key');
    expect((await client.pushState()).endpoint).toBe(subscription.endpoint);
  });
});

describe('the owner', () => {
  const test = sharing(async (fixtures) => {
    const shared = await setUp(fixtures);
    return { ...shared, phone: await shared.subscribe() };
  });

  test("is told of another host's result once a window there has gone unused", async ({ shared }) => {
    const { home, fleet, phone } = shared;
    const box = await fleet.byNats();
    box.configure('[notify]\naway_after = "2s"');
    const fix = await box.puppet({ name: 'fix' });
    const { attachment } = await home.view(on('box', fix)).ready;
    attachment.setLooking(true);
    await fix.print(report('done', 'Fixed'));
    const { tag, ...shown } = await phone.nextShown();
    expect(shown).toMatchObject({ title: 'box/fix is done', body: 'Fixed', route: `#/t/box/${fix.id}` });
    expect(await box.client.get(fix.id)).toMatchObject({ viewers: 1, inView: false, status: { unread: true } });
    attachment.write('x');
    expect(await phone.next()).toMatchObject({ remove: [tag], count: 0 });
  });

  test('is told nothing twice by the next daemon, which removes what this one showed', async ({ shared }) => {
    const { home, phone } = shared;
    const [first, second] = [await home.puppet({ name: 'first' }), await home.puppet({ name: 'second' })];
    await first.print(report('blocked', 'One?'));
    const { tag } = await phone.nextShown();
    // By the time that it has sent another, the daemon has stored the first.
    await phone.client.testPush();
    await phone.next();
    await home.killDaemon();
    await second.print(report('blocked', 'Two?'));
    expect(await phone.next()).toMatchObject({
      show: { body: 'Two?' },
      count: 2,
      signer: { publicKey: phone.publicKey },
    });
    await first.print(report('working'));
    expect(await phone.next()).toMatchObject({ remove: [tag], count: 1 });
  });

  test('loses a subscription with its token, and can use ntfy in its place', async ({ shared }) => {
    const { home, service, phone } = shared;
    await home.client.revokeToken(phone.name);
    expect((await home.berth(['push', 'test'])).stderr).toContain('No device gets notifications');
    home.configure(`${service.settings}ntfy = "${service.origin.replace('//', '//me:p%40ss@')}/topic"`);
    await home.client.startWeb({ serving: { url: 'https://berth.example.com/' } });
    expect(await home.berth(['push', 'test'])).toMatchObject({ code: 0, stdout: 'ntfy: sent\n' });

    const terminal = await home.puppet({ name: 'café' });
    await terminal.print(report('blocked', `Use ${CREDENTIAL}?`));
    await eventually(() => expect(service.others).toHaveLength(2));
    const [, { headers, ...published }] = service.others;
    expect(published).toEqual({ method: 'POST', url: '/topic', body: 'Use ***?' });
    expect(headers).toMatchObject({
      authorization: `Basic ${btoa('me:p@ss')}`,
      'x-title': `=?UTF-8?B?${Buffer.from('café needs you').toString('base64')}?=`,
      'x-click': `https://berth.example.com/#/t/${terminal.id}`,
      'x-priority': 'high',
    });
    await terminal.print(report('working'));
    const cleared = { method: 'PUT', url: `/topic/${headers['x-sequence-id']}/clear` };
    await eventually(() => expect(service.others[2]).toMatchObject(cleared));
    expect(phone.pushes).toHaveLength(phone.taken);
  });
});
