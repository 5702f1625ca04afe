// The PTY library is built for glibc only. Under musl it is reported to crash, which would happen at the first terminal.

import { readOrEmpty } from '../files.ts';

/** `maps` lists the files of a process. A machine may have both libraries, so only the one that is loaded counts. */
export function cLibraryProblem(maps = readOrEmpty('/proc/self/maps')): string | undefined {
  if (!/\/(ld-musl-[^/]+\.so\.1|[^/\n]*musl[^/\n]*\/(lib\/)?libc\.so)$/m.test(maps)) return undefined;
  return "berth's PTY library needs glibc, and this Node is built on musl, as on Alpine. Use a system with glibc, such as the node:slim image in place of node:alpine.";
}
