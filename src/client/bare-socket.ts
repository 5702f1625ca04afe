// A terminal's stream as frames alone, which is quicker than a WebSocket. Only a local terminal has one.

import type { Socket as NetSocket } from 'node:net';
import { FrameSocket } from '../platform/frame-socket.ts';
import { BARE_PROTOCOL, BARE_STOPPED, CLOSE_DAEMON_STOPPED } from '../protocol/stream.ts';
import type { Socket, SocketListener } from './transport.ts';

/** What a WebSocket reports when its connection breaks. */
const CLOSE_ABNORMAL = 1006;
export const CLOSE_MS = 250;

function carry(connection: NetSocket, first: Uint8Array, listener: SocketListener): Socket {
  let code = CLOSE_ABNORMAL;
  const frames = new FrameSocket(connection, Number.POSITIVE_INFINITY, {
    frame(frame) {
      if (frame.length === BARE_STOPPED.length) code = CLOSE_DAEMON_STOPPED;
      else listener.message(frame);
    },
    error: () => connection.destroy(),
  });
  connection.on('close', () => listener.close(code));
  frames.receive(first);
  // The caller must have the socket before it is told to use it.
  setImmediate(() => frames.socket.destroyed || listener.open());
  return {
    send: (frame) => frames.send(frame),
    close() {
      frames.socket.end();
      setTimeout(() => connection.destroy(), CLOSE_MS).unref();
    },
  };
}

/** Resolves with undefined if it is not granted. A WebSocket then gets the stream, or the reason why there is none. */
export async function openBare(
  connect: () => NetSocket,
  path: string,
  credentials: Record<string, string>,
  listener: SocketListener,
): Promise<Socket | undefined> {
  const { request } = await import('node:http');
  const connection = connect();
  return new Promise((resolve) => {
    const headers = { ...credentials, connection: 'upgrade', upgrade: BARE_PROTOCOL };
    const giveUp = (): void => {
      connection.destroy();
      resolve(undefined);
    };
    request({ createConnection: () => connection, path, headers })
      .on('upgrade', (_response, _connection, first) => resolve(carry(connection, first, listener)))
      .on('response', giveUp)
      .on('error', giveUp)
      .end();
  });
}
