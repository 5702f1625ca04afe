// Stops the daemon, and waits for berth's processes to go.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Invocation } from './invocation.ts';

/** A process that has exited keeps its pid until it is reaped, and some containers never reap. */
const GONE_MS = 3000;

function exists(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch {
    return false;
  }
}

export async function untilGone(pids: number[]): Promise<void> {
  for (const deadline = performance.now() + GONE_MS; pids.some(exists) && performance.now() < deadline; )
    await sleep(10);
}

/** Returns false if none was running. */
export async function stopDaemon({ client, transport }: Invocation): Promise<boolean> {
  if (!(await transport.isListening())) return false;
  await untilGone([(await client.stopDaemon()).daemon.pid]);
  return true;
}
