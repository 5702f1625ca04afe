// HTTP and WebSocket over one of Node's sockets, with a token if there is one.

import type { Socket as NetSocket } from 'node:net';
import type { ClientOptions } from 'ws';
import { system } from '../platform/system.ts';
import { BerthError, isOutOfDescriptors } from '../protocol/errors.ts';
import type { DirectOffer } from '../protocol/hosts.ts';
import { SUBPROTOCOL } from '../protocol/stream.ts';
import { WARNING_HEADER } from '../protocol/version.ts';
import { CLOSE_MS } from './bare-socket.ts';
import { exchange } from './http.ts';
import type { DirectWay, OpenSocket, Request, Response, Socket, SocketListener, Transport } from './transport.ts';
import { isLoopback } from './transport.ts';

const MISSED_PULSES = 3;

/** With `silenceMs`, the socket closes once it has received nothing for that long. */
async function open(
  url: string,
  options: ClientOptions,
  listener: SocketListener,
  silenceMs?: number,
): Promise<Socket> {
  const { WebSocket } = await import('ws');
  const socket = new WebSocket(url, SUBPROTOCOL, { ...options, perMessageDeflate: false, maxPayload: 0 });
  socket
    .on('open', listener.open)
    .on('message', listener.message)
    .on('close', listener.close)
    .on('error', () => {});
  if (silenceMs) {
    const silence = setTimeout(() => socket.terminate(), silenceMs).unref();
    for (const event of ['ping', 'message']) socket.on(event, () => silence.refresh());
  }
  return {
    send: (frame) => socket.send(frame),
    close() {
      socket.close();
      setTimeout(() => socket.terminate(), CLOSE_MS).unref();
    },
  };
}

export abstract class SocketTransport implements Transport {
  protected readonly credentials: Record<string, string>;

  /** An empty token is refused. Treating it as no token would grant the caller more rights, not fewer. */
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

  async request(request: Request): Promise<Response | undefined> {
    const sent = { ...this.credentials, ...(request.body !== undefined && { 'content-type': 'application/json' }) };
    const socket = this.connect();
    try {
      const { status, headers, body } = await exchange(socket, request, sent);
      const warning = headers.get(WARNING_HEADER);
      return { status, warning: warning && decodeURIComponent(warning), body };
    } catch (error) {
      if (isOutOfDescriptors(error)) throw BerthError.from(error);
      if ((error as NodeJS.ErrnoException).syscall === 'connect') return undefined;
      throw error;
    }
  }

  async openSocket(path: string, listener: SocketListener): Promise<Socket> {
    return open(`ws://berth${path}`, { createConnection: () => this.connect(), headers: this.credentials }, listener);
  }

  waysTo({ socket, url, pulseMs }: DirectOffer): DirectWay[] {
    const bySocket: OpenSocket = (path, listener) =>
      open(`ws://berth${path}`, { createConnection: () => system.connect(socket) }, listener);
    const byUrl: OpenSocket = async (path, listener) =>
      open(new URL(`.${path}`, url ?? '').href, {}, listener, MISSED_PULSES * pulseMs);
    const first = { open: bySocket, isLocal: true };
    return url && URL.canParse(url) ? [first, { open: byUrl, isLocal: isLoopback(new URL(url)) }] : [first];
  }

  isListening(): Promise<boolean> {
    return new Promise((resolve, reject) => {
      const socket = this.connect();
      socket.once('error', (error) => (error instanceof BerthError ? reject(error) : resolve(false)));
      socket.once('connect', () => resolve(Boolean(socket.end())));
    });
  }
}
