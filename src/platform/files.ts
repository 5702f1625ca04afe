// Reads files that may be gone at any moment.

import { readFileSync, readlinkSync } from 'node:fs';
import { isOutOfDescriptors } from '../protocol/errors.ts';

/** Node would make this object anew from the plain name, which is felt when thousands of files are read. */
const AS_TEXT = { encoding: 'utf8' } as const;

export function readOrEmpty(path: string): string {
  try {
    return readFileSync(path, AS_TEXT);
  } catch {
    return '';
  }
}

/** Like `readOrEmpty`, but does not take a lack of descriptors for a missing file. */
export function readUnlessGone(path: string): string {
  try {
    return readFileSync(path, AS_TEXT);
  } catch (error) {
    if (isOutOfDescriptors(error)) throw error;
    return '';
  }
}

export function linkOrEmpty(path: string): string {
  try {
    return readlinkSync(path);
  } catch {
    return '';
  }
}
