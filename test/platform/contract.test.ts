// What `Platform` promises, tried on whichever system this runs on. A test skips where `capabilities` lacks what it needs.

import { execFileSync, spawn } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { connectionsBetween } from '../../src/platform/connections.ts';
import { CONSTANTS } from '../../src/platform/darwin/abi.ts';
import { descriptorOf } from '../../src/platform/direct-io.ts';
import { platform } from '../../src/platform/index.ts';
import { MARKER_VARIABLE } from '../../src/platform/launch-marker.ts';
import { takeStopReportsOf } from '../../src/platform/posix/stop-reports.ts';
import { ancestryOf } from '../../src/platform/process-tree.ts';
import { windowSizeOf } from '../../src/platform/window-size.ts';
import { eventually } from '../support/eventually.ts';
import { CONSOLE, isWine, onConsole } from '../support/wine.ts';

const NO_SOCKET_OWNERS = 'Wine does not tell which process has a socket.';
const MARKER = 424_242;
const { ttyModes, signals, handOver } = platform.capabilities;
const isWindows = platform.name === 'windows';
const folder = fs.realpathSync.native(fs.mkdtempSync(join(tmpdir(), 'berth-é ')));
// Node cannot start on Windows without SystemRoot.
const env = { PATH: platform.standardPath, ...(isWindows && { SystemRoot: process.env.SystemRoot }) };

// Windows removes no folder that a process still works in.
afterAll(() => eventually(() => fs.rmSync(folder, { recursive: true })));

/** Another name for Node. Windows lets few users make links. */
function nodeNamed(name) {
  const path = join(folder, isWindows ? `${name}.exe` : name);
  (isWindows ? fs.copyFileSync : fs.symlinkSync)(process.execPath, path);
  return path;
}

/** Runs each line of its input as code, and answers with a line of JSON. */
const EVALUATOR = `require('readline').createInterface(process.stdin).on('line', async (line) =>
  console.log(JSON.stringify((await eval(line)) ?? null)))`;

function startNode(file = process.execPath, args = []) {
  const child = spawn(file, ['-e', EVALUATOR, ...args], { cwd: folder, env: { ...env, [MARKER_VARIABLE]: MARKER } });
  const exit = once(child, 'exit');
  return {
    pid: child.pid,
    async run(code) {
      child.stdin.write(`${code}\n`);
      return JSON.parse((await once(child.stdout, 'data'))[0]);
    },
    async end() {
      child.kill('SIGKILL');
      await exit;
    },
  };
}

function openPty(source) {
  const terminal = { text: '' };
  terminal.exit = new Promise((exit) => {
    terminal.pty = platform.openPty(source, { output: (bytes) => (terminal.text += Buffer.from(bytes)), exit });
  });
  terminal.shows = (text) => eventually(() => expect(terminal.text).toContain(text));
  terminal.type = (text) => terminal.pty.write(Buffer.from(text));
  onTestFinished(async () => {
    if (terminal.pty.isRunning) process.kill(terminal.pty.pid, 'SIGKILL');
    await terminal.exit;
  });
  return terminal;
}

const launch = (file, ...args) => openPty({ file, args, env, cwd: folder, cols: 91, rows: 17 });
const script = (text) => launch(platform.fallbackShell, '-c', text);

/** A Node program on a PTY. */
function program(source) {
  fs.writeFileSync(join(folder, 'program.cjs'), source);
  return launch(...onConsole(process.execPath, 'program.cjs'));
}

/** Both ends of a connection that Node does not read. */
async function socketPair() {
  const path = join(folder, 'pair.sock');
  const server = createServer({ pauseOnConnect: true }).listen(path);
  const client = connect(path);
  const [[accepted]] = await Promise.all([once(server, 'connection'), once(client, 'connect')]);
  server.close();
  onTestFinished(() => [client, accepted].forEach((end) => void end.destroy()));
  return [client, accepted].map(descriptorOf);
}

describe('the system', () => {
  test('has the shells that it names', async () => {
    fs.accessSync(platform.fallbackShell);
    expect((await platform.listShells()).filter(fs.existsSync)).not.toEqual([]);
  });

  test('finds a program on a path', () => {
    const paths = platform.pathsOfProgram('node', folder, { PATH: dirname(process.execPath) });
    expect(paths.find(fs.existsSync)).toBe(process.execPath);
  });

  test.runIf(ttyModes)('has a PTY device and terminfo', () => {
    fs.accessSync(platform.ptyDevice);
    expect(['xterm-256color', 'no-such-terminal'].map(platform.hasTerminfo)).toEqual([true, false]);
  });

  test.skipIf(isWindows)('has its UTF-8 locale', () => {
    const options = { env: { ...env, LC_ALL: platform.utf8Locale }, encoding: 'utf8' };
    expect(execFileSync('locale', ['charmap'], options)).toBe('UTF-8\n');
  });
});

describe('a process', () => {
  let link: string;
  const args = ['two words', '', 'é'];
  let node: ReturnType<typeof startNode>;
  let before: number;

  beforeAll(async () => {
    link = nodeNamed('linked-name');
    before = platform.processClock();
    node = startNode(link, args);
    await node.run('0');
    return node.end;
  });

  test('has its place, arguments, file and marker', () => {
    expect(platform.readProcess(node.pid)).toMatchObject({
      pid: node.pid,
      parent: process.pid,
      // On Windows these come from a console, and the tests may have none.
      ...(!isWindows && { group: platform.readProcess(process.pid).group, session: platform.sessionOf(process.pid) }),
      commandLine: expect.stringMatching(/linked-name(\.exe)? -e .* two words {2}é$/s),
      markers: expect.arrayContaining([MARKER]),
    });
    expect(platform.argumentsOf(node.pid)).toEqual([link, '-e', EVALUATOR, ...args]);
    expect(platform.executableOf(node.pid)).toBe(fs.realpathSync(link));
  });

  test('started between two readings of the clock', () => {
    const start = platform.startOf(platform.readProcess(node.pid));
    expect(start).toBeGreaterThanOrEqual(before);
    expect(start).toBeLessThanOrEqual(platform.processClock());
  });

  test('is in the list and the tree', async () => {
    const entry = platform.readProcess(node.pid);
    expect(await platform.listProcesses()).toContainEqual(entry);
    expect((await platform.processTree()).childrenOf(process.pid)).toContainEqual(entry);
    expect((await ancestryOf(node.pid)).slice(0, 2).map(({ pid }) => pid)).toEqual([node.pid, process.pid]);
  });

  test('is followed into another directory', async () => {
    expect(platform.workingDirectoryOf(node.pid)).toBe(folder);
    await node.run('process.chdir("..")');
    expect(platform.workingDirectoryOf(node.pid)).toBe(dirname(folder));
  });

  test('shows its open files, by pid and by title, and keeps its marker under a title', async ({ skip }) => {
    skip(isWindows, 'Windows has no titles, and asking for the name of an open file can block.');
    const path = join(folder, 'open');
    const title = `berth-test ${node.pid}`;
    await node.run(`process.title = '${title}', fs.openSync(${JSON.stringify(path)}, 'w')`);
    expect(await platform.filesOpenBy([node.pid])).toContain(path);
    expect(platform.filesOpenIn(title)).toContain(path);
    expect(platform.readProcess(node.pid)).toMatchObject({
      commandLine: title,
      markers: expect.arrayContaining([MARKER]),
    });
  });

  test.for(['127.0.0.1', '::1'])('holds the port that it listens on at %s', async (address, { skip }) => {
    skip(isWine, NO_SOCKET_OWNERS);
    const port = await node.run(
      `new Promise((done) => { server = net.createServer().on('error', () => done()).listen(0, '${address}', () => done(server.address().port)) })`,
    );
    if (!port) skip('This machine lacks that address.');
    const at = async () => (await platform.listeningSockets()).filter((one) => one.port === port);
    const [socket, ...others] = await at();
    expect([socket.address, others]).toEqual([address, []]);
    expect(await platform.holdersOf([socket.id])).toEqual(new Map([[socket.id, node.pid]]));
    await node.run('void server.close()');
    expect(await at()).toEqual([]);
  });

  test.for([
    ['a Unix socket', { path: join(folder, 'server.sock') }],
    ['TCP', { host: '127.0.0.1', port: 0 }],
  ])('is a client over %s', async ([, where], { skip }) => {
    skip(isWindows && 'path' in where, 'Windows does not tell where such a socket leads.');
    skip(isWine, NO_SOCKET_OWNERS);
    const server = createServer().listen(where);
    await once(server, 'listening');
    const to = JSON.stringify({ ...where, port: server.address().port });
    const [[accepted]] = await Promise.all([
      once(server, 'connection'),
      node.run(`void (client = net.connect(${to}))`),
    ]);
    onTestFinished(async () => {
      await node.run('void client.destroy()');
      accepted.destroy();
      server.close();
    });
    expect(await connectionsBetween([node.pid], [process.pid])).toEqual([{ client: node.pid, server: process.pid }]);
    expect(await connectionsBetween([process.pid], [node.pid])).toEqual([]);
    if (where.path) expect(platform.trustedPeer(accepted)).toBe(node.pid);
    else {
      const end = (await platform.connectedSockets()).find(({ port }) => port === accepted.remotePort);
      expect((await platform.holdersOf([end.id])).get(end.id)).toBe(node.pid);
    }
  });

  test('is a client over UDP', async ({ skip }) => {
    skip(isWindows, 'Windows does not tell where such a socket leads.');
    const server = createSocket('udp4').bind(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    await node.run(`new Promise((done) => dgram.createSocket('udp4').connect(${server.address().port}, done))`);
    expect(await connectionsBetween([node.pid], [process.pid])).toEqual([{ client: node.pid, server: process.pid }]);
  });

  test('that has gone has nothing', async () => {
    await node.end();
    const { readProcess, processName, executableOf, argumentsOf, workingDirectoryOf, foregroundOf } = platform;
    for (const ask of [readProcess, processName, executableOf, argumentsOf, workingDirectoryOf, foregroundOf])
      expect(ask(node.pid)).toBeUndefined();
    expect([platform.sessionOf(node.pid), platform.isRunnable(node.pid)]).toEqual([-1, false]);
  });
});

describe('a PTY', () => {
  const STAY = "console.log('ready'); process.stdin.resume()";

  test('gives the last output before the exit code', async () => {
    const terminal = program("for (let n = 1; n <= 500; n++) console.log('line' + n); process.exitCode = 7");
    expect(await terminal.exit).toEqual({ code: 7, signal: 0 });
    expect(stripVTControlCharacters(terminal.text)).toContain('line500');
    expect([terminal.pty.isRunning, terminal.pty.mode(), terminal.pty.descriptors]).toEqual([false, undefined, []]);
  });

  test('has a size, a directory and input', async () => {
    const { pty, shows, type } = program(`console.log(${CONSOLE}.getWindowSize().join('x'));
      process.stdin.on('data', (line) => console.log(line * 3))`);
    await shows('91x17');
    expect([platform.workingDirectoryOf(pty.pid), platform.sessionOf(pty.pid)]).toEqual([folder, pty.pid]);
    type('1111\r');
    await shows('3333');
  });

  test('tells its program of a resize', async ({ skip }) => {
    skip(isWine, 'Wine cannot resize a console.');
    const { pty, shows } = program(`process.stdin.setRawMode(true);
      process.stdout.on('resize', () => console.log(process.stdout.getWindowSize().join('x'))); ${STAY}`);
    await shows('ready');
    pty.resize(40, 10);
    await shows('40x10');
  });

  test('interrupts its program', async ({ skip }) => {
    skip(isWine, "Wine's console closes at Ctrl-C.");
    const { pty, shows } = program(`process.on('SIGINT', () => console.log('interrupted')); ${STAY}`);
    await shows('ready');
    pty.signal('SIGINT', pty.facts().foregroundGroup);
    await shows('interrupted');
  });

  test('hangs up when it is closed', async () => {
    const { pty, shows, exit } = program("console.log('ready'); setInterval(() => {}, 1e6)");
    await shows('ready');
    pty.close();
    expect(await exit).toMatchObject({ signal: signals ? 1 : 0 });
    await eventually(() => expect(platform.readProcess(pty.pid)).toBeUndefined());
  });
});

describe.runIf(ttyModes && signals)('a Unix PTY', () => {
  test('has started once its program runs, under the name that it was started by', async () => {
    const link = join(folder, 'other-name');
    fs.symlinkSync('/bin/bash', link);
    const { pty } = launch(link, '-c', 'read line');
    await pty.started;
    expect(platform.processName(pty.pid)).toBe(basename(link));
    expect(platform.workingDirectoryOf(pty.pid)).toBe(folder);
    expect(platform.sessionOf(pty.pid)).toBe(pty.pid);
    expect(pty.facts()).toEqual({ foregroundGroup: pty.pid, echo: true, canonical: true, endOfFile: 4 });
  });

  test('gives all output, byte for byte, before the exit code', async () => {
    const terminal = script('seq 5000; exit 7');
    expect(await terminal.exit).toEqual({ code: 7, signal: 0 });
    expect(terminal.text).toBe(Array.from({ length: 5000 }, (_, index) => `${index + 1}\r\n`).join(''));
  });

  test('has a size, in cells and in pixels', async () => {
    const { pty, shows, type } = script('stty size; read line; stty size; read line');
    await shows('17 91');
    pty.setCellSize({ width: 7, height: 15 });
    pty.resize(40, 10);
    type('\n');
    await shows('10 40');
    expect(windowSizeOf(pty.descriptors[0])).toEqual({ cols: 40, rows: 10, cell: { width: 7, height: 15 } });
  });

  test('tells its mode', async () => {
    const { pty, shows } = script("stty eof '^B'; stty -echo; echo one; read line; stty -icanon; echo two; read line");
    await shows('one');
    expect(pty.mode()).toEqual({ echo: false, canonical: true, endOfFile: 2 });
    pty.write(Buffer.from('\n'));
    await shows('two');
    expect(pty.mode().canonical).toBe(false);
  });

  test('takes the longest canonical line whole, and drops flushed input', async () => {
    const { pty, shows, type } = script('stty -echo; echo ready; read line; printf %s "$line" | wc -c; read line');
    await shows('ready');
    type('flushed');
    pty.flushInput();
    type(`${'x'.repeat(platform.maxCanonicalLine)}\n`);
    await shows(`${platform.maxCanonicalLine}\r\n`);
  });

  test("follows a shell's foreground job", async () => {
    const { pty, type } = launch(platform.fallbackShell, '-i');
    await pty.started;
    type('sleep 600\n');
    await eventually(() => expect(platform.foregroundOf(pty.pid)?.name).toBe('sleep'));
    const job = platform.foregroundOf(pty.pid).pid;
    expect([pty.facts().foregroundGroup, platform.argumentsOf(job)]).toEqual([job, ['sleep', '600']]);
    type('\x03');
    await eventually(() => expect(platform.foregroundOf(pty.pid).pid).toBe(pty.pid));
  });

  test('tells a program that works from one that waits, and never denies that one reads', async () => {
    const { pty, shows, type } = script('echo ready; read line; while :; do :; done');
    await shows('ready');
    await eventually(() => expect(platform.isRunnable(pty.pid)).toBe(false));
    expect(platform.readsTerminal(pty.pid, pty.facts())).not.toBe('no');
    type('\n');
    await eventually(() => expect(platform.isRunnable(pty.pid)).toBe(true));
  });

  test('reports a stop, and what its program does with signals', async () => {
    const { pty, shows } = script("trap '' HUP; trap : CONT; echo ready; while :; do read line; done");
    await shows('ready');
    expect(platform.readProcess(pty.pid).ignoresHangup).toBe(true);
    expect(platform.jobControlOf(pty.pid)).toEqual({ isStopped: false, catchesContinue: true });
    process.kill(pty.pid, 'SIGSTOP');
    await eventually(() => expect([...platform.takeStopReports()]).toContainEqual({ pid: pty.pid, isStopped: true }));
    expect(platform.jobControlOf(pty.pid).isStopped).toBe(true);
    expect(platform.hasStoppedItself(pty.pid)).not.toBe(true);
    process.kill(pty.pid, 'SIGCONT');
    await eventually(() => expect([...platform.takeStopReports()]).toContainEqual({ pid: pty.pid, isStopped: false }));
  });

  test("reports a stop of a child that is named, which is macOS's way", async () => {
    const flags = process.platform === 'linux' ? 2 | 8 : CONSTANTS.WSTOPPED | CONSTANTS.WCONTINUED;
    const { pty, shows } = script('trap : CONT; echo ready; while :; do read line; done');
    await shows('ready');
    for (const isStopped of [true, false]) {
      expect(takeStopReportsOf([pty.pid], flags)).toEqual([]);
      process.kill(pty.pid, isStopped ? 'SIGSTOP' : 'SIGCONT');
      await eventually(() => expect(takeStopReportsOf([pty.pid], flags)).toEqual([{ pid: pty.pid, isStopped }]));
    }
  });

  test('has work to do while its subshell has', async () => {
    const { pty, shows } = script('(echo ready; while :; do :; done); read line');
    await shows('ready');
    await eventually(() => expect(platform.isRunnable(pty.pid)).toBe(true));
  });

  test.runIf(handOver)('can be adopted through its descriptors', async () => {
    const first = script('read line; echo "got $line"; read line');
    await first.pty.started;
    first.pty.setPaused(true);
    const [sender, receiver] = await socketPair();
    platform.descriptorPassing.send(sender, Uint8Array.of(1), first.pty.descriptors);
    const { descriptors } = platform.descriptorPassing.receive(receiver, 1);
    const second = openPty({ pid: first.pty.pid, path: first.pty.path, descriptors });
    second.type('this\n');
    await second.shows('got this');
    expect(second.pty.isRunning).toBe(true);
    second.type('\n');
    await second.exit;
    expect(second.pty.isRunning).toBe(false);
  });
});

test.runIf(handOver)(
  'shared memory keeps its content when it grows, is partly discarded, and is passed on',
  async () => {
    const { sharedMemory, descriptorPassing } = platform;
    const BLOCK = 65_536;
    const fd = sharedMemory.create();
    sharedMemory.map(fd, BLOCK).fill(1);
    const grown = sharedMemory.map(fd, 3 * BLOCK).fill(2, BLOCK);
    sharedMemory.discard(grown.subarray(BLOCK, 2 * BLOCK));
    const [sender, receiver] = await socketPair();
    expect(descriptorPassing.receive(receiver, 2)).toBeUndefined();
    expect(descriptorPassing.send(sender, Uint8Array.of(4, 2), [fd])).toBe(true);
    const { message, descriptors } = descriptorPassing.receive(receiver, 2);
    fs.closeSync(fd);
    const passed = sharedMemory.map(descriptors[0], 3 * BLOCK);
    fs.closeSync(descriptors[0]);
    expect([...message, passed[BLOCK - 1], passed[2 * BLOCK]]).toEqual([4, 2, 1, 2]);
  },
);

test.skipIf(isWindows)('a pipe is a real one', () => {
  const { readEnd, writeEnd } = platform.openPipe();
  fs.writeSync(writeEnd, 'through');
  fs.closeSync(writeEnd);
  expect([fs.fstatSync(readEnd).isFIFO(), fs.readFileSync(readEnd, 'utf8')]).toEqual([true, 'through']);
  fs.closeSync(readEnd);
});

test('a private socket passes bytes, and each end knows the other', async () => {
  const path = join(folder, 'private.sock');
  const server = createServer();
  await platform.listenPrivately(server, path);
  const client = platform.connect(path);
  const [[accepted]] = await Promise.all([once(server, 'connection'), once(client, 'connect')]);
  onTestFinished(() => void [client.destroy(), accepted.destroy(), server.close()]);
  expect([client, accepted].map(platform.trustedPeer)).toEqual([process.pid, process.pid]);
  client.write('through');
  expect(String(await once(accepted, 'data'))).toBe('through');
});

test('a lock has one holder, until that gives it up', () => {
  const path = join(folder, 'lock');
  const lock = platform.lockAt(path);
  expect([platform.isLocked(path), lock.take(), platform.lockAt(path).take()]).toEqual([false, true, false]);
  expect(platform.isLocked(path)).toBe(true);
  lock.close();
  expect(platform.isLocked(path)).toBe(false);
});

test.runIf(handOver)('a lock passes to a child, and is released when that dies', async () => {
  const path = join(folder, 'passed-lock');
  const lock = platform.lockAt(path);
  lock.take();
  const child = spawn('/bin/sleep', ['600'], { stdio: [lock.descriptor, 'ignore', 'ignore'] });
  lock.close();
  const isHeldByChild = platform.isLocked(path);
  child.kill('SIGKILL');
  await once(child, 'exit');
  expect([isHeldByChild, platform.isLocked(path)]).toEqual([true, false]);
});
