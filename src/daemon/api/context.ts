// What the groups of routes have in common.

import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import type { FastifyBaseLogger, FastifyInstance, FastifyRequest } from 'fastify';
import { serializerCompiler, validatorCompiler, type ZodTypeProvider } from 'fastify-type-provider-zod';
import * as z from 'zod';
import { BerthError } from '../../protocol/errors.ts';
import { repositoryOf } from '../../protocol/repositories.ts';
import { errorSchema } from '../../protocol/schemas.ts';
import type { AccessScope, Call, RequiredAccess } from '../base/principal.ts';
import type { Git } from '../git/git.ts';
import { reachableWorkspace, workspaceAt } from '../terminals/workspaces.ts';

export type App = FastifyInstance<Server, IncomingMessage, ServerResponse, FastifyBaseLogger, ZodTypeProvider>;

/** Zod both validates and serialises, so the JSON Schema compilers need not be loaded. */
export const ZOD_COMPILERS = {
  compilersFactory: {
    buildValidator: (() => validatorCompiler) as never,
    buildSerializer: (() => serializerCompiler) as never,
  },
};

export const terminalParams = z.object({ terminal: z.string().describe("The terminal's id, its name, or host/name") });

export const idParams = z.object({ id: z.string() });

export function answers<Schema extends z.ZodType>(schema: Schema): { 200: Schema; default: typeof errorSchema } {
  return { 200: schema, default: errorSchema };
}

declare module 'fastify' {
  interface FastifyContextConfig {
    needs?: RequiredAccess | 'nothing';
  }
  interface FastifyRequest {
    /** Only a WebSocket's handler ever sees an error here, so that it can send it in a frame. */
    admission: Call | BerthError;
    wantsPulse?: boolean;
    /** Proves to a direct viewer that this is the host which issued its ticket. */
    proof?: string;
  }
}

/** Declares the access that a route requires. Every route must. */
export function needs(need: RequiredAccess | 'nothing'): { config: { needs: typeof need } } {
  return { config: { needs: need } };
}

export function callOf({ admission }: Pick<FastifyRequest, 'admission'>): Call {
  if (admission instanceof BerthError) throw admission;
  return admission;
}

export const noOptions = z.strictObject({});

/** A `POST` whose path has one parameter. A request without a body is one with no options. */
export function post<Body extends z.ZodType, Answer extends z.ZodType>(
  app: App,
  [url, need, summary]: [url: string, need: RequiredAccess, summary: string],
  [body, answer]: [Body, Answer],
  act: (parameter: string, body: z.output<Body>, call: Call) => Promise<z.input<Answer>>,
): void {
  const params = url.includes(':terminal') ? terminalParams : idParams;
  app.post<{ Params: Record<string, string> }>(url, {
    ...needs(need),
    schema: { summary, params, body, response: answers(answer) } as object,
    preValidation: async (request) => {
      request.body ??= {};
    },
    handler: (request) => act(Object.values(request.params)[0] ?? '', request.body as z.output<Body>, callOf(request)),
  });
}

/** The caller's scope, narrowed to a directory's workspace. Undefined if nothing is in both. */
export async function narrowedScope({ scope }: Call, directory: string | undefined): Promise<AccessScope | undefined> {
  if (directory === undefined) return scope;
  const workspace = await workspaceAt(directory, scope.workspace);
  return workspace === undefined ? undefined : { ...scope, workspace, repository: undefined, near: workspace };
}

/** The caller's scope, narrowed to all checkouts of a directory's repository. Undefined if nothing is in both. */
export async function repositoryScope(git: Git, { scope }: Call, directory: string): Promise<AccessScope | undefined> {
  const found = await reachableWorkspace(git, directory, scope);
  if (!found) return undefined;
  return scope.workspace === null ? { ...scope, workspace: found.workspace, repository: repositoryOf(found) } : scope;
}
