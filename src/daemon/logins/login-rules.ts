// Decides which of a login's values a terminal takes. Pure: the caller says whether a path exists.

import { resolve } from 'node:path';
import { system } from '../../platform/system.ts';
import { LOGIN_GROUPS, LOGIN_VARIABLES, type Login, type LoginGroup } from '../../protocol/login.ts';
import type { OpenRequest } from '../../protocol/schemas.ts';

/** Where no link can point to an SSH agent, its variable is passed on like any other. */
export const GROUPS = (Object.keys(LOGIN_GROUPS) as LoginGroup[]).filter(
  (group) => group !== 'agent' || system.hasUnixSockets,
);

const namesIn = (group: LoginGroup): readonly string[] => LOGIN_GROUPS[group];

export function hasGroup(login: Login, group: LoginGroup): boolean {
  return namesIn(group).some((name) => login[name]);
}

/** Each variable of these groups, with an empty value where the login has none. */
export function valuesOf(login: Login, groups: LoginGroup[]): Login {
  return Object.fromEntries(groups.flatMap(namesIn).map((name) => [name, login[name] ?? '']));
}

/** The variables that no login changes: those that were given by name, and those that a clean environment leaves out. */
export function fixedByRequest({ env = {}, cleanEnv }: Pick<OpenRequest, 'env' | 'cleanEnv'>): string[] | undefined {
  const names = LOGIN_VARIABLES.filter((name) => name in env || (cleanEnv && !namesIn('agent').includes(name)));
  return names.length > 0 ? names : undefined;
}

export function groupsExcept(fixed: string[] = []): LoginGroup[] {
  return GROUPS.filter((group) => !namesIn(group).some((name) => fixed.includes(name)));
}

/** The sockets and files that disappear when the login ends. Empty if the values name none. */
function pathsOf(login: Login, group: LoginGroup, runtimeDirectory: string | undefined): string[] {
  const { SSH_AUTH_SOCK, DISPLAY = '', XAUTHORITY, WAYLAND_DISPLAY, KRB5CCNAME = '' } = login;
  const [, display] = /^:(\d+)/.exec(DISPLAY) ?? [];
  const paths: Partial<Record<LoginGroup, (string | undefined)[]>> = {
    agent: [SSH_AUTH_SOCK],
    x11: display ? [`/tmp/.X11-unix/X${display}`, XAUTHORITY] : [],
    wayland: [WAYLAND_DISPLAY && runtimeDirectory && resolve(runtimeDirectory, WAYLAND_DISPLAY)],
    bus: [/^unix:path=(\/[^,;%]+)(?:[,;]|$)/.exec(login.DBUS_SESSION_BUS_ADDRESS ?? '')?.[1]],
    kerberos: [/^(?:FILE:|DIR:)?(\/.*)/.exec(KRB5CCNAME)?.[1]],
  };
  return (paths[group] ?? []).filter((path): path is string => Boolean(path));
}

export interface TerminalLoginState {
  current: Login;
  /** A viewer is attached from a login of its own. */
  isAttached: boolean;
  /** The owner opened the terminal, so it may be given an SSH agent even if it had none. */
  isOpenedByOwner: boolean;
  runtimeDirectory: string | undefined;
}

/**
 * Returns the groups that a terminal takes from a login that did not attach to it. A value that still works stays. A
 * value that cannot be checked stays only while its login is known to be alive: a viewer is attached, or its own SSH
 * agent still answers.
 */
export function staleGroups(
  terminal: TerminalLoginState,
  login: Login,
  exists: (path: string) => boolean,
): LoginGroup[] {
  const { current, isAttached, isOpenedByOwner, runtimeDirectory } = terminal;
  function works(values: Login, group: LoginGroup): boolean | undefined {
    const paths = pathsOf(values, group, runtimeDirectory);
    return paths.length > 0 ? paths.every(exists) : undefined;
  }
  const isLoginAlive =
    isAttached || (works(current, 'agent') === true && current.SSH_AUTH_SOCK !== login.SSH_AUTH_SOCK);
  return GROUPS.filter((group) => {
    if (!hasGroup(login, group)) return false;
    if (group === 'agent')
      return works(login, group) && (current.SSH_AUTH_SOCK ? !works(current, group) : isOpenedByOwner);
    return hasGroup(current, group) && !(works(current, group) ?? isLoginAlive);
  });
}
