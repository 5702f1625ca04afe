// Events as server-sent events. A listener that does not read is cut off, and can resume.
// The same text comes by WebSocket, since a browser gives all its windows only six requests to one host.

import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { MiB } from '../../protocol/bytes.ts';
import type { BerthEvent } from '../../protocol/schemas.ts';
import { isOwners } from '../access/principal.ts';
import { isSharedEvent } from '../access/sharing.ts';
import { milliseconds } from '../config/file.ts';
import { hears } from '../hosts/spanning.ts';
import type { Services } from '../services.ts';
import { keepAlive } from '../web/keepalive.ts';
import { type App, callOf, type Daemon, needs } from './context.ts';

/** More than all the stored events take. */
const MAX_UNSENT_BYTES = 16 * MiB;

const eventId = z.coerce.number().int().nonnegative();
const querystring = z.object({ after: eventId.optional().describe('Start with the stored events after this id') });
const headers = z.looseObject({ 'last-event-id': eventId.optional() });

/** Gives the function that stops it. */
function follow(
  services: Services,
  request: FastifyRequest,
  write: (text: string) => void,
  end: () => void,
): () => void {
  const { events } = services;
  const call = callOf(request);
  const send = (event: BerthEvent): void => {
    // One with no profile is about the installation.
    const isTheirs = event.profile === null ? isOwners(call) : hears(services, call, event);
    if (isTheirs && isSharedEvent(call, event.type)) write(`id: ${event.id}\ndata: ${JSON.stringify(event)}\n\n`);
  };
  const asked = headers.parse(request.headers)['last-event-id'] ?? querystring.parse(request.query).after;
  const after = Math.min(asked ?? events.lastId, events.lastId);
  // The id alone gives a listener a place to resume from before any event has come.
  write(`id: ${after}\n\n`);
  events.after(after).forEach(send);
  events.on('event', send);
  const stop = (): void => void events.off('event', send);
  call.cancelled.addEventListener('abort', () => {
    stop();
    end();
  });
  return stop;
}

export function eventRoutes(app: App, { services }: Daemon): void {
  app.route({
    ...needs('observe'),
    method: 'GET',
    url: '/events',
    schema: { summary: 'Follow events, as text/event-stream or as the same text by WebSocket', querystring, headers },
    handler(request, reply) {
      const { raw } = reply.hijack();
      raw.writeHead(200, {
        'content-type': 'text/event-stream',
        'cache-control': 'no-store',
        'x-accel-buffering': 'no',
      });
      const write = (text: string): void =>
        void (raw.writableLength > MAX_UNSENT_BYTES ? raw.destroy() : raw.writableEnded || raw.write(text));
      raw.once(
        'close',
        follow(services, request, write, () => raw.end()),
      );
      if (!services.site.has(request.raw.socket)) return;
      const timer = setInterval(write, milliseconds(services.config.settings.web.keepalive), ':\n\n');
      raw.once('close', () => clearInterval(timer));
    },
    wsHandler(socket, request) {
      const write = (text: string): void =>
        socket.bufferedAmount > MAX_UNSENT_BYTES ? socket.terminate() : socket.send(text);
      keepAlive(socket, request, services);
      socket.once(
        'close',
        follow(services, request, write, () => socket.close()),
      );
    },
  });
}
