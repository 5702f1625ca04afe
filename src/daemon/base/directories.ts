// Checks on the paths that callers name, and on where terminals are.

import { resolve } from 'node:path';
import { isWithin, shareOf } from '../../common/host-paths.ts';
import { system } from '../../platform/system.ts';
import { BerthError } from '../../protocol/errors.ts';

/** Whether a terminal was opened inside `root`, although its workspace is a parent of `root`. */
export function isOpenedIn(terminal: { workspace: string; cwd: string } | undefined, root?: string | null): boolean {
  if (!terminal || !root || root === terminal.workspace) return false;
  return isWithin(root, terminal.workspace) && isWithin(terminal.cwd, root);
}

/** A request may hold another system's path, so that a gateway can pass it on. Here that would be taken as relative. */
export function assertOwnPath(path: string): void {
  if (system.isAbsolute(path)) return;
  const { HOME } = system.accountVariables();
  throw new BerthError('bad_directory', `${path} is not an absolute path on this host, as ${HOME} is.`);
}

/** Merely to look at a share signs the user in to its server. So a caller with a fence may name only that fence's share. */
export function isOnOtherShare(path: string, fence: string | null): boolean {
  const share = shareOf(resolve(path));
  return fence !== null && share !== undefined && share !== shareOf(fence);
}
