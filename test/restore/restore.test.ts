// `berth restore` after a power cut, a system shutdown and `berth shutdown`. Each test has many terminals and few reboots.

import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { inDatabase } from '../storage/files.ts';
import { eventually, isAlive, test } from '../support/home.ts';
import { need } from '../support/programs.ts';
import { cutPower, processesIn, restore, signalAll } from '../support/reboot.ts';
import { openShell } from '../support/shells.ts';
import { installStandIn, startStandIn } from '../support/stand-in.ts';

const enter = (home, { id }, text) => home.client.write(id, { text: `${text}\r` });
const runs = (home, { id }, name) =>
  eventually(async () => expect((await home.client.get(id)).foreground.name).toBe(name));
const lastLine = (home, terminal, expected) =>
  eventually(async () => expect((await home.text(terminal)).split('\n').at(-1)).toMatch(expected));

test('brings back what ran, says what it cannot, and starts nothing twice', async ({ home }) => {
  for (const name of ['sub', 'gone']) mkdirSync(home.path(name));
  home.configure('[limits]\nexited_terminals = 1\nexited_retention = "1s"');
  const dev = await home.shell({ name: 'dev', profile: 'default', grid: { cols: 91, rows: 17 } });
  await home.client.exec({ terminal: dev.id, command: 'cd sub' });
  await enter(home, dev, 'sleep 1000');
  await runs(home, dev, 'sleep');
  const plain = await home.open(undefined, { name: 'plain', command: ['sh'], callerEnv: { ...home.env, PS1: '$ ' } });
  await home.shows(plain, '^\\$ $');
  await enter(home, plain, 'cd sub; sleep 999');
  await runs(home, plain, 'sleep');
  await home.open('echo "$PORT" >>ports; exec cat', { name: 'web', env: { PORT: '5173' }, profile: 'other' });
  const released = await home.shell({ name: 'released' });
  await home.client.exec({ terminal: released.id, command: 'cd sub' });
  await home.client.exec({ terminal: released.id, command: 'sleep 998', timeoutMs: 1 });
  await runs(home, released, 'sleep');
  await home.open('exec cat', { name: 'homeless', cwd: home.path('gone') });
  await home.open(undefined, { name: 'secret', command: ['sh', '-c', 'exec cat', '--token=hunter2hunter2'] });
  await home.client.exec({ command: 'echo >>hidden; sleep 1000', cwd: home.work, timeoutMs: 100 });
  await eventually(() =>
    expect(readFileSync(join(home.dir, 'berth.db-wal'), 'latin1')).toContain('"line":"cd sub; sleep 999"'),
  );
  await cutPower(home);
  rmSync(home.path('gone'), { recursive: true });
  inDatabase(join(home.dir, 'berth.db'), (database) =>
    database.prepare("UPDATE terminals SET record = json_remove(record, '$.shellState') WHERE id = ?").run(released.id),
  );

  expect((await home.berth(['list'])).stderr).toBe('5 terminals can be restored with: berth restore\n');
  const asked = await home.berth(['restore']);
  expect(asked).toMatchObject({ code: 1, stderr: expect.stringContaining('Give --yes to restore 3 terminals') });
  expect(asked.stdout).toMatch(/^dev +default +~\/sub +shell, and type sleep 1000$/m);
  expect(asked.stdout).toMatch(/^released +default +~\/sub +shell, and type sleep 998$/m);
  expect(asked.stdout).toMatch(/^web: It needs the value of PORT/m);
  expect(asked.stdout).toMatch(/^homeless: .*gone does not exist/m);
  expect(asked.stdout).toMatch(/^secret: .*credentials that are masked/m);
  expect((await home.everywhere.list()).filter(({ state }) => state === 'running')).toEqual([]);

  const both = await Promise.all(
    [1, 2].map(() => restore(home, { callerEnv: { ...home.env, PS1: '$ ', PORT: '80' } })),
  );
  expect(both.map(({ web }) => web?.outcome ?? 'unneeded').sort()).toEqual(['restored', 'unneeded']);
  expect(await home.client.get('dev')).toMatchObject({
    id: dev.id,
    epoch: 2,
    cols: 91,
    rows: 17,
    cwd: home.path('sub'),
  });
  await lastLine(home, dev, /^\$ sleep 1000$/);
  await lastLine(home, plain, /^\$ cd sub; sleep 999$/);
  expect(await home.client.get('plain')).toMatchObject({ cwd: home.work, foreground: { name: 'sh' } });
  await eventually(() => expect(home.file('ports')).toBe('5173\n80\n'));
  await home.killDaemon();
  expect(await home.text(dev)).toBe('$ sleep 1000');
  expect(await home.client.journal({ terminal: dev.id })).toHaveLength(2);
  expect(home.file('hidden')).toBe('\n');
  expect(existsSync(join(home.dir, 'screens'))).toBe(false);

  expect(await home.json(['restore', '--dismiss', '--yes'])).toMatchObject([{ name: 'homeless' }, { name: 'secret' }]);
  expect((await home.berth(['restore'])).stdout).toBe('There is nothing to restore.\n');
});

test('tells what a system shutdown ended from what the user did', async ({ home }) => {
  const trapping = (code) => `trap 'exit ${code}' TERM; echo ready; while :; do sleep 1000 & wait; done`;
  await home.ends(await home.open('true', { name: 'finished' }));
  const [zero, high, plain, killed, cancelled, signalled] = await Promise.all(
    Object.entries({ zero: 0, high: 143, plain: 1, killed: 0, cancelled: 0, signalled: 143 }).map(
      async ([name, code]) => {
        const terminal = await home.open(trapping(code), { name });
        await home.shows(terminal, 'ready');
        return terminal;
      },
    ),
  );
  const [left, idle] = await Promise.all(['left', 'idle'].map((name) => home.shell({ name })));
  await home.client.kill(killed.id);
  await home.client.keys(cancelled.id, ['C-c']);
  await home.client.signal(signalled.id, 'TERM');
  await enter(home, left, 'exit 143');
  await Promise.all([cancelled, signalled, left].map((one) => home.ends(one)));
  signalAll([zero.pid, high.pid, plain.pid], 'SIGTERM');
  signalAll([idle.pid], 'SIGHUP');
  await Promise.all([zero, high, plain, idle].map((one) => home.ends(one)));
  signalAll(processesIn([zero, high, plain, cancelled]), 'SIGKILL');
  await home.killDaemon('SIGKILL');
  expect(await restore(home)).toEqual({});
  await cutPower(home);
  const lost = (await home.client.list()).filter(({ state, restorable }) => state === 'lost' && restorable);
  expect(lost.map(({ name }) => name).sort()).toEqual(['high', 'idle', 'plain', 'zero']);
});

test('a signal to the daemon and the keeper at once leaves no keeper behind', async ({ home }) => {
  await home.open('exec cat', { name: 'cat' });
  const { daemon, keepers } = await home.client.status();
  // Stopped first, so that the daemon meets both its own signal and the keeper's death when it goes on.
  signalAll([daemon.pid], 'SIGSTOP');
  signalAll([daemon.pid, keepers[0].pid], 'SIGTERM');
  await eventually(() => expect(isAlive(keepers[0].pid)).toBe(false));
  signalAll([daemon.pid], 'SIGCONT');
  await eventually(() => expect(isAlive(daemon.pid)).toBe(false));
  expect(await home.json(['status'])).toMatchObject({ keepers: [] });
  expect(await home.json(['restore', '--yes'])).toMatchObject([{ name: 'cat', outcome: 'restored' }]);
});

test('each agent resumes its own conversation, and a failed resume keeps it', async ({ home }) => {
  installStandIn(home);
  mkdirSync(home.path('sub'));
  appendFileSync(home.path('.profile'), "alias cc='claude --model alias'\n");
  const harness = (name) =>
    home.open(undefined, { name, command: ['claude'], harness: { resume: 'claude --continue' } });
  const typed = async (name, line) => {
    const shell = await home.shell({ name });
    await enter(home, shell, line);
    return shell;
  };
  const idOf = ({ id }, before = null) =>
    eventually(async () => {
      const { conversation } = (await home.client.get(id)).agent;
      expect([null, before]).not.toContain(conversation);
      return conversation;
    });
  const [one, two, started, inShell, alias, unused] = await Promise.all([
    harness('one'),
    harness('two'),
    startStandIn(home, { name: 'started', args: ['--model', 'm', 'a first prompt'] }),
    typed('inShell', 'echo >>once; cd sub && FOO=1 claude --model m'),
    typed('alias', 'cc'),
    typed('unused', 'claude --continue'),
  ]);
  const nested = await typed('nested', "PS1='nested$ ' bash --norc");
  await home.shows(nested, '^nested\\$ $');
  await enter(home, nested, 'claude');
  await idOf(nested);
  const used = [one, two, started, inShell, alias];
  const ids = await Promise.all([...used, unused].map((terminal) => idOf(terminal)));
  await Promise.all(used.map(({ id }) => home.client.askAgent(id, { text: 'SAY 1' })));
  // The agent dies first, and its shell shows a prompt.
  signalAll([(await home.client.get(inShell.id)).foreground.pid], 'SIGTERM');
  await home.client.wait(inShell.id, { prompt: true });
  await cutPower(home);

  const transcript = home.path(`.claude/projects/project/${ids[4]}.jsonl`);
  rmSync(transcript);
  await home.client.recover(two.id, { callerEnv: home.env });
  const results = await restore(home);
  expect(results).toMatchObject({
    one: { command: `/bin/bash -c 'claude --resume ${ids[0]}'` },
    started: { command: `claude --model m --resume ${ids[2]}` },
    inShell: { typed: `FOO=1 claude --model m --resume ${ids[3]}`, cwd: home.path('sub') },
    alias: { typed: `cc --resume ${ids[4]}` },
    nested: { typed: 'claude' },
    unused: { typed: 'claude', notes: [expect.stringContaining('no transcript yet')] },
  });
  for (const [index, { id }] of used.slice(0, 4).entries())
    await eventually(async () => expect((await home.client.transcript(id)).conversation).toBe(ids[index]));
  await idOf(alias, ids[4]);
  expect(home.file('once')).toBe('\n');
  await home.client.restart(started.id);
  await eventually(async () => expect((await home.client.transcript(started.id)).conversation).toBe(ids[2]));
  expect((await home.client.get(started.id)).command).toEqual(['claude', '--model', 'm', 'a first prompt']);

  await home.client.keys(inShell.id, ['C-d']);
  await home.client.wait(inShell.id, { prompt: true });
  await home.stop();
  expect(await restore(home, { dryRun: true })).toMatchObject({
    two: { agent: { conversation: ids[1] } },
    inShell: { typed: null, agent: null },
    alias: { typed: `cc --resume ${ids[4]}` },
  });
});

const SHELLS = {
  bash: [
    "PS1='$ '; shopt -s histappend; PROMPT_COMMAND='history -a'; [ -e ask ] && read -p 'Update? $ ' answer && echo \"[$answer]\" >answer",
    '.bash_history',
  ],
  zsh: [
    "PS1='$ '; HISTFILE=~/.zsh_history HISTSIZE=99 SAVEHIST=99; setopt share_history; [ -e ask ] && read 'answer?Update? $ ' && echo \"[$answer]\" >answer",
    '.zsh_history',
  ],
  fish: [
    "function fish_prompt; echo '$ '; end; set fish_greeting; set fish_autosuggestion_enabled 0; test -e ask; and read -P 'Update? $ ' answer; and echo \"[$answer]\" >answer",
    '.local/share/fish/fish_history',
  ],
};

test.for(Object.keys(SHELLS))(
  "%s has its own commands under Up, and its line waits for an rc file's question",
  async (name, { home, skip }) => {
    need(name, skip);
    const [rc, historyFile] = SHELLS[name];
    const shell = await openShell(home, name, rc);
    const other = await openShell(home, name, rc);
    await shell.type('echo première → ü', 'echo TOKEN=hunter2hunter2', 'echo second');
    await home.client.write(shell.id, { text: "sh -c 'echo >>ran\nexec sleep 1000'", paste: true, enter: true });
    await runs(home, shell, 'sleep');
    await other.type('echo other');
    await home.client.kill(other.id);
    await home.stop();
    const count = () => home.file(historyFile).split('echo second').length;
    const before = count();

    writeFileSync(home.path('ask'), '');
    expect(Object.values(await restore(home))).toMatchObject([{ outcome: 'restored' }]);
    await home.shows(shell, 'Update\\?');
    await enter(home, shell, 'n');
    await lastLine(home, shell, /exec sleep 1000'$/);
    expect([home.file('answer'), home.file('ran')]).toEqual(['[n]\n', '\n']);
    await home.client.keys(shell.id, ['C-c']);
    await lastLine(home, shell, /^\$$/);
    await home.client.keys(shell.id, ['Up']);
    await lastLine(home, shell, /exec sleep 1000'$/);
    // In zsh and fish, Up first moves within a command of several lines.
    await eventually(async () => {
      if (!/echo (second|premi)/.test(await home.text(shell))) await home.client.keys(shell.id, ['Up']);
      await home.client.wait(shell.id, { idleMs: 100 });
      expect(await home.text(shell)).toMatch(/\$ echo second$/);
    });
    await home.client.keys(shell.id, ['Up']);
    await lastLine(home, shell, /^\$ echo première → ü$/);
    await home.client.keys(shell.id, ['Enter']);
    await shell.type('true');
    await enter(home, shell, 'exit');
    await home.ends(shell);
    expect(count()).toBe(before);
  },
);

test('saved screens come back once, above a separator, and go with their terminal or the setting', async ({ home }) => {
  home.configure('[restore]\nscreens = true');
  const folder = join(home.dir, 'screens');
  const modes = String.raw`\033[?1049h\033[?1000h\033[>1u\033]0;old\007`;
  const line = (name) =>
    `echo >>${name}; n=$(wc -l <${name}); echo run $n; [ $n = 1 ] && printf '${modes}full'; exec cat`;
  const [kept, damaged] = await Promise.all(['kept', 'damaged'].map((name) => home.open(line(name), { name })));
  await Promise.all([kept, damaged].map((one) => home.shows(one, 'full')));
  await home.stop();
  expect(readdirSync(folder).map((name) => statSync(join(folder, name)).mode & 0o777)).toEqual([0o600, 0o600]);
  writeFileSync(join(folder, `${damaged.id}.1`), readFileSync(join(folder, `${damaged.id}.1`)).subarray(0, 20));

  await restore(home);
  await Promise.all([kept, damaged].map((one) => home.shows(one, 'run 2')));
  expect(await home.text(damaged)).toBe('run 2');
  await eventually(() => expect(readdirSync(folder)).toContain(`${kept.id}.2`));
  await home.killDaemon();
  const history = async () =>
    (await home.text(kept, { scrollback: true })).replace(/── restored.*/g, '--').split(/\n+/);
  expect(await history()).toEqual(['run 1', 'full', '--', 'run 2']);
  expect(await home.client.read(kept.id)).toMatchObject({ alternate: false });
  expect((await home.client.get(kept.id)).title).toBe('');

  await cutPower(home);
  await home.client.remove(damaged.id);
  await restore(home);
  await home.shows(kept, 'run 3');
  expect(await history()).toEqual(['run 1', 'full', '--', 'run 2', '--', 'run 3']);
  await eventually(() => expect(readdirSync(folder).sort()).toEqual([`${kept.id}.2`, `${kept.id}.3`]));
  home.configure('');
  await eventually(() => expect(readdirSync(folder)).toEqual([]));
});

test("a terminal that an agent opened stays the agent's, and gets nothing of the restorer's", async ({ home }) => {
  home.configure('[approvals]\ntier = "auto"');
  const agent = await home.guest({ name: 'bot', kind: 'agent', workspaceOf: home.work });
  const command = ['sh', '-c', 'echo "[$KEY,$OTHER]"; exec cat'];
  const opening = agent.open({ name: 'its', command, cwd: home.work, env: { KEY: 'own' }, timeoutMs: 0 });
  const approving = eventually(async () => {
    for (const { id } of await home.client.approvals({ state: 'pending' })) await home.client.approve(id);
    await home.client.get('its');
  });
  const [terminal] = await Promise.all([opening, approving]);
  await cutPower(home);
  await home.client.status();
  await expect(agent.restore(terminal.id)).rejects.toMatchObject({ code: 'forbidden' });
  const callerEnv = { ...home.env, KEY: 'private', OTHER: 'private' };
  expect(await restore(home, { callerEnv })).toMatchObject({ its: { outcome: 'skipped' } });
  await restore(home, { callerEnv, env: { KEY: 'given', OTHER: 'given' } });
  await home.shows(terminal, '\\[given,\\]');
  expect((await home.client.get(terminal.id)).openedBy).toEqual({ kind: 'agent', name: 'bot' });
});
