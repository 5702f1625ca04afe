// The command line on a console, the commands that the daemon runs, and what berth writes for other programs to run.

import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { BERTH, eventually, Home, isAlive, isWine, test } from './home.ts';

const RUN_KEY = 'HKCU\\Software\\Microsoft\\Windows\\CurrentVersion\\Run';
const VT_INPUT = 0x200;
const NO_AUTO_RETURN = 0x8;

const read = (file) => readFileSync(file, 'utf8');

function configure(home, text) {
  mkdirSync(home.dir, { recursive: true });
  writeFileSync(join(home.dir, 'config.toml'), text);
  return home.client.config();
}

/** Runs berth on its console. It notes the console's modes before, after, and each time that they change. */
const watchingModes = (args, notes, env) => `
  const koffi = require('module').createRequire(${JSON.stringify(BERTH)})('koffi');
  const handle = koffi.load(null).func('intptr_t uv_get_osfhandle(int)');
  const get = koffi.load('kernel32.dll').func('int GetConsoleMode(intptr_t, void *)');
  // Under Wine the inherited handles lack the rights to read and set modes.
  const [input, output] = ['CONIN$', 'CONOUT$'].map((name) => require('fs').openSync('//./' + name, 'r+'));
  new (require('tty').WriteStream)(output);
  const modes = () => [input, output].map((which) => { const mode = new Uint32Array(1); get(handle(which), mode); return mode[0]; });
  const seen = { before: modes() };
  const note = (more) => require('fs').writeFileSync(${JSON.stringify(notes)}, JSON.stringify(Object.assign(seen, more)));
  const env = { ...process.env, ...${JSON.stringify(env)}, BERTH_TERMINAL: '' };
  const child = require('child_process').spawn(process.execPath, ${JSON.stringify([BERTH, ...args])}, { stdio: [input, output, output], env });
  setInterval(() => note({ now: modes() }), 50);
  child.on('exit', (code) => { note({ now: modes(), code }); process.exit(); });`;

test('attach passes keys on, lends the console to a pager, and restores its modes', async ({ home }) => {
  const inner = await home.openNode(`console.log('ready');
    require('readline').createInterface(process.stdin).on('line', (line) => console.log('got', encodeURI(line)));`);
  await home.shows(inner, 'ready');
  const [notes, paged] = [home.path('modes.json'), home.path('paged.txt')];
  const pager = home.save(
    'my pager.cjs',
    `process.stdin.pipe(require('fs').createWriteStream(${JSON.stringify(paged)}))`,
  );
  const outer = await home.openNode(watchingModes(['attach', inner.id], notes, { PAGER: `node "${pager}"` }));
  const seen = () => JSON.parse(read(notes));
  const untilRaw = () =>
    eventually(() => expect([seen().now[0] & VT_INPUT, seen().now[1] & NO_AUTO_RETURN]).not.toContain(0));
  await home.shows(outer, 'ready');
  await untilRaw();
  await home.client.write(outer.id, { text: 'añ語\r' });
  await home.shows(inner, `got ${encodeURI('añ語')}`);

  await home.client.write(outer.id, { text: '\x1ch' });
  await eventually(() => expect(read(paged)).toContain(`got ${encodeURI('añ語')}`));
  // Keys that come before the pager has ended are dropped.
  await eventually(async () => {
    await home.client.write(outer.id, { text: 'again\r' });
    expect(await home.text(inner)).toContain('got again');
  });
  await untilRaw();

  await home.client.write(outer.id, { text: '\x1cd' });
  await home.ends(outer);
  expect(seen()).toMatchObject({ code: 0, now: seen().before });
  expect((await home.client.get(inner.id)).state).toBe('running');
});

test('play writes a line feed as it is, and a key ends it', async ({ home }) => {
  const events = [{ version: 2, width: 80, height: 24 }, [0, 'o', 'ab\ncd日本'], [900, 'o', 'late']];
  const cast = home.save('short.cast', events.map((event) => `${JSON.stringify(event)}\n`).join(''));
  const notes = home.path('play.json');
  const outer = await home.openNode(watchingModes(['record', 'play', cast, '--idle-limit', '15m'], notes));
  await home.shows(outer, 'cd日本');
  const [first, second] = (await home.text(outer)).split('\n').filter((line) => /ab$|cd/.test(line));
  // Wine's console returns to the first column, whatever its mode says.
  if (!isWine) expect(second.indexOf('cd')).toBe(first.length);
  await home.client.write(outer.id, { text: 'q' });
  await home.ends(outer);
  const { before, now, code } = JSON.parse(read(notes));
  expect([code, now]).toEqual([0, before]);
});

test('a host is reached through an ssh on the PATH, also if it has no sh', async ({ home, onTestFinished }) => {
  const box = new Home();
  onTestFinished(async () => {
    await home.berth(['host', 'remove', 'box']);
    await box.dispose();
  });
  await box.client.status();
  mkdirSync(home.path('ssh'));
  home.save('ssh/ssh.cmd', `@"${process.execPath}" "%~dp0ssh.cjs" %*\r\n`);
  home.save(
    'ssh/ssh.cjs',
    `const [program, ...args] = process.argv.at(-1).split(' ');
    if (program !== 'berth') process.exit((console.error(\`'\${program}' is not recognized as a command\`), 1));
    const options = { stdio: 'inherit', env: ${JSON.stringify(box.env)} };
    process.exit(require('child_process').spawnSync(process.execPath, [${JSON.stringify(BERTH)}, ...args], options).status);`,
  );
  await home.json(['host', 'add', 'box', 'mock.invalid'], { env: { Path: home.path('ssh') } });
  const terminal = await box.openNode('setInterval(() => {}, 1e6)');
  await eventually(async () => expect((await home.client.get(`box/${terminal.id}`)).pid).toBe(terminal.pid));
});

test('exec works with its output redirected, and refuses pipes at once', async ({ home }) => {
  const line = isWine ? 'echo hello >CONOUT$ & exit 3' : 'echo hello & exit 3';
  const env = { SHELL: process.env.ComSpec };
  expect(await home.berth(['exec', line], { env })).toMatchObject({ code: 3, stdout: expect.stringMatching(/^hello/) });
  const { stdout } = await home.berth(['--json', 'exec', '--no-tty', 'echo hello'], { input: 'data' });
  expect(JSON.parse(stdout).error.code).toBe('unsupported');
});

test('exec ends its command once nobody reads the output', async ({ home }) => {
  const script = home.save('endless.cjs', 'setInterval(() => console.log(process.pid), 20)');
  const line = `node "${script}"${isWine ? ' >CONOUT$' : ''}`;
  const env = { ...home.env, SHELL: process.env.ComSpec };
  const exec = spawn(process.execPath, [BERTH, 'exec', line], { env, cwd: home.work });
  const [output] = await once(exec.stdout, 'data');
  exec.stdout.destroy();
  expect((await once(exec, 'exit'))[0]).toBe(141);
  const [pid] = /\d+/.exec(output);
  await eventually(() => expect(isAlive(Number(pid))).toBe(false));
});

test('a hook may be a line or a batch file, and its timeout ends all that it started', async ({ home }) => {
  const [saved, pids] = [home.path('event.json'), home.path('pid.txt')];
  home.save('save.cjs', `process.stdin.pipe(require('fs').createWriteStream(process.argv[2]))`);
  home.save('a hook.cmd', `@"${process.execPath}" "%~dp0save.cjs" %1\r\n`);
  const hang = home.save(
    'hang.cjs',
    `require('fs').writeFileSync(process.argv[2], \`\${process.pid}\`); setInterval(() => {}, 1e6)`,
  );
  const hook = (command, more = '') =>
    `[[hooks]]\nevents = ["terminal.exited"]\ncommand = ${JSON.stringify(command)}\n${more}\n`;
  await configure(
    home,
    hook([home.path('a hook'), saved]) + hook(`"${process.execPath}" "${hang}" "${pids}"`, 'timeout = "5s"'),
  );
  const terminal = await home.openNode('');
  await eventually(() => expect(JSON.parse(read(saved))).toMatchObject({ terminal: terminal.id }));
  await eventually(() => expect(read(pids)).toMatch(/^\d+$/));
  await configure(home, '');
  await eventually(() => expect(isAlive(Number(read(pids)))).toBe(false));
});

test('api.listen names the cause if it is given a path', async ({ home }) => {
  await configure(home, '[api]\nlisten = "/berth.sock"\n');
  expect((await home.berth(['status'])).stderr).toContain('no Unix sockets');
  await configure(home, '');
});

test('setup finds an agent, writes a command that starts the server, and takes it all out again', async ({ home }) => {
  const [bin, account] = [home.path('agents'), home.path('an account')];
  for (const folder of [bin, account]) mkdirSync(folder);
  home.save('agents/claude.cmd', '');
  const env = { USERPROFILE: account, Path: `${bin};${home.env.Path}` };
  expect(await home.json(['setup', '--yes'], { env })).toMatchObject({ changed: true, warning: null });

  const { command, args } = JSON.parse(read(join(account, '.claude.json'))).mcpServers.berth;
  const server = promisify(execFile)(command, args, { env: home.env, cwd: home.work });
  server.child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' })}\n`);
  server.child.stdout.once('data', () => server.child.stdin.end());
  expect(JSON.parse((await server).stdout)).toMatchObject({ id: 1, result: {} });

  await home.json(['setup', '--remove', '--yes'], { env });
  expect(readdirSync(account)).toEqual([]);
});

test('a terminal lasts through a restart, a stop and the service', async ({ home, onTestFinished }) => {
  const terminal = await home.openNode('setInterval(() => {}, 1e6)');
  const pids = [(await home.client.status()).daemon.pid, (await home.json(['daemon', 'restart'])).daemon.pid];
  expect(await home.json(['daemon', 'stop'])).toEqual({ stopped: true });
  expect([pids[0] === pids[1], ...pids.map(isAlive)]).toEqual([false, false, false]);

  const { file } = await home.json(['service', 'install']);
  onTestFinished(() => home.berth(['service', 'remove']));
  const listed = () => execFileSync('reg.exe', ['query', RUN_KEY], { encoding: 'utf8' });
  expect(listed()).toContain(file);
  expect(await home.json(['get', terminal.id])).toMatchObject({ state: 'running', pid: terminal.pid });
  await home.json(['service', 'remove']);
  expect([existsSync(file), listed().includes(file)]).toEqual([false, false]);
});
