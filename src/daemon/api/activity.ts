// The routes for the journal, exec and recordings.

import { createReadStream } from 'node:fs';
import { z } from 'zod';
import * as schemas from '../../protocol/activity.ts';
import { BerthError } from '../../protocol/errors.ts';
import { exec } from '../exec/exec.ts';
import type { Filter } from '../journal/store.ts';
import { workspaceAt } from '../terminals/preflight.ts';
import { type App, answers, type Daemon, whenAbandoned } from './context.ts';

export function activityRoutes(app: App, { registry, services: { journal, library } }: Daemon): void {
  /** The journal outlives terminals, so one that is gone is looked for by the id or the name that it had. */
  function terminalFilter(reference: string | undefined): Filter {
    if (reference === undefined) return {};
    const terminal =
      registry.lookUp(reference)?.record.id ?? journal.store.query({ terminal: reference, limit: 1 })[0]?.terminal;
    return terminal ? { terminal } : { name: reference };
  }

  app.post('/journal', {
    schema: {
      summary: 'Query the journal, newest first',
      body: schemas.journalQuerySchema,
      response: answers(z.array(schemas.journalRowSchema)),
    },
    async handler({ body: { workspaceOf, terminal, ...filter } }) {
      await registry.replayed();
      return journal.store.query({
        ...filter,
        ...terminalFilter(terminal),
        workspace: workspaceOf && (await workspaceAt(workspaceOf)),
      });
    },
  });

  app.post('/exec', {
    schema: { summary: 'Run a shell line', body: schemas.execSchema, response: answers(schemas.executedSchema) },
    handler: ({ body }, reply) => exec(registry, body, whenAbandoned(reply)),
  });

  app.get(
    '/recordings',
    { schema: { summary: 'List recordings, newest first', response: answers(z.array(schemas.recordingSchema)) } },
    () => library.list(),
  );

  app.get('/recordings/:id', {
    schema: { summary: 'Give a recording as asciicast v2', params: z.object({ id: z.string() }) },
    handler({ params: { id } }, reply) {
      const recording = library.find(id);
      if (!recording)
        throw new BerthError('recording_not_found', `There is no recording "${id}". See: berth record list`);
      return reply.type('application/x-asciicast').send(createReadStream(recording.path));
    },
  });
}
