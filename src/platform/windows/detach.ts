// Starts berth's own long-lived processes. Node's `detached` would leave them in the job of whoever started them,
// and an ssh server ends its job at logout.

import { EventEmitter } from 'node:events';
import { parse } from 'node:path';
import type { EntryPoint } from '../../protocol/keeper.ts';
import { withLogFile } from '../log-file.ts';
import type { DetachedProcess } from '../platform.ts';
import { accountVariables, WINDOWS_FOLDER } from './account.ts';
import { quoteArgument } from './command-line.ts';
import { type CreatedProcess, createProcess } from './creation.ts';
import { mergeVariables } from './variables.ts';
import { whenSignalled } from './waits.ts';
import { apiCall, closeHandle, handleOf } from './win32.ts';

const setHandleFlags = apiCall('kernel32', 'int SetHandleInformation(intptr_t handle, uint32_t mask, uint32_t flags)');

const DETACHED_PROCESS = 0x8;
const CREATE_BREAKAWAY_FROM_JOB = 0x1000000;
const HANDLE_FLAG_INHERIT = 0x1;

function create({ file, args, env }: EntryPoint, log: number | undefined): CreatedProcess {
  // A process cannot change its title here, so it is started under the one that it would take.
  const title = `berth-${parse(args.find((word) => !word.startsWith('-')) ?? '').name}`;
  const line = [title, ...args].map(quoteArgument).join(' ');
  const errors = log === undefined ? undefined : handleOf(log);
  if (errors) setHandleFlags(errors, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  const creation = { file, line, env: mergeVariables(accountVariables(), env), cwd: WINDOWS_FOLDER, errors };
  try {
    return createProcess({ ...creation, flags: DETACHED_PROCESS | CREATE_BREAKAWAY_FROM_JOB });
  } catch {
    // A job may forbid leaving it, as that of a terminal does.
    return createProcess({ ...creation, flags: DETACHED_PROCESS });
  }
}

export function startDetached(entry: EntryPoint): DetachedProcess {
  const child: DetachedProcess = new EventEmitter();
  try {
    const { handle, pid } = withLogFile(entry.log, (log) => create(entry, log));
    whenSignalled(handle, () => {
      closeHandle(handle);
      child.emit('exit');
    });
    return Object.assign(child, { pid });
  } catch (error) {
    process.nextTick(() => child.emit('error', error));
    return child;
  }
}
