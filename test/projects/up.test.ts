import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { endingOrder } from '../../src/daemon/operations/projects/down.ts';
import { inDatabase, RELEASED } from '../storage/files.ts';
import { makeRepository, writeFiles } from '../support/git.ts';
import { BERTH, eventually } from '../support/home.ts';
import { GATED, makeProject, READY } from '../support/projects.ts';
import { cutPower } from '../support/reboot.ts';
import { isolatedTest, test } from '../support/shared-daemon.ts';
import { installStandIn, startStandIn } from '../support/stand-in.ts';

const CHAIN = `[terminals.web]\n${READY}\nafter = ["db"]\n[terminals.db]\ncommand = "${GATED}"\nready = "ready"\n`;
const WEB = `[terminals.web]\n${READY}\n`;
const berth = `${process.execPath} ${BERTH}`;
const running = async ({ client }) => (await client.list()).flatMap((one) => (one.state === 'running' ? one.name : []));

describe('up', () => {
  test('starts a terminal only once what it comes after shows its text, also for two callers', async ({ home }) => {
    const project = await makeProject(home, CHAIN);
    const runs = await Promise.all([project.reach('db'), project.reach('db')]);
    expect(await running(home)).toEqual(['db']);
    writeFiles(home.work, { go: '' });
    const results = await Promise.all(runs.map(({ result }) => result));
    for (const name of ['db', 'web']) expect(results.map((one) => one[name]).sort()).toEqual(['running', 'started']);
    expect(await running(home)).toEqual(['db', 'web']);
  });

  test('starts nothing more once cancelled, and later knows of a text that has scrolled away', async ({ home }) => {
    const flood = 'echo ready; yes 1234567890123456789 | head -c 1500000; echo over';
    const project = await makeProject(home, CHAIN.replace('done; echo ready', `done; ${flood}`));
    const cancel = new AbortController();
    const { result } = await project.reach('db', cancel.signal);
    cancel.abort();
    await expect(result).rejects.toMatchObject({ code: 'cancelled' });
    await home.client.status();
    writeFiles(home.work, { go: '' });
    await home.shows({ id: 'db' }, 'over');
    expect((await home.client.read('db', { since: 0 })).text).not.toContain('ready');
    expect(await project.up()).toEqual({ db: 'running', web: 'started' });
  });

  test('brings what a named terminal comes after, and nothing else', async ({ home }) => {
    const project = await makeProject(home, `${WEB}after = ["db"]\n[terminals.db]\n${READY}\n[terminals.x]\n${READY}`);
    expect(await project.up('web')).toEqual({ db: 'started', web: 'started' });
    await expect(project.up('wbe')).rejects.toThrow('has no terminal "wbe". It has: web, db, x');
  });

  test("starts an ended terminal again in its place, with the caller's environment", async ({ home }) => {
    const project = await makeProject(
      home,
      '[terminals.web]\ncommand = "echo $MODE $PORT ready; exec cat"\nready = "ready"\nenv = { PORT = "80" }',
    );
    const [{ terminal }] = (await project.start()).terminals;
    await home.client.kill('web');
    const again = await project.start({ callerEnv: { ...home.env, MODE: 'new', PORT: '1' } });
    expect([again.terminals, await home.text({ id: 'web' })]).toMatchObject([[{ terminal }], 'new 80 ready']);
  });

  test('runs a one-shot command before what follows it, and not again under that', async ({ home }) => {
    const project = await makeProject(
      home,
      `[terminals.seed]\ncommand = "printf x >> runs"\noneshot = true\n${WEB}after = ["seed"]`,
    );
    expect([await project.up(), await project.up()]).toEqual([
      { seed: 'done', web: 'started' },
      { seed: 'done', web: 'running' },
    ]);
    expect(home.file('runs')).toBe('x');
    await project.down('web');
    await project.up();
    expect(home.file('runs')).toBe('xx');
  });

  test('names each failure with its last lines, skips what depends on it, and starts the rest', async ({ home }) => {
    await makeProject(
      home,
      `${WEB}after = ["db"]
      [terminals.db]\ncommand = "echo port in use; exit 3; echo up."\nready = "up."
      [terminals.slow]\ncommand = "echo upx; exec cat"\nready = "up."\ntimeout = "200ms"
      [terminals.typo]\ncommand = "no-such-program"
      [terminals.lost]\ncommand = "true"\ncwd = "nowhere"
      [terminals.fine]\n${READY}`,
    );
    const { code, stdout, stderr } = await home.berth(['up']);
    expect([code, (await running(home)).sort()]).toEqual([1, ['fine', 'slow']]);
    expect(stdout).toContain('web   skipped   it comes after db\n');
    expect(stderr).toContain('berth: db exited with code 3 before it showed "up.".\n  | port in use\n');
    expect(stderr).toContain('slow has not shown "up." in 200ms');
    expect(stderr).toContain('typo exited with code 127');
    expect(stderr).toContain(`lost: ${home.work}/nowhere does not exist`);
  });

  test('says when a running terminal has changed, and replaces it once it has ended', async ({ home }) => {
    const project = await makeProject(home, WEB);
    await project.up();
    await project.write(WEB.replace('echo ready', 'echo new ready'));
    expect((await project.start()).terminals).toMatchObject([{ state: 'running', changed: true }]);
    await project.down();
    await project.up();
    expect([await home.text({ id: 'web' }), (await home.client.list()).length]).toEqual(['new ready', 1]);
  });

  test('gives an agent its prompt', async ({ home }) => {
    installStandIn(home);
    const project = await makeProject(home, '[terminals.helper]\nagent = "claude"\nprompt = "RUN touch prompted"');
    expect([await project.up(), await project.up()]).toEqual([{ helper: 'started' }, { helper: 'running' }]);
    await eventually(() => expect(existsSync(home.path('prompted'))).toBe(true));
  });
});

describe('down', () => {
  test('leaves alone a terminal of the same name that is not the project’s', async ({ home }) => {
    makeRepository(home.work);
    await home.open('echo ready; exec cat', { name: 'web', command: ['/bin/sh', '-c', 'echo ready; exec cat'] });
    const [one, two] = [await makeProject(home, WEB, home.path('a')), await makeProject(home, WEB, home.path('b'))];
    expect([await one.up(), await two.up()]).toEqual([{ web: 'started' }, { web: 'started' }]);
    expect(await running(home)).toEqual(['web', 'web-2', 'web-3']);
    await one.down();
    expect(await running(home)).toEqual(['web', 'web-3']);
  });

  test('ends terminals in reverse order, whatever has become of the file', async ({ home }) => {
    const noting = (name) => `command = "trap 'echo ${name} >> ends; exit' HUP; echo ready; read x"\nready = "ready"`;
    const project = await makeProject(
      home,
      `[terminals.db]\n${noting('db')}\n[terminals.web]\n${noting('web')}\nafter = ["db"]\n[terminals.x]\n${READY}`,
    );
    await project.up();
    writeFiles(home.work, { 'berth.toml': '[broken' });
    expect(await project.down('x')).toEqual({ x: 'ended' });
    rmSync(home.path('berth.toml'));
    expect([await project.down(), home.file('ends')]).toEqual([
      { web: 'ended', db: 'ended', x: 'stopped' },
      'web\ndb\n',
    ]);
  });

  test('ends together those that wait for each other after a change', () => {
    const [a, b, c] = [
      ['a', 'b'],
      ['b', 'a'],
      ['c', 'a'],
    ].map(([name, ...after]) => ({ name, after }));
    expect(endingOrder([a, b, c])).toEqual([[c], [a, b]]);
  });
});

describe('a new file', () => {
  test('runs nothing without a terminal to ask in, and is shown as plain text', async ({ home }) => {
    writeFiles(home.work, { 'berth.toml': `${WEB}# \u202e` });
    const { code, stderr } = await home.berth(['up']);
    expect([code, await running(home)]).toEqual([1, []]);
    expect(stderr).toMatch(/ 4 \| # \\u202e\n.*give --yes/s);
  });

  test('is asked about again if it changes while it is shown', async ({ home }) => {
    writeFiles(home.work, { 'berth.toml': WEB });
    const window = home.window(['up']);
    const shows = (pattern) => window.until(() => pattern.test(window.screen.rows().join('\n')));
    await shows(/\[y\/N\]/);
    writeFiles(home.work, { 'berth.toml': WEB.replace('web', 'other') });
    window.type('y\r');
    await shows(/other.*\[y\/N\]/s);
    expect(await running(home)).toEqual([]);
    window.type('y\r');
    await shows(/other +started/);
  });

  test('cannot be confirmed by a coding agent in a terminal, nor in one that it opens', async ({ home }) => {
    writeFiles(home.work, { 'berth.toml': WEB });
    const agent = await startStandIn(home, { name: 'agent' });
    await agent.ask(`RUN berth up --yes 2>direct; berth exec 'berth up --yes 2>opened'`);
    for (const name of ['direct', 'opened']) expect(home.file(name)).toContain('this call comes from claude');
    expect(await running(home)).toEqual(['agent']);
  });

  test("cannot be confirmed by a coding agent that types in a person's shell, until the person types", async ({
    home,
  }) => {
    writeFiles(home.work, { 'berth.toml': WEB });
    const [agent, shell] = [await startStandIn(home), await home.shell({ name: 'dev' })];
    await agent.ask(`RUN berth exec --in dev 'berth up --yes 2>entered'`);
    expect(home.file('entered')).toContain('this call comes from claude');
    await home.client.write('dev', { text: 'berth up', enter: true });
    await home.shows(shell, '[y/N]');
    await agent.ask('RUN berth write dev y --enter');
    await home.shows(shell, 'Only a person can confirm');
    expect(await home.client.project({ cwd: home.work })).toMatchObject({ confirmed: false });
    expect(await home.client.exec({ terminal: 'dev', command: 'berth up --yes' })).toMatchObject({ exitCode: 0 });
  });

  test("cannot be confirmed with an agent's token, nor by a line of its that a person has approved", async ({
    home,
  }) => {
    writeFiles(home.work, { 'berth.toml': WEB });
    const agent = await home.guest({ name: 'helper', kind: 'agent', workspaceOf: home.work });
    const { file } = await agent.up().catch((error) => error);
    await expect(agent.confirmProject(file)).rejects.toMatchObject({ code: 'forbidden' });
    const request = { terminal: (await home.shell()).id, command: `${berth} up --yes` };
    await home.client.approve((await agent.exec({ ...request, timeoutMs: 1 })).approval);
    expect(await agent.exec(request)).toMatchObject({ exitCode: 1, output: expect.stringContaining('Only a person') });
  });

  isolatedTest("stays confirmed in a release's database, which has no table for that", async ({ home }) => {
    cpSync(RELEASED, home.dir, { recursive: true });
    const tables = (database) => database.prepare('SELECT name FROM sqlite_schema').all();
    expect(inDatabase(join(home.dir, 'berth.db'), tables)).not.toContainEqual({ name: 'confirmations' });
    await makeProject(home, WEB);
    expect(await home.berth(['daemon', 'restart'])).toMatchObject({ code: 0 });
    expect(await home.client.project({ cwd: home.work })).toMatchObject({ confirmed: true });
    expect(await home.client.journal({ text: '日本語' })).toHaveLength(1);
  });
});

test("an agent needs approval to start a confirmed command, and to end a person's terminal", async ({ home }) => {
  const project = await makeProject(home, `${WEB}[terminals.own]\ncommand = "touch ran"\noneshot = true`);
  await project.up('web');
  const agent = await home.guest({ name: 'helper', kind: 'agent', workspaceOf: home.work });
  const pending = { state: 'failed', error: { code: 'pending_approval' } };
  const { terminals } = await agent.up({ timeoutMs: 1 });
  expect([terminals, existsSync(home.path('ran'))]).toMatchObject([[{ state: 'running' }, pending], false]);
  await home.client.approve(terminals[1].error.approval);
  expect([(await agent.up()).ok, existsSync(home.path('ran'))]).toEqual([true, true]);
  expect((await agent.down({ names: ['web'], timeoutMs: 1 })).terminals).toMatchObject([pending]);
  expect(await running(home)).toEqual(['web']);
});

isolatedTest('up outlasts the daemon, and a restore takes from the file what is not stored', async ({ home }) => {
  const secrets = `command = "API_TOKEN=hunter2 env | grep hunter | sort; echo ready; exec cat"\nenv = { A = "hunter3" }`;
  const project = await makeProject(home, CHAIN.replace('command = "echo ready; exec cat"', secrets));
  const { result } = await project.reach('db');
  await home.killDaemon();
  writeFiles(home.work, { go: '' });
  expect(await result).toEqual({ db: 'started', web: 'started' });
  await cutPower(home);
  for (const file of ['berth.db', 'berth.db-wal'])
    expect(readFileSync(join(home.dir, file), 'latin1')).not.toMatch(/hunter\d/);
  expect(await home.client.restore('web', { callerEnv: { ...home.env, A: 'other' } })).toMatchObject({
    outcome: 'restored',
  });
  expect(await project.up()).toEqual({ db: 'started', web: 'running' });
  expect(await home.text({ id: 'web' })).toBe('A=hunter3\nAPI_TOKEN=hunter2\nready');
});

describe('several terminals', () => {
  test('are each tried, and a failure is named', async ({ home }) => {
    for (const name of ['a', 'b']) await home.open('exec cat', { name });
    const { code, stdout, stderr } = await home.berth(['kill', 'a', 'none', 'b']);
    expect([code, await running(home)]).toEqual([1, []]);
    expect(stdout + stderr).toMatch(/^Ended a.*\nEnded b.*\nberth: none: There is no terminal/);
    expect(await home.json(['restart', 'none', 'a'])).toMatchObject([
      { terminal: 'none', error: { code: 'terminal_not_found' } },
      { name: 'a', epoch: 2 },
    ]);
  });

  test("end with the caller's own", async ({ home }) => {
    await home.open('exec cat', { name: 'other' });
    await home.ends(await home.open(`${berth} kill own other; exec cat`, { name: 'own' }));
    expect(await running(home)).toEqual([]);
  });
});
