// Events as server-sent events. A listener that does not read is cut off, and can resume.

import { z } from 'zod';
import { MiB } from '../../protocol/bytes.ts';
import type { BerthEvent } from '../../protocol/schemas.ts';
import type { App, Daemon } from './context.ts';

/** More than all the stored events take. */
const MAX_UNSENT_BYTES = 16 * MiB;

const eventId = z.coerce.number().int().nonnegative();

export function eventRoutes(app: App, { services: { events } }: Daemon): void {
  app.get('/events', {
    schema: {
      summary: 'Follow events, as text/event-stream',
      querystring: z.object({ after: eventId.optional().describe('Start with the stored events after this id') }),
      headers: z.looseObject({ 'last-event-id': eventId.optional() }),
    },
    handler({ query, headers }, reply) {
      const { raw } = reply.hijack();
      const send = (event: BerthEvent): void => {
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
      raw.once('close', () => events.off('event', send));
    },
  });
}
