// What the daemon can tell about the health of its installation.

import { existsSync, statfsSync, statSync } from 'node:fs';
import { MiB } from '../../common/bytes.ts';
import { platform } from '../../platform/index.ts';
import { system } from '../../platform/system.ts';
import { KEEPER_VERSION } from '../../protocol/keeper.ts';
import type { Paths } from '../../protocol/paths.ts';
import type { Check, DaemonStatus } from '../../protocol/schemas.ts';
import type { ConfigFile } from '../base/config/file.ts';
import type { Database } from '../base/storage/database.ts';
import type { Journal } from '../commands/journal.ts';
import type { RecordingStore } from '../recordings/recording-store.ts';
import type { Terminal } from '../terminals/terminal.ts';

const LOW_DISK_BYTES = 16 * MiB;

function check(name: string, good: string, problem: string | false | null, severity: Check['result'] = 'warn'): Check {
  return problem ? { name, result: severity, detail: problem } : { name, result: 'ok', detail: good };
}

function checkKeeper({ pid, version, terminals, reachable }: DaemonStatus['keepers'][0]): Check {
  const retiring = version === KEEPER_VERSION ? '' : ', and retires with the last of them';
  const problem = !reachable && `pid ${pid} is not answering. If it is stopped, continue it with: kill -CONT ${pid}`;
  return check('keeper', `pid ${pid}, version ${version}, holds ${terminals} running${retiring}`, problem, 'fail');
}

/** It is left out where no logout ends a detached process, and while there is no keeper. */
export async function checkLogout({ keepers }: DaemonStatus): Promise<Check[]> {
  const { logout } = platform;
  if (!logout || keepers.length === 0) return [];
  const problems = await Promise.all(keepers.map(({ pid }) => logout.problemOf(pid)));
  return [check('logout', 'nothing was found that ends terminals at a logout', problems.find(Boolean) ?? null)];
}

export interface DoctorDependencies {
  paths: Paths;
  config: ConfigFile;
  userRules: Pick<ConfigFile, 'problem'>;
  database: Database;
  journal: Journal;
  recordings: RecordingStore;
}

export function checkInstallation(
  { paths, config, userRules, database, journal, recordings }: DoctorDependencies,
  status: DaemonStatus,
  terminals: Terminal[],
): Check[] {
  const named = (isAffected: (terminal: Terminal) => unknown, advice: string): string | false => {
    const names = terminals.filter(isAffected).map(({ record }) => record.name);
    return names.length > 0 && `${names.join(', ')}: ${advice}`;
  };
  database.check();
  const { bavail, bsize } = statfsSync(paths.state);
  const isShared = [paths.run, paths.socket].some((path) => statSync(path).mode & 0o077);
  const handedOver = terminals.filter(({ record }) => record.handOvers).length;
  const byCgroup = terminals.some(({ record }) => record.cgroup);
  return [
    check(
      'config',
      existsSync(paths.config) ? paths.config : `defaults (no ${paths.config})`,
      config.problem ?? userRules.problem ?? config.warning,
      'fail',
    ),
    check('database', 'no damage was found', database.damage ?? null, 'fail'),
    check('recordings', recordings.folder, recordings.problem ?? null),
    check('journal', 'all rows are written', journal.problem ?? null, 'fail'),
    check('socket', paths.socket, isShared && `others can reach ${paths.run}. Run: chmod -R go= ${paths.run}`, 'fail'),
    check(
      'disk',
      `room in ${paths.state}`,
      bavail * bsize < LOW_DISK_BYTES && `${paths.state} is nearly full. Free some space`,
    ),
    check(
      'pty',
      system.ptyDevice,
      !existsSync(system.ptyDevice) && `${system.ptyDevice} is missing. Mount devpts`,
      'fail',
    ),
    check(
      'terminfo',
      'xterm-256color',
      !system.hasTerminfo('xterm-256color') && 'xterm-256color was not found. Install ncurses-base',
    ),
    ...status.keepers.map(checkKeeper),
    check(
      'hand-over',
      `terminals outlive their keeper${handedOver ? `, and ${handedOver} did` : ''}`,
      named(
        ({ isRunning, launch }) => isRunning && launch?.handle.canBeAdopted === false,
        'would not outlive their keeper. It is from an earlier berth, or the daemon is short of file descriptors',
      ),
    ),
    check(
      'kill',
      `finds what a terminal started by ${byCgroup ? 'cgroup' : 'session and launch marker'}`,
      named(({ record }) => record.kill?.isDone === false, 'still being ended'),
    ),
    check(
      'terminals',
      'none is lost',
      named(({ record }) => record.state === 'lost', 'lost. Use berth restore, berth restart or berth remove'),
    ),
    check(
      'screens',
      'none was reset',
      named(({ launch }) => launch?.state.screenReset, `screen reset. Please report it, with ${paths.log}`),
    ),
  ];
}
