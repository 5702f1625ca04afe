// Notes which coding agent is behind a call that starts or types something. What then runs in that terminal is traced
// back to the agent, so it cannot have a shell do what it may not do itself.

import type { FastifyInstance } from 'fastify';
import { BerthError } from '../../protocol/errors.ts';
import type { Caller } from '../../protocol/schemas.ts';
import type { AgentCallers } from '../agents/agent-callers.ts';

const ATTRIBUTED_ROUTE = /\/(terminals|exec|agents|write|keys|message|prompts|interrupt|projects\/(up|confirm))$/;

/** Call this before `relayRoutes`, since another host cannot see the caller's process. */
export function attributeCalls(app: FastifyInstance, callers: AgentCallers): void {
  app.addHook('preHandler', async ({ admission: call, method, routeOptions, body }) => {
    if (method !== 'POST' || !call || call instanceof BerthError || !ATTRIBUTED_ROUTE.test(routeOptions.url ?? ''))
      return;
    call.viaAgent ??= await callers.agentAnywhereBehind(call, (body as Caller | undefined)?.callerEnv);
  });
}
