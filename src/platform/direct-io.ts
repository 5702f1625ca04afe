// Reads and writes past Node's streams. A keystroke finds all code cold, and their layers then cost it more than
// the system calls do.

import { writeSync } from 'node:fs';
import { type OnReadOpts, Socket } from 'node:net';
import { KiB, NO_BYTES } from '../common/bytes.ts';

type WithHandle = { _handle?: { fd: number } | null };

/** On Windows a pipe is written asynchronously, and a console takes text and not bytes. */
const CAN_WRITE_DIRECTLY = process.platform !== 'win32';

const readBuffer = new Uint8Array(256 * KiB);

/** -1 once it has closed. */
export function descriptorOf(socket: Socket): number {
  return (socket as WithHandle)._handle?.fd ?? -1;
}

/** A socket's `onread` option. All sockets share one buffer, so the bytes are valid only during the call. */
export function readsTo(receive: (bytes: Uint8Array) => void): OnReadOpts {
  function callback(length: number): boolean {
    receive(readBuffer.subarray(0, length));
    return true;
  }
  return { buffer: readBuffer, callback };
}

/**
 * Only a new socket can be given `onread`, so this moves the connection to one. The old socket can no longer be read
 * or written, but each of the two closes with the other.
 */
export function withDirectReads(socket: Socket, receive: (bytes: Uint8Array) => void): Socket {
  const old = socket as WithHandle;
  const moved = new Socket({ handle: old._handle, onread: readsTo(receive) } as object);
  old._handle = null;
  socket.on('close', () => moved.destroy());
  return moved
    .on('error', () => {})
    .on('close', () => socket.destroy())
    .resume();
}

/** Writes as much as can go at once, and returns the rest. Give that to the socket, which also reports any error. */
export function writeDirectly(socket: Socket, bytes: Uint8Array): Uint8Array {
  if (!CAN_WRITE_DIRECTLY || socket.writableLength > 0) return bytes;
  try {
    const written = writeSync(descriptorOf(socket), bytes);
    return written < bytes.length ? bytes.subarray(written) : NO_BYTES;
  } catch {
    return bytes;
  }
}
