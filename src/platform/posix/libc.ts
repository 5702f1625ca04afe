// The system calls that Node lacks.

import { closeSync, openSync, readdirSync } from 'node:fs';
import { getSystemErrorName, promisify } from 'node:util';
import koffi from 'koffi';

// The C library is already part of the process, whichever one it is.
const library = koffi.load(null);

type Call<Result> = (...args: unknown[]) => Result;

/** Looks the function up at its first call, so one that this OS lacks only matters if it is used. */
export function systemCall<Result = number>(signature: string): Call<Result> {
  let bound: Call<Result> | undefined;
  return (...args) => {
    bound ??= library.func(signature) as Call<Result>;
    return bound(...args);
  };
}

/** Like `systemCall`, but the call is made on another thread. */
export function blockingCall(signature: string): Call<Promise<unknown>> {
  let bound: Call<Promise<unknown>> | undefined;
  return (...args) => {
    bound ??= promisify(library.func(signature).async) as Call<Promise<unknown>>;
    return bound(...args);
  };
}

/** The address of one of the library's variables. */
export function addressOf(name: string): unknown {
  return library.symbol(name);
}

/** The error of the call that has just failed, in the form of Node's own. */
export function failure(call: string): Error {
  const code = getSystemErrorName(-koffi.errno());
  return Object.assign(new Error(`${code}: ${call} failed`), { code });
}

export const tcgetpgrp = systemCall('int tcgetpgrp(int fd)');
const fcntl = systemCall('int fcntl(int fd, int command, ...)');
const getsid = systemCall('int getsid(int pid)');
const getsockopt = systemCall('int getsockopt(int fd, int level, int name, void *value, void *length)');
const pipe = systemCall('int pipe(void *fds)');
const F_GETFD = 1;
const F_SETFD = 2;
const FD_CLOEXEC = 1;

export function closeOnExec(fd: number): void {
  fcntl(fd, F_SETFD, 'int', FD_CLOEXEC);
}

/** For a call that has failed without saying why. Throws EMFILE or ENFILE if that many cannot be opened. */
export function assertDescriptorsLeft(count: number): void {
  const opened: number[] = [];
  try {
    while (opened.length < count) opened.push(openSync('/dev/null', 'r'));
  } finally {
    for (const fd of opened) closeSync(fd);
  }
}

/** Node's own descriptors all close on exec, so any other is inherited. */
export function closeInheritedDescriptors(): void {
  for (const fd of readdirSync('/dev/fd').map(Number)) if (fd > 2 && fcntl(fd, F_GETFD) === 0) closeSync(fd);
}

export function openPipe(): { readEnd: number; writeEnd: number } {
  const ends = new Int32Array(2);
  if (pipe(ends) !== 0) throw new Error('no file descriptor is left');
  ends.forEach(closeOnExec);
  const [readEnd = -1, writeEnd = -1] = ends;
  return { readEnd, writeEnd };
}

export function sessionOf(pid: number): number {
  return pid > 0 ? getsid(pid) : -1;
}

export function readSocketOption(fd: number, level: number, name: number, words: number): Int32Array | undefined {
  const value = new Int32Array(words);
  return getsockopt(fd, level, name, value, Uint32Array.of(value.byteLength)) === 0 ? value : undefined;
}
