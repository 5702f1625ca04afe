// Events as server-sent events. A listener that does not read is cut off, and can resume.
// The same text comes by WebSocket, since a browser gives all its windows only six requests to one host.

import type { EventEmitter } from 'node:events';
import type { FastifyRequest } from 'fastify';
import type { Logger } from 'pino';
import * as z from 'zod';
import { MiB } from '../../common/bytes.ts';
import type { BerthEvent } from '../../protocol/schemas.ts';
import { isSharedEvent } from '../access/share-limits.ts';
import type { ConfigFile } from '../base/config/file.ts';
import { milliseconds } from '../base/config/file.ts';
import type { EventLog } from '../base/event-log.ts';
import { isOwnerOrSignedIn } from '../base/principal.ts';
import type { Fleet } from '../hosts/fleet.ts';
import type { Windows } from '../notifications/windows.ts';
import type { PortTracker } from '../ports/port-tracker.ts';
import { keepAlive } from '../web/keepalive.ts';
import type { Site } from '../web/site.ts';
import { type App, callOf, needs } from './context.ts';

interface Dependencies {
  events: EventLog;
  fleet: Fleet;
  site: Site;
  config: ConfigFile;
  log: Logger;
  windows: Windows;
  ports: PortTracker;
}

const MAX_UNSENT_BYTES = 16 * MiB;
/** Past this, stored events wait until the listener has read what was sent. */
const PAUSE_BYTES = MiB;

const eventId = z.coerce.number().int().nonnegative();
const querystring = z.object({
  after: eventId.optional().describe('First send the stored events whose id is greater than this'),
});
const headers = z.looseObject({ 'last-event-id': eventId.optional() });

/** A response or a WebSocket. */
interface EventConnection {
  unsentBytes(): number;
  write(text: string, sent?: () => void): void;
  end(): void;
  disconnect(): void;
}

async function follow(
  dependencies: Dependencies,
  request: FastifyRequest,
  listener: EventConnection,
  closed: AbortSignal,
): Promise<void> {
  const { events, fleet } = dependencies;
  const call = callOf(request);
  const textOf = (event: BerthEvent): string | undefined => {
    // An event with no profile is about the installation.
    const isTheirs = event.profile === null ? isOwnerOrSignedIn(call) : fleet.mayReceive(call, event);
    return isTheirs && isSharedEvent(call, event.type)
      ? `id: ${event.id}\ndata: ${JSON.stringify(event)}\n\n`
      : undefined;
  };
  const send = (event: BerthEvent): void => {
    const text = textOf(event);
    if (text && listener.unsentBytes() > MAX_UNSENT_BYTES) listener.disconnect();
    else if (text) listener.write(text);
  };
  const stop = (): void => void events.off('event', send);
  closed.addEventListener('abort', stop);
  call.cancelled.addEventListener('abort', () => {
    stop();
    listener.end();
  });

  const asked = headers.parse(request.headers)['last-event-id'] ?? querystring.parse(request.query).after;
  let after = Math.min(asked ?? events.lastId, events.lastId);
  // The id alone gives a listener a place to resume from before any event has come.
  listener.write(`id: ${after}\n\n`);
  for (let page = events.after(after); page.length > 0; page = events.after(after)) {
    for (const event of page) {
      const text = textOf(event);
      if (text && listener.unsentBytes() > PAUSE_BYTES) await new Promise<void>((sent) => listener.write(text, sent));
      else if (text) listener.write(text);
      if (closed.aborted || call.cancelled.aborted) return;
      after = event.id;
    }
  }
  // In the same turn as the empty page, so that no event falls between the two.
  events.on('event', send);
}

function serve(
  dependencies: Dependencies,
  request: FastifyRequest,
  connection: EventEmitter,
  listener: EventConnection,
): void {
  const closing = new AbortController();
  connection.once('close', () => closing.abort());
  connection.once('close', dependencies.ports.addFollower());
  if (callOf(request).rank === 'signed-in') connection.once('close', dependencies.windows.addPage());
  follow(dependencies, request, listener, closing.signal).catch((error) => {
    dependencies.log.error({ err: error }, 'events could not be sent');
    listener.disconnect();
  });
}

export function eventRoutes(app: App, dependencies: Dependencies): void {
  const { site, config } = dependencies;
  app.route({
    ...needs('observe'),
    method: 'GET',
    url: '/events',
    schema: { summary: 'Follow events as server-sent events, over HTTP or a WebSocket', querystring, headers },
    handler(request, reply) {
      const { raw } = reply.hijack();
      raw.writeHead(200, {
        'content-type': 'text/event-stream',
        'cache-control': 'no-store',
        'x-accel-buffering': 'no',
      });
      const write = (text: string, sent?: () => void): void => void (raw.writableEnded || raw.write(text, sent));
      serve(dependencies, request, raw, {
        unsentBytes: () => raw.writableLength,
        write,
        end: () => raw.end(),
        disconnect: () => raw.destroy(),
      });
      if (!site.has(request.raw.socket)) return;
      const timer = setInterval(write, milliseconds(config.settings.web.keepalive), ':\n\n');
      raw.once('close', () => clearInterval(timer));
    },
    wsHandler(socket, request) {
      keepAlive(socket, request, site, config);
      serve(dependencies, request, socket, {
        unsentBytes: () => socket.bufferedAmount,
        write: (text, sent) => socket.send(text, sent),
        end: () => socket.close(),
        disconnect: () => socket.terminate(),
      });
    },
  });
}
