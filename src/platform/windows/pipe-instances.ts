// Makes the serving end of a named pipe that only this user can open.

import { randomBytes } from 'node:crypto';
import { KiB } from '../../common/bytes.ts';
import { PIPE_PREFIX } from './pipes.ts';
import { privateAttributes } from './security.ts';
import { apiCall, failure, type Handle, INVALID_HANDLE } from './win32.ts';

const createNamedPipe = apiCall(
  'kernel32',
  'intptr_t CreateNamedPipeW(str16 name, uint32_t openMode, uint32_t mode, uint32_t instances, uint32_t outBytes, uint32_t inBytes, uint32_t ms, void *attributes)',
);

export const FILE_FLAG_FIRST_PIPE_INSTANCE = 0x80000;
const PIPE_ACCESS_DUPLEX = 0x3;
const PIPE_REJECT_REMOTE_CLIENTS = 0x8;
const PIPE_UNLIMITED_INSTANCES = 255;
const BUFFER_BYTES = 64 * KiB;

/** All users share the names of pipes, so it is one that nobody can take first. */
export function newPipeName(): string {
  return `${PIPE_PREFIX}berth-${randomBytes(16).toString('hex')}`;
}

export function createInstance(name: string, flags: number): Handle {
  const pipe = createNamedPipe(
    name,
    PIPE_ACCESS_DUPLEX | flags,
    PIPE_REJECT_REMOTE_CLIENTS,
    PIPE_UNLIMITED_INSTANCES,
    BUFFER_BYTES,
    BUFFER_BYTES,
    0,
    privateAttributes(),
  );
  if (pipe === INVALID_HANDLE) throw failure('CreateNamedPipe');
  return pipe;
}
