// Replaces the running daemon with one of this installation. No terminal ends.

import { setTimeout as sleep } from 'node:timers/promises';
import { resourcesOf } from '../platform/resources.ts';
import { BerthError } from '../protocol/errors.ts';
import { KEEPER_VERSION } from '../protocol/keeper.ts';
import type { DaemonStatus } from '../protocol/schemas.ts';
import { API_PREFIX, VERSION } from '../protocol/version.ts';
import { descriptorLimitError } from './descriptor-limit.ts';
import { DAEMON_FILE, type LocalTransport } from './local.ts';
import { isStale, restrictsOpener } from './staleness.ts';

/** If the daemon answers more slowly than this, the check is left to the next command. */
const CHECK_MS = 2000;
const TAKE_OVER_MS = 60_000;
const POLL_MS = 20;
const MAX_ATTEMPTS = 3;

/** Asks once, and starts no daemon. Returns undefined if there is no answer, and throws a BerthError on a refusal. */
async function ask<T>(
  local: LocalTransport,
  route: string,
  ms: number,
  method: 'GET' | 'POST' = 'GET',
): Promise<T | undefined> {
  try {
    const response = await local.request({ method, path: API_PREFIX + route, silenceMs: ms });
    let text = '';
    for await (const piece of response?.body ?? []) text += piece;
    const value = JSON.parse(text);
    if (value.error) throw new BerthError(value.error.code, value.error.message);
    return value;
  } catch (error) {
    if (error instanceof BerthError) throw error;
    return undefined;
  }
}

/** The successor loads and waits for the lock before the old daemon stops, so no other daemon can come between. */
async function takeOver(local: LocalTransport, old: DaemonStatus, isAcceptable: StatusCheck): Promise<DaemonStatus> {
  const successor = await local.startSuccessor();
  try {
    let isStopped = false;
    for (const deadline = performance.now() + TAKE_OVER_MS; performance.now() < deadline; await sleep(POLL_MS)) {
      const now = await ask<DaemonStatus>(local, '/status', TAKE_OVER_MS);
      if (now && now.daemon.startedAt !== old.daemon.startedAt && (isStopped || isAcceptable(now))) return now;
      if (now && !isStopped) await ask(local, '/daemon/stop', TAKE_OVER_MS, 'POST');
      isStopped = true;
      successor.assertAlive();
    }
    throw new BerthError(
      'daemon_unreachable',
      `The daemon (pid ${old.daemon.pid}) was not replaced in time. See ${local.paths.log}.`,
    );
  } finally {
    successor.release();
  }
}

type StatusCheck = (status: DaemonStatus) => boolean;

async function replace(local: LocalTransport, old: DaemonStatus, isAcceptable: StatusCheck): Promise<void> {
  let current = old;
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    current = await takeOver(local, current, isAcceptable);
    if (isAcceptable(current)) return;
  }
  const { version, build } = current;
  throw new BerthError(
    'daemon_unreachable',
    `Another daemon came up in place of this build's: version ${version}${build ? `, from ${build.file}` : ''}. Stop whatever keeps starting it, such as a service, and run: berth daemon restart`,
  );
}

export function isOwnBuild({ build }: DaemonStatus): boolean {
  return Boolean(build?.intact && build.file === DAEMON_FILE && build.node === process.execPath);
}

/** Fails unless the daemon that comes up is this build, on this Node. */
export function restartDaemon(local: LocalTransport, old: DaemonStatus): Promise<void> {
  return replace(local, old, isOwnBuild);
}

/** A daemon that a supervisor runs has its limits on purpose, so it never counts as too restricted. */
function isTooRestricted({ version, build, daemon, keepers }: DaemonStatus): boolean {
  const [theirs, own] = [resourcesOf(daemon.pid), resourcesOf(process.pid)];
  if (version !== VERSION || build?.foreground || !theirs || !own) return false;
  const usable = keepers.filter((keeper) => keeper.reachable && keeper.version === KEEPER_VERSION);
  return restrictsOpener(theirs, () => usable.flatMap(({ pid }) => resourcesOf(pid) ?? []), own);
}

/** Runs before a command. `opens` says that the command may open a terminal, which must get its niceness and limits. */
export async function replaceIfStale(local: LocalTransport, opens: boolean): Promise<void> {
  const isAcceptable: StatusCheck = (status) => !isStale(status, VERSION) && !(opens && isTooRestricted(status));
  // The command's own request reports any refusal.
  const status = await ask<DaemonStatus>(local, '/status', CHECK_MS).catch(() => undefined);
  // Without a free descriptor, the daemon might neither accept nor refuse the command's own connection.
  const limitError = status ? undefined : descriptorLimitError(local.paths);
  if (limitError) throw limitError;
  if (!status || isAcceptable(status)) return;
  const caller = await ask<{ scope: string }>(local, '/whoami', CHECK_MS).catch(() => undefined);
  if (caller?.scope === 'owner') await replace(local, status, isAcceptable);
}
