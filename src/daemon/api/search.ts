// The routes for searching terminals, on all hosts.

import * as z from 'zod';
import { hostOf, LOCAL_HOST, withoutHost } from '../../protocol/names.ts';
import * as schemas from '../../protocol/search.ts';
import type { Call } from '../base/principal.ts';
import type { Git } from '../git/git.ts';
import type { Fleet } from '../hosts/fleet.ts';
import type { Hosts } from '../hosts/hosts.ts';
import type { Router } from '../hosts/router.ts';
import { shareLimit } from '../operations/search/hits.ts';
import { locate } from '../operations/search/locate.ts';
import { SEARCH_TIMEOUT_MS, type Searcher } from '../operations/search/searcher.ts';
import type { Registry } from '../terminals/registry.ts';
import { type App, answers, callOf, narrowedScope, needs, post, repositoryScope } from './context.ts';

/** A host that runs out of time still has this long to say so. */
const HOST_TIMEOUT_MS = SEARCH_TIMEOUT_MS + 2000;

interface Dependencies {
  registry: Registry;
  searcher: Searcher;
  hosts: Hosts;
  fleet: Fleet;
  router: Router;
  git: Git;
}

export function searchRoutes(app: App, { registry, searcher, hosts, fleet, router, git }: Dependencies): void {
  /** Each host gives one hit more than the limit, which shows that there are more. */
  async function search(call: Call, request: schemas.SearchRequest, limit: number): Promise<schemas.SearchHit[]> {
    const { workspaceOf, repositoryOf, terminal, host: asked, ...query } = request;
    const bare = terminal && !terminal.includes('/') && !asked ? router.terminal(call, terminal) : undefined;
    const host = asked ?? bare?.host.name ?? (terminal && hostOf(terminal));
    const reference = bare?.reference ?? (terminal && withoutHost(terminal));
    const hostRequest = { path: '/search', body: { ...query, terminal: reference }, warn: call.warn };
    if (host && host !== LOCAL_HOST)
      return hosts.find(host).ask({ ...hostRequest, identity: fleet.identityOn(call, host), signal: call.cancelled });
    const terminals = reference ? [registry.find(reference, call.scope)] : registry.listed(call.scope);
    const found = await Promise.all([
      searcher.search(terminals, query, limit + 1, call),
      host ? [] : fleet.gather(call, schemas.searchHitSchema, hostRequest, HOST_TIMEOUT_MS),
    ]);
    return found.flat();
  }

  app.post('/search', {
    ...needs('observe'),
    schema: {
      summary: 'Find text in the screens and histories of terminals, on all hosts',
      body: schemas.searchRequestSchema,
      response: answers(z.array(schemas.searchHitSchema)),
    },
    async handler(request) {
      const { workspaceOf, repositoryOf, limit = schemas.DEFAULT_HITS } = request.body;
      const call = callOf(request);
      const scope = await (repositoryOf ? repositoryScope(git, call, repositoryOf) : narrowedScope(call, workspaceOf));
      const hits = scope ? await search({ ...call, scope }, request.body, limit) : [];
      if (call.forwarded || hits.length <= limit) return hits;
      call.warn(`There are more than ${limit} hits, so these are only the newest of each terminal.`);
      return shareLimit(hits, limit);
    },
  });

  post(
    app,
    ['/terminals/:terminal/locate', 'observe', 'Find where the line of a search hit is now'],
    [schemas.textAnchorSchema, schemas.locatedSchema],
    (reference, anchor, { scope }) => locate(registry.find(reference, scope), anchor),
  );
}
