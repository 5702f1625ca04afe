// Nobody can reach a daemon whose socket was removed or replaced. It exits, and its keepers start another.

import { existsSync, statSync } from 'node:fs';
import { platform } from '../../platform/index.ts';
import type { Paths } from '../../protocol/paths.ts';

/** Call it once the daemon listens. It returns the check, which is run once a second. */
export function socketCheck(paths: Paths): () => void {
  const inode = (): number | undefined => statSync(paths.socket, { throwIfNoEntry: false })?.ino;
  const own = inode();
  return () => {
    if (inode() === own) return;
    try {
      if (existsSync(paths.state)) platform.ensurePrivateDirectory(paths.run);
    } finally {
      process.exit(1);
    }
  };
}
