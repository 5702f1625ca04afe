// The routes for profiles, tokens and runs.

import * as z from 'zod';
import * as schemas from '../../protocol/access.ts';
import { BerthError } from '../../protocol/errors.ts';
import { repositoryOf } from '../../protocol/repositories.ts';
import { nameSchema, type TerminalInfo } from '../../protocol/schemas.ts';
import type { Profiles } from '../access/profiles.ts';
import type { Tokens } from '../access/tokens.ts';
import type { Origins } from '../agents/origins.ts';
import type { Approvals } from '../approvals/approvals.ts';
import { type Call, EVERYWHERE, isInScope } from '../base/principal.ts';
import type { Git } from '../git/git.ts';
import type { Fleet } from '../hosts/fleet.ts';
import type { Router } from '../hosts/router.ts';
import type { TerminalKiller } from '../operations/killer.ts';
import { checkDirectory } from '../operations/preflight.ts';
import { StatusMonitor } from '../status/monitor.ts';
import type { Registry } from '../terminals/registry.ts';
import { type Workspace, workspaceInReach } from '../terminals/workspaces.ts';
import type { Site } from '../web/site.ts';
import { credentialOf } from './admission.ts';
import { type App, answers, callOf, idParams, needs } from './context.ts';
import { terminalSubjectOf } from './relay.ts';

interface Dependencies {
  registry: Registry;
  killer: TerminalKiller;
  profiles: Profiles;
  tokens: Tokens;
  origins: Origins;
  approvals: Approvals;
  site: Site;
  fleet: Fleet;
  router: Router;
  git: Git;
}

const { profileSchema, tokenSchema } = schemas;

/**
 * A run gets its repository's worktrees only from a caller who reaches them. An agent that another has started in a
 * worktree, `terminal`, has that as its workspace.
 */
function reachOfRun(
  { scope }: Call,
  around: Workspace,
  terminal?: Workspace,
): { workspace: string; repository?: string } {
  if (scope.workspace === null) return { workspace: around.workspace, repository: repositoryOf(around) };
  const { repository } = scope;
  return { workspace: (terminal && repositoryOf(terminal) === repository ? terminal : around).workspace, repository };
}

export function accessRoutes(app: App, dependencies: Dependencies): void {
  const { registry, killer, profiles, tokens, origins, approvals, site, fleet, git } = dependencies;

  const remoteTerminals = (call: Call): TerminalInfo[] => fleet.remoteTerminals({ ...call, scope: EVERYWHERE });

  function describeProfiles(call: Call): schemas.Profile[] {
    const remote = remoteTerminals(call).filter(({ state }) => state === 'running');
    return profiles.all().map(({ id: name, archivedAt }) => {
      const terminals =
        registry.running({ profile: name, workspace: null }).length +
        remote.filter(({ profile }) => profile === name).length;
      return { name, current: name === profiles.current, terminals, archivedAt };
    });
  }

  async function archive(profile: string, call: Call): Promise<void> {
    profiles.archive(profile);
    for (const item of approvals.pending()) if (item.profile === profile) approvals.abandon(item);
    // Listing them in the queue waits for any launch that is under way.
    const terminals = await registry.admissions.run(() => registry.all({ profile, workspace: null }));
    await Promise.all(
      terminals.map(async (terminal) => {
        if (terminal.record.state !== 'lost') await killer.kill(terminal, {});
        await terminal.lifecycle.run(() => registry.remove(terminal));
      }),
    );
    await Promise.all(
      remoteTerminals(call).flatMap((one) => (one.profile === profile ? fleet.killRemote(call, one) : [])),
    );
  }

  app.get('/whoami', {
    ...needs('observe'),
    schema: {
      summary: 'Describe the caller: who they are, and what they may reach',
      response: answers(schemas.whoamiSchema),
    },
    handler(request) {
      const { actor, rank, scope, token } = callOf(request);
      return { actor, scope: rank, ...scope, terminal: scope.only, token };
    },
  });

  app.get('/profiles', {
    ...needs('signed-in'),
    schema: { summary: 'List profiles', response: answers(z.array(profileSchema)) },
    handler: (request) => describeProfiles(callOf(request)),
  });
  const changes: [action: string, summary: string, act: (name: string, call: Call) => unknown][] = [
    ['create', 'Create a profile', (name) => profiles.ensure(name)],
    ['use', 'Make a profile the current one. No terminal ends', (name) => profiles.use(name)],
    ['archive', 'Archive a profile, which ends and removes its terminals. Its journal is kept', archive],
    ['restore', 'Restore an archived profile', (name) => profiles.restore(name)],
  ];
  for (const [action, summary, act] of changes) {
    app.post(`/profiles/:name/${action}`, {
      ...needs('owner'),
      schema: { summary, params: z.object({ name: nameSchema }), response: answers(profileSchema) },
      async handler(request) {
        const { name } = request.params;
        await act(name, callOf(request));
        return describeProfiles(callOf(request)).find((profile) => profile.name === name) as schemas.Profile;
      },
    });
  }

  app.get('/tokens', {
    ...needs('signed-in'),
    schema: { summary: 'List tokens and agent runs', response: answers(z.array(tokenSchema)) },
    handler: (request) =>
      tokens
        .all()
        .filter((token) => token.profile === null || isInScope(callOf(request).scope, token))
        .map((token) => tokens.withLastUse(token)),
  });
  app.post('/tokens', {
    ...needs('owner'),
    schema: {
      summary: "Create a token for the request's profile, or with `allProfiles` for every profile",
      body: schemas.mintSchema,
      response: answers(schemas.mintedSchema),
    },
    async handler(request) {
      const { scope, actor } = callOf(request);
      const { workspaceOf, terminal } = request.body;
      if (terminal !== undefined)
        return tokens.mint(request.body, await terminalSubjectOf(dependencies, callOf(request), terminal), actor);
      const workspace = workspaceOf === undefined ? null : await checkDirectory(workspaceOf);
      if (scope.profile !== null) profiles.ensure(scope.profile);
      return tokens.mint(request.body, { workspace, profile: scope.profile, terminal: null }, actor);
    },
  });
  app.delete('/tokens/:id', {
    ...needs('signed-in'),
    schema: {
      summary: 'Revoke a token or an agent run, by its id or name',
      params: idParams,
      response: answers(tokenSchema),
    },
    handler(request) {
      const token = tokens.find(request.params.id);
      const guests = tokens.childrenOf(token.id).flatMap(({ type, actor }) => (type === 'share' ? actor.name : []));
      tokens.end(token, 'revoked');
      if (guests.length > 0) callOf(request).warn(`The share links that it made have ended too: ${guests.join(', ')}.`);
      return token;
    },
  });

  app.post('/runs', {
    ...needs('observe'),
    schema: {
      summary: "Start an agent run, with no more rights than the caller's",
      body: schemas.runRequestSchema,
      response: answers(schemas.runSchema),
    },
    async handler(request) {
      const call = callOf(request);
      const { workspaceOf: asked, startedIn } = request.body;
      // An agent's token has its workspace, wherever the agent is.
      const directory = asked ?? (call.actor.kind === 'agent' ? undefined : startedIn) ?? call.scope.workspace;
      if (!directory)
        throw new BerthError(
          'invalid_request',
          'A run needs a workspace. Give workspaceOf, or name one to berth mcp (--workspace).',
        );
      const around = await workspaceInReach(git, directory, call.scope);
      const exact = await checkDirectory(directory);
      const origin = await origins.ofProcess(call, request.body.terminal);
      // A run works in the profile of its terminal, whichever is current.
      const surrounding = origin ?? registry.byId(request.body.terminal ?? '');
      const chosen = (request.query as schemas.ScopeQuery).profile ?? tokens.get(call.token ?? '')?.profile;
      const profile = chosen ?? surrounding?.record.profile ?? call.profile;
      profiles.ensure(profile);
      const monitor = origin?.features.get(StatusMonitor);
      await monitor?.summarizeInTime();
      const hasAgent = monitor?.agent !== undefined;
      const isOtherAgent = hasAgent && origin?.record.id !== tokens.get(call.token ?? '')?.origin;
      const reach =
        asked === undefined
          ? reachOfRun(call, around, isOtherAgent ? origin?.record : undefined)
          : { workspace: exact };
      const place = { ...reach, origin: origin?.record.id, hasAgent };
      return tokens.startRun({ ...call, profile }, credentialOf(request, site), place, request.body);
    },
  });
  app.delete('/runs/current', {
    ...needs('agent'),
    schema: { summary: "End the caller's agent run. Its terminals keep running", response: answers(tokenSchema) },
    handler(request) {
      const run = tokens.find(callOf(request).actor.id);
      if (run.type !== 'run') throw new BerthError('invalid_request', 'This token is not that of a run.');
      tokens.end(run, 'ended');
      return run;
    },
  });
}
