// Tells whether a program is installed.

import { accessSync } from 'node:fs';

/** `existsSync` misses the aliases of apps from the Store, such as pwsh, python and winget, since it cannot follow them. */
export function isInstalled(file: string): boolean {
  try {
    accessSync(file);
    return true;
  } catch {
    return false;
  }
}
