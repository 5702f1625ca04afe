// Once a request may have arrived, no error says that nothing was done. And no timer of a link gives a wrong verdict.

import { writeFileSync } from 'node:fs';
import { afterEach, describe, expect, vi } from 'vitest';
import { Client } from '../../src/client/client.ts';
import { Host } from '../../src/daemon/hosts/host.ts';
import { ask } from '../../src/daemon/hosts/host-request.ts';
import { Link } from '../../src/daemon/hosts/link/link.ts';
import { startStepTimeout } from '../../src/daemon/hosts/step-timeout.ts';
import { PendingCalls } from '../../src/mcp/pending-calls.ts';
import { BerthError } from '../../src/protocol/errors.ts';
import { linkCodec } from '../../src/protocol/link.ts';
import { LONG, nextApproval, startAgent } from '../support/agent.ts';
import { startFaultyRelay, test } from '../support/fleet.ts';
import { eventually } from '../support/home.ts';

const DAY_MS = 86_400_000;

test('a command outlasts an outage and runs once, or is reported as interrupted', async ({ home, fleet }) => {
  home.configure('[hosts]\noffline_after = "1ms"\ntimeout = "30d"');
  const { url, port } = await fleet.nats();
  const relay = await fleet.keep(startFaultyRelay(port));
  const box = await fleet.byNats('box', [relay.url, url]);
  const line = (name) =>
    `echo ran >> ${box.path(name)}; until [ -e ${box.path('go')} ]; do sleep 0.05; done; echo over`;
  const request = (name) => ({ host: 'box', command: line(name), timeoutMs: 0 });
  const started = (...names) => eventually(() => expect(names.map((name) => box.file(name))).not.toContain(''));

  const lasting = home.client.exec(request('sdk'));
  const command = home.berth(['exec', '--host', 'box', '--', line('cli')]);
  const hasty = { ...request('hasty'), requestId: 'hasty', timeoutMs: 1 };
  await home.client.exec(hasty);
  await started('sdk', 'cli', 'hasty');
  relay.cut();
  await fleet.until('box', 'offline');
  await expect(home.client.exec(hasty)).rejects.toMatchObject({ code: 'host_interrupted' });
  await expect(home.client.exec(request('never'))).rejects.toMatchObject({ code: 'host_unreachable' });
  writeFileSync(box.path('go'), '');
  relay.isDown = false;
  expect(await lasting).toMatchObject({ outcome: 'exited', exitCode: 0, output: 'over' });
  expect(await command).toMatchObject({ code: 0, stdout: expect.stringMatching(/^over\r?\n$/) });
  expect(['sdk', 'cli'].map((name) => box.file(name))).toEqual(['ran\n', 'ran\n']);

  // This host does not come back.
  const endless = (name) => `echo ran >> ${box.path(name)}; exec sleep 600`;
  const agent = await startAgent(home);
  const waiting = agent.call('exec', { host: 'box', command: endless('mcp'), waitMs: LONG }).catch((error) => error);
  await home.client.approve((await nextApproval(home)).id);
  const failing = home.json(['exec', '--host', 'box', '--', endless('gone')]);
  await started('mcp', 'gone');
  await home.client.removeHost('box');
  const interrupted = { code: 'host_interrupted', message: expect.stringContaining('may or may not have been done') };
  expect(await waiting).toMatchObject(interrupted);
  expect(await failing).toMatchObject({ error: interrupted });
});

test("an agent's running command is reported as interrupted if its host is removed between two attempts", async () => {
  const send = vi
    .fn()
    .mockResolvedValueOnce({ data: { outcome: 'running' } })
    .mockRejectedValue(new BerthError('host_not_found', 'There is no host "box".'));
  const context = { signal: new AbortController().signal, setProgress() {} };
  await expect(new PendingCalls().run({}, send, LONG, context)).rejects.toMatchObject({ code: 'host_interrupted' });
});

test('a request on a link that has ended fails, and does not wait for good', async () => {
  const link = new Link(() => ({ send() {}, close() {} }), 10_000);
  const before = ask(link, { path: '/terminals', identity: {} }).catch((error) => error);
  link.close({ message: 'Over.' });
  expect(await before).toBeInstanceOf(Error);
  await expect(ask(link, { path: '/terminals', identity: {} })).rejects.toThrow();
});

describe('with simulated time', () => {
  afterEach(() => vi.useRealTimers());

  /** Each attempt gets the next of `answers`, and the last one from then on. */
  async function outcomeOf(call, ...answers) {
    vi.useFakeTimers();
    const bodies = [];
    const transport = {
      async request({ body }) {
        const answer = answers[Math.min(bodies.push(body && JSON.parse(body)), answers.length) - 1];
        if (answer === 'breaks') throw new Error('socket hang up');
        if (answer === 'absent') return undefined;
        if (answer === 'clock') vi.setSystemTime(Date.now() - DAY_MS);
        if (answer === 'done') return { status: 200, body: ['{"code":"done"}'] };
        const error = { code: answer === 'clock' ? 'host_interrupted' : answer, message: answer };
        return { status: 503, body: [JSON.stringify({ error })] };
      },
      startDaemon: () => Promise.reject(new BerthError('daemon_unreachable', 'The daemon could not start.')),
    };
    const outcome = call(new Client(transport)).catch((error) => error);
    await vi.runAllTimersAsync();
    const { code, message } = await outcome;
    return { code, message, bodies };
  }
  const exec = (client) => client.exec({ command: 'deploy', timeoutMs: 0 });
  const write = (client) => client.write('box/a', { text: 'x' });
  const wait = (client) => client.wait('box/a', { exit: true, timeoutMs: 2000 });

  test.for([
    [exec, ['host_unreachable'], 'host_unreachable'],
    [exec, ['host_interrupted', 'host_unreachable'], 'host_interrupted'],
    [exec, ['host_interrupted', ...Array(40).fill('host_unreachable'), 'done'], 'done'],
    [exec, ['host_interrupted', 'terminal_not_found'], 'host_interrupted'],
    [exec, ['host_interrupted', 'absent'], 'host_interrupted'],
    [exec, ['host_interrupted', 'program_not_found'], 'program_not_found'],
    [exec, ['breaks', 'host_unreachable'], 'host_interrupted'],
    [exec, ['breaks', 'host_unreachable', 'done'], 'done'],
    [write, ['host_interrupted', 'not_controller'], 'host_interrupted'],
    [wait, ['breaks', 'terminal_exited'], 'terminal_exited'],
    [(client) => client.signal('box/a', 'INT'), ['host_interrupted', 'done'], 'host_interrupted'],
  ])('a repeated request ends as it should: %$', async ([call, answers, expected]) => {
    const { code, bodies } = await outcomeOf(call, ...answers);
    expect([code, new Set(bodies.map(({ requestId }) => requestId)).size]).toEqual([expected, 1]);
  });

  test.for(['absent', 'keeper_unreachable', 'journal_unavailable', 'terminal_lost', 'breaks'])(
    'after a daemon has died with a request out, "%s" does not say that nothing was done',
    async (later) => {
      expect(await outcomeOf(exec, 'breaks', later)).toMatchObject({
        code: 'daemon_unreachable',
        message: expect.stringContaining('may or may not have been done'),
      });
    },
  );

  test('an outage is waited out only within the time of the request, whatever the clock says', async () => {
    const { code, bodies } = await outcomeOf(wait, 'clock', 'host_unreachable');
    const times = bodies.map(({ timeoutMs }) => timeoutMs);
    expect([code, Math.max(...times), times.filter((ms) => ms === 1).length]).toEqual(['host_interrupted', 2000, 1]);
  });

  test('a timeout of 30 days lasts that long, but not for a link that was never heard', () => {
    vi.useFakeTimers();
    const listeners = [];
    const start = () =>
      new Link((given) => {
        listeners.push(given);
        return { send() {}, close() {} };
      }, 30 * DAY_MS);
    const [silent, heard] = [start(), start()];
    listeners[1].receive(linkCodec.encode('pulse', {}));
    vi.advanceTimersByTime(3_600_000);
    expect([silent.isOpen, heard.isOpen]).toEqual([false, true]);
  });

  test('a clock that is set forward does not make a host long gone', () => {
    vi.useFakeTimers();
    const host = new Host({ id: 'box', terminals: [], lastSeenAt: new Date(Date.now() - 1000).toISOString() });
    vi.setSystemTime(Date.now() + 2 * DAY_MS);
    vi.advanceTimersByTime(500);
    expect(host.absenceMs).toBe(1500);
  });
});

test('a stall of this process does not use up the wait for an answer', async () => {
  const fire = vi.fn();
  const cancel = startStepTimeout(500, fire);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 600);
  await new Promise((resolve) => setTimeout(resolve, 0));
  cancel();
  expect(fire).not.toHaveBeenCalled();
  await new Promise((resolve) => startStepTimeout(1, resolve));
});
