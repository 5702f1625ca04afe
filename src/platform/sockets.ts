// Unix sockets that only their owner can use.

import { chmodSync, lstatSync, mkdirSync, rmSync } from 'node:fs';
import type { Socket } from 'node:net';
import { BerthError } from '../protocol/errors.ts';
import { descriptorOf } from './direct-io.ts';
import { platform } from './index.ts';

/** The pid at the other end, if it belongs to this user. 0 if it is in a pid namespace that we cannot see. */
export function trustedPeer(socket: Socket): number | undefined {
  const { pid, uid } = platform.peerOf(descriptorOf(socket));
  return uid === process.getuid?.() ? pid : undefined;
}

export function ensurePrivateDirectory(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  const stats = lstatSync(path);
  if (!stats.isDirectory() || stats.uid !== process.getuid?.()) {
    throw new BerthError('unsafe_directory', `${path} is not a directory of your own. Remove it, or set BERTH_HOME.`);
  }
  if (stats.mode & 0o077) chmodSync(path, 0o700);
}

/** Only the holder of the socket's lock may call this: the file that it replaces could be a busy server's. */
export async function listenPrivately(path: string, listen: () => Promise<unknown>): Promise<void> {
  rmSync(path, { force: true });
  await listen();
  chmodSync(path, 0o600);
}
