// The two ways in which a viewer's frames travel. A WebSocket is the public one. `berth attach` asks the owner's socket
// for the frames alone, which spares each keystroke four passes through a WebSocket's layers.

import type { Socket } from 'node:net';
import type { WebSocket } from 'ws';
import { toBytes } from '../../common/bytes.ts';
import { FrameSocket } from '../../platform/frame-socket.ts';
import { BerthError } from '../../protocol/errors.ts';
import { BARE_PROTOCOL, BARE_STOPPED, MAX_VIEWER_FRAME_BYTES, SUBPROTOCOL } from '../../protocol/stream.ts';

export interface StreamListener {
  frame(frame: Uint8Array): void;
  /** What came was no frame, or `frame` has thrown. */
  error(error: unknown): void;
  closed(): void;
}

export interface StreamSocket {
  readonly bufferedAmount: number;
  send(frame: Uint8Array): void;
  /** What has been sent still goes out. No more frames are received. */
  close(): void;
  terminate(): void;
}

const UPGRADED = `HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: ${BARE_PROTOCOL}\r\n\r\n`;
/** How long a viewer has to read its last frames. A WebSocket gives it the same. */
const CLOSE_MS = 30_000;

export function invalidFrame(problem: string): BerthError {
  return new BerthError('invalid_frame', `${problem}. The stream is described in docs/reference/stream.md.`);
}

export function overWebSocket(socket: WebSocket, listener: StreamListener): StreamSocket {
  return socket.on('close', listener.closed).on('message', (data: Buffer, isBinary) => {
    try {
      if (socket.protocol !== SUBPROTOCOL || !isBinary)
        throw invalidFrame(`Messages must be binary, with the subprotocol ${SUBPROTOCOL}`);
      if (socket.readyState === socket.OPEN) listener.frame(data);
    } catch (error) {
      listener.error(error);
    }
  });
}

export class BareSocket implements StreamSocket {
  private readonly frames: FrameSocket;
  private isOpen = true;

  /** Answers the request for an upgrade that came on this connection. */
  constructor(connection: Socket, listener: StreamListener) {
    this.frames = new FrameSocket(connection.on('close', listener.closed), MAX_VIEWER_FRAME_BYTES, {
      frame: (frame) => this.isOpen && listener.frame(frame),
      error: listener.error,
    });
    this.send(toBytes(UPGRADED));
  }

  get bufferedAmount(): number {
    return this.frames.socket.writableLength;
  }

  send(frame: Uint8Array): void {
    if (this.isOpen) this.frames.send(frame);
  }

  close(): void {
    this.isOpen = false;
    this.frames.socket.end();
    setTimeout(() => this.terminate(), CLOSE_MS).unref();
  }

  /** Tells the viewer that the daemon was asked to stop. */
  stop(): void {
    this.send(BARE_STOPPED);
    this.close();
  }

  terminate(): void {
    this.isOpen = false;
    this.frames.socket.destroy();
  }
}
