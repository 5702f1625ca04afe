// The hooks as shells read them. They are loaded when the daemon starts and written to the run directory, so a running
// daemon's shells do not need the installation, which may have been removed or replaced.

import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { readOrEmpty } from '../../platform/files.ts';
import type { Paths } from '../../protocol/paths.ts';

const HOOKS = new Map(
  ['berth.bash', 'berth.zsh', 'zsh/.zshenv', 'berth.fish', 'berth.nu', 'berth.ps1'].map((name) => [
    name,
    readFileSync(new URL(`./hooks/${name}`, import.meta.url), 'utf8'),
  ]),
);

export function hooksFolder(paths: Paths): string {
  return `${paths.run}/hooks`;
}

/** A shell that reads the file meanwhile gets all of the old text or all of the new. */
export function replaceFile(path: string, text: string): void {
  writeFileSync(`${path}.new`, text, { mode: 0o600 });
  renameSync(`${path}.new`, path);
}

/** Call this before each use, since another version may have rewritten the files, or a cleaner removed them. */
export function writeHooks(paths: Paths): void {
  for (const [name, text] of HOOKS) {
    const path = `${hooksFolder(paths)}/${name}`;
    if (readOrEmpty(path) === text) continue;
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    replaceFile(path, text);
  }
}
