// Deletes a directory with all that is in it.

import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { WINDOWS_FOLDER } from './account.ts';

/** cmd's `rd` would expand a `%` in the path, and exits with 0 even if files are left. */
const SCRIPT = 'fs.promises.rm(process.argv[1], { recursive: true, force: true, maxRetries: 3 })';

export async function deleteTree(path: string): Promise<void> {
  await promisify(execFile)(process.execPath, ['-e', SCRIPT, path], {
    env: {},
    cwd: WINDOWS_FOLDER,
    windowsHide: true,
  });
}
