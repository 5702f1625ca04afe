// The command line's own tty. What Node cannot set is left to stty, which needs no native code.

import { spawn, spawnSync } from 'node:child_process';
import type { ReadStream } from 'node:tty';
import type { RunningPager, Tty } from '../tty.ts';
import { posixSystem } from './system.ts';

/** A trap waits for the command that runs, so the shell ends only when the pager has. */
const PLAIN_SCRIPT = 'trap : INT; trap "exit 143" TERM; eval "$1"';
/** `set -m` makes the pager's process group the tty's foreground, until it ends. The group's id goes to descriptor 3. */
const JOB_SCRIPT = `set -m; trap : INT; "$0" -c 'trap "" TSTP QUIT; echo $$ >&3; ${PLAIN_SCRIPT} 3>&-' "$0" "$1"; exit $?`;

/** Node blocks on writing to a tty, and then Ctrl-C would wait behind a flood. */
function setBlocking(isBlocking: boolean): void {
  (process.stdout as unknown as { _handle?: { setBlocking(on: boolean): void } })._handle?.setBlocking(isBlocking);
}

function stty(...settings: string[]): string {
  const { stdout } = spawnSync('stty', settings, {
    stdio: ['inherit', 'pipe', 'ignore'],
    env: { PATH: `${posixSystem.standardPath}:${process.env.PATH}` },
  });
  return `${stdout ?? ''}`.trim();
}

function makeRaw(input: ReadStream): void {
  input.setRawMode(true);
  // Node's raw mode still turns LF into CR LF, and programs move the cursor down with a bare LF.
  stty('-opost');
  setBlocking(false);
}

function startPager(line: string, asJob: boolean): RunningPager {
  const shell = posixSystem.fallbackShell;
  const child = spawn(shell, ['-c', asJob ? JOB_SCRIPT : PLAIN_SCRIPT, shell, line], {
    stdio: ['pipe', 'inherit', 'inherit', asJob ? 'pipe' : 'ignore'],
  });
  const group = new Promise<number>((resolve) => child.stdio[3]?.once('data', (id) => resolve(Number(id))));
  return { child, end: () => void group.then((id) => process.kill(-id, 'SIGTERM')).catch(() => child.kill()) };
}

export const tty: Tty = {
  makeRaw,
  restore(input) {
    setBlocking(process.stdout.writableLength === 0);
    // This restores all the tty's settings, also the one that stty changed.
    input.setRawMode(false);
  },
  lend(input) {
    input.setRawMode(false);
    const settings = stty('-g');
    // The default prefix is also the key that makes a program dump its core.
    stty('quit', 'undef', 'susp', 'undef');
    return () => {
      // Node will restore the settings that it finds now, so those have to be the user's again.
      stty(settings);
      makeRaw(input);
    };
  },
  cellSize: async () => (await import('../window-size.ts')).windowSizeOf(process.stdout.fd).cell,
  defaultPager: () => 'less',
  startPager,
};
