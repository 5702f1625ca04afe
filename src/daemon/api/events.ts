// Events as server-sent events. A listener that does not read is cut off, and can resume.

import { z } from 'zod';
import { MiB } from '../../protocol/bytes.ts';
import type { BerthEvent } from '../../protocol/schemas.ts';
import { isInScope } from '../access/principal.ts';
import { type App, callOf, type Daemon, needs } from './context.ts';

/** More than all the stored events take. */
const MAX_UNSENT_BYTES = 16 * MiB;

const eventId = z.coerce.number().int().nonnegative();

export function eventRoutes(app: App, { services: { events } }: Daemon): void {
  app.get('/events', {
    ...needs('observe'),
    schema: {
      summary: 'Follow events, as text/event-stream',
      querystring: z.object({ after: eventId.optional().describe('Start with the stored events after this id') }),
      headers: z.looseObject({ 'last-event-id': eventId.optional() }),
    },
    handler(request, reply) {
      const { query, headers } = request;
      const { rank, scope, cancelled } = callOf(request);
      const { raw } = reply.hijack();
      const send = (event: BerthEvent): void => {
        // One with no profile is about the installation.
        if (event.profile === null ? rank !== 'owner' : !isInScope(scope, event)) return;
        if (raw.writableLength > MAX_UNSENT_BYTES) raw.destroy();
        else raw.write(`id: ${event.id}\ndata: ${JSON.stringify(event)}\n\n`);
      };
      const after = Math.min(headers['last-event-id'] ?? query.after ?? events.lastId, events.lastId);
      // The id alone gives a listener a place to resume from before any event has come.
      raw
        .writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-store' })
        .write(`id: ${after}\n\n`);
      events.after(after).forEach(send);
      events.on('event', send);
      const stop = (): unknown => events.off('event', send);
      raw.once('close', stop);
      cancelled.addEventListener('abort', () => stop() && raw.end());
    },
  });
}
