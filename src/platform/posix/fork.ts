// Starts a program on a new pseudo-terminal. Only node-pty's native fork and resize are used: its stream layer loses
// the last output, and spins on a program that does not read.

import { closeSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Socket } from 'node:net';
import { dirname, join } from 'node:path';
import type { LaunchSpec, ProgramExit } from '../../protocol/keeper.ts';
import { assertDescriptorsLeft, closeOnExec, openPipe } from './libc.ts';
import type { Adjuster } from './resource-adjustment.ts';
import { adjustmentFor } from './resource-adjustment.ts';

interface NativePty {
  fork(
    file: string,
    args: string[],
    env: string[],
    cwd: string,
    cols: number,
    rows: number,
    uid: number,
    gid: number,
    utf8: boolean,
    helper: string,
    onExit: (code: number, signal: number) => void,
  ): { fd: number; pid: number; pty: string };
  resize(fd: number, cols: number, rows: number, pixelWidth: number, pixelHeight: number): void;
}

/** Loaded at first use, since only the keeper needs it. */
export function loadNative(): { native: NativePty; spawnHelper: string } {
  const require = createRequire(import.meta.url);
  const target = `${process.platform}-${process.arch}`;
  const entry = createRequire(require.resolve('@lydell/node-pty')).resolve(`@lydell/node-pty-${target}`);
  // macOS starts programs through the helper.
  return {
    native: require('@lydell/node-pty').native,
    spawnHelper: join(dirname(entry), '../prebuilds', target, 'spawn-helper'),
  };
}

/** A pipe, both ends of the PTY and a handle on the program. */
const DESCRIPTORS_TO_START = 5;

/** Runs `fork`, and resolves once its child has called exec or died: either closes the child's end of the pipe. */
function untilExec(fork: () => void): Promise<void> {
  const { readEnd, writeEnd } = openPipe();
  const watcher = new Socket({ fd: readEnd, readable: true, writable: false }).resume();
  try {
    fork();
  } finally {
    closeSync(writeEnd);
  }
  return new Promise((resolve) => watcher.on('error', () => {}).once('close', () => resolve()));
}

export function forkOnPty(
  { env, cwd, cols, rows, resources, ...program }: LaunchSpec,
  adjuster: Adjuster,
  onExit: (exit: ProgramExit) => void,
): { pid: number; master: number; path: string; started: Promise<void> } {
  const { native, spawnHelper } = loadNative();
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const exited = (code: number, signal: number): void => onExit({ code, signal });
  assertDescriptorsLeft(DESCRIPTORS_TO_START);
  const adjustment = adjustmentFor(resources, adjuster);
  const [file = '', ...args] = [...adjustment.prefix, program.file, ...program.args];
  let forked = { fd: -1, pid: 0, pty: '' };
  const hasExeced = untilExec(() => {
    forked = native.fork(file, args, variables, cwd, cols, rows, -1, -1, true, spawnHelper, exited);
  });
  const started = adjustment.finish(forked.pid, hasExeced);
  closeOnExec(forked.fd);
  return { pid: forked.pid, master: forked.fd, path: forked.pty, started };
}
