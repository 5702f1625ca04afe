// Deletes a directory with all that is in it.

import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { posixSystem } from './system.ts';

export async function deleteTree(path: string): Promise<void> {
  const run = (file: string, ...args: string[]): Promise<unknown> =>
    promisify(execFile)(file, args, { env: posixSystem.accountVariables(), cwd: '/' });
  await run('rm', '-rf', path).catch(async () => {
    // Some tools make their folders read-only.
    await run('find', path, '-type', 'd', '!', '-perm', '-700', '-exec', 'chmod', 'u+rwx', '{}', ';').catch(() => {});
    await run('rm', '-rf', path);
  });
}
