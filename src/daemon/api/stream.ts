// A viewer's stream: checks each frame that it sends, and passes it on.

import * as z from 'zod';
import { MiB } from '../../common/bytes.ts';
import { platform } from '../../platform/index.ts';
import { BerthError } from '../../protocol/errors.ts';
import {
  BARE_PROTOCOL,
  fromViewer,
  INPUT_WINDOW_BYTES,
  MAX_INPUT_FRAME_BYTES,
  SUBPROTOCOL,
  toViewer,
} from '../../protocol/stream.ts';
import { FROM_VIEWER, type FromViewer, type Hello } from '../../protocol/stream-schemas.ts';
import type { ConfigFile } from '../base/config/file.ts';
import type { Call } from '../base/principal.ts';
import type { Fleet } from '../hosts/fleet.ts';
import type { Router } from '../hosts/router.ts';
import type { Registry } from '../terminals/registry.ts';
import type { ViewerConnection } from '../viewers/flow-control.ts';
import { Viewer } from '../viewers/viewer.ts';
import { ViewerInput } from '../viewers/viewer-input.ts';
import { ViewerSet } from '../viewers/viewer-set.ts';
import { keepAlive } from '../web/keepalive.ts';
import type { Site } from '../web/site.ts';
import { type App, callOf, needs, terminalParams } from './context.ts';
import { relayStream } from './relayed-stream.ts';
import { BareSocket, invalidFrame, overWebSocket, type StreamListener, type StreamSocket } from './stream-sockets.ts';

interface Dependencies {
  registry: Registry;
  router: Router;
  fleet: Fleet;
  site: Site;
  config: ConfigFile;
  /** Fires when the daemon has been asked to stop. */
  stopping: AbortSignal;
}

const HELLO_MS = 10_000;
/** Room for acknowledgements, and for the frame that took a viewer over its credit. */
const BUFFER_SLACK_BYTES = 16 * MiB;

function check<Schema extends z.ZodType>(schema: Schema, kind: string, header: unknown): z.output<Schema> {
  const { data, error } = schema.safeParse(header);
  if (error) throw invalidFrame(`Invalid ${kind} frame: ${z.prettifyError(error).replace(/\s+/g, ' ')}`);
  return data as z.output<Schema>;
}

/** The schema would cost a keystroke more than all else in this file, so it is asked only to say what is wrong. */
function checkInput(header: FromViewer['input']): FromViewer['input'] {
  const { number, epoch = 0 } = header;
  const isValid = Number.isSafeInteger(number) && Number.isSafeInteger(epoch) && number >= 0 && epoch >= 0;
  return isValid ? header : check(FROM_VIEWER.input, 'input', header);
}

interface Attached {
  viewers: ViewerSet;
  viewer: Viewer;
  input: ViewerInput;
}

class Stream implements ViewerConnection {
  private readonly socket: StreamSocket;
  private attached: Attached | undefined;

  constructor(
    open: (listener: StreamListener) => StreamSocket,
    private readonly registry: Registry,
    private readonly reference: string,
    private readonly call: Call,
  ) {
    call.cancelled.addEventListener('abort', () => this.fail(call.cancelled.reason));
    // After a stall, timers come before reads, and the hello may be waiting.
    const giveUp = (): unknown => this.attached || this.fail(invalidFrame('No hello frame came'));
    const timer = setTimeout(() => setImmediate(giveUp), HELLO_MS);
    this.socket = open({
      frame: (frame) => this.receive(frame),
      error: (error) => this.fail(BerthError.from(error)),
      closed: () => {
        clearTimeout(timer);
        this.leave();
      },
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
    this.attached?.viewers.leave(this.attached.viewer);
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
      throw invalidFrame('The first frame, and only the first, must be a hello');
    if (!this.attached) return this.attach(check(FROM_VIEWER.hello, kind, header));
    const { viewers, viewer } = this.attached;
    if (kind === 'input') this.type(this.attached, checkInput(header), body);
    else if (kind === 'credit') {
      const { bytes, looking } = check(FROM_VIEWER.credit, kind, header);
      if (looking !== undefined) viewers.presence.setLooking(viewer, looking);
      if (bytes > 0) viewer.painter.drawn(bytes);
    } else if (kind === 'window') viewers.resized(viewer, check(FROM_VIEWER.window, kind, header));
    else if (kind === 'sizing') {
      const { now, ...sizing } = check(FROM_VIEWER.sizing, kind, header);
      viewers.setSizing(viewer, sizing, now);
    } else if (kind === 'repaint') {
      const { window, ...request } = check(FROM_VIEWER.repaint, kind, header);
      viewer.painter.requestRepaint(request);
      if (window) viewers.resized(viewer, window);
      else viewer.painter.refresh();
    } else if (kind === 'report') viewer.reported(check(FROM_VIEWER.report, kind, header));
    else if (kind === 'theme') viewers.setTheme(viewer, check(FROM_VIEWER.theme, kind, header));
  }

  /** An agent's input has to be judged, so it comes by `write`. */
  private get mayOnlyWatch(): boolean {
    return this.call.rank === 'observe' || this.call.actor.kind === 'agent';
  }

  private attach(given: Hello): void {
    const { actor, rank, scope } = this.call;
    const terminal = this.registry.find(this.reference, scope);
    const hello = {
      ...given,
      writer: `${actor.id} ${given.writer}`,
      watch: given.watch || this.mayOnlyWatch,
      // These name paths on this machine, so only the owner may give them.
      agentSocket: rank === 'owner' ? given.agentSocket : undefined,
      login: rank === 'owner' ? given.login : undefined,
    };
    const session = platform.sessionOf(this.call.peer ?? 0);
    const running = this.registry.running();
    // Finds the terminal that the viewer runs in: by the peer's session or, through a multiplexer, by the hello's id.
    const inside =
      running.find(({ record }) => record.pid === session) ?? running.find(({ record }) => record.id === hello.inside);
    const viewer = new Viewer(terminal, this.call, hello, this, hello.surface === 'outer' ? inside : undefined);
    const viewers = terminal.features.get(ViewerSet);
    const input = new ViewerInput(terminal, viewer, this.mayOnlyWatch, () => this.socket.terminate());
    this.attached = { viewers, viewer, input };
    viewers.join(viewer);
  }

  private type({ viewer, input }: Attached, header: FromViewer['input'], bytes: Uint8Array): void {
    if (viewer.hello.watch && !this.mayOnlyWatch) throw invalidFrame('A viewer that only watches cannot send input');
    if (bytes.length > MAX_INPUT_FRAME_BYTES || input.unacknowledgedBytes + bytes.length > INPUT_WINDOW_BYTES)
      throw invalidFrame(
        `Input may be ${MAX_INPUT_FRAME_BYTES} bytes a frame, and ${INPUT_WINDOW_BYTES} unacknowledged`,
      );
    input.receive(header, bytes);
  }
}

export function streamRoutes(app: App, dependencies: Dependencies): void {
  const { registry, router, fleet, site, config, stopping } = dependencies;
  const bareSockets = new Set<BareSocket>();
  stopping.addEventListener('abort', () => {
    for (const socket of bareSockets) socket.stop();
  });
  app.route({
    ...needs('observe'),
    method: 'GET',
    url: '/terminals/:terminal/stream',
    schema: {
      summary: `Attach to a terminal, over a WebSocket with the subprotocol ${SUBPROTOCOL}`,
      params: terminalParams,
    },
    // Whoever is not granted a bare stream comes back with a WebSocket, and is then relayed or told why not.
    preHandler: async ({ ws, headers, params: { terminal }, raw: { socket }, admission: call }, reply) => {
      if (!ws || headers.upgrade !== BARE_PROTOCOL || socket.destroyed) return;
      if (call instanceof BerthError || call.peer === undefined || router.terminal(call, terminal)) return;
      reply.hijack();
      function open(listener: StreamListener): StreamSocket {
        const bare = new BareSocket(socket, listener);
        bareSockets.add(bare);
        socket.on('close', () => bareSockets.delete(bare));
        return bare;
      }
      new Stream(open, registry, terminal, call);
    },
    handler: () => {
      throw new BerthError('invalid_request', `This route is a WebSocket with the subprotocol ${SUBPROTOCOL}.`);
    },
    wsHandler: (socket, request) => {
      const { terminal } = request.params as z.output<typeof terminalParams>;
      const { proof } = request;
      keepAlive(socket, request, site, config);
      if (proof) socket.send(toViewer.encode('proof', { proof }));
      try {
        const call = callOf(request);
        const remote = router.terminal(call, terminal);
        if (!remote) new Stream((listener) => overWebSocket(socket, listener), registry, terminal, call);
        else void relayStream(socket, remote, fleet.identityOn(call, remote.host.name), call.cancelled);
      } catch (error) {
        socket.send(toViewer.encode('error', BerthError.from(error).toJSON()), () => socket.close());
      }
    },
  });
}
