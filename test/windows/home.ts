// The installed package in a temporary BERTH_HOME. Tests run in Windows' Node, so they can also start and end processes there.

import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { test as base, expect } from 'vitest';
import { eventually } from '../support/eventually.ts';
import { isWine, onConsole } from '../support/wine.ts';

const PROJECT = process.env.BERTH_TEST_PROJECT;
if (!PROJECT) throw new Error('Run these tests with: npm run test:windows');

const DIST = join(PROJECT, 'node_modules/berth-terminal/dist');
export const BERTH = join(DIST, 'berth.cjs');
export const { connect } = await import(pathToFileURL(join(DIST, 'client.js')).href);
export { eventually, isWine, onConsole };

/** Only a hung wait reaches it. */
export const LONG = 60_000;

export function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

export class Home {
  // The native call expands short names such as RUNNER~1.
  root = realpathSync.native(mkdtempSync(join(tmpdir(), 'berth-')));
  dir = join(this.root, 'home');
  work = join(this.root, 'work');
  /** Processes that a test expects berth to spare. They are ended after it. */
  strays = [];
  agents = [];
  scripts = 0;

  constructor() {
    mkdirSync(this.work);
    const inherited = Object.entries(process.env).filter(([name]) => !/^(BERTH_.*|npm_.*|PATH|SHELL)$/i.test(name));
    this.env = {
      ...Object.fromEntries(inherited),
      Path: [dirname(process.execPath), join(PROJECT, 'node_modules/.bin'), process.env.PATH].join(';'),
      USERPROFILE: this.work,
      BERTH_HOME: this.dir,
    };
    this.client = connect({ home: this.dir });
  }

  path(name) {
    return join(this.work, name);
  }

  /** Writes a file, and gives its path. */
  save(name, text) {
    writeFileSync(this.path(name), text);
    return this.path(name);
  }

  node(args, { env, input = '', cwd = this.work } = {}) {
    return new Promise((resolve) => {
      const options = { env: { ...this.env, ...env }, cwd, maxBuffer: 2 ** 28 };
      const child = execFile(process.execPath, args, options, (error, stdout, stderr) => {
        resolve({ code: error?.code ?? 0, stdout, stderr });
      });
      child.stdin.on('error', () => {}).end(input);
    });
  }

  berth(args, options) {
    return this.node([BERTH, ...args], options);
  }

  /** The answer of a command that must succeed. */
  async json(args, options) {
    const { code, stdout, stderr } = await this.berth(['--json', ...args], options);
    expect(code, stdout + stderr).toBe(0);
    return JSON.parse(stdout);
  }

  /** Runs a module in a process of its own. It can import `berth-terminal/client`. */
  script(source, options) {
    return this.node(['--input-type=module', '--eval', source], { cwd: PROJECT, ...options });
  }

  /** A terminal that runs a console program, or the default shell. */
  open(command, request = {}) {
    return this.client.open({
      command: command && onConsole(...command),
      cwd: this.work,
      callerEnv: this.env,
      grid: { cols: 80, rows: 24 },
      ...request,
    });
  }

  /** A terminal that runs this CommonJS code. */
  openNode(source, request) {
    return this.open(['node.exe', this.save(`script${++this.scripts}.cjs`, source)], request);
  }

  async shows({ id }, text, since) {
    try {
      return await this.client.wait(id, { text, since, timeoutMs: LONG });
    } catch (cause) {
      throw new Error(`No ${text} in:\n${await this.text({ id })}`, { cause });
    }
  }

  ends({ id }) {
    return this.client.wait(id, { exit: true, timeoutMs: LONG });
  }

  async text({ id }, request) {
    return (await this.client.read(id, request)).text;
  }

  /** Starts `berth mcp`. Gives a function that calls a tool, such as `exec` for `terminal_exec`. */
  async startAgent(name = 'builder', roots = undefined) {
    const mcp = new Client({ name, version: '1.0.0' }, roots && { capabilities: { roots: {} } });
    if (roots) mcp.setRequestHandler('roots/list', () => ({ roots }));
    const args = [BERTH, 'mcp', '--client-timeout', `${2 * LONG}ms`];
    this.agents.push(mcp);
    await mcp.connect(new StdioClientTransport({ command: process.execPath, args, cwd: this.work, env: this.env }));
    return async (tool, input = {}) => {
      const result = await mcp.callTool({ name: `terminal_${tool}`, arguments: input }, { timeout: 2 * LONG });
      if (result.isError) throw Object.assign(new Error(result.content[0].text), result.structuredContent?.error);
      return result.structuredContent;
    };
  }

  log() {
    const path = join(this.dir, 'daemon.log');
    return existsSync(path) ? readFileSync(path, 'utf8') : '';
  }

  /** Waits for the daemon that a keeper starts in its place. Nothing here would start one. */
  async killDaemon() {
    const { daemon } = await this.client.status();
    const starts = () => this.log().split('daemon started').length;
    const before = starts();
    process.kill(daemon.pid);
    await eventually(() => expect(starts()).toBeGreaterThan(before));
  }

  async dispose() {
    await Promise.all(this.agents.map((agent) => agent.close()));
    for (const pid of this.strays.filter(isAlive)) process.kill(pid);
    // Asking would start a daemon.
    if (existsSync(this.dir)) {
      const { daemon, keepers } = await this.client.shutdown({ force: true });
      await eventually(() => expect([daemon, ...keepers].filter(({ pid }) => isAlive(pid))).toEqual([]));
    }
    // Windows removes no folder that a process still works in.
    await eventually(() => rmSync(this.root, { recursive: true }));
  }
}

/** The tests of a file share one daemon. */
export const test = base.extend({
  home: [
    // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's dependencies from this pattern
    async ({}, use) => {
      const home = new Home();
      await use(home);
      await home.dispose();
    },
    { scope: 'file' },
  ],
});
