// Reports an error and fails the command if its output could not be written whole.

import { errorMonitor } from 'node:events';
import { writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import type { Writable } from 'node:stream';
import { codeOf, messageOf } from '../protocol/errors.ts';

/** Whether the reader, such as `head`, has closed the pipe. Windows may call that EOF. */
export function isReaderGone(error: unknown): boolean {
  return ['EPIPE', 'EOF'].includes(codeOf(error) ?? '');
}

/** Node writes to a file once, and drops what did not fit. Writing the rest raises the real error. */
function retryShortWrites(stream: Writable, fd: number): void {
  if (stream instanceof Socket) return;
  stream._write = (chunk: Buffer, _encoding, done): void => {
    try {
      writeFileSync(fd, chunk);
    } catch (error) {
      return done(error as Error);
    }
    done();
  };
}

/** An error on standard output ends the process, unless a verb replaces that listener. It is reported either way. */
export function guardOutput(): void {
  let failure: unknown;
  for (const stream of [process.stdout, process.stderr]) {
    retryShortWrites(stream, stream.fd);
    (stream as Writable).on(errorMonitor, (error) => {
      if (!isReaderGone(error)) failure ??= error;
    });
  }
  process.stdout.on('error', () => process.exit(0));
  process.stderr.on('error', () => {});
  process.on('exit', () => {
    if (!failure) return;
    process.exitCode = 1;
    process.stderr.write(`berth: The output cannot be written: ${messageOf(failure)}.\n`);
  });
}
