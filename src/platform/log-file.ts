// The file that a detached process writes its errors to.

import { closeSync, openSync } from 'node:fs';

/** `start` gets no descriptor if the file cannot be opened, since a full disk must not keep anything from starting. */
export function withLogFile<Result>(path: string, start: (fd: number | undefined) => Result): Result {
  let fd: number;
  try {
    fd = openSync(path, 'a', 0o600);
  } catch {
    return start(undefined);
  }
  try {
    return start(fd);
  } finally {
    closeSync(fd);
  }
}
