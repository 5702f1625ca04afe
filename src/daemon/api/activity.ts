// The routes for the journal, exec and recordings.

import { createReadStream } from 'node:fs';
import { z } from 'zod';
import * as schemas from '../../protocol/activity.ts';
import { BerthError } from '../../protocol/errors.ts';
import { errandOf, isInScope, type Scope } from '../access/principal.ts';
import { exec } from '../exec/exec.ts';
import type { Filter } from '../journal/store.ts';
import { type App, answers, callOf, type Daemon, idParams, narrowed, needs } from './context.ts';

export function activityRoutes(app: App, { registry, services: { journal, library } }: Daemon): void {
  /** The journal outlives terminals, so one that is gone is looked for by the id or the name that it had. */
  function filterOf(reference: string | undefined, scope: Scope): Filter {
    const fence = { workspace: scope.workspace ?? undefined, profile: scope.profile ?? undefined };
    if (reference === undefined) return fence;
    const terminal =
      registry.lookUp(reference, scope)?.record.id ??
      journal.store.query({ ...fence, terminal: reference, limit: 1 })[0]?.terminal;
    return terminal ? { ...fence, terminal } : { ...fence, name: reference };
  }

  app.post('/journal', {
    ...needs('observe'),
    schema: {
      summary: 'Query the journal, newest first',
      body: schemas.journalQuerySchema,
      response: answers(z.array(schemas.journalRowSchema)),
    },
    async handler(request) {
      const { workspaceOf, terminal, ...filter } = request.body;
      const scope = await narrowed(callOf(request), workspaceOf);
      await registry.replayed();
      return scope ? journal.store.query({ ...filter, ...filterOf(terminal, scope) }) : [];
    },
  });

  app.post('/exec', {
    ...needs('exec'),
    schema: { summary: 'Run a shell line', body: schemas.execSchema, response: answers(schemas.executedSchema) },
    handler: (request) => exec(registry, request.body, errandOf(callOf(request), request.body)),
  });

  app.get('/recordings', {
    ...needs('observe'),
    schema: { summary: 'List recordings, newest first', response: answers(z.array(schemas.recordingSchema)) },
    handler: (request) => library.list().filter((recording) => isInScope(callOf(request).scope, recording)),
  });

  app.get('/recordings/:id', {
    ...needs('observe'),
    schema: { summary: 'Give a recording as asciicast v2', params: idParams },
    handler(request, reply) {
      const { scope, cancelled } = callOf(request);
      const { id } = request.params;
      const recording = library.find(id);
      if (!recording || !isInScope(scope, recording))
        throw new BerthError('recording_not_found', `There is no recording "${id}". See: berth record list`);
      return reply.type('application/x-asciicast').send(createReadStream(recording.path, { signal: cancelled }));
    },
  });
}
