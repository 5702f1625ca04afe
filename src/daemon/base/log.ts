// The daemon's own log. It goes to standard error, which is the log file unless the daemon runs in the foreground.
// It never holds a program's output.

import { statSync, truncateSync } from 'node:fs';
import { type Logger, pino } from 'pino';
import { MiB } from '../../common/bytes.ts';
import { maskJsonLine } from '../../common/credentials.ts';

const MAX_LOG_BYTES = 8 * MiB;

export function openLog(): Logger {
  const destination = pino.destination({ fd: 2, sync: true, maxLength: MiB });
  destination.on('error', () => {});
  const hooks = { streamWrite: maskJsonLine };
  return pino({ base: { pid: process.pid }, hooks, timestamp: pino.stdTimeFunctions.isoTime }, destination);
}

export function trimLog(path: string): void {
  if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES) truncateSync(path);
}
