// Another host is only another transport: the same verbs, tools and views, with its own policy and journal.

import { mkdirSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { describe, expect, test } from 'vitest';
import { qualify } from '../../src/daemon/hosts/qualified-ids.ts';
import { LONG, nextApproval, startAgent } from '../support/agent.ts';
import { on, RELAYED } from '../support/fleet.ts';
import { makeRepository, writeFiles } from '../support/git.ts';
import { eventually, isAlive } from '../support/home.ts';
import { sharing } from '../support/sharing.ts';

describe.for(['bySsh', 'byNats'])("%s, a host's terminal", (way) => {
  const test = sharing(async ({ home, fleet }) => {
    const box = await fleet[way]();
    const { id } = await home.json(['open', '--name', 'box/dev', '--detach'], { env: { MINE: 'only here' } });
    await home.shows({ id }, '^\\$ $');
    return { box, id };
  });

  test("is listed and runs commands as host/name, without the gateway's variables", async ({
    shared: { home, box, id },
  }) => {
    expect(await home.json(['list'])).toMatchObject([{ id, name: 'dev', host: 'box', cwd: box.work }]);
    expect(await home.berth(['exec', '--in', 'box/dev', '--', 'echo "[$MINE]"; (exit 3)'])).toMatchObject({
      code: 3,
      stdout: '[]\n',
    });
  });

  test("has its checkout's changes, however long", async ({ shared: { home, box } }) => {
    const root = makeRepository(box.path('repo'), { a: 'a\n' });
    const text = `${'x'.repeat(2_000_000)}\n`;
    writeFiles(root, { a: text });
    const { id } = await box.open('cat', { cwd: root });
    const diff = await eventually(() => home.client.diff(`box/${id}`));
    expect([diff.terminal, diff.root, diff.files[0].patch.endsWith(`-a\n+${text}`)]).toEqual([`box/${id}`, root, true]);
    await home.client.kill(`box/${id}`);
    await home.client.remove(`box/${id}`);
  });

  test('is recorded, and an attached window converges on it', async ({ shared: { home, box } }) => {
    const { id: recording } = await home.client.record('box/dev', true);
    const window = await home.attach({ id: 'box/dev' });
    window.type('seq 3000; printf "\\e[1;31m日本語\\e[m\\n"\r');
    await window.shows('3000\n日本語\n$');
    expect(window.screen.rows().join('\n')).toBe(await box.text({ id: 'dev' }));
    window.type('\x1cd');
    await window.shows('attach box/dev');
    expect((await home.berth(['record', 'export', 'box/dev'])).stdout).toContain('日本語');
    expect(recording).toMatch(/^box\//);
  });

  test("is searched along with the gateway's own", async ({ shared: { home, id } }) => {
    await home.client.exec({ terminal: id, command: 'seq 7001 7003' });
    const own = await home.open('echo 7009');
    await home.ends(own);
    const hits = await home.client.search({ text: '^700\\d', regex: true, limit: 3 });
    await home.client.remove(own.id);
    expect(hits).toMatchObject([
      { terminal: own.id, text: '7009' },
      { terminal: id, text: '7002', command: 'seq 7001 7003' },
      { terminal: id, text: '7003' },
    ]);
    expect(await home.client.locate(id, hits[1].anchor)).toMatchObject({ line: hits[1].line });
  });

  test("has rows that name who ran them, merged with the gateway's own", async ({ shared: { home, box, id } }) => {
    await home.client.exec({ host: 'box', command: 'echo earlier' });
    const earlier = await home.client.journal();
    expect(earlier[0].command).toBe('echo earlier');
    const guest = await home.guest({ person: 'reviewer' });
    await eventually(() => guest.take('box/dev', { from: userInfo().username }));
    await guest.exec({ terminal: 'box/dev', command: 'echo theirs' });
    await home.client.exec({ command: 'echo here', cwd: home.work });
    expect((await box.client.journal({ limit: 1 }))[0].actor).toEqual({ kind: 'person', name: 'reviewer' });
    const [first, second] = await home.client.journal({ limit: 2 });
    expect([first.command, second.command, second.terminal]).toEqual(['echo here', 'echo theirs', id]);
    expect(await home.client.journal({ before: second.id })).toEqual(earlier);
  });

  test('is renamed and ended, and its events name the host', async ({ shared: { home, id } }) => {
    await home.berth(['rename', 'box/dev', 'old']);
    await home.berth(['kill', 'box/old']);
    expect(await home.client.list()).toMatchObject([{ name: 'old', state: 'exited' }]);
    const events = [];
    for await (const { type, host, terminal } of home.client.events({ after: 0 })) {
      if (terminal === id) events.push(`${host} ${type}`);
      if (terminal === id && type === 'terminal.exited') break;
    }
    expect(events.filter((event) => event.includes('terminal.') && !event.includes('resized'))).toEqual(
      ['opened', 'renamed', 'exited'].map((what) => `box terminal.${what}`),
    );
  });

  test('that does not exist is told from a host that does not', async ({ shared: { home } }) => {
    await expect(home.client.get('box/none')).rejects.toMatchObject({ code: 'terminal_not_found' });
    await expect(home.client.open({ host: 'none' })).rejects.toMatchObject({ code: 'host_not_found' });
  });
});

describe('an agent on a host', () => {
  const test = sharing(async ({ home, fleet }) => {
    home.configure('[approvals]\ntier = "auto"');
    const box = await fleet.bySsh();
    mkdirSync(box.path('app'));
    const hidden = await box.open('exec cat');
    await home.berth(['host', 'map', 'box', '~/app']);
    const agent = await startAgent(home);
    const { terminal } = await agent.call('open', { name: 'box/work' });
    return { box, hidden, agent, terminal };
  });

  test('is fenced to its workspace there', async ({ shared: { box, hidden, agent, terminal } }) => {
    expect((await agent.call('list')).terminals).toMatchObject([{ id: terminal, host: 'box', cwd: box.path('app') }]);
    await expect(agent.call('read', { terminal: `box/${hidden.id}` })).rejects.toMatchObject({
      code: 'terminal_not_found',
    });
    await expect(agent.call('exec', { host: 'box', cwd: box.work, command: 'true' })).rejects.toThrow();
  });

  test("is asked about by the host's own policy, and never sees a secret", async ({
    shared: { home, box, agent, terminal },
  }) => {
    const running = agent.call('exec', {
      terminal: 'box/work',
      command: 'read -s -p Password: word; printf %s $word | wc -c',
      waitMs: LONG,
    });
    const approval = await nextApproval(home);
    expect(approval).toMatchObject({
      id: expect.stringMatching(/^box\//),
      terminal,
      actor: { kind: 'agent', name: 'builder' },
      agentAway: false,
    });
    await home.client.approve(approval.id);
    const { outcome, inputRequest } = await running;
    expect([outcome, (await home.client.inputRequests())[0].id]).toEqual(['needs_secret', inputRequest]);
    await home.client.respond(inputRequest, { value: 'swordfish' });
    await home.shows({ id: terminal }, 'Password:9');
    expect(await box.client.journal()).toMatchObject([
      { actor: { kind: 'agent', name: 'builder' }, approval: approval.id.slice(4) },
    ]);
    expect(JSON.stringify(agent.results)).not.toContain('swordfish');
  });

  test('starts nothing there that can approve, and gets its grants from there', async ({ shared: { home, agent } }) => {
    const { output } = await agent.approved('exec', { host: 'box', command: 'berth deny none' }, { always: true });
    expect(output).toContain('Only a person can do this');
    expect(await home.client.grants()).toMatchObject([{ id: expect.stringMatching(/^box\//) }]);
  });

  test('leaves no request, token or control when its run ends', async ({ shared: { home, box, agent, terminal } }) => {
    await agent.call('claim', { terminal });
    await agent.ask('exec', { host: 'box', command: 'touch never' });
    await agent.mcp.close();
    await eventually(async () => expect([await box.client.approvals(), await box.client.tokens()]).toEqual([[], []]));
    expect(await home.client.get(terminal)).toMatchObject({ state: 'running', controller: null });
  });
});

describe('of two terminals on a host', () => {
  const test = sharing(async ({ home, fleet }) => {
    const box = await fleet.bySsh();
    const [shared, other] = [on('box', await box.puppet()), on('box', await box.puppet())];
    await home.open('exec cat');
    return { fleet, box, shared, other };
  });

  test('a token for one reaches only that one', async ({ shared: { home, shared, other } }) => {
    const guest = await home.guest({ terminal: shared.id });
    await guest.write(shared.id, { text: 'x' });
    await eventually(async () => expect((await guest.list()).map(({ id }) => id)).toEqual([shared.id]));
    await expect(guest.read(other.id)).rejects.toMatchObject({ code: 'terminal_not_found' });
  });

  test("the gateway's own gateway reaches neither", async ({ shared: { home, fleet, box, shared } }) => {
    const { target, config } = await fleet.sshd(home);
    await box.berth(['host', 'add', 'back', target, '--', '-F', config]);
    expect((await box.client.list()).map(({ host }) => host)).toEqual(['local', 'local', 'back']);
    await expect(box.client.read(`back/${shared.id}`)).rejects.toMatchObject({ code: 'terminal_not_found' });
    await box.client.removeHost('back');
  });
});

test("a host cannot pass its ids off as another's, and what a person decides on is not rewritten", () => {
  const said = {
    id: 'lab/tabc\x1b',
    host: 'local',
    approval: 'grant',
    command: 'berth kill tabcdefg',
    env: { id: 'x' },
  };
  expect(qualify('box', [said])).toEqual([{ ...said, id: 'box/labtabc', host: 'box' }]);
});

describe('a switch of host', () => {
  const test = sharing(async ({ home, fleet }) => {
    const box = await fleet.bySsh();
    await fleet.bySsh('sandbox', `${RELAYED}pinned = "it is a sandbox"`);
    for (const one of [home, box]) {
      for (const folder of ['app/.git', 'app/src']) mkdirSync(one.path(folder), { recursive: true });
      writeFileSync(one.path('app/where'), one === box ? 'on the box\n' : 'at home\n');
    }
    const cwd = home.path('app');
    const shell = await home.shell({ name: 'dev', cwd: home.path('app/src') });
    const harness = await home.open('echo fresh; exec cat', {
      name: 'coder',
      cwd,
      harness: { resume: 'echo resumed; cat where -' },
    });
    const server = await home.open('exec cat', { name: 'server', cwd });
    const window = await home.attach(shell);
    const change = (...args) => home.json(['host', 'switch', ...args], { cwd });
    let first = null;
    const toBox = () => (first ??= change('box', '~/app'));
    return { box, cwd, shell, harness, server, window, change, toBox };
  });

  test('is refused to a pinned host, or to a directory that is missing', async ({ shared: { change } }) => {
    expect((await change('sandbox', '/')).error).toEqual({
      code: 'host_pinned',
      message: expect.stringContaining('it is a sandbox'),
    });
    expect((await change('box', '~/missing')).error.code).toBe('bad_directory');
  });

  test('resumes harnesses and opens shells there, and ends nothing', async ({
    shared: { home, shell, harness, server, toBox },
  }) => {
    const { moved, left } = await toBox();
    expect([moved.map(({ from }) => from), left.map(({ id }) => id)]).toEqual([[shell.id, harness.id], [server.id]]);
    await home.shows({ id: 'box/coder' }, 'resumed\\non the box');
    expect([shell, harness, server].map(({ pid }) => isAlive(pid))).toEqual([true, true, true]);
  });

  test('takes an attached window and new commands along', async ({ shared: { home, cwd, window, toBox } }) => {
    await toBox();
    await eventually(async () => expect((await home.client.get('box/dev')).viewers).toBe(1));
    window.type('cat ../where\r');
    await window.shows('on the box');
    expect((await home.berth(['exec', '--', 'cat where'], { cwd })).stdout).toBe('on the box\n');
    expect((await home.berth(['exec', '--host', 'local', '--', 'cat where'], { cwd })).stdout).toBe('at home\n');
  });

  test('leaves a name ambiguous while the old terminal runs', async ({ shared: { home, harness, toBox } }) => {
    await toBox();
    await expect(home.client.get('dev')).rejects.toMatchObject({ code: 'ambiguous_name' });
    await home.client.kill(harness.id);
    expect((await home.client.get('coder')).host).toBe('box');
  });

  test('back again frees the names, and with --end-old ends what it leaves', async ({
    shared: { home, box, shell, harness, window, change, toBox },
  }) => {
    await toBox();
    await home.client.kill(harness.id);
    expect((await change('local', '--end-old')).moved.map(({ newName }) => newName)).toEqual(['dev', 'coder']);
    expect((await home.client.get(shell.id)).name).toBe('dev-old');
    await eventually(async () => expect((await home.client.get('dev')).viewers).toBe(1));
    window.type('cat ../where\r');
    await window.shows('at home');
    expect((await box.client.list()).map(({ state }) => state)).toEqual(['exited', 'exited']);
  });
});

describe('with a host that counts as offline at once', () => {
  const test = sharing(async ({ home, fleet }) => {
    home.configure('[hosts]\noffline_after = "1ms"');
    const box = await fleet.bySsh();
    for (const folder of ['one', 'two']) mkdirSync(box.path(folder));
    await home.shell({ name: 'dev' });
    return { box };
  });

  test('a launch that waits for its approval stays where it was asked', async ({ shared: { home } }) => {
    const agent = await startAgent(home);
    const { id } = await agent.ask('exec', { command: 'pwd' });
    await home.berth(['host', 'switch', 'box', '~/one', '--end-old']);
    await home.client.approve(id);
    expect(await agent.call('wait', { approval: id, waitMs: LONG })).toMatchObject({ output: home.work });
  });

  test('a switch can lead to another directory of the same host', async ({ shared: { home, box } }) => {
    await home.berth(['host', 'switch', 'box', '~/two', '--end-old']);
    expect(await home.client.get('dev')).toMatchObject({ host: 'box', cwd: box.path('two'), state: 'running' });
  });

  test('two reconnects at once both succeed', async ({ shared: { home } }) => {
    expect((await Promise.all([1, 2].map(() => home.client.reconnectHost('box')))).map(({ state }) => state)).toEqual([
      'online',
      'online',
    ]);
  });

  test("archiving a profile ends the host's terminals in it", async ({ shared: { home, box } }) => {
    await home.client.open({ host: 'box', profile: 'work' });
    await home.client.profile('create', 'work');
    expect(
      (await home.client.profile('archive', 'work')).terminals + (await box.client.inProfile('work').list()).length,
    ).toBe(0);
  });

  test("its pin outlasts its link and the gateway's daemon, until it is removed", async ({ shared: { home, box } }) => {
    await home.berth(['host', 'switch', 'box', '~/two', '--end-old']);
    box.configure('[hosts]\npinned = "it is busy"');
    await eventually(async () => expect((await home.client.hosts())[1].pinned).toBe('it is busy'));
    await box.sshd.stop();
    await home.berth(['daemon', 'restart']);
    expect((await home.json(['host', 'switch', 'local'])).error.code).toBe('host_pinned');
    await expect((await home.guest({})).read('box/dev')).rejects.toMatchObject({ message: 'box is offline.' });
    await home.client.removeHost('box');
    expect((await home.json(['exec', '--', 'pwd'])).output).toBe(home.work);
  });
});
