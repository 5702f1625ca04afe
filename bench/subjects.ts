// What is compared. Each runs a shell line in a terminal of the same grid and history, shown in a Window.

import { execFile, execFileSync, spawn, spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import type { Client } from '../src/client/client.ts';
import type { TerminalInfo } from '../src/protocol/schemas.ts';
import { GRID, HISTORY } from './loads.ts';
import { Window } from './window.ts';

export const { connect } = await import(resolve('dist/client.js'));

export interface Subject {
  name: string;
  show(name: string, line: string): Window;
  /** Ends the terminal, and returns its history and screen if the subject can report them. */
  end(name: string): string | undefined;
  stop(): void;
}

/** Servers that would outlive a benchmark which is interrupted. */
export const runningSubjects = new Set<Subject>();

function environmentIn(folder: string): Record<string, string> {
  return { PATH: process.env.PATH ?? '', HOME: folder, BERTH_HOME: folder, TERM: 'xterm-256color', LANG: 'C.UTF-8' };
}

function run([file = '', ...args]: string[], env: Record<string, string>): string {
  return execFileSync(file, args, { env, encoding: 'utf8', maxBuffer: 2 ** 28 });
}

/** Returns undefined if the program is not on the PATH. */
export function versionOf(program: string, flag = '--version'): string | undefined {
  return spawnSync(program, [flag], { encoding: 'utf8' }).stdout?.trim().replace(' version', '');
}

/** One installation. With `host`, its terminals open there. */
export class Berth implements Subject {
  static readonly command = [process.execPath, resolve('dist/berth.cjs')];
  readonly env: Record<string, string>;
  readonly client: Client;

  constructor(
    readonly folder: string,
    readonly name = 'berth',
    private readonly host = 'local',
  ) {
    mkdirSync(folder, { recursive: true });
    this.env = environmentIn(folder);
    this.client = connect({ home: folder });
    runningSubjects.add(this);
  }

  configure(text: string): void {
    writeFileSync(`${this.folder}/config.toml`, text);
  }

  run(...args: string[]): string {
    return run([...Berth.command, ...args], this.env);
  }

  /** Like `run`, but does not block this process. */
  runAsync(...args: string[]): Promise<unknown> {
    return promisify(execFile)(process.execPath, [...Berth.command.slice(1), ...args], {
      env: this.env,
      maxBuffer: 2 ** 28,
    });
  }

  open(line: string): Promise<TerminalInfo> {
    return this.client.open({ command: ['sh', '-c', line], cwd: this.folder, grid: GRID });
  }

  show(name: string, line: string): Window {
    return new Window(
      [...Berth.command, 'open', '--host', this.host, '--name', name, '--', 'sh', '-c', line],
      this.env,
    );
  }

  end(name: string): string {
    const text = this.run('read', `${this.host}/${name}`, '--scrollback');
    this.run('kill', `${this.host}/${name}`);
    return text;
  }

  async pids(): Promise<number[]> {
    const { daemon, keepers } = await this.client.status();
    return [daemon, ...keepers].map(({ pid }) => pid);
  }

  stop(): void {
    if (runningSubjects.delete(this)) this.run('shutdown', '--force');
  }
}

export class Tmux implements Subject {
  readonly name = versionOf('tmux', '-V') ?? '';
  private readonly command: string[];

  constructor(private readonly folder: string) {
    // Without its status line the grid is the same. The server stays up between runs, as berth's daemon does.
    writeFileSync(`${folder}/tmux.conf`, `set -g history-limit ${HISTORY}\nset -g status off\nset -s exit-empty off\n`);
    this.command = ['tmux', '-S', `${folder}/tmux.sock`, '-f', `${folder}/tmux.conf`];
    runningSubjects.add(this);
  }

  /** The server's. */
  get pid(): number {
    return Number(this.run('display-message', '-p', '#{pid}'));
  }

  run(...args: string[]): string {
    return run([...this.command, ...args], environmentIn(this.folder));
  }

  open(line: string): void {
    this.run('new-session', '-d', '-x', `${GRID.cols}`, '-y', `${GRID.rows}`, 'sh', '-c', line);
  }

  show(name: string, line: string): Window {
    return new Window([...this.command, 'new-session', '-s', name, 'sh', '-c', line], environmentIn(this.folder));
  }

  end(name: string): string {
    const text = this.run('capture-pane', '-p', '-J', '-S', '-', '-t', name);
    this.run('kill-session', '-t', name);
    return text;
  }

  stop(): void {
    runningSubjects.delete(this);
    spawnSync('tmux', [...this.command.slice(1), 'kill-server']);
  }
}

export function zellijIn(folder: string): Subject | undefined {
  const version = versionOf('zellij');
  const env = { ...environmentIn(folder), ZELLIJ_SOCKET_DIR: `${folder}/zellij`, TMPDIR: folder };
  const settings = [
    'pane_frames false',
    `scroll_buffer_size ${HISTORY}`,
    'show_startup_tips false',
    'show_release_notes false',
  ];
  const command = ['zellij', '--config', `${folder}/zellij.kdl`];
  writeFileSync(`${folder}/zellij.kdl`, settings.join('\n'));
  let sessions = 0;
  const running = new Map<string, string>();
  function end(name: string): undefined {
    spawnSync('zellij', ['kill-session', running.get(name) ?? ''], { env });
    running.delete(name);
  }
  function show(name: string, line: string): Window {
    const session = `${name}${++sessions}`;
    const layout = `layout {\n pane command="sh" borderless=true {\n args "-c" ${JSON.stringify(line)}\n }\n}\n`;
    writeFileSync(`${folder}/${session}.kdl`, layout);
    running.set(name, session);
    return new Window([...command, '--session', session, '--new-session-with-layout', `${folder}/${session}.kdl`], env);
  }
  if (!version) return undefined;
  const subject = { name: version, show, end, stop: () => [...running.keys()].forEach(end) };
  runningSubjects.add(subject);
  return subject;
}

export function barePtyIn(folder: string): Subject {
  const show = (_: string, line: string): Window => new Window(['sh', '-c', line], environmentIn(folder));
  return { name: 'bare PTY', show, end: () => undefined, stop() {} };
}

/** A lower bound for berth's design in Node: three processes that only copy bytes. */
export function relaysIn(folder: string): Subject {
  const relay = (...args: string[]): string[] => [process.execPath, resolve('bench/relay.cjs'), ...args];
  const servers = [relay('keeper', `${folder}/k`), relay('daemon', `${folder}/d`, `${folder}/k`)].map(
    ([file = '', ...args]) => spawn(file, args, { env: environmentIn(folder) }),
  );
  return {
    name: 'three bare Node relays',
    show: (_, line) => new Window(relay('attach', `${folder}/d`, line), environmentIn(folder)),
    end: () => undefined,
    stop: () => servers.map((server) => server.kill()),
  };
}
