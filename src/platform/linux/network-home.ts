// Gives each machine its own state in a home directory that several of them share.

import { existsSync, readdirSync, realpathSync, statfsSync, symlinkSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { codeOf } from '../../protocol/errors.ts';
import { linkOrEmpty, readOrEmpty } from '../files.ts';

/** What statfs calls NFS, Lustre, GPFS, CephFS and BeeGFS. */
const NETWORK_FILE_SYSTEMS = [0x6969, 0x0bd00bd0, 0x47504653, 0x00c36400, 0x19830326];
/** Names the machine that keeps the state from before the home was shared. Creating a symlink is atomic on NFS too. */
const CLAIM = 'claimed-by';
/** Names the machine whose daemon ran last. One that exports its own disk cannot tell that it is shared. */
const LAST_MACHINE = 'last-machine';

/** The machine id would not do: clones of an image share it, and a diskless node gets a new one at each boot. */
function machineName(): string {
  return encodeURIComponent(hostname().toLowerCase());
}

/** A path that does not exist yet is judged by the directory that it would be made in. */
export function isOnNetwork(path: string): boolean {
  try {
    return NETWORK_FILE_SYSTEMS.includes(statfsSync(path).type);
  } catch (error) {
    return codeOf(error) === 'ENOENT' && isOnNetwork(dirname(path));
  }
}

function isOpenHere(files: string[]): boolean {
  return readdirSync('/proc').some((pid) => {
    try {
      return readdirSync(`/proc/${pid}/fd`).some((fd) => files.includes(linkOrEmpty(`/proc/${pid}/fd/${fd}`)));
    } catch {
      return false;
    }
  });
}

/** The server knows every machine's locks. Clients load no native code, so util-linux asks it. */
function isLocked(file: string): boolean {
  const { spawnSync } = process.getBuiltinModule('node:child_process');
  return spawnSync('flock', ['--shared', '--nonblock', file, 'true'], { stdio: 'ignore' }).status === 1;
}

/** State belongs to the machine whose terminals run on it, or else to the one that used it last, if that is known. */
function mayClaim(shared: string): boolean {
  if (!existsSync(join(shared, 'berth.db'))) return false;
  const directory = realpathSync(shared);
  const locks = readdirSync(directory).flatMap((name) => (name.endsWith('.lock') ? join(directory, name) : []));
  if (isOpenHere(locks)) return true;
  return ['', machineName()].includes(readOrEmpty(join(shared, LAST_MACHINE))) && !locks.some(isLocked);
}

/** State that is already there never moves, since running keepers know its paths. */
export function machineDirectory(shared: string): string {
  const name = machineName();
  const own = join(shared, 'machines', name);
  const claim = join(shared, CLAIM);
  if (existsSync(own)) return own;
  if (!linkOrEmpty(claim)) {
    if (!isOnNetwork(shared)) return shared;
    if (!mayClaim(shared)) return own;
    try {
      symlinkSync(name, claim);
    } catch (error) {
      // A full disk must not hide the terminals that run.
      if (codeOf(error) !== 'EEXIST') return shared;
    }
  }
  return linkOrEmpty(claim) === name ? shared : own;
}

export function noteMachine(state: string): void {
  try {
    writeFileSync(join(state, LAST_MACHINE), machineName());
  } catch {
    // A full disk must not keep the daemon from starting.
  }
}
