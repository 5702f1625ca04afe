// What every group of routes is given.

import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import type { FastifyBaseLogger, FastifyInstance, FastifyReply } from 'fastify';
import type { ZodTypeProvider } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { BerthError } from '../../protocol/errors.ts';
import { errorSchema } from '../../protocol/schemas.ts';
import type { KeeperPool } from '../keepers/pool.ts';
import type { Services } from '../services.ts';
import type { Registry } from '../terminals/registry.ts';

export interface Daemon {
  services: Services;
  registry: Registry;
  keepers: KeeperPool;
  requestStop(): void;
}

export type App = FastifyInstance<Server, IncomingMessage, ServerResponse, FastifyBaseLogger, ZodTypeProvider>;

export const terminalParams = z.object({ terminal: z.string().describe('An id, a name, or host/name') });

export function answers<Schema extends z.ZodType>(schema: Schema): { 200: Schema; default: typeof errorSchema } {
  return { 200: schema, default: errorSchema };
}

/** Fires if the caller goes away before it has its answer. */
export function whenAbandoned({ raw }: FastifyReply): AbortSignal {
  const controller = new AbortController();
  const abort = (): void => controller.abort(new BerthError('cancelled', 'The caller went away.'));
  if (raw.destroyed) abort();
  raw.once('close', () => raw.writableEnded || abort());
  return controller.signal;
}
