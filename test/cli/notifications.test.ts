// What an attached user is told of other terminals, in a real PTY.

import { writeFileSync } from 'node:fs';
import { expect } from 'vitest';
import { connect } from '../../dist/client.js';
import { startAgent } from '../support/agent.ts';
import { BERTH, eventually } from '../support/home.ts';
import { need } from '../support/programs.ts';
import { isolatedTest, test } from '../support/shared-daemon.ts';
import { PREFIX } from '../support/window.ts';

const [FOCUS_IN, FOCUS_OUT] = ['\x1b[I', '\x1b[O'];
const ITERM = { env: { TERM_PROGRAM: 'iTerm.app' } };
const report = (state, message = '') => `\x1b]7501;state=${state}:msg=${btoa(message)}\x07`;
const notifications = ({ raw }) => Array.from(raw.matchAll(/\x1b\]9;berth: ([^\x1b]*)/g), ([, text]) => text);
const hasTitle = (window, title) => window.until(() => expect(window.screen.modes().title.at(-1)).toBe(title));
const isTold = (window, texts) => window.until(() => expect(notifications(window)).toEqual(texts));
const isUnread = async (home, { id }) => (await home.client.get(id)).status.unread;

async function become(home, puppet, state, message) {
  await puppet.print(report(state, message));
  await home.client.wait(puppet.id, { status: state });
}

isolatedTest('a result is unread, through a restart, until a person looks or types', async ({ home }) => {
  const puppet = await home.puppet({ name: 'fix' });
  await become(home, puppet, 'done');
  const agent = await home.guest({ name: 'reader', kind: 'agent', workspaceOf: home.work });
  await agent.read(puppet.id);
  await home.view(puppet, {}, agent).ready;
  await home.view(puppet, { looking: false }).ready;
  await home.killDaemon();
  expect((await home.berth(['list'])).stdout).toContain('done (unread)');

  const { lastEventId: after } = await home.client.status();
  const window = await home.attach(puppet);
  for await (const { type } of home.client.events({ after })) if (type === 'status.read') break;
  expect((await home.client.get(puppet.id)).status).toMatchObject({ state: 'done', unread: false });
  await become(home, puppet, 'error');
  expect(await isUnread(home, puppet)).toBe(false);

  await window.type(FOCUS_OUT);
  await eventually(async () => expect((await home.client.get(puppet.id)).inView).toBe(false));
  await become(home, puppet, 'done');
  expect(await isUnread(home, puppet)).toBe(true);
  await window.type(`${FOCUS_IN}${FOCUS_OUT}`);
  await eventually(async () =>
    expect(await home.client.get(puppet.id)).toMatchObject({ inView: false, status: { unread: false } }),
  );
  await become(home, puppet, 'error');
  await home.client.write(puppet.id, { text: 'x' });
  expect(await isUnread(home, puppet)).toBe(false);
  await eventually(() => expect(puppet.input()).toBe(`${FOCUS_OUT}${FOCUS_IN}${FOCUS_OUT}x`));
});

test('other terminals give one notification each in the last window used, and a count in every title', async ({
  home,
}) => {
  const [own, fix, docs, killed] = await Promise.all(
    ['own', 'fix', 'docs', 'killed'].map((name) => home.puppet({ name })),
  );
  const elsewhere = await home.puppet({ profile: 'other' });
  const window = await home.attach(own, { ...ITERM, before: '\x1b]2;mine\x07' });
  const idle = await home.attach(own, ITERM);
  await window.type('x');
  await eventually(() => expect(own.input()).toBe('x'));
  await home.client.kill(killed.id);
  await home.client.exec({ command: 'false' });
  await elsewhere.send(report('blocked'));
  await become(home, own, 'blocked');
  await become(home, fix, 'blocked', 'Run API_TOKEN=hunter2 npm test?');
  await become(home, docs, 'done', 'All written');
  await isTold(window, ['fix needs you: Run API_TOKEN=*** npm test?', 'docs is done: All written']);
  await Promise.all([hasTitle(window, '(2) own'), hasTitle(idle, '(2) own')]);

  await own.print('\x1b]0;vim\x07');
  await hasTitle(window, '(2) vim');
  await become(home, fix, 'working');
  await hasTitle(window, '(1) vim');
  await idle.type(`${PREFIX}a`);
  await hasTitle(window, 'vim');
  await become(home, fix, 'error');
  await hasTitle(window, '(1) vim');
  await isTold(idle, ['fix failed']);
  await window.detach();
  expect([window.screen.modes().title, notifications(window).length, window.screen.bells]).toEqual([['mine'], 2, 0]);
  await connect({ home: home.dir, profile: 'other' }).kill(elsewhere.id);
});

test('a program that has ended is named beside the bell, and can be read without leaving', async ({ home }) => {
  const own = await home.puppet({ name: 'own' });
  await own.print('my work');
  const window = await home.attach(own);
  await home.open('echo no such target; exit 2', { name: 'make' });
  await window.shows('a goes there: make failed: Exited with code 2');
  await window.type(`${PREFIX}a`);
  await window.shows('[make exited with code 2. Press any key to go back]');
  expect(window.screen.rows()).toContain('no such target');
  await window.type('q');
  await window.until(() => window.screen.rows()[0] === 'my work');
  await hasTitle(window, '');
  expect([window.screen.bells, own.input()]).toEqual([1, '']);
});

test("a request's notice leaves the program's last row, saved cursor and history as they are", async ({ home }) => {
  const { ask } = await startAgent(home);
  const puppet = await home.puppet();
  const lines = Array.from({ length: 60 }, (_, index) => `line ${index}`);
  await puppet.print(`${lines.slice(0, 30).join('\r\n')}\r\nfooter 1\x1b7`);
  const window = await home.attach(puppet);
  const { id } = await ask('exec', { command: 'echo hello' });
  await window.shows('r answers: builder asks to run: echo hello');
  await puppet.print('\x1b[24;8H2\x1b[H\x1b8!');
  await window.until(() => expect(window.screen.rows().at(-1)).toBe('footer 2!'));
  await puppet.print(`\r\x1b[K${lines.slice(30).join('\r\n')}`);
  await window.until(() => expect(window.screen.rows().at(-1)).toBe('line 59'));
  expect(window.screen.rows()[0]).toContain('r answers');
  await home.client.deny(id);
  await window.until(() => expect(window.screen.lines()).toEqual(lines));
  await ask('exec', { command: 'echo again' });
  await window.shows('r answers');
  await window.detach();
  expect(window.screen.lines().slice(0, lines.length)).toEqual(lines);
});

test.for([
  ['on', '\x1b]777;notify;berth: fix needs you;Sure?'],
  ['off', '\x07'],
])('inside tmux with allow-passthrough %s', async ([passthrough, expected], { home, skip }) => {
  need('tmux', skip);
  home.configure('[notify]\nterminal = "osc777"');
  const [own, fix] = [await home.puppet(), await home.puppet({ name: 'fix' })];
  await own.print('my work');
  writeFileSync(home.path('tmux.conf'), `set -g allow-passthrough ${passthrough}\n`);
  const window = home.run([
    'tmux',
    '-S',
    home.path('tmux'),
    '-f',
    home.path('tmux.conf'),
    'new-session',
    `${process.execPath} ${BERTH} attach ${own.id}`,
  ]);
  await window.shows('my work');
  await become(home, fix, 'blocked', 'Sure?');
  await window.until(() => (expected === '\x07' ? window.screen.bells > 0 : window.raw.includes(expected)));
  await window.detach();
  expect(window.screen.bells + window.raw.split(']777;').length - 1).toBe(1);
});

isolatedTest(
  'with no viewer, the desktop of the latest login is told, as far as the settings want',
  async ({ home }) => {
    writeFileSync(
      home.path('notify-send'),
      `#!/bin/sh\nprintf '%s|' "$WAYLAND_DISPLAY" "$@" >>${home.path('sent')}\n`,
      { mode: 0o755 },
    );
    home.configure('[notify]\nstates = ["blocked", "error"]');
    const callerEnv = { ...home.env, PATH: `${home.work}:${home.env.PATH}`, WAYLAND_DISPLAY: 'made-up' };
    const [own, fix] = [await home.puppet({ callerEnv }), await home.puppet({ name: 'fix', callerEnv })];
    const window = await home.attach(own, ITERM);
    await become(home, fix, 'error', 'Heard in the window');
    await isTold(window, ['fix failed: Heard in the window']);
    await window.detach();
    await become(home, own, 'done');
    await become(home, fix, 'blocked', '-u <b>$(id)</b> \\n');
    await eventually(() =>
      expect(home.file('sent')).toBe(
        'made-up|--app-name=berth|--|berth: fix needs you|-u &lt;b&gt;$(id)&lt;/b&gt; \\\\n|',
      ),
    );
  },
);
