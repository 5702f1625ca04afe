// Serves a named pipe that only this user can open. Node's own pipes can be read by anyone, also over the network,
// and do not tell who is at the other end. So the pipes are made here, and each connection is handed to Node.

import { writeFileSync } from 'node:fs';
import type { Server, Socket } from 'node:net';
import { createInstance, FILE_FLAG_FIRST_PIPE_INSTANCE, newPipeName } from './pipe-instances.ts';
import { FILE_FLAG_OVERLAPPED, socketOn } from './pipes.ts';
import { whenSignalled } from './waits.ts';
import { apiCall, closeHandle, type Handle, lastError } from './win32.ts';

const connectPipe = apiCall('kernel32', 'int ConnectNamedPipe(intptr_t pipe, void *overlapped)');
const cancelIo = apiCall('kernel32', 'int CancelIoEx(intptr_t handle, void *overlapped)');
const createEvent = apiCall('kernel32', 'intptr_t CreateEventW(void *attributes, int isManual, int isSet, str16 name)');
const setEvent = apiCall('kernel32', 'int SetEvent(intptr_t event)');

const ERROR_IO_PENDING = 997;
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
    const pipe = createInstance(this.name, FILE_FLAG_OVERLAPPED | flags);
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
    let socket: Socket;
    try {
      socket = socketOn(pipe);
    } catch {
      // Only this caller is turned away, as when a socket's server has no descriptor left.
      return;
    }
    this.server.emit('connection', Object.assign(socket, { server: this.server }));
  }

  private replaceInstance(): void {
    try {
      if (!this.isClosed) this.addInstance();
    } catch {
      setTimeout(() => this.replaceInstance(), RETRY_MS);
    }
  }
}

/** The file at `path` holds the pipe's name. */
export async function listenPrivately(server: Server, path: string): Promise<void> {
  const name = newPipeName();
  const listener = new PipeListener(name, server);
  server.once('close', () => listener.close());
  // No rename could replace the file while a caller reads it. A caller that finds it empty is refused, and tries again.
  writeFileSync(path, name);
  server.emit('listening');
}
