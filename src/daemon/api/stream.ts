// A viewer's WebSocket: checks each frame that it sends, and passes it on.

import type { WebSocket } from 'ws';
import { z } from 'zod';
import { sessionOf } from '../../platform/processes.ts';
import { trustedPeer } from '../../platform/sockets.ts';
import { MiB } from '../../protocol/bytes.ts';
import { BerthError } from '../../protocol/errors.ts';
import { fromViewer, INPUT_WINDOW_BYTES, MAX_INPUT_FRAME_BYTES, SUBPROTOCOL, toViewer } from '../../protocol/stream.ts';
import { FROM_VIEWER, type FromViewer, type Hello } from '../../protocol/stream-schemas.ts';
import type { Registry } from '../terminals/registry.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { sendInput } from '../terminals/writing.ts';
import { shiftMouse, TypingReader } from '../viewers/typing.ts';
import { type Connection, Viewer } from '../viewers/viewer.ts';
import { type App, type Daemon, terminalParams } from './context.ts';

const HELLO_MS = 10_000;
/** For acknowledgements, and the frame that took a viewer over its credit. */
const BUFFER_SLACK_BYTES = 16 * MiB;

function invalid(problem: string): BerthError {
  return new BerthError('invalid_frame', `${problem}. The stream is described in docs/api.md.`);
}

function check<Schema extends z.ZodType>(schema: Schema, kind: string, header: unknown): z.output<Schema> {
  const { data, error } = schema.safeParse(header);
  if (error) throw invalid(`Invalid ${kind} frame: ${z.prettifyError(error).replace(/\s+/g, ' ')}`);
  return data as z.output<Schema>;
}

class Stream implements Connection {
  private attached: { terminal: Terminal; viewer: Viewer } | undefined;
  private readonly typing = new TypingReader();
  private unacknowledgedBytes = 0;

  constructor(
    private readonly socket: WebSocket,
    private readonly registry: Registry,
    private readonly reference: string,
    private readonly peer: number,
  ) {
    const timer = setTimeout(() => this.attached || this.fail(invalid('No hello frame came')), HELLO_MS);
    socket.on('message', (data: Buffer, isBinary) => {
      try {
        if (socket.protocol !== SUBPROTOCOL || !isBinary)
          throw invalid(`Messages must be binary, with the subprotocol ${SUBPROTOCOL}`);
        if (socket.readyState === socket.OPEN) this.receive(data);
      } catch (error) {
        this.fail(BerthError.from(error));
      }
    });
    socket.on('close', () => {
      clearTimeout(timer);
      this.leave();
    });
  }

  send(frame: Uint8Array, bound: number): void {
    if (this.socket.bufferedAmount > bound + BUFFER_SLACK_BYTES) this.socket.terminate();
    else this.socket.send(frame);
  }

  close(): void {
    this.socket.close();
    this.leave();
  }

  private leave(): void {
    this.attached?.terminal.audience.leave(this.attached.viewer);
  }

  private fail(error: BerthError): void {
    this.socket.send(toViewer.encode('error', error.toJSON()));
    this.close();
  }

  private receive(data: Uint8Array): void {
    const frame = fromViewer.decode(data);
    if (!frame) return;
    const { kind, header, body } = frame;
    if ((kind === 'hello') === (this.attached !== undefined))
      throw invalid('The first frame, and only the first, must be a hello');
    if (!this.attached) return this.attach(check(FROM_VIEWER.hello, kind, header));
    const { terminal, viewer } = this.attached;
    if (kind === 'input') this.type(terminal, viewer, check(FROM_VIEWER.input, kind, header), Buffer.from(body));
    else if (kind === 'credit') viewer.drawn(check(FROM_VIEWER.credit, kind, header).bytes);
    else if (kind === 'window') terminal.audience.resized(viewer, check(FROM_VIEWER.window, kind, header));
    else if (kind === 'repaint') viewer.repaint(check(FROM_VIEWER.repaint, kind, header).top);
    else if (kind === 'theme') terminal.audience.themed(viewer, check(FROM_VIEWER.theme, kind, header));
  }

  private attach(hello: Hello): void {
    const terminal = this.registry.find(this.reference);
    const session = sessionOf(this.peer);
    const running = this.registry.running();
    // Its session tells for certain. What it says itself also holds through a multiplexer in between.
    const inside =
      running.find(({ record }) => record.pid === session) ?? running.find(({ record }) => record.id === hello.inside);
    const viewer = new Viewer(terminal, hello, this, hello.surface === 'outer' ? inside : undefined);
    this.attached = { terminal, viewer };
    terminal.audience.join(viewer);
  }

  private type(terminal: Terminal, viewer: Viewer, { number, epoch }: FromViewer['input'], bytes: Buffer): void {
    if (viewer.hello.watch) throw invalid('A viewer that only watches cannot send input');
    this.unacknowledgedBytes += bytes.length;
    if (bytes.length > MAX_INPUT_FRAME_BYTES || this.unacknowledgedBytes > INPUT_WINDOW_BYTES) {
      throw invalid(`Input may be ${MAX_INPUT_FRAME_BYTES} bytes a frame, and ${INPUT_WINDOW_BYTES} unacknowledged`);
    }
    const acknowledge = (): void => {
      this.unacknowledgedBytes -= bytes.length;
      viewer.send('ack', { number });
    };
    // What was typed for one launch must not reach the next.
    if (!terminal.isRunning || (epoch ?? terminal.record.epoch) !== terminal.record.epoch) return acknowledge();
    // Without a keeper to take it, the viewer must keep it, and does so by reconnecting.
    if (!terminal.pipeline) return this.socket.terminate();

    const { origin } = viewer.surface;
    const text = bytes.toString('latin1');
    const { isTyping, continues } = this.typing.read(text);
    const input = origin && !continues ? Buffer.from(shiftMouse(text, origin), 'latin1') : bytes;
    const { journal } = terminal.services;
    // Ctrl-C is a signal, and those go on.
    if (isTyping && text !== '\x03' && journal.isBlocked(terminal.record.id)) {
      viewer.send('refused', journal.unavailable().toJSON());
      return acknowledge();
    }
    if (isTyping) terminal.audience.typed(viewer);
    sendInput(
      terminal,
      { writer: `viewer ${viewer.hello.writer}`, number },
      input,
      continues,
      isTyping ? undefined : null,
    ).then(acknowledge, () => this.socket.terminate());
  }
}

export function streamRoutes(app: App, { registry }: Daemon): void {
  app.route({
    method: 'GET',
    url: '/terminals/:terminal/stream',
    schema: { summary: `Attach, by WebSocket with the subprotocol ${SUBPROTOCOL}`, params: terminalParams },
    handler: () => {
      throw new BerthError('invalid_request', `This route is a WebSocket with the subprotocol ${SUBPROTOCOL}.`);
    },
    wsHandler: (socket, request) => {
      const { terminal } = request.params as z.output<typeof terminalParams>;
      new Stream(socket, registry, terminal, trustedPeer(request.raw.socket) ?? 0);
    },
  });
}
