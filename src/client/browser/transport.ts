// The transport from a page to the daemon's web port.

import { forPage } from '../../protocol/advice.ts';
import { BerthError } from '../../protocol/errors.ts';
import type { DirectOffer } from '../../protocol/hosts.ts';
import { SUBPROTOCOL } from '../../protocol/stream.ts';
import { API_PREFIX } from '../../protocol/version.ts';
import type { Ticket } from '../../protocol/web.ts';
import type { DirectWay, OpenSocket, Request, Response, Socket, SocketListener, Transport } from '../transport.ts';
import { isLoopback } from '../transport.ts';
import { PulseMonitor } from './pulse-monitor.ts';

const ANSWER_MS = 10_000;
const CLOSED_ABNORMALLY = 1006;

interface Listener extends Omit<SocketListener, 'message'> {
  message(data: string | ArrayBuffer): void;
}

function forBytes(listener: SocketListener): Listener {
  return { ...listener, message: (data) => listener.message(new Uint8Array(data as ArrayBuffer)) };
}

async function* textOf(response: globalThis.Response): AsyncGenerator<string> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let piece = await reader?.read(); piece && !piece.done; piece = await reader?.read()) yield piece.value;
}

export class BrowserTransport implements Transport {
  readonly needsPulse = true;
  readonly reword = forPage;
  private readonly pulseMonitor = new PulseMonitor();

  constructor(
    private readonly base: URL,
    private readonly token: string | (() => string) | undefined,
  ) {}

  /** A page cannot start the daemon. */
  async startDaemon(): Promise<void> {}

  async request(request: Request): Promise<Response> {
    if (request.path.startsWith(`${API_PREFIX}/events`))
      return { status: 200, warning: undefined, body: this.follow(request) };
    // No GET waits for anything, so an unanswered one means that the connection is dead.
    const late = new AbortController();
    const timer = request.method === 'GET' ? setTimeout(() => late.abort(), ANSWER_MS) : undefined;
    const signal = AbortSignal.any([late.signal, ...(request.signal ? [request.signal] : [])]);
    const response = await this.fetch({ ...request, signal }).finally(() => clearTimeout(timer));
    return { status: response.status, warning: undefined, body: textOf(response) };
  }

  openSocket(path: string, listener: SocketListener): Promise<Socket> {
    return this.open(path, [SUBPROTOCOL], forBytes(listener));
  }

  /** Skips a loopback URL unless the page is on loopback too: it is another machine's, and the browser would prompt. */
  waysTo({ url, pulseMs }: DirectOffer): DirectWay[] {
    if (!url || !URL.canParse(url) || (isLoopback(new URL(url)) && !isLoopback(location))) return [];
    const open: OpenSocket = async (path, listener) =>
      this.connect(new URL(`.${path}`, url), [SUBPROTOCOL], pulseMs, forBytes(listener));
    return [{ open, isLocal: isLoopback(new URL(url)) }];
  }

  private async fetch({ method, path, body, signal }: Request): Promise<globalThis.Response> {
    const token = typeof this.token === 'function' ? this.token() : this.token;
    const headers = {
      ...(token !== undefined && { authorization: `Bearer ${token}` }),
      ...(body !== undefined && { 'content-type': 'application/json' }),
    };
    const response = await fetch(new URL(`.${path}`, this.base), {
      method,
      headers,
      body,
      signal,
      credentials: this.token === undefined ? 'same-origin' : 'omit',
    });
    if (response.ok || response.headers.get('content-type')?.includes('json')) return response;
    const problem = `a proxy answered ${response.status} ${response.statusText}`.trim();
    // After a proxy's 502 or higher the daemon may be back in a moment, so a plain Error makes the caller retry.
    throw response.status >= 502
      ? new Error(problem)
      : new BerthError('daemon_unreachable', `This did not reach berth: ${problem}.`);
  }

  /** Returns undefined if the daemon cannot be reached. */
  private async ticketFor(path: string): Promise<Ticket | undefined> {
    const body = JSON.stringify({ path: path.replace(/\?.*/, ''), pulse: true });
    const request = {
      method: 'POST',
      path: `${API_PREFIX}/tickets`,
      body,
      signal: AbortSignal.timeout(ANSWER_MS),
    } as const;
    const answer = await this.fetch(request)
      .then((response) => response.json())
      .catch(() => undefined);
    if (answer?.error) throw new BerthError(answer.error.code, forPage(answer.error.message));
    return answer;
  }

  private async open(path: string, protocols: string[], listener: Listener): Promise<Socket> {
    const given = await this.ticketFor(path);
    if (!given) {
      listener.close(CLOSED_ABNORMALLY);
      return { send() {}, close() {} };
    }
    const url = new URL(`.${path}`, this.base);
    url.searchParams.set('ticket', given.ticket);
    return this.connect(url, protocols, given.pulseMs, listener);
  }

  private connect(url: URL, protocols: string[], pulseMs: number, listener: Listener): Socket {
    url.protocol = url.protocol.replace('http', 'ws');
    const socket = new WebSocket(url, protocols);
    socket.binaryType = 'arraybuffer';
    // A half-open socket would never finish closing, so nobody waits for that.
    const end = (code: number): void => {
      if (!socket.onclose) return;
      socket.onopen = socket.onmessage = socket.onclose = null;
      watch.stop();
      socket.close();
      listener.close(code, watch.overdueMs());
    };
    const watch = this.pulseMonitor.watch(pulseMs, () => end(CLOSED_ABNORMALLY));
    socket.onopen = listener.open;
    socket.onclose = ({ code }) => end(code);
    socket.onmessage = ({ data }) => {
      watch.received(data === '');
      if (data !== '') listener.message(data);
    };
    return { send: (frame) => socket.send(frame as Uint8Array<ArrayBuffer>), close: () => end(1000) };
  }

  private async *follow({ path, signal }: Request): AsyncGenerator<string> {
    const { readable, writable } = new TransformStream<string, string>();
    const [reader, writer] = [readable.getReader(), writable.getWriter()];
    const socket = await this.open(path, [], {
      open() {},
      message: (text) => writer.write(text as string),
      close: () => writer.close(),
    });
    signal?.addEventListener('abort', socket.close);
    try {
      while (!signal?.aborted) {
        const { done, value } = await reader.read();
        if (done) return;
        yield value;
      }
    } finally {
      signal?.removeEventListener('abort', socket.close);
      socket.close();
    }
  }
}
