// Loads a CommonJS bundle with V8's code cache, which Node 20 does not do by itself. Like Python's .pyc files, the cache
// lies beside the code, so only someone who can change the code can change it.

import { accessSync, constants, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { Script } from 'node:vm';
import { crc32 } from 'node:zlib';

const CHECKSUM_BYTES = 4;

/** V8 itself checks only its version, its flags and the source's length, and may crash on a damaged cache. */
function checksumOf(source: Buffer, code: Buffer): number {
  return crc32(code, crc32(source, crc32(`${process.version} ${process.platform} ${process.arch}`)));
}

function readCache(path: string, source: Buffer): Buffer | undefined {
  try {
    const stored = readFileSync(path);
    const code = stored.subarray(CHECKSUM_BYTES);
    return checksumOf(source, code) === stored.readUInt32BE() ? code : undefined;
  } catch {
    return undefined;
  }
}

/** A write that is cut short, or that races with another, leaves a file whose checksum is wrong. */
function writeCache(path: string, source: Buffer, code: Buffer): void {
  try {
    const checksum = Buffer.alloc(CHECKSUM_BYTES);
    checksum.writeUInt32BE(checksumOf(source, code));
    writeFileSync(path, Buffer.concat([checksum, code]));
  } catch {
    // On a full disk, the bundle is compiled at each start.
  }
}

function isWritable(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** V8 compiles a function at its first call, so a cache would otherwise lack all that has yet to run. */
function compileWhole(text: string, filename: string): Script {
  const { setFlagsFromString } = createRequire(filename)('node:v8') as typeof import('node:v8');
  setFlagsFromString('--no-lazy');
  try {
    return new Script(text, { filename });
  } finally {
    setFlagsFromString('--lazy');
  }
}

function compile(filename: string, task: string | undefined): Script {
  const cacheFile = task ? `${filename}.${task}.cache` : `${filename}.cache`;
  const source = readFileSync(filename);
  const text = `(function (module, exports, require, __filename, __dirname) {${source}\n})`;
  const cachedData = readCache(cacheFile, source);
  const cached = cachedData && new Script(text, { filename, cachedData });
  if (cached && !cached.cachedDataRejected) return cached;
  if (!isWritable(dirname(filename))) return cached ?? new Script(text, { filename });
  const script = task ? new Script(text, { filename }) : compileWhole(text, filename);
  const save = (): void => writeCache(cacheFile, source, script.createCachedData());
  if (task) process.once('exit', (code) => code === 0 && save());
  else save();
  return script;
}

/**
 * Returns the bundle's exports. Call it before V8's flags change, since a cache is valid for one set of flags.
 * A `task` has a cache of its own, which holds only what its first successful run needed, and so loads faster.
 */
export function loadBundle<Exports>(file: string, task?: string): Exports {
  const module = { exports: {} as Exports };
  compile(file, task).runInThisContext()(module, module.exports, createRequire(file), file, dirname(file));
  return module.exports;
}
