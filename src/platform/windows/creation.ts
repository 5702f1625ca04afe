// Creates a process in ways that Node has no option for.

import type { Variables } from '../platform.ts';
import { variableList } from './variables.ts';
import { apiCall, closeHandle, failure, type Handle } from './win32.ts';

const createProcessW = apiCall(
  'kernel32',
  'int CreateProcessW(str16 file, void *line, void *processAttributes, void *threadAttributes, int inherits, uint32_t flags, void *env, str16 cwd, void *startup, void *created)',
);
const resumeThread = apiCall('kernel32', 'uint32_t ResumeThread(intptr_t thread)');
const terminate = apiCall('kernel32', 'int TerminateProcess(intptr_t process, uint32_t code)');

const CREATE_SUSPENDED = 0x4;
const CREATE_UNICODE_ENVIRONMENT = 0x400;
const EXTENDED_STARTUPINFO_PRESENT = 0x80000;
const STARTF_USESTDHANDLES = 0x100;
const STARTUPINFOW = { size: 104, dwFlags: 60, hStdError: 96 };
const STARTUPINFOEXW = { size: 112, lpAttributeList: 104 };

export interface Creation {
  /** Without it, the program is the first word of the line. */
  file?: string;
  line: string;
  env: Variables;
  cwd: string;
  flags?: number;
  /** An inheritable handle for its standard error. It gets no other standard handle of this process. */
  errors?: Handle;
  /** The address of a list of attributes. */
  attributes?: number;
  /** Called before the process runs. If it throws, the process never does. */
  prepare?(process: Handle): void;
}

/** The caller closes the handle. */
export interface CreatedProcess {
  handle: Handle;
  pid: number;
}

const wide = (text: string): Buffer => Buffer.from(`${text}\0`, 'utf16le');

export function createProcess({
  file,
  line,
  env,
  cwd,
  flags = 0,
  errors = 0,
  attributes = 0,
  prepare,
}: Creation): CreatedProcess {
  const startup = Buffer.alloc(STARTUPINFOEXW.size);
  startup.writeUInt32LE(attributes ? STARTUPINFOEXW.size : STARTUPINFOW.size);
  startup.writeUInt32LE(STARTF_USESTDHANDLES, STARTUPINFOW.dwFlags);
  startup.writeBigInt64LE(BigInt(errors), STARTUPINFOW.hStdError);
  startup.writeBigInt64LE(BigInt(attributes), STARTUPINFOEXW.lpAttributeList);
  const allFlags = flags | CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT | (attributes && EXTENDED_STARTUPINFO_PRESENT);
  const block = wide(`${variableList(env).join('\0')}\0`);
  const created = Buffer.alloc(24);
  if (!createProcessW(file ?? null, wide(line), null, null, errors ? 1 : 0, allFlags, block, cwd, startup, created))
    throw failure('CreateProcess');
  const [handle, thread] = [Number(created.readBigInt64LE(0)), created.readBigInt64LE(8)];
  try {
    prepare?.(handle);
    resumeThread(thread);
    return { handle, pid: created.readUInt32LE(16) };
  } catch (error) {
    terminate(handle, 1);
    closeHandle(handle);
    throw error;
  } finally {
    closeHandle(thread);
  }
}
