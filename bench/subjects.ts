// What is compared. Each runs a shell line in a terminal of the same grid and history, shown in a Window.

import { execFileSync, spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { HISTORY } from './loads.ts';
import { Window } from './window.ts';

export interface Subject {
  name: string;
  show(name: string, line: string): Window;
  /** Ends the terminal, and gives its history and screen, where it keeps any. */
  end(name: string): string | undefined;
  stop(): void;
}

export function subjectsIn(folder: string): Subject[] {
  const env = {
    PATH: process.env.PATH ?? '',
    HOME: folder,
    BERTH_HOME: folder,
    TERM: 'xterm-256color',
    LANG: 'C.UTF-8',
  };
  const run = ([file = '', ...args]: string[]): string =>
    execFileSync(file, args, { env, encoding: 'utf8', maxBuffer: 2 ** 28 });

  const berth = [process.execPath, resolve('dist/berth.js')];
  const subjects: Subject[] = [
    {
      name: 'berth',
      show: (name, line) => new Window([...berth, 'open', '--name', name, '--', 'sh', '-c', line], env),
      end(name) {
        const text = run([...berth, 'read', name, '--scrollback']);
        run([...berth, 'kill', name]);
        return text;
      },
      stop: () => run([...berth, 'shutdown', '--force']),
    },
    { name: 'bare PTY', show: (_name, line) => new Window(['sh', '-c', line], env), end: () => undefined, stop() {} },
  ];

  const program = process.env.BENCH_TMUX ?? 'tmux';
  const version = spawnSync(program, ['-V'], { encoding: 'utf8' }).stdout?.trim();
  if (!version) throw new Error('The benchmark compares berth with tmux. Install it, or give its path in BENCH_TMUX.');
  // Without its status line the grid is the same. The server stays up between runs, as berth's daemon does.
  writeFileSync(`${folder}/tmux.conf`, `set -g history-limit ${HISTORY}\nset -g status off\nset -s exit-empty off\n`);
  const tmux = [program, '-S', `${folder}/tmux.sock`, '-f', `${folder}/tmux.conf`];
  subjects.splice(1, 0, {
    name: version,
    show: (name, line) => new Window([...tmux, 'new-session', '-s', name, 'sh', '-c', line], env),
    end(name) {
      const text = run([...tmux, 'capture-pane', '-p', '-J', '-S', '-', '-t', name]);
      run([...tmux, 'kill-session', '-t', name]);
      return text;
    },
    stop: () => spawnSync(program, [...tmux.slice(1), 'kill-server']),
  });
  return subjects;
}
