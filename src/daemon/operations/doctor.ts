// What the daemon can tell about the health of its installation.

import { existsSync, statfsSync } from 'node:fs';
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

function nameAffected(
  terminals: Terminal[],
  isAffected: (terminal: Terminal) => unknown,
  advice: string,
): string | false {
  const names = terminals.filter(isAffected).map(({ record }) => record.name);
  return names.length > 0 && `${names.join(', ')}: ${advice}`;
}

function checkKeeper({ pid, version, terminals, reachable }: DaemonStatus['keepers'][0]): Check {
  const retiring = version === KEEPER_VERSION ? '' : ', and retires with the last of them';
  const advice = system.capabilities.signals ? `. If it is stopped, continue it with: kill -CONT ${pid}` : '';
  const problem = !reachable && `pid ${pid} is not answering${advice}`;
  return check('keeper', `pid ${pid}, version ${version}, holds ${terminals} running${retiring}`, problem, 'fail');
}

function checkTerminalSupport(): Check[] {
  const { ptyDevice, hasTerminfo } = system;
  if (!ptyDevice || !hasTerminfo) return [];
  const terminal = 'xterm-256color';
  return [
    check('pty', ptyDevice, !existsSync(ptyDevice) && `${ptyDevice} is missing. Mount devpts`, 'fail'),
    check('terminfo', terminal, !hasTerminfo(terminal) && `${terminal} was not found. Install ncurses-base`),
  ];
}

function checkHandOver(terminals: Terminal[]): Check {
  if (!system.capabilities.handOver)
    return check('hand-over', 'terminals outlive the daemon, but on this system not their keeper', null);
  const handedOver = terminals.filter(({ record }) => record.handOvers).length;
  return check(
    'hand-over',
    `terminals outlive their keeper${handedOver ? `, and ${handedOver} did` : ''}`,
    nameAffected(
      terminals,
      ({ isRunning, launch }) => isRunning && launch?.handle.canBeAdopted === false,
      'would not outlive their keeper. It is from an earlier berth, or the daemon is short of file descriptors',
    ),
  );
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
  database.check();
  const { bavail, bsize } = statfsSync(paths.state);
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
    check('socket', paths.socket, platform.accessProblemOf(paths) ?? null, 'fail'),
    check(
      'disk',
      `room in ${paths.state}`,
      bavail * bsize < LOW_DISK_BYTES && `${paths.state} is nearly full. Free some space`,
    ),
    ...checkTerminalSupport(),
    ...status.keepers.map(checkKeeper),
    checkHandOver(terminals),
    check(
      'kill',
      `finds what a terminal started by ${byCgroup ? 'cgroup or job' : 'session and launch marker'}`,
      nameAffected(terminals, ({ record }) => record.kill?.isDone === false, 'still being ended'),
    ),
    check(
      'terminals',
      'none is lost',
      nameAffected(
        terminals,
        ({ record }) => record.state === 'lost',
        'lost. Use berth restore, berth restart or berth remove',
      ),
    ),
    check(
      'screens',
      'none was reset',
      nameAffected(
        terminals,
        ({ launch }) => launch?.state.screenReset,
        `screen reset. Please report it, with ${paths.log}`,
      ),
    ),
  ];
}
