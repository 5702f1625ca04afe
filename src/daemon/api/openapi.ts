// The API's OpenAPI document. Few daemons are ever asked for it, so its library is loaded only then.

import Fastify, { type FastifyInstance, type RouteOptions } from 'fastify';
import { jsonSchemaTransform } from 'fastify-type-provider-zod';
import { VERSION } from '../../protocol/version.ts';
import { ZOD_COMPILERS } from './context.ts';

/** The plugin must see each route being added, so the routes are added again to a server that never listens. */
async function describe(routes: RouteOptions[]): Promise<unknown> {
  const { default: swagger } = await import('@fastify/swagger');
  const copy = Fastify({ exposeHeadRoutes: false, schemaController: ZOD_COMPILERS });
  await copy.register(swagger, {
    openapi: { info: { title: 'berth', version: VERSION } },
    transform: jsonSchemaTransform,
  });
  for (const { method, url, schema } of routes) copy.route({ method, url, schema, handler() {} });
  await copy.ready();
  return copy.swagger();
}

/** Returns a function that gives the document of all the routes that are added to `app` from now on. */
export function documentRoutes(app: Pick<FastifyInstance, 'addHook'>): () => Promise<unknown> {
  const routes: RouteOptions[] = [];
  let document: unknown;
  app.addHook('onRoute', (route) => void routes.push(route));
  return async () => (document ??= await describe(routes));
}
