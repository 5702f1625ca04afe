// HTTP and WebSocket over one of Node's sockets, with a token if there is one.

import { request as httpRequest } from 'node:http';
import type { Socket as NetSocket } from 'node:net';
import { BerthError } from '../protocol/errors.ts';
import { SUBPROTOCOL } from '../protocol/stream.ts';
import { WARNING_HEADER } from '../protocol/version.ts';
import type { Request, Response, Socket, SocketListener, Transport } from './transport.ts';

const CLOSE_MS = 250;

export abstract class SocketTransport implements Transport {
  private readonly credentials: Record<string, string>;

  /** An empty token is a wrong one. Taking it for none would give its bearer more, not less. */
  constructor(token: string | undefined) {
    if (token !== undefined && !/^[!-~]+$/.test(token.trim()))
      throw new BerthError(
        'unauthorized',
        'The token is empty or damaged. Set BERTH_TOKEN to what berth token create printed.',
      );
    this.credentials = token === undefined ? {} : { authorization: `Bearer ${token.trim()}` };
  }

  abstract startDaemon(): Promise<void>;
  protected abstract connect(): NetSocket;

  request({ method, path, body, signal }: Request): Promise<Response | undefined> {
    return new Promise((resolve, reject) => {
      const headers = { ...this.credentials, ...(body !== undefined && { 'content-type': 'application/json' }) };
      const socket = this.connect();
      const request = httpRequest({ createConnection: () => socket, method, path, headers, signal }, (response) => {
        const warning = response.headers[WARNING_HEADER];
        resolve({
          status: response.statusCode ?? 0,
          warning: warning && decodeURIComponent(`${warning}`),
          body: response.setEncoding('utf8'),
        });
      });
      request.on('error', (error: NodeJS.ErrnoException) =>
        error.syscall === 'connect' ? resolve(undefined) : reject(error),
      );
      request.end(body);
    });
  }

  async openSocket(path: string, listener: SocketListener): Promise<Socket> {
    const { WebSocket } = await import('ws');
    const options = {
      createConnection: () => this.connect(),
      headers: this.credentials,
      perMessageDeflate: false,
      maxPayload: 0,
    };
    const socket = new WebSocket(`ws://berth${path}`, SUBPROTOCOL, options);
    socket
      .on('open', listener.open)
      .on('message', listener.message)
      .on('close', listener.close)
      .on('error', () => {});
    return {
      send: (frame) => socket.send(frame),
      close() {
        socket.close();
        setTimeout(() => socket.terminate(), CLOSE_MS).unref();
      },
    };
  }

  isListening(): Promise<boolean> {
    return new Promise((resolve) => {
      const socket = this.connect();
      socket.once('error', () => resolve(false)).once('connect', () => resolve(Boolean(socket.end())));
    });
  }
}
