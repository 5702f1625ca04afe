// One HTTP/1.1 request on a connection of its own. Loading and warming up `node:http` would take a command longer than
// all the rest of its request.

import type { Socket } from 'node:net';
import { StringDecoder } from 'node:string_decoder';
import type { Request } from './transport.ts';

const MAX_LINE_BYTES = 64 * 1024;
const MAX_HEADERS = 100;

export interface HttpResponse {
  status: number;
  /** By their names in lower case. */
  headers: Map<string, string>;
  /** Throws if the connection ends too soon. To stop reading closes the connection. */
  body: AsyncIterable<string>;
}

const brokenOff = (): Error => new Error('the connection closed');
const malformed = (): Error => new Error('the answer is not HTTP');

/** Reads from a socket only as much as is asked for, so a slow consumer holds back the sender. */
class Reader {
  private unread: Buffer = Buffer.alloc(0);

  constructor(private readonly source: AsyncIterator<Buffer>) {}

  async line(): Promise<string> {
    for (;;) {
      const end = this.unread.indexOf('\r\n');
      if (end >= 0) return this.take(end + 2).toString('latin1', 0, end);
      if (this.unread.length > MAX_LINE_BYTES) throw malformed();
      if (!(await this.receive())) throw brokenOff();
    }
  }

  /** Without a `count`, reads until the connection ends. */
  async *bytes(count = Number.POSITIVE_INFINITY): AsyncGenerator<Buffer> {
    let left = count;
    while (left > 0 && (this.unread.length > 0 || (await this.receive()))) {
      const piece = this.take(left);
      left -= piece.length;
      yield piece;
    }
    if (left > 0 && Number.isFinite(left)) throw brokenOff();
  }

  private take(count: number): Buffer {
    const taken = this.unread.subarray(0, count);
    this.unread = this.unread.subarray(taken.length);
    return taken;
  }

  private async receive(): Promise<boolean> {
    const { done, value } = await this.source.next();
    if (!done) this.unread = this.unread.length > 0 ? Buffer.concat([this.unread, value]) : value;
    return !done;
  }
}

function matching(pattern: RegExp, text: string): string[] {
  const found = pattern.exec(text);
  if (!found) throw malformed();
  return found.slice(1);
}

async function readHead(reader: Reader): Promise<Omit<HttpResponse, 'body'>> {
  const [status] = matching(/^HTTP\/1\.\d (\d{3})/, await reader.line());
  const headers = new Map<string, string>();
  for (let count = 0; count <= MAX_HEADERS; count++) {
    const line = await reader.line();
    if (!line) return { status: Number(status), headers };
    const [name = '', value = ''] = matching(/^([^:]+):(.*)/, line);
    headers.set(name.toLowerCase(), value.trim());
  }
  throw malformed();
}

async function* readChunks(reader: Reader): AsyncGenerator<Buffer> {
  for (;;) {
    const [size] = matching(/^([\da-f]{1,12})(?:;|$)/i, await reader.line());
    const count = Number(`0x${size}`);
    if (count === 0) return;
    yield* reader.bytes(count);
    if (await reader.line()) throw malformed();
  }
}

function readBody(reader: Reader, headers: HttpResponse['headers']): AsyncGenerator<Buffer> {
  if (headers.get('transfer-encoding') === 'chunked') return readChunks(reader);
  const length = headers.get('content-length');
  return reader.bytes(length === undefined ? undefined : Number(matching(/^(\d+)$/, length)[0]));
}

async function* asText(pieces: AsyncIterable<Buffer>, close: () => void): AsyncGenerator<string> {
  const decoder = new StringDecoder();
  try {
    for await (const piece of pieces) yield decoder.write(piece);
  } finally {
    close();
  }
}

function encode({ method, path, body }: Request, given: Record<string, string>): string {
  if (/[^!-~]/.test(path)) throw new TypeError('The path of a request must be percent-encoded.');
  const headers = {
    host: 'localhost',
    connection: 'close',
    ...given,
    ...(method === 'POST' || body !== undefined ? { 'content-length': Buffer.byteLength(body ?? '') } : {}),
  };
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
  return `${method} ${path} HTTP/1.1\r\n${lines.join('')}\r\n${body ?? ''}`;
}

/** Resolves once the head of the answer has arrived. It rejects with the socket's own error, if there is one. */
export async function exchange(
  socket: Socket,
  request: Request,
  headers: Record<string, string>,
): Promise<HttpResponse> {
  const { signal, silenceMs } = request;
  const abort = (): void => void socket.destroy(new Error('the request was cancelled'));
  function close(): void {
    signal?.removeEventListener('abort', abort);
    socket.destroy();
  }
  // The reader reports errors.
  socket.on('error', () => {});
  try {
    signal?.throwIfAborted();
    signal?.addEventListener('abort', abort);
    if (silenceMs) socket.setTimeout(silenceMs, abort);
    socket.write(encode(request, headers));
    const reader = new Reader(socket[Symbol.asyncIterator]());
    const head = await readHead(reader);
    return { ...head, body: asText(readBody(reader, head.headers), close) };
  } catch (error) {
    close();
    throw error;
  }
}
