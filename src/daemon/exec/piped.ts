// The program of an `exec --no-tty` terminal: `piped.js PROGRAM ARG…`. It runs that on pipes, shows what comes out,
// and reports each stream's own bytes in marks. So the command outlives the daemon, like any other.

import { spawn } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { constants } from 'node:os';
import { MARK } from '../../screen/context.ts';

const { BERTH_NONCE_FILE: file = '', ...env } = process.env;
const nonce = readFileSync(file, 'utf8').trim();
rmSync(file);
/** For a background job that keeps the pipes open. */
const EXIT_GRACE_MS = 200;

const [program = '', ...args] = process.argv.slice(2);
const child = spawn(program, args, { env, stdio: ['ignore', 'pipe', 'pipe'] });
for (const stream of ['stdout', 'stderr'] as const) {
  child[stream].on('data', (bytes: Buffer) => {
    const shown = bytes.toString().replace(/\x1b\[[0-?]*[@-~]|[\x1b\x80-\x9f]/g, '');
    process.stdout.write(`\x1b]${MARK};${nonce};${stream};${bytes.toString('base64')}\x07${shown}`);
  });
}

function finish(): void {
  const { signalCode, exitCode } = child;
  // Node has its own use for these two, so they can only be told as a shell would tell them.
  if (signalCode && signalCode !== 'SIGUSR1' && signalCode !== 'SIGPIPE') process.kill(process.pid, signalCode);
  process.exit(signalCode ? 128 + constants.signals[signalCode] : (exitCode ?? 1));
}
// Writing to a tty blocks, so a timer alone could fire with output still in the pipes.
child.on('close', finish).on('exit', () => setTimeout(() => setImmediate(finish), EXIT_GRACE_MS));
