// The verb that has the system start the daemon. No terminal ends.

import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { printable } from '../../common/text.ts';
import type { Service } from '../../platform/service.ts';
import { BerthError } from '../../protocol/errors.ts';
import type { Invocation } from '../invocation.ts';
import { ownService } from '../own-service.ts';
import { stopDaemon } from '../stopping.ts';

const START_MS = 20_000;
const POLL_MS = 20;

async function untilListening({ local }: Invocation, { logAdvice }: Service): Promise<void> {
  for (const deadline = performance.now() + START_MS; performance.now() < deadline; await sleep(POLL_MS))
    if (await local.isListening()) return;
  throw new BerthError(
    'daemon_unreachable',
    `The service is installed, but its daemon did not answer. See: ${logAdvice}`,
  );
}

/** Returns a function that puts back what was there. */
function write({ file, text }: Service): () => void {
  const before = existsSync(file) ? readFileSync(file) : undefined;
  mkdirSync(dirname(file), { recursive: true });
  // launchd refuses a file that others may write.
  writeFileSync(file, text, { mode: 0o644 });
  return () => (before ? writeFileSync(file, before) : rmSync(file));
}

/** The service's daemon takes the place of the running one, which shows that it works. */
async function install(invocation: Invocation, service: Service): Promise<string> {
  const undo = write(service);
  const start = await service.enable().catch((error) => {
    undo();
    throw error;
  });
  await untilListening(invocation, service);
  return `Wrote ${printable(service.file)}\n${start}`;
}

async function remove(service: Service): Promise<string> {
  await service.disable(() => rmSync(service.file));
  return `Removed ${printable(service.file)}\nThe daemon now starts when a command needs it.`;
}

export async function service(invocation: Invocation, action: 'install' | 'remove'): Promise<void> {
  const { local } = invocation;
  const own = ownService(local.paths);
  const result = { file: own.file, installed: action === 'install' };
  if (action === 'remove' && !existsSync(own.file)) return invocation.report(result, 'No service is installed.');
  await own.assertAvailable();
  // launchd opens the log, but does not make its directory.
  mkdirSync(local.paths.state, { recursive: true, mode: 0o700 });
  const wasRunning = await stopDaemon(invocation);
  try {
    invocation.report(result, await (action === 'install' ? install(invocation, own) : remove(own)));
  } finally {
    // Without a daemon, programs wait once the keeper holds all the output that it may.
    if (wasRunning) await local.startDaemon();
  }
}
