// Unix sockets that only their owner can use.

import { once } from 'node:events';
import { chmodSync, lstatSync, mkdirSync, rmSync, statSync } from 'node:fs';
import type { Server } from 'node:net';
import { BerthError } from '../../protocol/errors.ts';
import type { Paths } from '../../protocol/paths.ts';

export function ensurePrivateDirectory(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  const stats = lstatSync(path);
  if (!stats.isDirectory() || stats.uid !== process.getuid?.()) {
    throw new BerthError('unsafe_directory', `${path} is not a directory of your own. Remove it, or set BERTH_HOME.`);
  }
  if (stats.mode & 0o077) chmodSync(path, 0o700);
}

export async function listenPrivately(server: Server, path: string): Promise<void> {
  rmSync(path, { force: true });
  await once(server.listen(path), 'listening');
  chmodSync(path, 0o600);
}

export function accessProblemOf({ run, socket }: Paths): string | undefined {
  const isShared = [run, socket].some((path) => statSync(path).mode & 0o077);
  return isShared ? `others can reach ${run}. Run: chmod -R go= ${run}` : undefined;
}
