import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { statusOf } from '../../src/daemon/status/verdict.ts';
import { eventually } from '../support/home.ts';
import { isolatedTest, test } from '../support/shared-daemon.ts';
import { PREFIX } from '../support/window.ts';

const report = (fields, message) =>
  `\x1b]7501;${fields}${message ? `:msg=${Buffer.from(message).toString('base64')}` : ''}\x1b\\`;
async function status(home, { id }) {
  const { state, source, message } = (await home.client.get(id)).status;
  return [state, source, message];
}

test('evidence counts in its order of trust, and says which it was', async ({ home }) => {
  const puppet = await home.puppet();
  for (const [output, expected] of [
    ['', ['working', 'process', null]],
    ['\x1b]2;✳ Claude Code\x07', ['idle', 'rule', null]],
    ['\x07', ['maybe_blocked', 'notification', 'Rang the bell']],
    ['\x1b]777;notify;Build;Look here\x07', ['blocked', 'notification', 'Build: Look here']],
    ['\x1b]9;4;1;40\x07', ['working', 'progress', '40%']],
    [report('state=done'), ['done', 'report', null]],
    [report('state=blocked:kind=permission:id=tool/1', 'Run\nrm?'), ['blocked', 'report', 'Run rm?']],
    [report('state=nonsense') + report('state=clear:id=tool'), ['done', 'report', null]],
    [`${report('state=clear')}\x1b]9;4;2\x07`, ['error', 'progress', null]],
  ]) {
    await puppet.print(output);
    expect(await status(home, puppet)).toEqual(expected);
  }
  await puppet.print('\x1b]7501;?\x1b\\\x1b[c');
  await eventually(() => expect(puppet.input()).toBe('\x1b]7501;?\x1b\\\x1b[?62;4;22c'));
});

test('a shell is idle, working, or blocked at a password prompt; at its prompt only done and error stay', async ({
  home,
}) => {
  const terminal = await home.shell();
  const run = (command) => home.client.exec({ terminal: terminal.id, command });
  await run(String.raw`printf '\033]7501;state=blocked\a\033]9;4;3\a\a'`);
  expect(await status(home, terminal)).toEqual(['idle', 'shell', null]);
  await run(String.raw`printf '\033]7501;state=error\a'`);
  expect(await status(home, terminal)).toEqual(['error', 'report', null]);
  await run('read -s -p "Passphrase: " x; sleep 600');
  expect(await status(home, terminal)).toEqual(['blocked', 'termios', 'Passphrase:']);
  await home.client.keys(terminal.id, ['Enter']);
  await home.client.wait(terminal.id, { status: 'working' });
  expect(await status(home, terminal)).toEqual(['working', 'shell', null]);
});

test.for([
  [' > ', 'idle'],
  ['Password: ', 'blocked'],
])("with echo off, %j before the cursor in an agent's input box is %s", ([prompt, expected]) => {
  const summary = { prompt, lastLine: '', hasInputBox: true, rule: { state: 'idle', message: null } };
  const tty = { canonical: true, echo: false };
  expect(statusOf({ record: { state: 'running' }, summary, tty, typedAt: 0 }).state).toBe(expected);
});

test("a long command's end is news until someone types", () => {
  const commands = { phase: 'prompt', recent: [{ entry: { exitCode: 2 } }] };
  const evidence = { record: { state: 'running' }, commands, lastCommand: { startedAt: 0, endedAt: 60_000 } };
  expect([0, 61_000].map((typedAt) => statusOf({ ...evidence, typedAt }).state)).toEqual(['error', 'idle']);
});

isolatedTest(
  'a harness that claims to work with no input box may need input; one with a box does not',
  async ({ home }) => {
    const [bare, boxed] = [await home.puppet(), await home.puppet()];
    await boxed.print(`\x1b]2;⠂ Claude Code\x07${'─'.repeat(40)}\r\n❯ \r\n${'─'.repeat(40)}`);
    await bare.print('\x1b]2;⠂ Claude Code\x07Some dialog that no rule knows');
    expect(await status(home, bare)).toEqual(['working', 'rule', null]);
    for await (const { terminal, data } of home.client.events())
      if (terminal === bare.id && data.state === 'maybe_blocked') break;
    expect([await status(home, bare), await status(home, boxed)]).toEqual([
      ['maybe_blocked', 'rule', 'May need input'],
      ['working', 'rule', null],
    ]);
  },
);

isolatedTest("a user's rules apply, and a mistake in them is named", async ({ home }) => {
  const path = join(home.dir, 'status-rules.toml');
  writeFileSync(
    path,
    `[[harness]]\nname = "mine"\nscreen = 'MyTool'\n[[harness.rules]]\nstate = "blocked"\nscreen = '^(?<message>.*\\?) \\[y/n\\]'\n`,
  );
  const puppet = await home.puppet();
  await puppet.print('MyTool 1.0\r\nDeploy? [y/n]');
  expect(await status(home, puppet)).toEqual(['blocked', 'rule', 'Deploy?']);
  writeFileSync(path, `[[harness]]\nname = "mine"\nscreen = '('\n`);
  expect((await home.berth(['config', 'check'])).stderr).toContain(
    'line 3: harness.0.screen = "(": must be a regular expression',
  );
});

test('list puts those that need attention first, stays live, and wakes nothing; the prefix key goes to them', async ({
  home,
}) => {
  home.configure('park_after = "0ms"');
  const [calm, needy] = [await home.puppet({ name: 'calm' }), await home.puppet({ name: 'needy' })];
  await calm.print('compiled 3 files\r\n');
  await needy.print('over here');
  const watching = home.window(['list', '--watch'], { cols: 120 });
  await watching.shows('compiled 3 files');
  await needy.print(report('state=blocked', 'Which one?'));
  await watching.until(() => /^needy .* blocked +\d+s +Which one\?/.test(watching.screen.rows()[1]));
  await eventually(async () => expect((await home.client.list()).map(({ parked }) => parked)).toEqual([true, true]));
  home.configure('');
  await home.killDaemon();
  await home.json(['list']);
  expect(await home.json(['list'])).toMatchObject([
    { parked: true, status: { message: 'Which one?' } },
    { parked: true, lastLine: 'compiled 3 files' },
  ]);
  const window = await home.attach(calm);
  await window.type(`${PREFIX}a`);
  await window.shows('over here');
});

test('a stopped harness is recovered once by opening it, and after a failure waits for a restart', async ({ home }) => {
  const open = () =>
    home.json([
      'open',
      '-d',
      '--name',
      'bot',
      '--agent',
      '--resume',
      'echo resumed | tee -a tries; test -e fine && cat',
      '--',
      'cat',
    ]);
  const harness = async () => (await home.client.get('bot')).harness;
  const { id } = await open();
  expect(await harness()).toMatchObject({ state: 'starting' });
  const window = await home.attach({ id });
  await window.type('hello\r');
  await eventually(async () => expect((await harness()).state).toBe('running'));
  await window.type('\x04');
  await window.exited;
  expect(await harness()).toMatchObject({ state: 'stopped', needsResume: false });

  await open();
  await home.ends({ id });
  expect([(await open()).error.message, home.file('tries')]).toEqual([
    expect.stringContaining('berth restart'),
    'resumed\n',
  ]);
  writeFileSync(home.path('fine'), '');
  await home.berth(['restart', 'bot']);
  await eventually(async () =>
    expect(await home.client.get('bot')).toMatchObject({ id, epoch: 3, harness: { state: 'running' } }),
  );
});

describe('hooks', () => {
  isolatedTest('get events as JSON on standard input, and a slow or failing one harms nothing', async ({ home }) => {
    const hook = (command, more = '') => `[[hooks]]\ncommand = ${JSON.stringify(command)}\n${more}\n`;
    const log = hook(`cat >>${home.path('seen')}`, 'events = ["command.*", "status.changed"]');
    home.configure(
      hook(['/no/such/program']) +
        hook('exit 1') +
        hook('sleep 600', 'timeout = "20ms"\nevents = ["terminal.opened"]') +
        log,
    );
    const command = `printf '${report('state=blocked', 'Go on?').replace('\x1b\\', '\x07')}'; read x; echo "$(touch never)"`;
    await home.client.exec({ command, cwd: home.work });
    const seen = () =>
      home
        .file('seen')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line))
        .filter(({ data }) => data.state !== 'working');
    await eventually(() =>
      expect(seen()).toMatchObject([
        { type: 'command.started', data: { command } },
        { type: 'status.changed', data: { state: 'blocked', message: 'Go on?' } },
      ]),
    );
    await eventually(() => expect(readFileSync(join(home.dir, 'daemon.log'), 'utf8')).toContain('ended with SIGKILL'));
    expect(() => home.file('never')).toThrow('ENOENT');
  });

  isolatedTest('run again, with the same event id, if the daemon died while they ran', async ({ home }) => {
    const command = `cd ${home.work}; cat >>seen; until [ -e go ]; do sleep 0.02; done; echo >>ended`;
    home.configure(`[[hooks]]\nevents = ["terminal.opened"]\ncommand = ${JSON.stringify(command)}`);
    await home.open('cat');
    const first = await eventually(() => /.+\n/.exec(home.file('seen'))[0]);
    await home.killDaemon();
    await eventually(() => expect(home.file('seen')).toBe(first + first));
    writeFileSync(home.path('go'), '');
    await eventually(() => expect(home.file('ended')).toBe('\n\n'));
  });
});
