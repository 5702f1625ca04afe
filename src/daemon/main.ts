// Starts the daemon, unless one is running. The lock comes before the slow imports, so the loser of a race is gone at once.

import { mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { closeInheritedDescriptors } from '../platform/libc.ts';
import { tryLock } from '../platform/lock.ts';
import { ensurePrivateDirectory } from '../platform/sockets.ts';
import { messageOf } from '../protocol/errors.ts';
import { EXIT_ALREADY_RUNNING, resolvePaths } from '../protocol/paths.ts';

try {
  const account = {
    env: process.env,
    homeDirectory: homedir(),
    workingDirectory: process.cwd,
    uid: process.getuid?.() ?? 0,
  };
  const paths = resolvePaths(account);
  closeInheritedDescriptors();
  process.umask(0o077);
  mkdirSync(paths.state, { recursive: true });
  ensurePrivateDirectory(paths.run);
  if (!tryLock(`${paths.state}/daemon.lock`)) {
    writeFileSync(2, 'A daemon is already running. Stop it first with: berth daemon stop\n');
    process.exit(EXIT_ALREADY_RUNNING);
  }
  process.title = `berth-daemon ${paths.state}`;
  process.chdir('/');
  const { runDaemon } = await import('./daemon.ts');
  await runDaemon(paths, import.meta.filename);
} catch (error) {
  // Whoever started the daemon shows this line.
  writeFileSync(2, `${messageOf(error)}\n`);
  process.exit(1);
}
