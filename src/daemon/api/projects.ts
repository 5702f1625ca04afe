// The routes for a project's berth.toml.

import { BerthError } from '../../protocol/errors.ts';
import * as schemas from '../../protocol/projects.ts';
import type { AgentCallers } from '../agents/agent-callers.ts';
import type { Projects } from '../projects/projects.ts';
import { type App, answers, callOf, needs } from './context.ts';

interface Dependencies {
  projects: Projects;
  callers: AgentCallers;
}

export function projectRoutes(app: App, { projects, callers }: Dependencies): void {
  app.post('/projects/confirm', {
    ...needs('person'),
    schema: {
      summary: 'Confirm the text of a berth.toml that a person has been shown, so that what it lists may run',
      body: schemas.confirmProjectSchema,
      response: answers(schemas.confirmedProjectSchema),
    },
    // This comes before the request is relayed, since another host cannot see the caller's process.
    async preValidation(request) {
      const agent = await callers.agentAnywhereBehind(callOf(request), request.body?.callerEnv);
      if (agent)
        throw new BerthError(
          'forbidden',
          `Only a person can confirm a berth.toml, and this call comes from ${agent.name}. Ask the user to run: berth up`,
        );
    },
    handler: (request) => projects.confirm(request.body, callOf(request)),
  });
}
