// Where one installation keeps its files on Windows.

import { homedir } from 'node:os';
import { win32 } from 'node:path';
import type { Paths } from '../../protocol/paths.ts';

function folder(given: string | undefined, name: string): string {
  return win32.resolve(given && win32.isAbsolute(given) ? given : win32.join(homedir(), 'AppData', name));
}

/** For copies of native libraries. All installations share it, since one is loaded before the state can be found. */
export function copiesFolder(env: NodeJS.ProcessEnv): string {
  return win32.join(folder(env.LOCALAPPDATA, 'Local'), 'berth-libraries');
}

function locate(env: NodeJS.ProcessEnv, isElevated: () => boolean): Pick<Paths, 'config' | 'state' | 'env'> {
  if (env.BERTH_HOME) {
    const home = win32.resolve(env.BERTH_HOME);
    return { config: win32.join(home, 'config.toml'), state: home, env: { BERTH_HOME: home } };
  }
  const [APPDATA, LOCALAPPDATA] = [folder(env.APPDATA, 'Roaming'), folder(env.LOCALAPPDATA, 'Local')];
  return {
    config: win32.join(APPDATA, 'berth', 'config.toml'),
    // A terminal has the rights of its keeper, so an administrator's console gets a daemon of its own.
    state: win32.join(LOCALAPPDATA, isElevated() ? 'berth-elevated' : 'berth'),
    env: { APPDATA, LOCALAPPDATA },
  };
}

export function pathsOf(env: NodeJS.ProcessEnv, isElevated: () => boolean): Paths {
  const located = locate(env, isElevated);
  const inState = (...names: string[]): string => win32.join(located.state, ...names);
  return {
    ...located,
    shared: located.state,
    run: inState('run'),
    socket: inState('run', 'daemon.sock'),
    log: inState('daemon.log'),
  };
}
