// Named pipes in the place of Unix sockets. Where a socket would be, a file holds the name of the pipe.

import { closeSync, readFileSync } from 'node:fs';
import { Socket, type SocketConstructorOpts } from 'node:net';
import { BerthError } from '../../protocol/errors.ts';
import { descriptorOf } from '../direct-io.ts';
import { ownAccount, ownerOf } from './security.ts';
import {
  apiCall,
  closeHandle,
  descriptorFor,
  failure,
  type Handle,
  handleOf,
  INVALID_HANDLE,
  lastError,
} from './win32.ts';

const createFile = apiCall(
  'kernel32',
  'intptr_t CreateFileW(str16 name, uint32_t access, uint32_t sharing, void *attributes, uint32_t creation, uint32_t flags, intptr_t model)',
);
const waitForPipe = apiCall('kernel32', 'int WaitNamedPipeW(str16 name, uint32_t ms)');
const getPipeInfo = apiCall(
  'kernel32',
  'int GetNamedPipeInfo(intptr_t pipe, void *flags, void *outBytes, void *inBytes, void *instances)',
);
const getClientPid = apiCall('kernel32', 'int GetNamedPipeClientProcessId(intptr_t pipe, void *pid)');
const getServerPid = apiCall('kernel32', 'int GetNamedPipeServerProcessId(intptr_t pipe, void *pid)');

export const PIPE_PREFIX = '\\\\.\\pipe\\';
export const FILE_FLAG_OVERLAPPED = 0x40000000;
const GENERIC_READ = 0x80000000;
const GENERIC_WRITE = 0x40000000;
const OPEN_EXISTING = 3;
/** With these two, a server can learn who calls, but cannot act as the caller. */
const SECURITY_SQOS_PRESENT = 0x100000;
const SECURITY_IDENTIFICATION = 0x10000;
const PIPE_SERVER_END = 0x1;
const ERROR_PIPE_BUSY = 231;
/** The wait for a server whose backlog is full. It blocks, so it is short. */
const BUSY_MS = 500;

/** It takes the handle over, also if it throws. */
export function socketOn(pipe: Handle, options: SocketConstructorOpts & { onread?: unknown } = {}): Socket {
  const fd = descriptorFor(pipe);
  try {
    return new Socket({ fd, readable: true, writable: true, ...options });
  } catch (error) {
    if (fd < 0) closeHandle(pipe);
    else closeSync(fd);
    throw error;
  }
}

export function openPipeNamed(name: string): Handle {
  const flags = FILE_FLAG_OVERLAPPED | SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION;
  for (const deadline = performance.now() + BUSY_MS; performance.now() < deadline; waitForPipe(name, BUSY_MS)) {
    const pipe = createFile(name, GENERIC_READ + GENERIC_WRITE, 0, null, OPEN_EXISTING, flags, 0);
    if (pipe !== INVALID_HANDLE) return pipe;
    if (lastError() !== ERROR_PIPE_BUSY) throw failure('CreateFile');
  }
  throw Object.assign(new Error(`${name} is busy`), { code: 'EAGAIN' });
}

/** Once its server has died, anyone can take a pipe's name. Nothing is sent to a pipe that is not this user's. */
function openOwnPipe(path: string): Handle {
  const name = readFileSync(path, 'utf8');
  const refusal = Object.assign(new Error(`${path} names no pipe of yours`), { code: 'ECONNREFUSED' });
  if (!name.startsWith(PIPE_PREFIX)) throw refusal;
  const pipe = openPipeNamed(name);
  try {
    if (ownerOf(pipe) === ownAccount().user) return pipe;
    throw refusal;
  } catch (error) {
    closeHandle(pipe);
    throw error;
  }
}

/** A pipe that denies access has a live server, so it is no use to wait for one, or to start another. */
function connectionError(path: string, cause: unknown): Error {
  const { code, syscall } = cause as NodeJS.ErrnoException;
  if (code !== 'EPERM' || syscall !== 'CreateFile')
    return Object.assign(new Error(`connect ${code} ${path}`, { cause }), { code, syscall: 'connect' });
  return new BerthError(
    'forbidden',
    `The daemon at ${path} was started by an administrator or another user, or this program is in a sandbox. Use a console like the one that started it, or another BERTH_HOME.`,
  );
}

/** Like Node's `connect`, it reports the outcome as an event. */
export function connect(path: string): Socket {
  try {
    const socket = socketOn(openOwnPipe(path));
    process.nextTick(() => socket.destroyed || socket.emit('connect'));
    return socket;
  } catch (cause) {
    const socket = new Socket();
    // Until then it holds back what is written, as a socket does while it connects.
    Object.assign(socket, { connecting: true });
    setImmediate(() => socket.destroy(connectionError(path, cause)));
    return socket;
  }
}

/** Only this user can have opened such a pipe, or have served it. */
export function trustedPeer(socket: Socket): number | undefined {
  const fd = descriptorOf(socket);
  const [flags, pid] = [new Uint32Array(1), new Uint32Array(1)];
  if (fd < 0 || !getPipeInfo(handleOf(fd), flags, null, null, null)) return undefined;
  const getPid = Number(flags[0]) & PIPE_SERVER_END ? getClientPid : getServerPid;
  return getPid(handleOf(fd), pid) ? pid[0] : undefined;
}
