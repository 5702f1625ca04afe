// Where one installation keeps its files and sockets.

import { toBytes } from '../common/bytes.ts';
import { BerthError } from './errors.ts';

export interface Account {
  env: Record<string, string | undefined>;
  /** Called only if needed. It throws for a uid that has neither HOME nor a passwd entry. */
  homeDirectory: () => string;
  workingDirectory: () => string;
  uid: number;
  /** Given the state directory in the home, returns this machine's own, since machines may share a home. */
  machineDirectory: (shared: string) => string;
}

export interface Paths {
  config: string;
  /** Holds the database, locks and logs. */
  state: string;
  /** Holds what is known about the home itself. It differs from `state` only where machines share a home. */
  shared: string;
  /** Holds the sockets. Owner-only. */
  run: string;
  socket: string;
  log: string;
  /** The variables that lead another process to the same installation. */
  env: Record<string, string>;
}

/** A socket's path may be about 104 bytes long, and the longest name in `run` takes 25 of them. */
const MAX_RUN_PATH_BYTES = 76;

function normalize(path: string): string {
  const parts: string[] = [];
  for (const part of path.split('/')) {
    if (part === '..') parts.pop();
    else if (part !== '' && part !== '.') parts.push(part);
  }
  return `/${parts.join('/')}`;
}

/** FNV-1a: this only has to tell one user's few installations apart. */
export function shortHash(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of toBytes(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(36);
}

function homeOf({ homeDirectory, uid }: Account): string {
  try {
    const home = homeDirectory();
    if (home) return home;
  } catch {}
  throw new BerthError(
    'bad_directory',
    `The user ${uid} has no home directory for berth's files. Set HOME or BERTH_HOME.`,
  );
}

function locate(account: Account): Pick<Paths, 'config' | 'state' | 'shared' | 'env'> {
  const { env, workingDirectory } = account;
  if (env.BERTH_HOME) {
    const home = normalize(env.BERTH_HOME.startsWith('/') ? env.BERTH_HOME : `${workingDirectory()}/${env.BERTH_HOME}`);
    return { config: `${home}/config.toml`, state: home, shared: home, env: { BERTH_HOME: home } };
  }
  const xdg = (value: string | undefined, fallback: string): string =>
    normalize(value?.startsWith('/') ? value : `${homeOf(account)}/${fallback}`);
  const config = xdg(env.XDG_CONFIG_HOME, '.config');
  const state = xdg(env.XDG_STATE_HOME, '.local/state');
  return {
    config: `${config}/berth/config.toml`,
    state: account.machineDirectory(`${state}/berth`),
    shared: `${state}/berth`,
    env: { XDG_CONFIG_HOME: config, XDG_STATE_HOME: state },
  };
}

/** Sockets are not in XDG_RUNTIME_DIR: that is removed at logout, and terminals must outlive a logout. */
export function resolvePaths(account: Account): Paths {
  const locations = locate(account);
  const beside = `${locations.state}/run`;
  const fits = toBytes(beside).length <= MAX_RUN_PATH_BYTES;
  const run = fits ? beside : `/tmp/berth-${account.uid}-${shortHash(locations.state)}`;
  return { ...locations, run, socket: `${run}/daemon.sock`, log: `${locations.state}/daemon.log` };
}

/** The exit code of a daemon that found another one holding the lock. */
export const EXIT_ALREADY_RUNNING = 75;
