// Starts the daemon, unless one is running. The lock comes before the slow imports, so the loser of a race is gone at once.

import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { platform } from '../platform/index.ts';
import type { Lock } from '../platform/platform.ts';
import { compileEagerly, tuneHeapForOutput } from '../platform/v8-flags.ts';
import { BerthError } from '../protocol/errors.ts';
import { EXIT_ALREADY_RUNNING } from '../protocol/paths.ts';

const LOCK_POLL_MS = 5;
const RENEW_MS = 1000;

function isListening(path: string): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = platform.connect(path);
    socket.once('error', () => resolve(false)).once('connect', () => resolve(Boolean(socket.destroy())));
  });
}

function loadDaemon(): Promise<typeof import('./daemon.ts')> {
  // Zod would compile a parser for each schema at its first use, which costs more than thousands of uses save.
  z.config({ jitless: true });
  platform.preloadAddon?.('@photostructure/sqlite');
  return import('./daemon.ts');
}

/** A free lock is not proof enough: the file that a running daemon locked may have been removed. */
async function claim(lock: Lock, socket: string): Promise<boolean> {
  return lock.take() && !(await isListening(socket));
}

/** For a daemon started by a command that is about to stop the running one. It waits for the lock while that command runs. */
async function takeOver(lock: Lock, socket: string): Promise<boolean> {
  await loadDaemon();
  process.send?.('loaded', () => {});
  while (process.connected) {
    if (await claim(lock, socket)) return true;
    await sleep(LOCK_POLL_MS);
  }
  return false;
}

/** `entryFile` is what a keeper runs to start another daemon. */
export async function main(entryFile: string): Promise<void> {
  try {
    const problem = platform.cLibraryProblem?.();
    if (problem) throw new BerthError('launch_failed', problem);
    const paths = platform.pathsOf(process.env);
    platform.closeInheritedDescriptors();
    platform.ensureStateDirectory(paths.state);
    platform.ensurePrivateDirectory(paths.run);
    platform.liftSoftLimits();
    platform.shortenTimeSlice();
    const lock = platform.lockAt(`${paths.state}/daemon.lock`);
    if (!(await (process.argv[2] === '--successor' ? takeOver : claim)(lock, paths.socket))) {
      writeFileSync(2, 'A daemon is already running. Stop it first with: berth daemon stop\n');
      process.exit(EXIT_ALREADY_RUNNING);
    }
    if (!paths.env.BERTH_HOME) platform.noteMachine?.(paths.state);
    setInterval(() => lock.renew(), RENEW_MS);
    platform.leaveLoginNamespace();
    process.title = `berth-daemon ${paths.state}`;
    process.chdir('/');
    const { runDaemon } = await loadDaemon();
    await runDaemon(paths, entryFile);
    compileEagerly();
    tuneHeapForOutput();
  } catch (error) {
    // Whoever started the daemon shows this line.
    writeFileSync(2, `${BerthError.from(error).message}\n`);
    process.exit(1);
  }
}
