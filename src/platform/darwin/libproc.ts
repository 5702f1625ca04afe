// Asks the kernel about processes, through sysctl and libproc. Both are part of libSystem. None of these calls is
// variadic or takes a `struct stat`, so each has one symbol and one convention on x86_64 and arm64.
//
// Anyone may read a process's `kinfo_proc` and path. All else is refused for another user's process.

import { failure, systemCall } from '../posix/libc.ts';
import { CONSTANTS, STRUCTS } from './abi.ts';
import type { Invocation, ProcessInfo, SocketInfo } from './decoding.ts';
import { decodeDescriptors, decodeInvocation, decodeProcess, decodeSocket, stringAt } from './decoding.ts';

const sysctl = systemCall('int sysctl(void *name, uint32_t count, void *old, void *oldSize, void *value, size_t size)');
const listPids = systemCall('int proc_listpids(uint32_t type, uint32_t id, void *buffer, int size)');
const pidInfo = systemCall('int proc_pidinfo(int pid, int flavor, uint64_t argument, void *buffer, int size)');
const pidFdInfo = systemCall('int proc_pidfdinfo(int pid, int fd, int flavor, void *buffer, int size)');
const pidPath = systemCall('int proc_pidpath(int pid, void *buffer, uint32_t size)');

/** Holds each answer until the next call. */
let scratch = Buffer.alloc(0);
const MIN_SCRATCH_BYTES = 16384;
let maxArgumentBytes: number | undefined;

function borrow(size: number): Buffer {
  if (scratch.length < size) scratch = Buffer.alloc(Math.max(size, MIN_SCRATCH_BYTES));
  return scratch.subarray(0, size);
}

function readKernel(name: number[], maxSize: number): Buffer | undefined {
  const [buffer, size] = [borrow(maxSize), BigUint64Array.of(BigInt(maxSize))];
  const result = sysctl(Int32Array.of(CONSTANTS.CTL_KERN, ...name), 1 + name.length, buffer, size, null, 0);
  return result === 0 ? buffer.subarray(0, Number(size[0])) : undefined;
}

function readKernelOrThrow(name: number[], maxSize: number): Buffer {
  const bytes = readKernel(name, maxSize);
  if (!bytes) throw failure('sysctl');
  return bytes;
}

/** libproc returns the length that it has written, and 0 for any error. */
function readStruct(size: number, call: (buffer: Buffer, size: number) => number): Buffer | undefined {
  const buffer = borrow(size);
  return call(buffer, size) === size ? buffer : undefined;
}

/** libproc cuts a list short without a word, so one that fills the buffer is read again. */
function readList(call: (buffer: Buffer, size: number) => number): Buffer {
  for (let size = MIN_SCRATCH_BYTES; ; size *= 4) {
    const buffer = borrow(size);
    const length = call(buffer, size);
    if (length < size) return buffer.subarray(0, Math.max(0, length));
  }
}

function pidsOf(type: number, id: number): number[] {
  const list = readList((...into) => listPids(type, id, ...into));
  return Array.from(new Int32Array(list.buffer, list.byteOffset, list.length / 4)).filter((pid) => pid > 0);
}

export const allPids = (): number[] => pidsOf(CONSTANTS.PROC_ALL_PIDS, 0);
export const childPidsOf = (pid: number): number[] => pidsOf(CONSTANTS.PROC_PPID_ONLY, pid);
export const pidsInGroup = (group: number): number[] => pidsOf(CONSTANTS.PROC_PGRP_ONLY, group);

/** Undefined if it has ended. The kernel, whose pid is 0, does not count as a process. */
export function infoOf(pid: number): ProcessInfo | undefined {
  if (pid <= 0) return undefined;
  const bytes = readKernelOrThrow([CONSTANTS.KERN_PROC, CONSTANTS.KERN_PROC_PID, pid], STRUCTS.kinfo_proc.size);
  const info = bytes.length > 0 ? decodeProcess(bytes) : undefined;
  return info?.isZombie ? undefined : info;
}

/** The buffer has the largest size allowed, since one that is too short gets the end of the text and no error. */
export function invocationOf(pid: number): Invocation | undefined {
  maxArgumentBytes ??= readKernelOrThrow([CONSTANTS.KERN_ARGMAX], 4).readInt32LE();
  const bytes = readKernel([CONSTANTS.KERN_PROCARGS2, pid], maxArgumentBytes);
  return bytes && decodeInvocation(bytes);
}

export function executableOf(pid: number): string | undefined {
  const buffer = borrow(CONSTANTS.PROC_PIDPATHINFO_MAXSIZE);
  return pidPath(pid, buffer, buffer.length) > 0 ? stringAt(buffer, 0) : undefined;
}

export function workingDirectoryOf(pid: number): string | undefined {
  const at = STRUCTS.proc_vnodepathinfo;
  const bytes = readStruct(at.size, (...into) => pidInfo(pid, CONSTANTS.PROC_PIDVNODEPATHINFO, 0, ...into));
  return (bytes && stringAt(bytes, at['pvi_cdir.vip_path'])) || undefined;
}

/** Only threads tell. The state of a process is SRUN while it sleeps too. */
export function hasRunningThread(pid: number): boolean {
  const at = STRUCTS.proc_taskinfo;
  const bytes = readStruct(at.size, (...into) => pidInfo(pid, CONSTANTS.PROC_PIDTASKINFO, 0, ...into));
  return bytes !== undefined && bytes.readInt32LE(at.pti_numrunning) > 0;
}

function descriptorsOf(pid: number, type: number): number[] {
  const list = readList((...into) => pidInfo(pid, CONSTANTS.PROC_PIDLISTFDS, 0, ...into));
  return decodeDescriptors(list, type);
}

export function openFilesOf(pid: number): string[] {
  const at = STRUCTS.vnode_fdinfowithpath;
  return descriptorsOf(pid, CONSTANTS.PROX_FDTYPE_VNODE).flatMap((fd) => {
    const bytes = readStruct(at.size, (...into) => pidFdInfo(pid, fd, CONSTANTS.PROC_PIDFDVNODEPATHINFO, ...into));
    return (bytes && stringAt(bytes, at['pvip.vip_path'])) || [];
  });
}

export function socketsOf(pid: number): SocketInfo[] {
  const { size } = STRUCTS.socket_fdinfo;
  return descriptorsOf(pid, CONSTANTS.PROX_FDTYPE_SOCKET).flatMap((fd) => {
    const bytes = readStruct(size, (...into) => pidFdInfo(pid, fd, CONSTANTS.PROC_PIDFDSOCKETINFO, ...into));
    return (bytes && decodeSocket(bytes)) ?? [];
  });
}
