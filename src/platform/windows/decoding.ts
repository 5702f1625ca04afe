// Turns what Windows answers about processes and sockets into values. Pure.

import { win32 } from 'node:path';
import { formatAddress } from '../ip-address.ts';
import { CONSTANTS, STRUCTS } from './abi.ts';

/** The Unix epoch as a FILETIME, which counts 100 ns from 1601. */
const UNIX_EPOCH = 116_444_736_000_000_000n;

export function toMilliseconds(fileTime: bigint): number {
  return Number((fileTime - UNIX_EPOCH) / 10_000n);
}

/** Reads a pointer, a handle or a size. */
export function wordAt(bytes: Buffer, at: number): number {
  return Number(bytes.readBigInt64LE(at));
}

/** Where the text of a UNICODE_STRING is. */
export function spanAt(bytes: Buffer, at: number): { address: number; length: number } {
  const { Buffer: address, Length: length } = STRUCTS.UNICODE_STRING;
  return { address: wordAt(bytes, at + address), length: bytes.readUInt16LE(at + length) };
}

/** Reads a UNICODE_STRING that points into the same answer, whose own address is `base`. */
function textAt(answer: Buffer, base: number, at: number): string {
  const { address, length } = spanAt(answer, at);
  return length === 0 ? '' : answer.toString('utf16le', address - base, address - base + length);
}

export function programName(path: string): string {
  return win32
    .basename(path)
    .toLowerCase()
    .replace(/\.exe$/, '');
}

/** Windows keeps a working directory with a backslash at its end, which only a root needs. */
export function trimDirectory(path: string): string {
  return win32.parse(path).root === path ? path : path.replace(/\\$/, '');
}

/** The block may be followed by what an earlier, longer one has left. */
export function decodeEnvironment(block: Buffer): string {
  return block.toString('utf16le').split('\0\0', 1)[0] ?? '';
}

/** The answer is the pid of a console host only if its low bits are 01. Otherwise the process has no console, and this is 0. */
export function decodeConsoleHost(answer: number): number {
  return answer % 4 === 1 ? answer - 1 : 0;
}

export interface ProcessRow {
  pid: number;
  /** The pid that its parent had, which may be another process's by now. */
  creator: number;
  /** A FILETIME. */
  startTime: bigint;
  name: string;
}

const { Ready, Running, Standby, Transition, DeferredReady, Waiting, PageIn, WrPageIn } = CONSTANTS;
const RUNNABLE_STATES: number[] = [Ready, Running, Standby, Transition, DeferredReady];
const DISK_WAITS: number[] = [PageIn, WrPageIn];

function isThreadRunnable(answer: Buffer, at: number): boolean {
  const { ThreadState, WaitReason } = STRUCTS.SYSTEM_THREAD_INFORMATION;
  const state = answer.readUInt32LE(at + ThreadState);
  return state === Waiting
    ? DISK_WAITS.includes(answer.readUInt32LE(at + WaitReason))
    : RUNNABLE_STATES.includes(state);
}

/** Leaves out the idle process, and those that have exited but are still held open: they have no threads. */
export function decodeProcessTable(answer: Buffer, base: number): (ProcessRow & { isRunnable: boolean })[] {
  const { SYSTEM_PROCESS_INFORMATION: layout, SYSTEM_THREAD_INFORMATION: thread } = STRUCTS;
  const rows = [];
  for (let at = 0, step = -1; step !== 0; at += step) {
    step = answer.readUInt32LE(at + layout.NextEntryOffset);
    const pid = wordAt(answer, at + layout.UniqueProcessId);
    const length = answer.readUInt32LE(at + layout.NumberOfThreads);
    if (pid === 0 || length === 0) continue;
    const threads = Array.from({ length }, (_, index) => at + layout.Threads + index * thread.size);
    rows.push({
      pid,
      creator: wordAt(answer, at + layout.InheritedFromUniqueProcessId),
      startTime: answer.readBigInt64LE(at + layout.CreateTime),
      name: programName(textAt(answer, base, at + layout.ImageName)),
      isRunnable: threads.some((start) => isThreadRunnable(answer, start)),
    });
  }
  return rows;
}

/** The names in an object directory. An empty entry follows the last. */
export function decodeObjectNames(answer: Buffer, base: number): string[] {
  const { size, Name } = STRUCTS.OBJECT_DIRECTORY_INFORMATION;
  const names = [];
  for (let at = Name; spanAt(answer, at).length > 0; at += size) names.push(textAt(answer, base, at));
  return names;
}

/** Undefined if the job has more members than the answer has room for. */
export function decodeJobMembers(answer: Buffer): number[] | undefined {
  const { NumberOfProcessIdsInList, ProcessIdList } = STRUCTS.JOBOBJECT_BASIC_PROCESS_ID_LIST;
  const length = answer.readUInt32LE(NumberOfProcessIdsInList);
  if (ProcessIdList + 8 * (length + 1) > answer.length) return undefined;
  return Array.from({ length }, (_, index) => wordAt(answer, ProcessIdList + 8 * index));
}

export interface TcpEnd {
  address: string;
  port: number;
}

export interface TcpRow {
  /** The process that bound or connected it. */
  pid: number;
  state: number;
  local: TcpEnd;
  remote: TcpEnd;
}

const { MIB_TCPROW_OWNER_PID: ROW_4, MIB_TCP6ROW_OWNER_PID: ROW_6 } = STRUCTS;
const IPV4 = { ...STRUCTS.MIB_TCPTABLE_OWNER_PID, ...ROW_4, local: ROW_4.dwLocalAddr, remote: ROW_4.dwRemoteAddr };
const IPV6 = { ...STRUCTS.MIB_TCP6TABLE_OWNER_PID, ...ROW_6, local: ROW_6.ucLocalAddr, remote: ROW_6.ucRemoteAddr };

export function decodeTcpTable(answer: Buffer, family: number): TcpRow[] {
  const [layout, addressBytes] = family === CONSTANTS.AF_INET ? [IPV4, 4] : [IPV6, 16];
  return Array.from({ length: answer.readUInt32LE(layout.dwNumEntries) }, (_, index) => {
    const row = answer.subarray(layout.table + index * layout.size);
    const end = (addressAt: number, portAt: number): TcpEnd => ({
      address: formatAddress(row.subarray(addressAt, addressAt + addressBytes)),
      port: row.readUInt16BE(portAt),
    });
    return {
      pid: row.readUInt32LE(layout.dwOwningPid),
      state: row.readUInt32LE(layout.dwState),
      local: end(layout.local, layout.dwLocalPort),
      remote: end(layout.remote, layout.dwRemotePort),
    };
  });
}
