// Reads and writes an agent's files.

import { accessSync, constants, existsSync, lstatSync, readFileSync, rmdirSync, rmSync, statSync } from 'node:fs';
import { dirname, toNamespacedPath } from 'node:path';
import { Readable } from 'node:stream';
import { isWithin } from '../../common/host-paths.ts';
import { save } from '../atomic-file.ts';

const MAX_BYTES = 64 * 2 ** 20;

export function isLink(file: string): boolean {
  return lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
}

/** Undefined if there is no such file. A byte order mark is part of the text. */
export function readText(file: string): string | undefined {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats && isLink(file)) throw new Error('It is a link to a file that does not exist');
  if (!stats) return undefined;
  if (!stats.isFile()) throw new Error('It is not a regular file');
  if (stats.size > MAX_BYTES) throw new Error('It is larger than 64 MiB');
  const bytes = readFileSync(file);
  const text = bytes.toString();
  if (!bytes.equals(Buffer.from(text)) || text.includes('\0')) throw new Error('It is not UTF-8 text');
  return text;
}

/** Replacing a file needs no right to write to it, but one that is read-only is meant to stay as it is. */
export function assertWritable(file: string): void {
  if (!existsSync(file)) return;
  if ((statSync(file).mode & 0o222) === 0) throw new Error('It is read-only');
  accessSync(file, constants.W_OK);
}

export function writeText(file: string, text: string): Promise<void> {
  return save(Readable.from([text]), file);
}

/** Also removes the folders that this leaves empty, as long as they are within one of `made`. */
export function removeFile(file: string, made: string[]): void {
  rmSync(file);
  // On Windows, `mkdir` names what it has made with `\\?\` in front.
  const isOwn = (folder: string): boolean =>
    made.some((top) => isWithin(toNamespacedPath(folder), toNamespacedPath(top)));
  try {
    for (let folder = dirname(file); isOwn(folder); folder = dirname(folder)) rmdirSync(folder);
  } catch {
    // The folder has something else in it.
  }
}
