// The routes for the daemon itself.

import * as z from 'zod';
import { system } from '../../platform/system.ts';
import { configReportSchema } from '../../protocol/config.ts';
import {
  checkSchema,
  type DaemonStatus,
  shutDownSchema,
  shutdownSchema,
  statusSchema,
} from '../../protocol/schemas.ts';
import { VERSION } from '../../protocol/version.ts';
import { describeBuild } from '../base/build.ts';
import type { EventLog } from '../base/event-log.ts';
import { EVERYWHERE, isOwnerOrSignedIn } from '../base/principal.ts';
import type { DoctorDependencies } from '../operations/doctor.ts';
import { checkInstallation, checkLogout } from '../operations/doctor.ts';
import type { ShutdownDependencies } from '../operations/shutdown.ts';
import { endEverything } from '../operations/shutdown.ts';
import type { Site } from '../web/site.ts';
import { type App, answers, callOf, needs } from './context.ts';
import type { TokenListener } from './token-listener.ts';

const startedAt = new Date().toISOString();

interface Dependencies extends ShutdownDependencies, DoctorDependencies {
  listener: TokenListener;
  site: Site;
  events: EventLog;
  openApi(): Promise<unknown>;
  requestStop(): void;
}

function statusOf(
  { keepers, registry, listener, site, paths, events }: Dependencies,
  scope = EVERYWHERE,
): DaemonStatus {
  return {
    version: VERSION,
    url: site.url,
    socket: paths.socket,
    listening: listener.url,
    lastEventId: events.lastId,
    daemon: { pid: process.pid, startedAt },
    build: scope === EVERYWHERE ? describeBuild() : undefined,
    capabilities: system.capabilities,
    keepers: Array.from(keepers.links.values(), ({ id, pid, version, isReachable }) => {
      const terminals = registry.running(scope).filter(({ record }) => record.keeper === id).length;
      return { pid, version, terminals, reachable: isReachable };
    }),
  };
}

export function systemRoutes(app: App, dependencies: Dependencies): void {
  const { config, userRules, database, journal, site, listener, registry, requestStop } = dependencies;
  const response = answers(statusSchema);
  const owner = needs('owner');
  app.get('/status', {
    ...needs('observe'),
    schema: { summary: 'Describe the daemon and its keepers', response },
    async handler(request) {
      const call = callOf(request);
      await listener.follow(config.settings.api.listen);
      const status = statusOf(dependencies, call.rank === 'owner' ? EVERYWHERE : call.scope);
      return { ...status, damage: isOwnerOrSignedIn(call) ? database.damage : undefined };
    },
  });

  app.get(
    '/config',
    { ...owner, schema: { summary: 'Get the settings that are in effect', response: answers(configReportSchema) } },
    () => ({
      path: config.path,
      settings: config.settings,
      problem: config.problem ?? userRules.problem,
      warning: config.warning,
    }),
  );

  app.get(
    '/doctor',
    { ...owner, schema: { summary: 'Check the installation for problems', response: answers(z.array(checkSchema)) } },
    async () => {
      const status = statusOf(dependencies);
      return [...checkInstallation(dependencies, status, registry.all()), ...(await checkLogout(status))];
    },
  );

  app.get('/openapi.json', { ...needs('observe'), schema: { summary: 'Get the OpenAPI document of this API' } }, () =>
    dependencies.openApi(),
  );

  app.post('/daemon/stop', { ...owner, schema: { summary: 'Stop the daemon. No terminal ends', response } }, () => {
    setImmediate(requestStop);
    return statusOf(dependencies);
  });

  app.post('/shutdown', {
    ...owner,
    schema: {
      summary: 'End every terminal, the keepers and the daemon',
      body: shutdownSchema.nullish(),
      response: answers(shutDownSchema),
    },
    async handler({ body }) {
      const before = statusOf(dependencies);
      await endEverything(dependencies, body?.force ?? false);
      setImmediate(requestStop);
      journal.flush();
      site.turnOff();
      return { ...before, missingRows: journal.unwrittenRows() };
    },
  });
}
