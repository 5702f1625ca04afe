// What a device is told, and when.

import { expect, test, vi } from 'vitest';
import { causesOf } from '../../src/daemon/notifications/causes.ts';
import { Device } from '../../src/daemon/notifications/push/device.ts';
import { DeviceState } from '../../src/daemon/notifications/push/device-state.ts';
import { isAllowedEndpoint, mustShowEachPush } from '../../src/daemon/notifications/push/services.ts';
import { ViewerPresence } from '../../src/daemon/viewers/viewer-presence.ts';
import { configSchema } from '../../src/protocol/config.ts';

const NOTHING = { ids: [], shown: [], ended: [] };
const terminal = (id, state, rest) => ({
  ...{ id, name: id, host: 'local', state: 'running', ...rest },
  status: { state, source: 'report', message: 'Proceed?', unread: true },
});
const request = (id, origin) => ({ id, kind: 'command', actor: { name: 'claude' }, command: 'make', origin });
const waiting = (terminals, requests = [], absent = []) => ({
  causes: causesOf(terminals, requests),
  absentHosts: new Set(absent),
});

/** Reviews at `now`, and again once everything has settled. */
function shown(state, situation, now, hasText = true) {
  return [0, 3000].flatMap((ms) => state.review(situation, hasText, now + ms)).map(({ notification }) => notification);
}

test.for([
  ['https://fcm.googleapis.com/fcm/send/x', true],
  ['https://updates.push.services.mozilla.com/wpush/v2/x', true],
  ['https://web.push.apple.com/x', true],
  ['https://wns2-par02p.notify.windows.com/w/?token=x', true],
  ['https://push.example.com:8443/x', true],
  ['https://push.example.com/x', false],
  ['http://fcm.googleapis.com/x', false],
  ['https://fcm.googleapis.com:8443/x', false],
  ['https://fcm.googleapis.com.example.com/x', false],
  ['https://fcm.googleapis.com@example.com/x', false],
  ['https://user@fcm.googleapis.com/x', false],
  ['https://storage.googleapis.com/x', false],
  ['https://127.0.0.1/x', false],
  ['file:///x', false],
])('the endpoint %s is allowed: %s', ([endpoint, isAllowed]) => {
  expect(isAllowedEndpoint(endpoint, ['https://push.example.com:8443'])).toBe(isAllowed);
});

test.for([
  ['https://ntfy.sh/my-topic', true],
  ['https://:tk_1@example.com/ntfy/topic?auth=x', true],
  ['https://ntfy.sh', false],
  ['https://ntfy.sh/', false],
  ['ntfy.sh/topic', false],
  ['https://[/topic', false],
])('notify.ntfy may be %s: %s', ([ntfy, isValid]) => {
  expect(configSchema.safeParse({ notify: { ntfy } }).success).toBe(isValid);
});

test('a question that came in view is announced once its person has gone, and only once', () => {
  const state = new DeviceState(NOTHING);
  const [seen, unseen] = [true, false].map((inView) => waiting([terminal('a', 'blocked', { inView })]));
  expect(shown(state, seen, 0)).toEqual([]);
  // A reload looks away for a moment.
  expect([state.review(unseen, true, 10_000), state.review(unseen, true, 11_000)]).toEqual([[], []]);
  expect(shown(state, seen, 11_500)).toEqual([]);
  expect(shown(new DeviceState(state.told), unseen, 0)).toHaveLength(1);
  expect(shown(state, unseen, 20_000)).toMatchObject([{ title: 'a needs you', route: '#/t/a', isUrgent: true }]);
  expect([shown(state, seen, 30_000), shown(state, unseen, 40_000)]).toEqual([[], []]);
});

test('a question that goes on as a request keeps its notification', () => {
  const state = new DeviceState(NOTHING);
  const [{ tag }] = shown(state, waiting([terminal('a', 'blocked')]), 0);
  expect(shown(state, waiting([terminal('a', 'blocked')], [request('d1', { terminal: 'a' })]), 3100)).toEqual([]);
  expect(state.ended).toEqual([]);
  shown(state, waiting([]), 10_000);
  expect(state.ended).toEqual([tag]);
});

test('a burst is one notification, which lasts until all of it is over', () => {
  const state = new DeviceState(NOTHING);
  const requests = [...'12345'].map((id) => request(id));
  const all = shown(state, waiting([], requests), 0);
  expect(all).toMatchObject([{ title: '5 things need you', route: '#/inbox' }]);
  expect(state.openTags(waiting([], requests.slice(4)))).toEqual([all[0].tag]);
  expect(state.openTags(waiting([]))).toEqual([]);
});

test("a host's outage neither removes nor repeats its notifications", () => {
  const state = new DeviceState(NOTHING);
  const online = waiting([], [request('box/a1')]);
  expect(shown(state, online, 0)).toMatchObject([{ route: '#/r/box/a1' }]);
  shown(state, waiting([], [], ['box']), 10_000);
  expect([state.ended, shown(state, online, 20_000)]).toEqual([[], []]);
});

test('without text, a notification names nothing', () => {
  const situation = waiting([terminal('secret-project', 'done')], [request('a1')]);
  expect(shown(new DeviceState(NOTHING), situation, 0, false).map(({ title, body }) => [title, body])).toEqual([
    ['A request needs you', ''],
    ['A terminal is done', ''],
  ]);
});

function deviceOn(canRemoveAlone, failures = []) {
  const sent = [];
  const send = async (message) => {
    sent.push(message);
    return failures.shift();
  };
  const device = new Device({ canRemoveAlone, send }, NOTHING, { told() {}, failed() {} });
  async function run(situation, from, to) {
    for (let now = from; now <= to; now += 1000) {
      const clock = vi.spyOn(performance, 'now').mockReturnValue(now);
      await device.update(situation, true, now).finally(() => clock.mockRestore());
    }
  }
  return { sent, run };
}

test('Safari gets a removal only along with a notification', async () => {
  const { sent, run } = deviceOn(!mustShowEachPush('https://web.push.apple.com/x'));
  await run(waiting([], [request('a1')]), 0, 1000);
  await run(waiting([]), 2000, 9000);
  await run(waiting([], [request('a2')]), 10_000, 11_000);
  expect(sent).toMatchObject([{ remove: [] }, { show: { route: '#/r/a2' }, remove: [sent[0].show.tag] }]);
});

test('a push that fails is sent again as late as the service asks, unless its cause has ended', async () => {
  const busy = { kind: 'temporary', problem: 'busy', retryAfterMs: 30_000 };
  const { sent, run } = deviceOn(true, [busy]);
  await run(waiting([terminal('a', 'blocked')], [request('a1')]), 0, 30_000);
  expect(sent).toMatchObject([{ show: { route: '#/r/a1' } }]);
  await run(waiting([terminal('a', 'blocked')]), 31_000, 60_000);
  expect(sent.slice(1)).toMatchObject([{ show: { route: '#/t/a' }, count: 1 }]);
});

test('a window counts until it has gone unused, and a key without the focus only for a moment', () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  const presence = new ViewerPresence({ settings: configSchema.parse({}) });
  const left = [];
  presence.on('left', (isAway) => left.push(isAway));
  const [focused, blurred] = ['ann', 'bo'].map((name) => ({ actor: { kind: 'person', name }, isLooking: false }));
  const after = (seconds) => vi.advanceTimersByTime(seconds * 1000) && presence.names;
  presence.setLooking(focused, true);
  presence.used(blurred);
  expect([after(4), after(290)]).toEqual([['ann', 'bo'], ['ann']]);
  presence.used(focused);
  expect([after(299), after(1), left]).toEqual([['ann'], [], [false, true]]);
  vi.useRealTimers();
});

test("a coding agent's finished turn leads to its conversation, and a dialog without a request to its screen", () => {
  const agent = { kind: 'claude' };
  const situation = waiting([terminal('a', 'done', { agent }), terminal('b', 'blocked', { agent })]);
  expect(
    shown(new DeviceState(NOTHING), situation, 0)
      .map(({ route }) => route)
      .sort(),
  ).toEqual(['#/c/a', '#/t/b']);
});
