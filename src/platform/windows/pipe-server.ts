// Serves a named pipe that only this user can open. Node's own pipes can be read by anyone, also over the network,
// and do not tell who is at the other end. So the pipes are made here, and each connection is handed to Node.

import { randomBytes } from 'node:crypto';
import { renameSync, writeFileSync } from 'node:fs';
import type { Server } from 'node:net';
import { KiB } from '../../common/bytes.ts';
import { FILE_FLAG_OVERLAPPED, PIPE_PREFIX, socketOn } from './pipes.ts';
import { privateAttributes } from './security.ts';
import { whenSignalled } from './waits.ts';
import { apiCall, closeHandle, failure, type Handle, INVALID_HANDLE, lastError } from './win32.ts';

const createPipe = apiCall(
  'kernel32',
  'intptr_t CreateNamedPipeW(str16 name, uint32_t openMode, uint32_t mode, uint32_t instances, uint32_t outBytes, uint32_t inBytes, uint32_t ms, void *attributes)',
);
const connectPipe = apiCall('kernel32', 'int ConnectNamedPipe(intptr_t pipe, void *overlapped)');
const cancelIo = apiCall('kernel32', 'int CancelIoEx(intptr_t handle, void *overlapped)');
const createEvent = apiCall('kernel32', 'intptr_t CreateEventW(void *attributes, int isManual, int isSet, str16 name)');
const setEvent = apiCall('kernel32', 'int SetEvent(intptr_t event)');

const PIPE_ACCESS_DUPLEX = 0x3;
const FILE_FLAG_FIRST_PIPE_INSTANCE = 0x80000;
const PIPE_REJECT_REMOTE_CLIENTS = 0x8;
const PIPE_UNLIMITED_INSTANCES = 255;
const ERROR_IO_PENDING = 997;
const BUFFER_BYTES = 64 * KiB;
/** So many callers can connect while the server is busy. */
const BACKLOG = 64;
const RETRY_MS = 100;

class PipeListener {
  private readonly waiting = new Set<Handle>();
  /** Windows' waits do not keep Node running. */
  private readonly keepAlive = setInterval(() => {}, 2 ** 30);
  private isClosed = false;

  constructor(
    private readonly name: string,
    private readonly server: Server,
  ) {
    for (let count = 0; count < BACKLOG; count++) this.addInstance(count === 0 ? FILE_FLAG_FIRST_PIPE_INSTANCE : 0);
  }

  close(): void {
    this.isClosed = true;
    clearInterval(this.keepAlive);
    for (const pipe of this.waiting) cancelIo(pipe, null);
  }

  /** Each instance of a pipe takes one caller. */
  private addInstance(flags = 0): void {
    const pipe = createPipe(
      this.name,
      PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | flags,
      PIPE_REJECT_REMOTE_CLIENTS,
      PIPE_UNLIMITED_INSTANCES,
      BUFFER_BYTES,
      BUFFER_BYTES,
      0,
      privateAttributes(),
    );
    if (pipe === INVALID_HANDLE) throw failure('CreateNamedPipe');
    // Windows writes to this until it sets the event, so it lies in a buffer that does not move, and is kept until then.
    const overlapped = new BigInt64Array(new ArrayBuffer(32));
    overlapped[3] = BigInt(createEvent(null, 1, 0, null));
    // If a caller has come already, the call returns at once and sets no event.
    if (connectPipe(pipe, overlapped) || lastError() !== ERROR_IO_PENDING) setEvent(overlapped[3]);
    this.waiting.add(pipe);
    whenSignalled(Number(overlapped[3]), () => {
      closeHandle(overlapped[3]);
      this.accept(pipe);
    });
  }

  private accept(pipe: Handle): void {
    this.waiting.delete(pipe);
    if (this.isClosed) return void closeHandle(pipe);
    this.replaceInstance();
    this.server.emit('connection', Object.assign(socketOn(pipe), { server: this.server }));
  }

  private replaceInstance(): void {
    try {
      if (!this.isClosed) this.addInstance();
    } catch {
      setTimeout(() => this.replaceInstance(), RETRY_MS);
    }
  }
}

/** All users share the names of pipes, so the name is one that nobody can take first. The file at `path` holds it. */
export async function listenPrivately(server: Server, path: string): Promise<void> {
  const name = `${PIPE_PREFIX}berth-${randomBytes(16).toString('hex')}`;
  const listener = new PipeListener(name, server);
  server.once('close', () => listener.close());
  writeFileSync(`${path}.new`, name);
  renameSync(`${path}.new`, path);
  server.emit('listening');
}
