// What a caller who is not on this machine needs to open a terminal here.

import { expandHome } from '../../common/host-paths.ts';
import { system } from '../../platform/system.ts';
import type { Caller } from '../../protocol/schemas.ts';
import type { Launcher } from '../../protocol/web.ts';
import type { Principal } from '../base/principal.ts';
import { workspaceWithin } from '../terminals/workspaces.ts';
import type { Site } from '../web/site.ts';
import { callerEnvironment } from './environment.ts';
import type { LoginPath } from './login-path.ts';
import { checkDirectory, chooseShell, installedShells } from './preflight.ts';

/** A browser has no environment, so it borrows that of whoever turned the web app on. A gateway's callers get its link's. */
export function withCallerEnvironment<Body extends Caller>(
  site: Site,
  body: Body,
  { rank, actor, forwarded }: Principal,
): Body {
  if (forwarded) return { ...body, callerEnv: forwarded.gateway.environment };
  return rank !== 'owner' && actor.kind === 'person' ? { callerEnv: site.environment, ...body } : body;
}

/** For programs that start without a login shell before them. What a browser borrows has no PATH to find them by. */
export async function withProgramEnvironment<Body extends Caller>(
  { site, loginPath }: { site: Site; loginPath: LoginPath },
  body: Body,
  principal: Principal,
): Promise<Body> {
  const request = withCallerEnvironment(site, body, principal);
  const { callerEnv, cleanEnv } = request;
  if (body.callerEnv || cleanEnv || !callerEnv || callerEnv.PATH) return request;
  const PATH = await loginPath.of(callerEnvironment(request));
  return PATH ? { ...request, callerEnv: { ...callerEnv, PATH } } : request;
}

/** Returns the shells and a starting directory. It throws if `wanted` is given and cannot be used. */
export async function launcherFor(site: Site, { scope, forwarded }: Principal, wanted?: string): Promise<Launcher> {
  const { HOME: home, SHELL } = {
    ...system.accountVariables(),
    ...(forwarded?.gateway.environment ?? site.environment),
  };
  const shells = await installedShells(await chooseShell(SHELL, system.accountVariables().SHELL));
  if (wanted === undefined)
    return { shells, home, cwd: await checkDirectory(scope.workspace ?? site.stored.cwd ?? home).catch(() => home) };
  const path = expandHome(wanted, home);
  await workspaceWithin(path, scope.workspace);
  return { shells, home, cwd: await checkDirectory(path) };
}
