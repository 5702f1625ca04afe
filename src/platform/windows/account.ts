// The user's variables and default shell.

import { win32 } from 'node:path';
import type { AccountVariables, Variables } from '../platform.ts';
import { isInstalled } from './programs.ts';
import { withOwnToken } from './security.ts';
import { mergeVariables, variable } from './variables.ts';
import { apiCall, failure, output, stringAt } from './win32.ts';

const createBlock = apiCall('userenv', 'int CreateEnvironmentBlock(void *block, intptr_t token, int inherits)');
const destroyBlock = apiCall('userenv', 'int DestroyEnvironmentBlock(intptr_t block)');

export const WINDOWS_FOLDER = process.env.SystemRoot ?? 'C:\\Windows';
export const SYSTEM_FOLDER = `${WINDOWS_FOLDER}\\System32`;
export const CMD = `${SYSTEM_FOLDER}\\cmd.exe`;
export const WINDOWS_POWERSHELL = `${SYSTEM_FOLDER}\\WindowsPowerShell\\v1.0\\powershell.exe`;

/** What a new login would have, as the registry says now. */
function loginVariables(): Variables {
  const block = withOwnToken((token) => output((target) => createBlock(target, token, 0)));
  if (block === 0) throw failure('CreateEnvironmentBlock');
  const env: Variables = {};
  for (let at = block, text = stringAt(at); text !== ''; text = stringAt(at)) {
    const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
    if (name) env[name] = value;
    at += 2 * (text.length + 1);
  }
  destroyBlock(block);
  return mergeVariables(env);
}

/** PowerShell 7 if it is installed, and otherwise the one that comes with Windows. */
function defaultShell({ PATH = '' }: Variables): string {
  const folders = PATH.split(';').filter(win32.isAbsolute);
  return [...folders.map((folder) => win32.join(folder, 'pwsh.exe')), WINDOWS_POWERSHELL].find(isInstalled) ?? CMD;
}

/** berth reads HOME, USER and SHELL on every system, so it makes them up here. */
function unixVariables(login: Variables): AccountVariables {
  const [HOME = WINDOWS_FOLDER, USER = 'owner'] = [variable(login, 'USERPROFILE'), variable(login, 'USERNAME')];
  return { HOME, USER, SHELL: defaultShell(login) };
}

export function accountVariables(): AccountVariables {
  const login = loginVariables();
  return { ...unixVariables(login), ...login };
}

/** Programs such as git and vim would behave otherwise than in any other console if they saw what berth made up. */
export function withoutUnixVariables(env: Variables, login = loginVariables()): Variables {
  const madeUp = unixVariables(login);
  return Object.fromEntries(Object.entries(env).filter(([name, value]) => name in login || madeUp[name] !== value));
}

/** A login's variables with these on top, as a program is to get them. */
export function withLoginVariables(env: Variables): Variables {
  const login = loginVariables();
  return withoutUnixVariables(mergeVariables(login, env), login);
}
