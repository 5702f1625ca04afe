// The route that lists terminals, whole or by the page. Other hosts' terminals come from their mirrors, so no host is asked.

import * as z from 'zod';
import { LOCAL_HOST } from '../../protocol/names.ts';
import { type ListPageRequest, listSchema, type TerminalInfo, terminalSchema } from '../../protocol/schemas.ts';
import type { Principal } from '../base/principal.ts';
import type { Git } from '../git/git.ts';
import type { Fleet } from '../hosts/fleet.ts';
import type { Hosts } from '../hosts/hosts.ts';
import type { TerminalDescriber } from '../operations/describer.ts';
import type { PortTracker } from '../ports/port-tracker.ts';
import type { Registry } from '../terminals/registry.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { type App, answers, callOf, narrowedScope, needs, repositoryScope } from './context.ts';
import { type HostList, pageOf } from './list-pages.ts';

interface Dependencies {
  registry: Registry;
  describer: TerminalDescriber;
  hosts: Hosts;
  fleet: Fleet;
  git: Git;
  ports: PortTracker;
}

const listedSchema = terminalSchema.extend({
  cursor: z.string().optional().describe('Only on a page: the `cursor` that lists the terminals after this one'),
});

let compiledSchema: typeof listedSchema | undefined;

/** Takes the place of the route's serializer, which is too slow for a long list and would copy all of it at once. */
function toJson(...parts: Iterable<TerminalInfo>[]): string {
  compiledSchema ??= z.compile(listedSchema);
  const schema = compiledSchema;
  return `[${parts.flatMap((part) => Array.from(part, (terminal) => JSON.stringify(schema.parse(terminal))))}]`;
}

export function listRoute(app: App, { registry, describer, hosts, fleet, ports, git }: Dependencies): void {
  const ownTerminals = ({ scope }: Principal): Terminal[] => registry.listed(scope);

  async function list(principal: Principal, { limit, cursor, fresh }: ListPageRequest): Promise<string> {
    await ports.refresh();
    if (limit !== undefined || cursor !== undefined)
      return toJson(await pageOf(hostLists(principal, fresh), { limit, cursor }));
    return toJson(await describer.describeAll(ownTerminals(principal), fresh), fleet.remoteTerminals(principal));
  }

  function hostLists(principal: Principal, isFresh?: boolean): HostList[] {
    const own: HostList = {
      host: LOCAL_HOST,
      entries: () =>
        ownTerminals(principal).map((terminal) => {
          const { id, createdAt } = terminal.record;
          return {
            id,
            createdAt,
            describe: () => describer.updateGit(terminal, isFresh).then(() => describer.describe(terminal)),
          };
        }),
    };
    const others = hosts.all().map(
      (host): HostList => ({
        host: host.name,
        entries: () =>
          fleet.mirroredTerminals(principal, host).map((terminal) => {
            const { id, createdAt } = terminal;
            return { id, createdAt, describe: () => fleet.withGatewayFields(host, terminal) };
          }),
      }),
    );
    return [own, ...others];
  }

  app.get('/terminals', {
    ...needs('observe'),
    schema: {
      summary: "List this host's terminals, oldest first, and then those of other hosts as last known",
      querystring: listSchema,
      response: answers(z.array(listedSchema)),
    },
    async handler(request, reply) {
      const call = callOf(request);
      const { workspaceOf, repositoryOf: directory } = request.query;
      const scope = await (directory ? repositoryScope(git, call, directory) : narrowedScope(call, workspaceOf));
      const json = scope ? await list({ ...call, scope }, request.query) : toJson();
      return reply.type('application/json; charset=utf-8').send(Buffer.from(json) as never);
    },
  });
}
