// The service that starts this installation's daemon.

import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { delimiter } from 'node:path';
import type { Service } from '../platform/service.ts';
import { serviceFor } from '../platform/services.ts';
import { system } from '../platform/system.ts';
import { type Paths, shortHash } from '../protocol/paths.ts';
import type { Check } from '../protocol/schemas.ts';

/** A package manager's link outlasts an upgrade of Node, and the file that it points to may not. */
function lastingNode(): string {
  const links = system.standardPath.split(delimiter).map((folder) => `${folder}/node`);
  return links.find((link) => existsSync(link) && realpathSync(link) === process.execPath) ?? process.execPath;
}

export function ownService({ env, log }: Paths): Service {
  return serviceFor({
    name: env.BERTH_HOME ? `berth-${shortHash(env.BERTH_HOME)}` : 'berth',
    command: [lastingNode(), `${import.meta.dirname}/berth.cjs`, 'daemon', 'run'],
    env,
    log,
  });
}

/** There is nothing to check unless the service is installed. */
export function serviceChecks(paths: Paths): Check[] {
  const { file, text } = ownService(paths);
  if (!existsSync(file)) return [];
  if (readFileSync(file, 'utf8') === text) return [{ name: 'service', result: 'ok', detail: file }];
  const detail = `${file} is for another Node or another berth, or was edited. Run: berth service install`;
  return [{ name: 'service', result: 'warn', detail }];
}
