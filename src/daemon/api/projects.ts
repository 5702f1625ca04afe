// The routes for a project's berth.toml.

import { system } from '../../platform/system.ts';
import { BerthError } from '../../protocol/errors.ts';
import { LOCAL_HOST } from '../../protocol/names.ts';
import * as schemas from '../../protocol/projects.ts';
import type { Call } from '../base/principal.ts';
import { withProgramEnvironment } from '../operations/launch-defaults.ts';
import type { LoginPath } from '../operations/login-path.ts';
import { type DownDependencies, down } from '../operations/projects/down.ts';
import { type UpDependencies, up } from '../operations/projects/up.ts';
import type { Site } from '../web/site.ts';
import { type App, answers, callOf, needs } from './context.ts';

interface Dependencies extends UpDependencies, DownDependencies {
  site: Site;
  loginPath: LoginPath;
}

function directoryOf({ cwd }: schemas.ProjectQuery, { scope }: Call): string {
  return cwd ?? scope.workspace ?? system.accountVariables().HOME;
}

export function projectRoutes(app: App, dependencies: Dependencies): void {
  const { projects } = dependencies;
  app.post('/projects/describe', {
    ...needs('exec'),
    schema: {
      summary: "Check a project's berth.toml, and list its terminals",
      body: schemas.projectQuerySchema,
      response: answers(schemas.projectSchema),
    },
    async handler(request) {
      const call = callOf(request);
      const project = await projects.around(directoryOf(request.body, call), call.scope);
      const terminals = Array.from(project.entries, ([name, { after }]) => ({ name, after }));
      return { host: LOCAL_HOST, root: project.root, confirmed: await projects.isConfirmed(project), terminals };
    },
  });
  app.post('/projects/up', {
    ...needs('exec'),
    schema: {
      summary: "Start the terminals of a project's berth.toml that do not run, and wait until they are ready",
      body: schemas.upSchema,
      response: answers(schemas.projectResultSchema),
    },
    async handler(request) {
      const call = callOf(request);
      const project = await projects.around(directoryOf(request.body, call), call.scope);
      const confirmed = await projects.confirmed(project);
      return up(dependencies, confirmed, await withProgramEnvironment(dependencies, request.body, call), call);
    },
  });
  app.post('/projects/down', {
    ...needs('exec'),
    schema: {
      summary: 'End the terminals that `up` has started in a project',
      body: schemas.downSchema,
      response: answers(schemas.projectResultSchema),
    },
    handler: (request) => down(dependencies, directoryOf(request.body, callOf(request)), request.body, callOf(request)),
  });
  app.post('/projects/confirm', {
    ...needs('person'),
    schema: {
      summary: 'Confirm the text of a berth.toml that a person has been shown, so that what it lists may run',
      body: schemas.confirmProjectSchema,
      response: answers(schemas.confirmedProjectSchema),
    },
    handler(request) {
      const call = callOf(request);
      if (call.viaAgent)
        throw new BerthError(
          'forbidden',
          `Only a person can confirm a berth.toml, and this call comes from ${call.viaAgent.name}. Ask the user to run: berth up`,
        );
      return projects.confirm(request.body, call);
    },
  });
}
