// One installation in a temporary BERTH_HOME, driven through the built command and the built SDK.

import { execFile, execFileSync } from 'node:child_process';
import {
  closeSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { appendFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { test as base, expect } from 'vitest';
import { connect } from '../../dist/client.js';
import { linkOrEmpty, readOrEmpty } from '../../src/platform/files.ts';
import { eventually } from './eventually.ts';
import { Reference } from './reference.ts';
import { Window } from './window.ts';

export const DIST = join(import.meta.dirname, '../../dist');
export const BERTH = join(DIST, 'berth.cjs');

export { eventually };

export function isAlive(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

export const descriptors = (pid) => readdirSync(`/proc/${pid}/fd`).length;

/** A copy of this build whose keeper has another version. Gives its command. */
export function newerBuild({ root }, version) {
  const [folder, dist] = [join(root, `build-${version}`), join(root, `build-${version}/dist`)];
  cpSync(DIST, dist, { recursive: true, filter: (path) => !/dist\/(web|element|types)$/.test(path) });
  for (const name of ['node_modules', 'package.json']) symlinkSync(join(DIST, '..', name), join(folder, name));
  for (const path of readdirSync(dist).flatMap((name) => (/\.c?js$/.test(name) ? join(dist, name) : [])))
    writeFileSync(path, readFileSync(path, 'utf8').replace(/KEEPER_VERSION\s*=\s*\d+/, `KEEPER_VERSION=${version}`));
  return join(dist, 'berth.cjs');
}

export class Home {
  root = realpathSync(mkdtempSync(join(tmpdir(), 'berth-')));
  windows = [];
  attachments = [];
  agents = [];
  /** Processes that a test expects berth to spare. They are ended after it. */
  strays = [];
  beforeRemoval = [];
  puppets = 0;

  /** `name` is the path of BERTH_HOME, from `root`. */
  constructor(name = 'home') {
    this.dir = resolve(this.root, name);
    this.work = join(this.root, 'work');
    for (const path of [this.dir, this.work]) mkdirSync(path, { recursive: true });
    writeFileSync(join(this.work, '.profile'), "PS1='$ '\n");
    this.env = {
      PATH: process.env.PATH,
      HOME: this.work,
      SHELL: '/bin/bash',
      LANG: 'C.UTF-8',
      TERM: 'xterm-256color',
      BERTH_HOME: this.dir,
    };
    this.client = connect({ home: this.dir });
    this.everywhere = connect({ home: this.dir, allProfiles: true });
  }

  path(name) {
    return join(this.work, name);
  }

  file(name) {
    return readFileSync(this.path(name), 'latin1');
  }

  configure(text) {
    writeFileSync(join(this.dir, 'config.toml'), text);
  }

  berth(args, { env, input = '', cwd = this.work } = {}) {
    return new Promise((resolve) => {
      const options = { env: { ...this.env, ...env }, cwd, maxBuffer: 2 ** 28 };
      const child = execFile(process.execPath, [BERTH, ...args], options, (error, stdout, stderr) => {
        resolve({ code: error?.code ?? 0, stdout, stderr });
      });
      child.stdin.on('error', () => {}).end(input);
    });
  }

  async json(args, options) {
    return JSON.parse((await this.berth(['--json', ...args], options)).stdout);
  }

  /** A terminal that runs a shell line, or the login shell. */
  open(line, request = {}) {
    const command = line && ['sh', '-c', line];
    return this.client.open({ command, cwd: this.work, callerEnv: this.env, grid: { cols: 80, rows: 24 }, ...request });
  }

  async shell(request) {
    const terminal = await this.open(undefined, request);
    await this.shows(terminal, '^\\$ $');
    return terminal;
  }

  shows({ id }, text, since) {
    return this.client.wait(id, { text, since, timeoutMs: 120_000 });
  }

  ends({ id }) {
    return this.client.wait(id, { exit: true, timeoutMs: 120_000 });
  }

  async text({ id }, request) {
    return (await this.client.read(id, request)).text;
  }

  /** A terminal in raw mode that prints what it is told to, and keeps what it is sent. */
  async puppet(request) {
    const name = `puppet${++this.puppets}`;
    const fifo = this.path(`${name}.out`);
    execFileSync('mkfifo', [fifo]);
    const held = openSync(fifo, 'r+');
    const path = request?.cwd ? this.path(name) : name;
    const terminal = await this.open(`stty raw -echo; cat 0<>${path}.out & exec cat >${path}.in`, request);
    await eventually(() => this.file(`${name}.in`));
    closeSync(held);
    const send = (bytes) => appendFile(fifo, bytes);
    return {
      ...terminal,
      send,
      input: () => this.file(`${name}.in`),
      /** Resolves once the daemon has parsed it. */
      print: async (bytes) => {
        const { sequence } = await this.client.get(terminal.id);
        await send(bytes);
        await eventually(async () =>
          expect((await this.client.get(terminal.id)).sequence).toBeGreaterThanOrEqual(
            sequence + Buffer.byteLength(bytes),
          ),
        );
      },
    };
  }

  window(args, { env, ...options } = {}) {
    return this.run([process.execPath, BERTH, ...args], { env, ...options });
  }

  run(command, { env, ...options } = {}) {
    const window = new Window(command, { cwd: this.work, ...options, env: { ...this.env, ...env } });
    this.windows.push(window);
    return window;
  }

  async attach({ id }, options) {
    const window = this.window(['attach', id], options);
    await window.attached();
    return window;
  }

  /** A painter on the SDK. `ready` resolves at its first snapshot. */
  view({ id }, options = {}, client = this.client) {
    const view = { snapshots: 0, connections: 0, screen: undefined };
    view.ready = new Promise((resolve) => {
      view.attachment = client.attach(id, {
        onSnapshot({ grid, bytes, ...place }) {
          Object.assign(view, { place, snapshots: view.snapshots + 1, screen: new Reference(grid).write(bytes) });
          resolve(view);
        },
        onOutput: ({ bytes }) => void view.screen.write(bytes),
        onConnection: (isConnected) => (view.connections += Number(isConnected)),
        ...options,
      });
    });
    this.attachments.push(view.attachment);
    return view;
  }

  /** Waits for the daemon that a keeper starts in its place. Nothing here would start one. */
  async killDaemon(signal = 'SIGKILL') {
    const { daemon } = await this.client.status();
    const starts = () => readFileSync(join(this.dir, 'daemon.log'), 'utf8').split('daemon started').length;
    const before = starts();
    process.kill(daemon.pid, signal);
    await eventually(() => expect(starts()).toBeGreaterThan(before));
  }

  /** Kills the first keeper, and waits for the one that the daemon starts in its place. */
  async killKeeper() {
    const first = async () => (await this.client.status()).keepers[0].pid;
    const pid = await first();
    expect(pid).toBeGreaterThan(0);
    const after = (await this.client.status()).lastEventId;
    process.kill(pid, 'SIGKILL');
    for await (const { type } of this.client.events({ after })) if (type === 'terminal.handed_over') break;
    expect(await first()).not.toBe(pid);
  }

  /** Loses every terminal, as a power cut does: either process alone would be replaced. The next call starts a daemon. */
  async killDaemonAndKeepers() {
    const { daemon, keepers } = await this.client.status();
    const pids = [daemon, ...keepers].map(({ pid }) => pid).filter(Boolean);
    for (const signal of ['SIGSTOP', 'SIGKILL']) for (const pid of pids) process.kill(pid, signal);
    // A process's sockets close only with its last thread. This client has then yet to see that its own have.
    const hasThreads = (pid) => /^Threads:\s+(?!1$)\d/m.test(readOrEmpty(`/proc/${pid}/status`));
    await eventually(() => expect(pids.filter((pid) => isAlive(pid) || hasThreads(pid))).toEqual([]));
    for (let turn = 0; turn < 2; turn++) await new Promise(setImmediate);
  }

  /** A client with a new token. */
  async guest(request, scope = {}) {
    const { token } = await connect({ home: this.dir, ...scope }).createToken({ scope: 'exec', ...request });
    return Object.assign(connect({ home: this.dir, token }), { token });
  }

  endStrays() {
    for (const pid of this.strays.filter(isAlive)) process.kill(pid, 'SIGKILL');
  }

  async stop() {
    // Asking would start a daemon.
    if (existsSync(this.dir) && readdirSync(this.dir).length === 0) return this.endStrays();
    const { daemon, keepers } = await this.client.shutdown({ force: true });
    // A stray may be a keeper, which a daemon that is still there would replace.
    await eventually(() => expect(isAlive(daemon.pid)).toBe(false));
    this.endStrays();
    await eventually(() => expect(keepers.filter(({ pid }) => isAlive(pid))).toEqual([]));
    this.endLateDaemons();
  }

  /** After a crash, the keeper and a client may each start a daemon. The slower one can find the lock free by now. */
  endLateDaemons() {
    const log = join(this.dir, 'daemon.log');
    for (const pid of readdirSync('/proc').filter((name) => linkOrEmpty(`/proc/${name}/fd/2`) === log)) {
      try {
        process.kill(Number(pid), 'SIGKILL');
      } catch {
        // It has lost the race after all.
      }
    }
  }

  async dispose() {
    await Promise.all(this.agents.map((agent) => agent.close()));
    for (const attachment of this.attachments) attachment.close();
    await Promise.all(this.windows.map((window) => window.close()));
    await this.stop();
    for (const undo of this.beforeRemoval) undo();
    rmSync(this.root, { recursive: true });
  }
}

export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's dependencies from this pattern
  home: async ({}, use) => {
    const home = new Home();
    await use(home);
    await home.dispose();
  },
});
