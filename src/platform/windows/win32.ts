// Calls into Windows' own libraries. The command line bundles this on every system, so nothing loads before the first call.

import type Koffi from 'koffi';
import { requireFromCopy } from './addons.ts';

/** Declared as `intptr_t`. 0 or `INVALID_HANDLE` means none, depending on the call. */
export type Handle = number;
export const INVALID_HANDLE: Handle = -1;
/** Stands for the calling process, and needs no closing. */
export const CURRENT_PROCESS: Handle = -1;

type Call<Result> = (...args: unknown[]) => Result;
/** `node` is node.exe itself, which exports libuv. */
type Library = 'kernel32' | 'advapi32' | 'ntdll' | 'userenv' | 'iphlpapi' | 'node';

let loaded: typeof Koffi | undefined;

export function koffi(): typeof Koffi {
  loaded ??= requireFromCopy<typeof Koffi>('koffi');
  return loaded;
}

export function apiCall<Result = number>(library: Library, signature: string): Call<Result> {
  let bound: Call<Result> | undefined;
  return (...args) => {
    bound ??= koffi()
      .load(library === 'node' ? null : `${library}.dll`)
      .func(signature) as Call<Result>;
    return bound(...args);
  };
}

/** koffi keeps this value from one of its calls to the next, whatever Node does in between. */
export const lastError = apiCall('kernel32', 'uint32_t GetLastError()');
export const closeHandle = apiCall('kernel32', 'int CloseHandle(intptr_t handle)');
export const localFree = apiCall('kernel32', 'intptr_t LocalFree(intptr_t memory)');
export const openProcess = apiCall('kernel32', 'intptr_t OpenProcess(uint32_t access, int inherit, uint32_t pid)');

/** Node's descriptors belong to its own copy of the C library, so only libuv can convert them. */
export const handleOf = apiCall('node', 'intptr_t uv_get_osfhandle(int fd)');
export const descriptorFor = apiCall('node', 'int uv_open_osfhandle(intptr_t handle)');
const translateError = apiCall('node', 'int uv_translate_sys_error(int error)');
const errorName = apiCall<string>('node', 'const char *uv_err_name(int error)');

/** The error of the call that has just failed, in the form of Node's own. */
export function failure(call: string, error = lastError()): Error {
  const code = errorName(translateError(error));
  return Object.assign(new Error(`${code}: ${call} failed with Windows error ${error}`), { code, syscall: call });
}

/** Returns the pointer or handle that `call` writes to its argument. */
export function output(call: (target: BigInt64Array) => unknown): number {
  const target = new BigInt64Array(1);
  call(target);
  return Number(target[0]);
}

/** Closes the handle afterwards. The result is undefined if there is no handle. */
export function withHandle<Result>(handle: Handle, use: (handle: Handle) => Result): Result | undefined {
  if (handle === 0 || handle === INVALID_HANDLE) return undefined;
  try {
    return use(handle);
  } finally {
    closeHandle(handle);
  }
}

const stringLength = apiCall('kernel32', 'int lstrlenW(intptr_t text)');

/** Reads a string that ends with a NUL, in this process's memory. */
export function stringAt(address: number): string {
  const length = stringLength(address);
  return length === 0 ? '' : Buffer.from(koffi().view(BigInt(address), 2 * length)).toString('utf16le');
}

/** Reads and frees a string that `call` allocates. `name` is the call's, for the error. */
export function allocatedString(name: string, call: (target: BigInt64Array) => unknown): string {
  const address = output(call);
  if (address === 0) throw failure(name);
  const text = stringAt(address);
  localFree(address);
  return text;
}
