// What Linux and macOS have in common, and needs no native code.

import { existsSync, lstatSync, promises } from 'node:fs';
import { connect } from 'node:net';
import { homedir, userInfo } from 'node:os';
import { basename, resolve } from 'node:path';
import { type Account, type Paths, resolvePaths } from '../../protocol/paths.ts';
import type { AccountVariables, System } from '../platform.ts';

const TERMINFO_FOLDERS = ['/usr/share/terminfo', '/lib/terminfo', '/etc/terminfo', '/usr/lib/terminfo'];

const SHELL = '/bin/sh';
const PATH = '/usr/local/sbin:/usr/local/bin:/opt/homebrew/bin:/usr/sbin:/usr/bin:/sbin:/bin';

function accountVariables(): AccountVariables {
  try {
    const { homedir: HOME, username, shell } = userInfo();
    return { HOME, USER: username, LOGNAME: username, SHELL: shell || SHELL, PATH };
  } catch {
    // A container's user may be missing from the user database.
    return { HOME: '/', SHELL, PATH };
  }
}

export function pathsOf(
  env: NodeJS.ProcessEnv,
  machineDirectory: Account['machineDirectory'] = (shared) => shared,
): Paths {
  const uid = process.getuid?.() ?? 0;
  return resolvePaths({ env, homeDirectory: homedir, workingDirectory: process.cwd, uid, machineDirectory });
}

/** The sockets may be in /tmp, where another user could have put a directory of that name first. */
function isForeign(directory: string): boolean {
  try {
    return lstatSync(directory).uid !== process.getuid?.();
  } catch {
    // If the directory cannot be read, connecting fails too, and starting a daemon reports the cause.
    return false;
  }
}

export const posixSystem = {
  name: process.platform,
  capabilities: { ttyModes: true, signals: true, handOver: true, pipes: true },
  fallbackShell: SHELL,
  standardPath: PATH,
  hasUnixSockets: true,
  accountVariables,
  mergeVariables: (...layers) => Object.assign({}, ...layers),
  pathsOfProgram: (program, cwd, env) =>
    (program.includes('/') ? [''] : (env.PATH ?? '').split(':')).map((folder) => resolve(cwd, folder, program)),
  commandFor: (program) => [program],
  hookShell: 'sh',
  listShells: async (): Promise<string[]> =>
    (await promises.readFile('/etc/shells', 'utf8').catch(() => '')).match(/^\/\S+/gm) ?? [],
  shellNameOf: (program) => basename(program),
  ptyDevice: '/dev/ptmx',
  isAbsolute: (path) => path.startsWith('/'),
  isOnNetwork: (): boolean => false,
  pathsOf,
  connect: (path) => connect(path),
  isForeign,
  detachedOptions: () => ({ cwd: '/', detached: true }),
  hasTerminfo(terminal: string): boolean {
    // A folder is named after the first letter, or on macOS after its code.
    const initials = [terminal[0], terminal.charCodeAt(0).toString(16)];
    return TERMINFO_FOLDERS.some((folder) =>
      initials.some((initial) => existsSync(`${folder}/${initial}/${terminal}`)),
    );
  },
} satisfies Partial<System>;
