// Loads native libraries from copies. Windows can neither delete nor replace one that is loaded, and berth's processes
// outlive their installation. npm would leave the old files behind at one upgrade, and fail on them at the next.

import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, unlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { crc32 } from 'node:zlib';
import { copiesFolder } from './paths.ts';

function holds(path: string, bytes: Buffer): boolean {
  try {
    return readFileSync(path).equals(bytes);
  } catch {
    return false;
  }
}

/** A library that can be deleted is not loaded, so nobody needs the files beside it either. */
function removeOtherVersions(root: string, library: string, kept: string): void {
  for (const name of readdirSync(root).filter((one) => one.startsWith(`${library}-`) && one !== kept)) {
    try {
      unlinkSync(join(root, name, library));
      rmSync(join(root, name), { recursive: true });
    } catch {
      // It is tried again with the next version.
    }
  }
}

/** Returns the path of the copy. `companions` are the files that the library looks for beside itself. */
export function copyLibrary(file: string, companions: string[], root: string): string {
  const library = basename(file);
  const files = [library, ...companions].map((name) => ({ name, bytes: readFileSync(join(dirname(file), name)) }));
  const version = `${library}-${files.reduce((sum, { bytes }) => crc32(bytes, sum), 0).toString(16)}`;
  const missing = files.filter(({ name, bytes }) => !holds(join(root, version, name), bytes));
  if (missing.length > 0) {
    mkdirSync(join(root, version), { recursive: true });
    for (const { name } of missing) copyFileSync(join(dirname(file), name), join(root, version, name));
    removeOtherVersions(root, library, version);
  }
  return join(root, version, library);
}

export function loadFromCopy<Result>(file: string, companions: string[], load: (path: string) => Result): Result {
  try {
    return load(copyLibrary(file, companions, copiesFolder(process.env)));
  } catch {
    // A sandbox or a policy may forbid the copy.
    return load(file);
  }
}

/** Requires a package that has an addon. Later requires get the same module. */
export function requireFromCopy<Exports>(id: string): Exports {
  const { dlopen } = process;
  process.dlopen = (module, file) => loadFromCopy(file, [], (path) => dlopen(module, path));
  try {
    return createRequire(import.meta.filename)(id);
  } finally {
    process.dlopen = dlopen;
  }
}
