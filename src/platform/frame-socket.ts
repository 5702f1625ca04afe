// A local connection that carries frames, one after another.

import type { Socket } from 'node:net';
import { FrameSplitter } from '../protocol/frames.ts';
import { withDirectReads, writeDirectly } from './direct-io.ts';

export interface FrameListener {
  /** Bytes have come, though perhaps no whole frame. */
  heard?(): void;
  frame(frame: Uint8Array): void;
  /** A frame is too large, or `frame` has thrown. No more frames follow. */
  error(error: unknown): void;
}

export class FrameSocket {
  readonly socket: Socket;
  private splitter: FrameSplitter | undefined;

  /** It takes the connection over. From then on, `connection` can only be destroyed, and tells when it has closed. */
  constructor(
    connection: Socket,
    maxFrameBytes: number,
    private readonly listener: FrameListener,
  ) {
    this.splitter = new FrameSplitter(maxFrameBytes, listener.frame);
    this.socket = withDirectReads(connection, (bytes) => this.receive(bytes));
  }

  /** With `isBorrowed`, the caller may change the bytes afterwards. */
  send(frame: Uint8Array, isBorrowed = false): void {
    const rest = writeDirectly(this.socket, frame);
    if (rest.length > 0 && this.socket.writable) this.socket.write(isBorrowed ? Buffer.from(rest) : rest);
  }

  receive(bytes: Uint8Array): void {
    this.listener.heard?.();
    try {
      this.splitter?.push(bytes);
    } catch (error) {
      this.splitter = undefined;
      this.listener.error(error);
    }
  }
}
