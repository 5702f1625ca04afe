// Starts berth's own long-lived processes. Node's `detached` would leave them in the job of whoever started them,
// and an ssh server ends its job at logout.

import { EventEmitter } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { parse } from 'node:path';
import type { EntryPoint } from '../../protocol/keeper.ts';
import type { DetachedProcess } from '../platform.ts';
import { accountVariables, WINDOWS_FOLDER } from './account.ts';
import { quoteArgument } from './command-line.ts';
import { mergeVariables, variableList } from './variables.ts';
import { whenSignalled } from './waits.ts';
import { apiCall, closeHandle, failure, type Handle, handleOf } from './win32.ts';

const createProcess = apiCall(
  'kernel32',
  'int CreateProcessW(str16 file, void *line, void *processAttributes, void *threadAttributes, int inherits, uint32_t flags, void *env, str16 cwd, void *startup, void *created)',
);
const setHandleFlags = apiCall('kernel32', 'int SetHandleInformation(intptr_t handle, uint32_t mask, uint32_t flags)');

const DETACHED_PROCESS = 0x8;
const CREATE_UNICODE_ENVIRONMENT = 0x400;
const CREATE_BREAKAWAY_FROM_JOB = 0x1000000;
const HANDLE_FLAG_INHERIT = 0x1;
const STARTF_USESTDHANDLES = 0x100;
const STARTUPINFOW = { size: 104, dwFlags: 60, hStdError: 96 };

const wide = (text: string): Buffer => Buffer.from(`${text}\0`, 'utf16le');

function startupInfo(errors: number | undefined): Buffer {
  const startup = Buffer.alloc(STARTUPINFOW.size);
  startup.writeUInt32LE(STARTUPINFOW.size);
  if (errors === undefined) return startup;
  setHandleFlags(handleOf(errors), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  startup.writeUInt32LE(STARTF_USESTDHANDLES, STARTUPINFOW.dwFlags);
  startup.writeBigInt64LE(BigInt(handleOf(errors)), STARTUPINFOW.hStdError);
  return startup;
}

function create({ file, args, env }: EntryPoint, errors: number | undefined): { handle: Handle; pid: number } {
  // A process cannot change its title here, so it is started under the one that it would take.
  const title = `berth-${parse(args.find((word) => !word.startsWith('-')) ?? '').name}`;
  const line = [title, ...args].map(quoteArgument).join(' ');
  const block = wide(`${variableList(mergeVariables(accountVariables(), env)).join('\0')}\0`);
  const created = Buffer.alloc(24);
  const start = (extra: number): number => {
    const flags = DETACHED_PROCESS | CREATE_UNICODE_ENVIRONMENT | extra;
    return createProcess(file, wide(line), null, null, 1, flags, block, WINDOWS_FOLDER, startupInfo(errors), created);
  };
  // A job may forbid leaving it, as that of a terminal does.
  if (!start(CREATE_BREAKAWAY_FROM_JOB) && !start(0)) throw failure('CreateProcess');
  closeHandle(created.readBigInt64LE(8));
  return { handle: Number(created.readBigInt64LE(0)), pid: created.readUInt32LE(16) };
}

export function startDetached(entry: EntryPoint): DetachedProcess {
  const child: DetachedProcess = new EventEmitter();
  let errors: number | undefined;
  try {
    errors = openSync(entry.log, 'a');
  } catch {
    // A full disk must not keep it from starting.
  }
  try {
    const { handle, pid } = create(entry, errors);
    whenSignalled(handle, () => {
      closeHandle(handle);
      child.emit('exit');
    });
    return Object.assign(child, { pid });
  } catch (error) {
    process.nextTick(() => child.emit('error', error));
    return child;
  } finally {
    if (errors !== undefined) closeSync(errors);
  }
}
